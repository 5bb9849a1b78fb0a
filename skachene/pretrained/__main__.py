"""Train the shipped model, on simulated scans only."""

from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from joblib import Parallel, delayed
from sklearn.pipeline import Pipeline
from tqdm import tqdm

from skachene import GNetCounter, InputError, SphericalProjector, SurfaceMap, load_model, save_model
from skachene.counting.labels import check_keypoints
from skachene.counting.weights import Weights
from skachene.datasets import simulate_strawberry
from skachene.pretrained import PRETRAINED

_KINDS = {"wild": 0.5, "irregular": 0.35, "clean": 0.08, "bare": 0.07}
_FLAWS = {None: 0.55, "cap": 0.08, "fill": 0.07, "holder": 0.07, "hole": 0.08}
_FLAWS |= {"smooth": 0.08, "noise": 0.07}
_FIRST_SEED = 1_000_000  # Tests and benchmarks use small seeds, so they meet none of these fruit.


def simulate(index: int) -> tuple[SurfaceMap, np.ndarray] | None:
    """One training map, in half precision and without its picture to save memory."""
    rng = np.random.default_rng(index)
    kind = list(_KINDS)[rng.choice(len(_KINDS), p=[*_KINDS.values()])]
    flaw = list(_FLAWS)[rng.choice(len(_FLAWS), p=[*_FLAWS.values()])]
    fruit = simulate_strawberry(_FIRST_SEED + index, kind, flaw=flaw, strength=rng.random())
    (surface,) = SphericalProjector(cache=False).transform([fruit.scan])
    try:
        check_keypoints(surface, fruit.points)
    except InputError as error:
        tqdm.write(f"Left out {kind} scan {index}: {error}")
        return None
    return replace(surface, channels=surface.channels.astype(np.float16), color=None), fruit.points


def with_skin_output(weights: Weights) -> Weights:
    """The weights with a second, blank output, if they have only one."""
    if weights.outputs > 1:
        return weights
    head = {
        k: np.concatenate([v, 0 * v]) for k, v in weights.state.items() if k.startswith("head.")
    }
    return replace(weights, options=weights.options | {"outputs": 2}, state=weights.state | head)


@click.command()
@click.option("--scans", default=1500, show_default=True, help="Each takes 7 MB of memory.")
@click.option("--epochs", default=400, show_default=True)
@click.option("--start", type=click.Path(exists=True), help="Go on from this model's weights.")
@click.option("--output", type=click.Path(path_type=Path), default=PRETRAINED)
def main(scans: int, epochs: int, start: str | None, output: Path) -> None:
    """Simulate scans, train on them, and write the model."""
    jobs = Parallel(n_jobs=-1, return_as="generator")(map(delayed(simulate), range(scans)))
    surfaces, keypoints = zip(*filter(None, tqdm(jobs, "Simulating", scans)), strict=True)
    counter = GNetCounter(
        quorum=20,
        skin=True,
        crop_size=96,
        max_epochs=epochs,
        learning_rate=0.003,
        patience=None,
        validation_fraction=0.04,
        warm_start=True,
        random_state=0,
        verbose=True,
    )
    if start:
        counter.weights_ = with_skin_output(load_model(start)[-1].weights_)
    counter.fit(surfaces, keypoints).set_params(verbose="auto", warm_start=False)
    save_model(Pipeline([("project", SphericalProjector()), ("count", counter)]), output)


if __name__ == "__main__":
    main()
