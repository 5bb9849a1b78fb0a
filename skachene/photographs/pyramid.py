"""Cutting any part of a large picture, at any scale, quickly."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

BLANK = 115  # The grey beyond a picture's frame.
_SMALLEST = 40  # Pixels: the longer side of the last level is below twice this.


@dataclass(frozen=True, eq=False)
class Window:
    """A grid on a picture: its first pixel's centre, and the picture's pixels to each step."""

    origin: np.ndarray
    step: np.ndarray

    @classmethod
    def from_corner(cls, corner: Any, step: Any) -> "Window":
        """The grid whose first pixel begins at ``corner`` pixels from the picture's own corner."""
        step = np.broadcast_to(np.asarray(step, float), 2)
        return cls(corner + step / 2 - 0.5, step)

    def to_picture(self, pixels: np.ndarray) -> np.ndarray:
        """Convert the grid's pixels to the picture's."""
        return self.origin + pixels * self.step

    def from_picture(self, points: np.ndarray) -> np.ndarray:
        """Convert the picture's pixels to the grid's."""
        return (points - self.origin) / self.step

    def coarser(self, factor: int) -> "Window":
        """The grid whose pixels are blocks of this one's."""
        return Window(self.origin + self.step * (factor - 1) / 2, self.step * factor)

    def resample(self, image: np.ndarray, onto: "Window", size: tuple[int, ...]) -> np.ndarray:
        """An image on this grid, interpolated onto another. It is zero beyond its own borders."""
        (down, right), (top, left) = onto.step / self.step, self.from_picture(onto.origin)
        matrix = np.array([[right, 0, left], [0, down, top]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(image, matrix, (size[1], size[0]), flags=flags)


class Pyramid:
    """A uint8 RGB picture and its halvings."""

    def __init__(self, image: np.ndarray) -> None:
        self.size = np.array(image.shape[:2])
        self.levels = [image]
        while max(image.shape[:2]) >= 2 * _SMALLEST and min(image.shape[:2]) >= 2:
            rows, columns = (side // 2 for side in image.shape[:2])
            even = image[: 2 * rows, : 2 * columns]
            image = cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA)
            self.levels.append(image)

    def cut(self, corner: np.ndarray, size: np.ndarray, step: float) -> tuple[np.ndarray, Window]:
        """``size`` pixels of about ``step`` from about ``corner``, and where exactly they lie."""
        # Shrinking a last time by 1.5 or more keeps the result as sharp as one direct reduction.
        level = int(np.clip(np.log2(step / 1.5), 0, len(self.levels) - 1))
        image, factor = self.levels[level], 2**level
        low = np.round(corner / factor).astype(int)
        span = np.maximum(np.round(size * step / factor), 1).astype(int)
        part = np.full((*span, 3), BLANK, np.uint8)
        first, last = (np.clip(end, 0, image.shape[:2]) for end in (low, low + span))
        if (last > first).all():
            inside = tuple(map(slice, first - low, last - low))
            part[inside] = image[tuple(map(slice, first, last))]
        method = cv2.INTER_AREA if span[0] >= size[0] else cv2.INTER_CUBIC
        resized = cv2.resize(part, size[::-1].tolist(), interpolation=method)
        return resized, Window.from_corner(low * factor, span * factor / size)
