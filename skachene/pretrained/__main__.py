"""Train the shipped model, on simulated scans only."""

import dataclasses
from pathlib import Path

import click
import numpy as np
from joblib import Parallel, delayed
from sklearn.pipeline import Pipeline
from tqdm import tqdm

from skachene import GNetCounter, InputError, SphericalProjector, SurfaceMap, save_model
from skachene.counting.labels import check_keypoints
from skachene.datasets import make_strawberries
from skachene.pretrained import PRETRAINED

_KINDS = ["wild"] * 16 + ["bare"] * 3 + ["clean"]
_FIRST_SEED = 1_000_000  # Tests and benchmarks use small seeds, so they meet none of these fruit.


def simulate(index: int) -> tuple[SurfaceMap, np.ndarray] | None:
    """One training map, in half precision and without its picture to save memory."""
    kind = _KINDS[index % len(_KINDS)]
    scans, keypoints = make_strawberries(kind=kind, random_state=_FIRST_SEED + index)
    (surface,) = SphericalProjector(cache=False).transform(scans)
    try:
        check_keypoints(surface, keypoints[0])
    except InputError as error:
        tqdm.write(f"Left out {kind} scan {index}: {error}")
        return None
    small = dataclasses.replace(surface, channels=surface.channels.astype(np.float16), color=None)
    return small, keypoints[0]


@click.command()
@click.option("--scans", default=1500, show_default=True, help="Each takes 7 MB of memory.")
@click.option("--epochs", default=460, show_default=True)
@click.option("--output", type=click.Path(path_type=Path), default=PRETRAINED)
def main(scans: int, epochs: int, output: Path) -> None:
    """Simulate scans, train on them, and write the model."""
    jobs = Parallel(n_jobs=-1, return_as="generator")(map(delayed(simulate), range(scans)))
    surfaces, keypoints = zip(*filter(None, tqdm(jobs, "Simulating", scans)), strict=True)
    counter = GNetCounter(
        quorum=20,
        crop_size=96,
        max_epochs=epochs,
        learning_rate=0.004,
        patience=None,
        validation_fraction=0.08,
        random_state=0,
        verbose=True,
    ).fit(surfaces, keypoints)
    counter.set_params(verbose="auto")
    save_model(Pipeline([("project", SphericalProjector()), ("count", counter)]), output)


if __name__ == "__main__":
    main()
