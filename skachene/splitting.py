"""Samples that hold several fruit."""

import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from skachene.counting.detection import Detection
from skachene.counting.prediction import detect_sample
from skachene.errors import InputError
from skachene.estimators.samples import sample_name
from skachene.estimators.steps import list_steps
from skachene.io.labels.pairing import UnpairedWarning
from skachene.io.scan import FruitPath, Scan
from skachene.io.scan.read import read_scan
from skachene.keypoints import Keypoints
from skachene.projection.projector import SphericalProjector
from skachene.projection.trays import split_scan

_STRAYS = 9  # Labels that may fall to a fruit from a neighbour that it touches.
_VERTICES = 20_000  # Of each fruit, to tell whose a label is.


def split_fruit(sample: Any) -> list[Scan]:
    """Separate up to 50 fruit in a scan, touching or apart, on a tray or not.

    Parameters
    ----------
    sample : path, Scan or trimesh object

    Returns
    -------
    list of Scan
        One a fruit, in the whole file's coordinates, named ``tray.ply#1`` and so on. They are in
        reading order, as `skachene.viz.plot_tray` shows. A scan of one fruit is returned whole.

    Examples
    --------
    >>> import trimesh
    >>> ball = trimesh.creation.icosphere(4)
    >>> len(split_fruit(ball + ball.copy().apply_translation([2, 0, 0])))
    2
    """
    return split_scan(read_scan(sample))


def detect_each_fruit(model: Any, sample: Any, name: str) -> list[Detection]:
    """Count every fruit of one sample, in the order of `split_fruit`."""
    found = detect_sample(model, sample, name)
    if "several_fruit" not in [reason.code for reason in found.reasons] or not _takes_scans(model):
        return [found]
    return [detect_sample(model, part, part.name) for part in split_scan(read_scan(sample, name))]


def split_labelled(model: Any, X: list[Any], y: list[Any]) -> list[tuple[int, Any, Any]]:
    """Give each fruit of a scan its own labels: the scan's place in ``X``, the fruit, and those."""
    rows = []
    for index, (sample, labels) in enumerate(zip(X, y, strict=True)):
        name = sample_name(sample, index)
        is_whole = _takes_scans(model) and not isinstance(sample, FruitPath)
        fruit = split_scan(read_scan(sample, name)) if is_whole else [sample]
        if len(fruit) == 1:
            rows.append((index, sample, labels))
            continue
        if np.ndim(labels) != 2 or np.shape(labels)[1] != 3:
            raise InputError(f"{name}: it holds {len(fruit)} fruit, so label each, as {name}#1.")
        trees = (KDTree(part.vertices[:: 1 + len(part.vertices) // _VERTICES]) for part in fruit)
        owners = np.argmin([tree.query(labels)[0] for tree in trees], axis=0)
        for number, part in enumerate(fruit, 1):
            own = Keypoints(
                np.asarray(labels)[owners == number - 1], getattr(labels, "region", None)
            )
            is_file = isinstance(sample, str | os.PathLike)
            if len(own) > _STRAYS:
                rows.append((index, FruitPath(Path(sample), number) if is_file else part, own))
            else:
                warnings.warn(
                    f"Not used: {part.name}: it has no labels.", UnpairedWarning, stacklevel=3
                )
    if not rows:
        raise InputError(f"{sample_name(X[0], 0)}: none of its fruit has labels.")
    return rows


def _takes_scans(model: Any) -> bool:
    return isinstance(list_steps(model)[0][1], SphericalProjector)
