"""A photograph with its achenes marked and its fruit numbered."""

from collections.abc import Sequence

import cv2
import numpy as np

from skachene.counting.detection import Detection
from skachene.photographs.pyramid import Window
from skachene.photographs.samples import Photo
from skachene.viz.thumbnail import MARK, SHIFT

_LEAST_SIDE, _LEAST_RADIUS = 1000, 150  # Pixels that a reduced picture and its fruit keep.
_DOUBT, _RIM = (255, 176, 0), (0, 0, 0)
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def mark_photo(fruit: Sequence[Photo], detections: Sequence[Detection]) -> np.ndarray:
    """Ring each achene, and write each fruit's number and count above it.

    The outline of a fruit whose status is ``check`` is orange.

    Parameters
    ----------
    fruit : list of Photo
        The result of :func:`skachene.split_fruit`.
    detections : list of Detection
        The results of :func:`skachene.detect` on those.

    Returns
    -------
    ndarray of uint8, shape (H, W, 3)
        The photograph, halved as often as leaves its achenes easy to see.
    """
    levels = fruit[0].pyramid.levels
    radii = [outline.radius for part in fruit for outline in part.outlines]
    spare = min([max(levels[0].shape) / _LEAST_SIDE, *(r / _LEAST_RADIUS for r in radii)])
    level = int(np.clip(np.log2(spare), 0, len(levels) - 1))
    image, window = levels[level].copy(), Window.from_corner(0, 2**level)

    def place(points: np.ndarray) -> np.ndarray:
        return np.round(window.from_picture(points)[:, ::-1] * 2**SHIFT).astype(np.int32)

    labels = []
    for number, (radius, found) in enumerate(zip(radii, detections, strict=False), 1):
        size, edge = radius / 2**level, place(found.surface.geometry.edge)  # type: ignore[attr-defined]
        width, color = max(1, round(size / 200)), _DOUBT if found.reasons else MARK
        cv2.polylines(image, [edge], True, color, width, cv2.LINE_AA, SHIFT)
        ring = int(max(2, 0.025 * size) * 2**SHIFT)
        for point in [] if found.points is None else place(found.points).tolist():
            cv2.circle(image, point, ring, MARK, width, cv2.LINE_AA, SHIFT)
        labels.append((f"#{number}: {found.count:.0f}", edge >> SHIFT, max(0.5, size / 230), color))
    for text, edge, scale, color in labels:
        weight = max(1, round(2 * scale))
        (length, height), _ = cv2.getTextSize(text, _FONT, scale, weight)
        left = int(np.clip(edge[:, 0].mean() - length / 2, 0, image.shape[1] - length))
        base, pad = int(max(edge[:, 1].min() - height / 2, 1.3 * height)), height // 3
        cv2.rectangle(
            image, (left - pad, base - height - pad), (left + length + pad, base + pad), _RIM, -1
        )
        cv2.putText(image, text, (left, base), _FONT, scale, color, weight, cv2.LINE_AA)
    return image
