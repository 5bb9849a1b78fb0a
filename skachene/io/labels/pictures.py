"""Points that were marked on a photograph or a stack, as rows and columns of the upright image."""

from pathlib import Path

import numpy as np

from skachene.errors import InputError
from skachene.io.images.numbering import find_frames
from skachene.io.images.read import read_layout, upright_points
from skachene.io.labels.read import CALIBRATED, ignores_orientation

_LEAST_SCALE = 4  # Pixels to a unit: with fewer, calibrated points cannot be told from pixels.


def to_upright_pixels(points: np.ndarray, labels: Path, sample: Path, is_stack: bool) -> np.ndarray:
    """Convert the ``points`` of a file of ``labels``, or refuse them if they are not pixels."""
    if is_stack and points.shape[1] == 3:  # napari gives each point's frame too.
        points = points[:, 1::-1]
    if points.shape[1] != 2 or not len(points) or not ignores_orientation(labels):
        return points
    size, orientation, scale = read_layout(find_frames(sample)[0][0] if sample.is_dir() else sample)
    if scale >= _LEAST_SCALE and (points * scale <= size).all():
        raise InputError(f"{labels}: its points lie in one corner of {sample}, so {CALIBRATED}.")
    return upright_points(points, size, orientation)
