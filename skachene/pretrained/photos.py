"""Train the shipped networks for photographs and stacks, on renderings only."""

import math
from pathlib import Path
from typing import Any

import click
import numpy as np
import torch
from joblib import Parallel, delayed
from sklearn.pipeline import Pipeline
from skorch.callbacks import Callback
from tqdm import tqdm

from skachene import FruitFinder, GNetCounter, SurfaceMap, load_model, save_model
from skachene.datasets.photos.scene import arrange, photograph
from skachene.datasets.randomness import RandomGenerator
from skachene.photographs.channels import NAMES, photo_channels
from skachene.pretrained import OUTLINER, PHOTO_COUNTER
from skachene.pretrained.outliner import train_outliner

_FIRST_SEED = 4_000_000  # Tests and benchmarks use small seeds, so they meet none of these fruit.
_RADII = 105, 175  # Pixels, about that of `FruitFinder`.
_KINDS = {"wild": 0.83, "plain": 0.08, "bare": 0.09}


class HalfPrecision(Callback):
    """Runs the network in bfloat16 while it trains."""

    def on_train_begin(self, net: Any, **kwargs: Any) -> None:
        forward = torch.autocast("cpu")(net.module_.forward)
        net.module_.forward = lambda x: forward(x).float()


def simulate(index: int) -> tuple[SurfaceMap, np.ndarray]:
    """One training map, about as `FruitFinder` would cut it, in half precision to save memory."""
    rng = RandomGenerator(np.random.PCG64(_FIRST_SEED + index))
    kind = rng.choice(list(_KINDS), p=[*_KINDS.values()])
    radius = rng.log_uniform(*_RADII)
    size = (int(2.1 * radius),) * 2
    photo = photograph(rng, size, radius, arrange(rng, size, radius, 1, True), kind)
    skin = photo.bare if photo.bare.any() else ~photo.bare
    channels = photo_channels(photo.image, skin).astype(np.float16)
    valid = np.ones(size, bool)
    return SurfaceMap(channels=channels, names=NAMES, height=channels[0], valid=valid), photo.points


def train_counter(
    photos: int, epochs: int, bfloat16: bool, start: str | None, output: Path
) -> None:
    """Render photographs, train on them, and write the model."""
    jobs = Parallel(n_jobs=-1, return_as="generator")(map(delayed(simulate), range(photos)))
    surfaces, keypoints = zip(*tqdm(jobs, "Rendering", photos), strict=True)
    counter = GNetCounter(
        width=32,
        sigma=3.5,
        skin=True,
        crop_size=96,
        max_epochs=epochs,
        patience=None,
        validation_fraction=0.04,
        callbacks=[HalfPrecision()] if bfloat16 else None,
        warm_start=True,
        random_state=0,
        verbose=True,
    )
    if start:
        counter.set_params(learning_rate=0.003).weights_ = load_model(start)[-1].weights_
    counter.fit(surfaces, keypoints).set_params(verbose="auto", warm_start=False)
    counter.deltas_ = math.degrees(1 / _RADII[1]), math.degrees(1 / _RADII[0])
    save_model(Pipeline([("find", FruitFinder()), ("count", counter)]), output)


@click.command()
@click.option("--only", type=click.Choice(["outliner", "counter"]), help="Train one of the two.")
@click.option("--steps", default=17000, show_default=True, help="Of the outliner.")
@click.option("--photos", default=4000, show_default=True, help="For the counter: 1 MB each.")
@click.option("--epochs", default=500, show_default=True, help="Of the counter.")
@click.option("--start", type=click.Path(exists=True), help="Go on from this model's counter.")
@click.option("--bfloat16", is_flag=True, help="Twice as fast on processors that have it.")
@click.option("--folder", type=click.Path(path_type=Path), default=OUTLINER.parent)
def main(
    only: str | None,
    steps: int,
    photos: int,
    epochs: int,
    start: str | None,
    bfloat16: bool,
    folder: Path,
) -> None:
    """Train the network that outlines fruit, and the one that counts their achenes."""
    if only != "counter":
        train_outliner(steps, bfloat16, folder / OUTLINER.name)
    if only != "outliner":
        train_counter(photos, epochs, bfloat16, start, folder / PHOTO_COUNTER.name)


if __name__ == "__main__":
    main()
