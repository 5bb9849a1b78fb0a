"""Calibrate the shipped model, on simulated scans that it did not train on.

This stores the threshold in the model's file, and prints the constants of the total and the axis.
"""

from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from tqdm import tqdm

from skachene import Detection, detect, load_model, save_model
from skachene.counting import detection
from skachene.counting.decoding import Decoder
from skachene.datasets import simulate_strawberry
from skachene.datasets.strawberries import Strawberry, scan_one_side
from skachene.pretrained import PRETRAINED
from skachene.projection import whole
from skachene.projection.axis import axis_cues
from skachene.projection.harmonics import even_directions
from skachene.projection.whole import divide_shell

_FIRST_SEED = 2_000_000
_KINDS = "irregular", "clean", "irregular", "wild"
_FLAWS: list[str | None] = [None] * 15 + ["half"] * 2
_FLAWS[1:15:2] = "cap", "fill", "holder", "hole", "smooth", "noise", "ripple"
_FLAWS += ["smooth", "noise", "ripple", None]  # Real scans are more often so than cut.
_THRESHOLDS = np.arange(150, 600, 25) / 1000
_MOST_BIAS = 0.002  # Within this the highest threshold is taken, since real scans are noisier.
_AXIS_TOLERANCE = np.radians(3)


def simulate(index: int) -> Strawberry:
    """One of a sequence of fruit, over half of which are flawed or scanned from one side."""
    kind, flaw = _KINDS[index % len(_KINDS)], _FLAWS[index % len(_FLAWS)]
    rng = np.random.default_rng(index)
    if flaw != "half":
        return simulate_strawberry(_FIRST_SEED + index, kind, flaw=flaw, strength=rng.random())
    fruit = simulate_strawberry(_FIRST_SEED + index, "irregular" if kind == "wild" else kind)
    return replace(fruit, scan=scan_one_side(fruit.scan, rng.normal(size=3)))


def fit_half_widths(
    doubts: np.ndarray, errors: np.ndarray, overcounts: np.ndarray | float = 0, n_own: int = 0
) -> np.ndarray:
    """The factors on ``doubts`` whose interval holds 90% of ``errors``, by quantile regression.

    Hidden achenes only add, so the first ``n_own`` doubts alone must hold the ``overcounts``.
    """

    def loss(logs: np.ndarray) -> float:
        parts = doubts * np.exp(logs)  # Bounds are rounded, which adds a half to each width.
        widths, own = (np.linalg.norm(x, axis=1) + 0.5 for x in (parts, parts[:, :n_own]))
        excess = np.log(np.maximum(np.maximum(np.abs(errors), 0.5) / widths, overcounts / own))
        return float(np.maximum(0.9 * excess, -0.1 * excess).mean())

    return np.exp(minimize(loss, np.zeros(doubts.shape[1]), method="Powell").x)


def fit_axis_weights(cues: np.ndarray, closeness: np.ndarray) -> np.ndarray:
    """The weights under which the true axis is most likely, also with some cues missing."""
    partial = cues.copy()
    partial[::2, :, 5] = partial[1::2, :, 6:] = 0
    cues, closeness = np.concatenate([cues, cues, partial]), np.tile(closeness, (3, 1))
    # With no other cue, the axis is the one with a round section, which simulated fruit never need.
    return fit_choice(cues, closeness, {2: -3})


def fit_choice(cues: np.ndarray, closeness: np.ndarray, most: dict[int, float]) -> np.ndarray:
    """The weights, some at ``most`` so large, that pick the trials of the greatest closeness."""
    scale = cues.std(axis=(0, 1))
    cues = cues / scale

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(cues @ weights, axis=1)
        misfit = -(closeness * logs).sum() / len(logs)
        slope = np.einsum("nt,ntk->k", np.exp(logs) - closeness, cues) / len(logs)
        return misfit + 1e-3 * weights @ weights, slope + 2e-3 * weights

    bounds = [(None, most[i] * scale[i] if i in most else None) for i in range(len(scale))]
    return minimize(loss, np.zeros(len(scale)), jac=True, bounds=bounds).x / scale


@click.command()
@click.option("--scans", default=1000, show_default=True)
@click.option("--model", "path", type=click.Path(exists=True, path_type=Path), default=PRETRAINED)
def main(scans: int, path: Path) -> None:
    """Find the threshold that counts sound fruit without bias, and fit the rest on all."""
    model = load_model(path)
    model.set_params(project__cache=False)
    counter, trials = model[-1], even_directions(2500)
    decoder = Decoder(counter.sigma_)
    results, sound = [], []
    for index in tqdm(range(scans), "Counting"):
        fruit = simulate(index)
        (found,) = detect(model, [fruit.scan])
        images = np.array([found.response, found.skin])
        candidates = decoder.candidates(found.surface, images, _THRESHOLDS[0])
        results.append((candidates, fruit.total, fruit.axis))
        if _KINDS[index % len(_KINDS)] != "wild" and not _FLAWS[index % len(_FLAWS)]:
            sound.append((candidates.scores[:, None] > _THRESHOLDS).sum(axis=0) / fruit.total - 1)
    bias = np.abs(np.mean(sound, axis=0))
    counter.threshold_ = float(_THRESHOLDS[bias <= max(_MOST_BIAS, bias.min())].max())
    save_model(model, path)

    rows, cues, closeness = [], [], []
    for candidates, total, axis in results:
        counted: Detection = candidates.above(counter.threshold_)
        if counted.whole and np.isfinite(hidden := counted.whole.hidden):
            rows.append([*counted.errors, *counted.whole.errors, hidden, total - counted.count])
            body = counted.surface.geometry.body  # type: ignore[attr-defined]
            cues.append(axis_cues(*divide_shell(body, counted.is_read, counted.points))(trials))
            closeness.append(softmax(trials @ -axis / _AXIS_TOLERANCE**2))
    doubts, (hidden, missing) = np.array(rows)[:, :-2], np.array(rows)[:, -2:].T
    click.echo(f"Threshold: {counter.threshold_}")
    click.echo(
        f"Multiply _HIDDEN_GAIN by {np.median(missing[hidden > 20] / hidden[hidden > 20]):.2f}"
    )
    n_own = len(detection.HALF_WIDTHS)
    factors = np.split(fit_half_widths(doubts, missing - hidden, -missing, n_own), [n_own])
    for module, factor in zip((detection, whole), factors, strict=True):
        widths = (module.HALF_WIDTHS * factor).round(3).tolist()
        click.echo(f"{module.__name__}.HALF_WIDTHS: {widths}")
    click.echo(
        f"WEIGHTS: {fit_axis_weights(np.array(cues), np.array(closeness)).round(1).tolist()}"
    )


if __name__ == "__main__":
    main()
