"""Calibrate the total of a photograph, on renderings that the networks did not train on."""

import click
import numpy as np
from tqdm import trange

from skachene import detect, load_pretrained
from skachene.datasets import simulate_photo
from skachene.photographs import body
from skachene.pretrained.calibration import fit_half_widths

_FIRST_SEED = 5_000_000


def calibrate_totals(photos: int) -> None:
    """Print the constants of `skachene.photographs.body`."""
    model, rows = load_pretrained("photo"), []
    for index in trange(photos, desc="Counting"):
        photo = simulate_photo(
            _FIRST_SEED + index, "wild" if index % 2 else "plain", size=(520, 520)
        )
        (found,) = detect(model, [photo.image])
        if found.status == "ok" and np.isfinite(total := found.total[0]):
            outline = found.surface.geometry.body  # type: ignore[attr-defined]
            side = body.Side.of(outline, found.is_read, np.asarray(found.points))
            rows.append((total, photo.fruit[0].total, side.biases, side.doubts))
    totals, true, biases, doubts = map(np.array, zip(*rows, strict=True))
    shift = np.linalg.lstsq(biases, np.log(true / totals))[0]
    totals = totals * np.exp(biases @ shift)
    factors = fit_half_widths(totals[:, None] * doubts * body.HALF_WIDTHS, true - totals)
    click.echo(f"BIASES: {(body.BIASES + shift).round(3).tolist()}")
    click.echo(f"HALF_WIDTHS: {(body.HALF_WIDTHS * factors).round(3).tolist()}")


if __name__ == "__main__":
    calibrate_totals(600)
