"""A picture that is painted from back to front, and remembers which fruit is where."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from skachene.datasets.photos.fruit import View


@dataclass(frozen=True, eq=False)
class PicturedFruit:
    """The truth about one fruit in a photograph, in its pixels.

    Attributes
    ----------
    points : ndarray of shape (n, 2)
        The achenes that show, as ``(row, column)``.
    total : int
        The whole fruit's achenes.
    center : ndarray of shape (2,)
    radius : float
        The middle of its outline, and the radius of a circle with that area.
    axis : ndarray of shape (3,)
        The unit vector towards the tip: down, right, and to the camera.
    length, width : float
        Along the axis, and across both it and the line of sight.
    sizes : ndarray of shape (n,)
        The length of the achene at each of ``points``, without foreshortening.
    """

    points: np.ndarray
    total: int
    center: np.ndarray
    radius: float
    axis: np.ndarray
    length: float
    width: float
    sizes: np.ndarray


class Canvas:
    """``light`` is the picture. ``bodies`` numbers each fruit's outline from 1, hidden or not.

    ``bare`` is where such a fruit's own skin shows, and ``height`` how far it stands up.
    """

    def __init__(self, light: np.ndarray, shadow: np.ndarray, shade: float) -> None:
        self.light, self._shadow, self._shade = light, shadow, shade
        self.bodies = np.zeros(light.shape[:2], np.uint8)
        self.bare = np.zeros(light.shape[:2], bool)
        self.height = np.zeros(light.shape[:2], np.float32)
        self._fruit: list[PicturedFruit] = []

    @property
    def fruit(self) -> list[PicturedFruit]:
        """Each fruit, with only the achenes that nothing in front of it covers."""
        shown = np.pad(self.bodies * self.bare, 1)
        fruit = []
        for number, one in enumerate(self._fruit, 1):
            at = np.round(one.points + 1).astype(int).clip(0, np.array(shown.shape) - 1)
            shows = shown[tuple(at.T)] == number
            fruit.append(replace(one, points=one.points[shows], sizes=one.sizes[shows]))
        return fruit

    def paste(
        self,
        image: np.ndarray,
        center: np.ndarray,
        zoom: float,
        angle: float,
        tint: np.ndarray | float = 1.0,
    ) -> None:
        """Lay an ``(H, W, 4)`` image of light times opacity, and opacity, over the picture."""
        window, patch = self._warp(image, center, zoom, angle)
        if not patch.size:
            return
        opacity = np.ascontiguousarray(patch[..., 3])
        rows, columns = opacity.shape
        # The shadow is a coarse copy, which is soft when enlarged.
        step = max(1.0, zoom * min(image.shape[:2]) / 14)
        small = cv2.resize(
            opacity, (int(columns / step) + 1, int(rows / step) + 1), interpolation=cv2.INTER_AREA
        )
        shift = np.array([[1, 0, self._shadow[1]], [0, 1, self._shadow[0]]])
        small = cv2.blur(cv2.warpAffine(small, shift, small.shape[::-1]), (2, 2), anchor=(0, 0))
        passing = (1 - opacity) * (1 - self._shade * cv2.resize(small, (columns, rows)))
        self.light[window] *= passing[..., None]
        self.light[window] += patch[..., :3] * np.float32(tint)
        self.bare[window] &= opacity < 0.5

    def add_fruit(
        self, view: View, center: np.ndarray, radius: float, angle: float, tint: float = 1.0
    ) -> None:
        """Paste a fruit, and record it if it is a strawberry."""
        zoom = radius / view.radius
        self.paste(view.image, center, zoom, angle, tint)
        window, layers = self._warp(view.layers, center, zoom, angle)
        if not view.total or not layers.size:
            return
        turn = _rotation(angle)
        points = (view.points - (np.array(view.image.shape[:2]) - 1) / 2) @ turn.T * zoom + center
        axis = np.append(turn @ view.axis[:2], view.axis[2])
        sizes = view.length * zoom, view.width * zoom, view.sizes * zoom
        self._fruit.append(PicturedFruit(points, view.total, center, radius, axis, *sizes))
        inside = layers[..., 0] > 0.5
        self.bodies[window][inside] = len(self._fruit)
        self.bare[window] |= layers[..., 1] > 0.5
        self.height[window][inside] = radius + layers[inside, 2] * zoom

    def _warp(
        self, image: np.ndarray, center: np.ndarray, zoom: float, angle: float
    ) -> tuple[tuple[slice, slice], np.ndarray]:
        """The part of the picture that an image and its shadow may touch, and the image there."""
        size, turn = np.array(image.shape[:2]), _rotation(angle)
        reach = (np.abs(turn) @ size / 2 + 0.25 * size.min()) * zoom
        low = np.clip(center - reach, 0, self.bare.shape).astype(int)
        high = np.clip(center + reach + 1, 0, self.bare.shape).astype(int)
        window = slice(low[0], high[0]), slice(low[1], high[1])
        if (high <= low).any():
            return window, image[:0]
        kept = np.ceil(size * min(1, 1.3 * zoom)).astype(int)
        image = cv2.resize(image, kept[::-1].tolist(), interpolation=cv2.INTER_AREA)
        linear = turn * zoom * size / kept
        offset = center - low - linear @ (kept - 1) / 2
        matrix = np.column_stack([linear[::-1, ::-1], offset[::-1]])
        return window, cv2.warpAffine(image, matrix, (high - low)[::-1].tolist())


def _rotation(angle: float) -> np.ndarray:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
