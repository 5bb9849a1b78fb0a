"""The way between one fruit's map and its photograph."""

from dataclasses import dataclass, field

import numpy as np

from skachene.photographs.body import HALF_WIDTHS, Revolution, Side
from skachene.photographs.pyramid import Window
from skachene.results.status import Reason
from skachene.surface import Geometry, PointTest, WholeFruit

_LEAST_CLEAR = 0.8  # The share of the bare skin facing the camera that must be read.


@dataclass(frozen=True, eq=False)
class PhotoGeometry(Geometry):
    """A part of a photograph, rescaled. Points are ``(row, column)`` in the full-size image.

    Attributes
    ----------
    window : Window
    extent : tuple of two ints
        The rows and columns of the whole photograph.
    edge : ndarray of shape (n, 2)
        Points along the fruit's outline. There are none if the picture shows no fruit.
    body : Revolution or None
        None without a fruit.
    bare : ndarray of shape (m, 2)
        Points spread over the bare skin that faces the camera.
    is_whole : bool
        Whether the outline is all of the fruit's, and so gives its size.
    radius : float
        That of a circle with the outline's area, in the photograph's pixels.
    """

    window: Window
    extent: tuple[int, int] = field()
    edge: np.ndarray
    body: Revolution | None
    bare: np.ndarray
    is_whole: bool
    radius: float = np.nan

    is_one_side = True

    @property
    def pixel_size(self) -> float:
        return float(self.window.step.mean())

    @property
    def delta(self) -> float | None:
        """Degrees between pixels at the fruit's middle."""
        return float(np.degrees(self.pixel_size / self.radius)) if self.body else None

    def to_points(self, pixels: np.ndarray) -> np.ndarray:
        return self.window.to_picture(pixels)

    def to_views(self, points: np.ndarray, margin: float = 0) -> np.ndarray:
        return self.window.from_picture(np.asarray(points, float))[None]

    def whole_fruit(
        self, is_read: PointTest, points: np.ndarray | None, count: float
    ) -> WholeFruit | None:
        if self.body is None:
            return None
        side = Side.of(self.body, is_read, np.zeros((0, 2)) if points is None else points)
        total = side.estimate_total() if self.is_whole else np.nan
        near = is_read(self.body.to_picture(side.places)) & (side.places[:, 1] > 0)
        clear = float(is_read(self.bare).mean()) if len(self.bare) else 0.0
        return WholeFruit(
            frame=None,
            coverage=float(side.areas @ near / side.areas.sum()),
            hidden=float(np.maximum(total - count, 0)),
            errors=total * HALF_WIDTHS * side.doubts,
            concerns=(Reason("unclear", clear),) if clear < _LEAST_CLEAR else (),
        )
