"""Samples that hold several fruit."""

import os
import warnings
from itertools import dropwhile
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from skachene.counting.detection import Detection
from skachene.counting.labels import share_labels
from skachene.counting.prediction import detect_sample, transform_sample
from skachene.errors import InputError
from skachene.estimators.samples import sample_name
from skachene.estimators.steps import list_steps
from skachene.io.images.read import IMAGE_SUFFIXES
from skachene.io.labels.names import UnpairedWarning
from skachene.io.scan import FruitPath, Scan
from skachene.io.scan.read import read_scan
from skachene.keypoints import Keypoints
from skachene.numerics.threads import serial_blas
from skachene.photographs.finder import FruitFinder
from skachene.photographs.samples import Photo, read_photo
from skachene.projection.projector import SphericalProjector
from skachene.projection.trays import SurveyedScan, split_scan
from skachene.surface import SurfaceMap

_VERTICES = 20_000  # Of each fruit, to tell whose a label is.


def split_fruit(sample: Any) -> list[Any]:
    """Separate up to 50 fruit in a scan or a photograph, touching or apart, on a tray or not.

    Parameters
    ----------
    sample : path, Scan, trimesh object, image or FocusMap

    Returns
    -------
    list of Scan, or of Photo
        One sample a fruit, in the whole file's coordinates, named ``tray.ply#1`` and so on. They
        are in reading order, as `skachene.viz.plot_tray` and `skachene.viz.mark_photo` show. A
        sample of one fruit is returned whole.

    Examples
    --------
    >>> import trimesh
    >>> ball = trimesh.creation.icosphere(4)
    >>> len(split_fruit(ball + ball.copy().apply_translation([2, 0, 0])))
    2
    """
    is_path = isinstance(sample, str | os.PathLike)
    is_image = is_path and Path(sample).suffix.lower() in IMAGE_SUFFIXES
    if is_image or isinstance(sample, np.ndarray | SurfaceMap | Photo):
        return read_photo(sample, sample_name(sample, 0)).split()
    return split_scan(read_scan(sample))


def find_photo(model: Any, sample: Any, name: str) -> Photo | None:
    """The picture that a model's `FruitFinder` makes of a sample. None if it has no such step."""
    steps = [step for _, step in list_steps(model)]
    for index, step in enumerate(steps):
        if isinstance(step, FruitFinder):
            earlier = [] if isinstance(sample, Photo) else steps[:index]
            return read_photo(transform_sample(earlier, sample, name), name)
    return None


@serial_blas
def detect_each_fruit(model: Any, sample: Any, name: str) -> list[Detection]:
    """Count every fruit of one sample, in the order of `split_fruit`."""
    if photo := find_photo(model, sample, name):
        steps = dropwhile(lambda step: not isinstance(step[1], FruitFinder), list_steps(model))
        rest = Pipeline(list(steps))
        return [detect_sample(rest, part, part.name) for part in photo.split()]
    if not _takes_scans(model) or isinstance(sample, FruitPath):
        return [detect_sample(model, sample, name)]
    if type(list_steps(model)[0][1]) is not SphericalProjector:  # It may need the sample as given.
        found = detect_sample(model, sample, name)
        if "several_fruit" not in [reason.code for reason in found.reasons]:
            return [found]
    parts = split_scan(SurveyedScan.of(read_scan(sample, name)))
    return [detect_sample(model, part, part.name) for part in parts]


def split_labelled(model: Any, X: list[Any], y: list[Any]) -> list[tuple[int, Any, Any]]:
    """Give each fruit of a sample its own labels: the sample's place in ``X``, the fruit, those."""
    rows = []
    for index, (sample, labels) in enumerate(zip(X, y, strict=True)):
        name, is_file = sample_name(sample, index), isinstance(sample, str | os.PathLike)
        fruit = _split_for(model, sample, name)
        if len(fruit) == 1:
            rows.append((index, sample, labels))
            continue
        places = [_skin_points(part) for part in fruit]
        if np.shape(labels)[1:] != places[0].shape[1:]:
            raise InputError(f"{name}: it holds {len(fruit)} fruit, so label each, as {name}#1.")
        shares = share_labels(places, np.asarray(labels))
        for number, part in enumerate(fruit, 1):
            if number in shares:
                own = Keypoints(shares[number], getattr(labels, "region", None))
                rows.append((index, FruitPath(Path(sample), number) if is_file else part, own))
            else:
                warnings.warn(
                    f"Not used: {part.name}: it has no labels.", UnpairedWarning, stacklevel=3
                )
    if not rows:
        raise InputError(f"{sample_name(X[0], 0)}: none of its fruit has labels.")
    return rows


def _split_for(model: Any, sample: Any, name: str) -> list[Any]:
    """The fruit of a sample, or the sample alone if the model could not be given one of them."""
    if isinstance(sample, FruitPath):
        return [sample]
    if _takes_scans(model):
        return split_scan(read_scan(sample, name))
    if isinstance(sample, str | os.PathLike) or isinstance(list_steps(model)[0][1], FruitFinder):
        photo = find_photo(model, sample, name)
        return photo.split() if photo else [sample]
    return [sample]


def _skin_points(fruit: Scan | Photo) -> np.ndarray:
    if isinstance(fruit, Photo):
        return fruit.outlines[0].skin_points(0.5)
    return fruit.vertices[:: 1 + len(fruit.vertices) // _VERTICES]


def _takes_scans(model: Any) -> bool:
    return isinstance(list_steps(model)[0][1], SphericalProjector)
