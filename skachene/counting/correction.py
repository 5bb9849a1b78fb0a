"""Detections whose points somebody has checked."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from skachene.counting.detection import Detection
from skachene.counting.labels import STRAYS, check_keypoints
from skachene.errors import InputError

# One file's labels by the number of their fruit. Those under 0 are of all its fruit.
Corrections = Mapping[int, np.ndarray]
_SAME_POINT = 0.01  # Pixels of the map. Another processor's rounding moves a point less.
_STRIDE = 50  # Of the pixels that tell whose a label is.


def correct_fruit(fruit: list[Detection], labels: Corrections) -> list[tuple[Detection, str]]:
    """Put labels in place of the points, and say ``"confirmed"``, ``"corrected"`` or ``"no"``."""
    if max(labels, default=0) > len(fruit):
        raise InputError(f"it has labels for fruit {max(labels)}, but shows {len(fruit)}")
    if 0 in labels:
        labels = {1: labels[0]} if len(fruit) == 1 else _share_out(fruit, labels[0])
    return [
        _correct(found, labels[number]) if number in labels else (found, "no")
        for number, found in enumerate(fruit, 1)
    ]


def _correct(found: Detection, labels: np.ndarray) -> tuple[Detection, str]:
    points = np.asarray(check_keypoints(found.surface, labels))
    points = points[np.sort(np.unique(points, axis=0, return_index=True)[1])]  # Double clicks.
    is_same = found.points is not None and len(points) == len(found.points)
    if is_same and len(points):
        moved = max(
            KDTree(a).query(b)[0].max() for a, b in [(points, found.points), (found.points, points)]
        )
        is_same = moved < _SAME_POINT * found.surface.geometry.pixel_size
    # The model's own doubts are settled. Those about the sample remain.
    sure = replace(
        found,
        count=len(points),
        points=points,
        confidence=np.ones(len(points)),
        agreement=np.nan,
        borderline=0.0,
    )
    return sure, "confirmed" if is_same else "corrected"


def _share_out(fruit: list[Detection], points: np.ndarray) -> dict[int, np.ndarray]:
    """Give each point to the nearest fruit. One that gets only a few was not labelled."""
    maps = [found.surface for found in fruit]
    if points.shape[1] != maps[0].geometry.ndim:
        raise InputError(f"its labels have {points.shape[1]} coordinates")
    skins = [surface.to_points(np.argwhere(surface.valid)[::_STRIDE]) for surface in maps]
    owners = np.argmin([KDTree(skin).query(points)[0] for skin in skins], axis=0)
    shares = {number + 1: points[owners == number] for number in range(len(fruit))}
    return {number: own for number, own in shares.items() if len(own) > STRAYS}
