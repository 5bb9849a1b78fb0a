"""Print the constants of a photographed fruit's axis and total, from renderings not trained on.

The totals depend on the axis, so put its constants in place first.
"""

import click
import numpy as np
from scipy.special import softmax
from tqdm import trange

from skachene import detect, load_pretrained, split_fruit
from skachene.datasets import simulate_photo
from skachene.datasets.photos.fruit import View, view_fruit
from skachene.datasets.photos.light import Light
from skachene.datasets.photos.scene import photograph
from skachene.datasets.randomness import RandomGenerator
from skachene.photographs import axis, body
from skachene.pretrained.calibration import fit_choice, fit_half_widths

_FIRST_SEED = 5_000_000
_KINDS = "plain", "wild"
_AXIS_TOLERANCE = np.radians(4)


def _any_tilt(rng: RandomGenerator, light: Light, radius: float, wild: bool, real: bool) -> View:
    return view_fruit(rng, light, radius, np.arcsin(rng.uniform(-1, 1)), wild, real)


def calibrate_axis(photos: int) -> None:
    """Print the constants of `skachene.photographs.axis`."""
    outlines, axes = [], []
    for index in trange(photos, desc="Outlining"):
        rng = RandomGenerator(np.random.PCG64([_FIRST_SEED, index]))
        photo = photograph(rng, (240, 240), 70, np.full((1, 2), 120), _KINDS[index % 2], _any_tilt)
        for outline in split_fruit(photo.image)[0].outlines:
            outlines.append(outline)
            axes.append(photo.fruit[0].axis)
    cues, flat, tilts = np.array([*map(axis.axis_cues, outlines)]), *np.hsplit(np.array(axes), [2])
    closeness = softmax(
        flat / np.hypot(*flat.T)[:, None] @ axis.DIRECTIONS.T / _AXIS_TOLERANCE**2, 1
    )
    is_side = np.abs(tilts[:, 0]) < np.sqrt(0.5)
    weights = fit_choice(cues[is_side], closeness[is_side], {})
    pairs = zip(outlines, cues, strict=True)
    evidence = np.array([axis.tilt_cues(one, own[(own @ weights).argmax()]) for one, own in pairs])
    click.echo(f"WEIGHTS: {weights.round(1).tolist()}")
    for name, rows, power in [("TILT", is_side, 1), ("TILT_SQUARED", slice(None), 2)]:
        fitted = np.linalg.lstsq(evidence[rows], tilts[rows, 0] ** power)[0]  # type: ignore[call-overload]
        click.echo(f"{name}: {fitted.round(3).tolist()}")


def calibrate_totals(photos: int) -> None:
    """Print the constants of `skachene.photographs.body`."""
    model, rows = load_pretrained("photo"), []
    for index in trange(photos, desc="Counting"):
        photo = simulate_photo(_FIRST_SEED + index, _KINDS[index % 3 // 2], size=(480, 480))
        (found,) = detect(model, [photo.image])
        if np.isfinite(total := found.total[0]):
            outline = found.surface.geometry.body  # type: ignore[attr-defined]
            side = body.Side.of(outline, found.is_read, np.asarray(found.points))
            rows.append((total, photo.fruit[0].total, side.biases, side.doubts))
    totals, true, biases, doubts = map(np.array, zip(*rows, strict=True))
    shift = np.linalg.lstsq(biases, np.log(true / totals))[0]
    totals = totals * np.exp(biases @ shift)
    factors = fit_half_widths(totals[:, None] * doubts * body.HALF_WIDTHS, true - totals)
    click.echo(f"BIASES: {(body.BIASES + shift).round(3).tolist()}")
    click.echo(f"HALF_WIDTHS: {(body.HALF_WIDTHS * factors).round(3).tolist()}")


@click.command()
@click.argument("part", type=click.Choice(["axis", "total"]))
@click.option("--photos", default=500, show_default=True)
def main(part: str, photos: int) -> None:
    """Calibrate the axis, or the total."""
    (calibrate_axis if part == "axis" else calibrate_totals)(photos)


if __name__ == "__main__":
    main()
