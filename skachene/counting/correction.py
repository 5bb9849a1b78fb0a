"""Detections whose points somebody has checked."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from skachene.counting.detection import Detection
from skachene.counting.labels import check_keypoints, share_labels
from skachene.errors import InputError
from skachene.keypoints import Corrections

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
    """The points of each fruit that was labelled, by its number."""
    maps = [found.surface for found in fruit]
    if points.shape[1] != maps[0].geometry.ndim:
        raise InputError(f"its labels have {points.shape[1]} coordinates")
    skins = [surface.to_points(np.argwhere(surface.valid)[::_STRIDE]) for surface in maps]
    return share_labels(skins, points)
