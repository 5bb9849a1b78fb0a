"""The latitude-longitude grids on which a scan is seen."""

import functools
from dataclasses import dataclass, replace

import cv2
import numpy as np

from skachene.numerics.filters import blur
from skachene.projection.body import Body, polar

# Two bands about perpendicular axes cover the sphere at ±45°. A view's weight fades to nothing at
# the first latitude; the rest is context for the filters.
_FADED = np.radians(50)
_HALF_BAND = 52.0


@dataclass(frozen=True, eq=False)
class Grid:
    """Bands of ``rows`` by ``columns`` pixels about ``center``, one for each of ``frames``.

    A frame is a rotation from the file's axes to the view's. Row 0 begins at the polar angle
    ``top`` from the view's +z, and column 0 at azimuth -π. Angles are in radians.
    """

    center: np.ndarray
    frames: np.ndarray
    top: float
    rows: int
    columns: int

    @classmethod
    def whole(cls, center: np.ndarray, frame: np.ndarray, delta: float) -> "Grid":
        """Two views that cover the sphere: one about the frame's z, and one about its x."""
        columns = round(360 / delta)
        rows = round(2 * _HALF_BAND / 360 * columns)
        top = np.pi / 2 - np.pi * rows / columns
        return cls(center, _views(frame), top, rows, columns)

    @classmethod
    def band(cls, center: np.ndarray, roi: tuple[float, float], delta: float) -> "Grid":
        """One view about the file's z, between two fractions of the way from pole to pole."""
        columns = round(360 / delta)
        rows = max(2, int((roi[1] - roi[0]) * columns / 2 + 1e-6))
        top = np.pi * ((roi[0] + roi[1]) / 2 - rows / columns)
        return cls(center, np.eye(3)[None], top, rows, columns)

    def widened(self, degrees: float) -> tuple["Grid", slice]:
        """The grid with more rows on each side, as far as the poles, and where its own rows lie."""
        room = self.top, np.pi - self.top - self.rows * self.step
        above, below = (max(0, int(min(np.radians(degrees), r) / self.step)) for r in room)
        wider = replace(self, top=self.top - above * self.step, rows=self.rows + above + below)
        return wider, slice(above, above + self.rows)

    @property
    def step(self) -> float:
        """The angle between pixels."""
        return 2 * np.pi / self.columns

    @property
    def shape(self) -> tuple[int, int, int]:
        """Views, rows and columns."""
        return len(self.frames), self.rows, self.columns

    @property
    def polar_angles(self) -> np.ndarray:
        """The polar angle of each row of a view."""
        return self.top + (np.arange(self.rows) + 0.5) * self.step

    @property
    def azimuths(self) -> np.ndarray:
        """The azimuth of each column."""
        return (np.arange(self.columns) + 0.5) * self.step - np.pi

    def view_of(self, pixels: np.ndarray) -> np.ndarray:
        """The view that each pixel of the stacked map belongs to."""
        view = (np.nan_to_num(pixels[:, 0]) + 0.5) // self.rows
        return view.clip(0, len(self.frames) - 1).astype(int)

    def directions(self, pixels: np.ndarray) -> np.ndarray:
        """Unit vectors, in the file's axes, through ``(n, 2)`` pixels of the stacked map."""
        view = self.view_of(pixels)
        theta = self.top + (pixels[:, 0] - view * self.rows + 0.5) * self.step
        local = unit_vectors(theta, (pixels[:, 1] + 0.5) * self.step - np.pi)
        return (local @ self.frames)[view, np.arange(len(view))]

    def pixels_per_radian(self, pixels: np.ndarray) -> np.ndarray:
        """``(n, 3, 2)``: how the row and the column of each pixel change with its direction."""
        directions, poles = self.directions(pixels), self.frames[self.view_of(pixels), 2]
        east, ring = polar(np.cross(poles, directions))
        return np.stack([np.cross(east, directions), east / ring[:, None]], axis=-1) / self.step

    def locate(self, points: np.ndarray) -> np.ndarray:
        """Each point's ``(row, column)`` in each view's own band, which it may lie beyond."""
        return self._to_band((self.frames @ (points - self.center).T).transpose(1, 0, 2))

    def best_pixels(self, offsets: np.ndarray) -> np.ndarray:
        """Where ``(n, 3)`` vectors from the centre meet the stacked map, or NaN if they miss it.

        Each is in the view whose equator is nearest.
        """
        view = np.abs(offsets @ self.frames[:, 2].T).argmin(axis=1)
        pixels = np.empty((len(offsets), 2))
        for index, frame in enumerate(self.frames):
            pixels[view == index] = self._to_band(frame @ offsets[view == index].T)
        pixels[(pixels[:, 0] < -0.5) | (pixels[:, 0] >= self.rows - 0.5)] = np.nan
        pixels[:, 0] += view * self.rows
        return pixels

    def _to_band(self, local: np.ndarray) -> np.ndarray:
        x, y, z = local
        angles = np.arctan2(np.sqrt(x * x + y * y), z) - self.top, np.arctan2(y, x) + np.pi
        return np.stack(angles, axis=-1) / self.step - 0.5

    def share(self, pixels: np.ndarray) -> np.ndarray:
        """How much each pixel counts: most in the view whose equator is nearest."""
        if len(self.frames) == 1:
            return np.where(np.isnan(pixels[:, 0]), np.nan, 1.0)
        latitudes = np.abs(np.arcsin((self.directions(pixels) @ self.frames[:, 2].T).clip(-1, 1)))
        weights = np.cos(np.minimum(latitudes / _FADED, 1) * np.pi / 2) ** 2
        return weights[np.arange(len(pixels)), self.view_of(pixels)] / weights.sum(axis=1)

    def solid_angles(self, stride: int) -> tuple[np.ndarray, np.ndarray]:
        """Every ``stride``-th pixel, and the solid angle that it stands for, counted once."""
        return _solid_angles(self.top, self.rows, self.columns, len(self.frames), stride)

    def shell(self, body: Body) -> np.ndarray:
        """The body's radius at every pixel, over its mean radius."""
        rows, columns = max(2, round(self.rows * 90 / self.columns)), 90
        theta = self.top + (np.arange(rows) + 0.5) * self.step * self.rows / rows
        phi = (np.arange(columns) + 0.5) * 2 * np.pi / columns - np.pi
        local = unit_vectors(*np.meshgrid(theta, phi, indexing="ij")).reshape(-1, 3)
        coarse = [(body.radius(local @ f) / body.size).astype(np.float32) for f in self.frames]
        size = (self.columns, self.rows)
        return np.array([cv2.resize(view.reshape(rows, columns), size) for view in coarse])

    def blur(self, views: np.ndarray, degrees: float, sloped: bool = True) -> np.ndarray:
        """Gaussian-blur ``(views, rows, columns)`` float32 images across the seam."""
        return blur(views, np.radians(degrees) / self.step, True, sloped)

    def slopes(self, log_radius: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The tangent of the surface's tilt from the ray, southward and eastward."""
        south = np.gradient(log_radius, axis=1) / np.float32(self.step)
        east = np.roll(log_radius, -1, axis=2) - np.roll(log_radius, 1, axis=2)
        return south, east / (2 * self.step * np.sin(self.polar_angles)[:, None]).astype(np.float32)


@functools.lru_cache(8)
def _solid_angles(
    top: float, rows: int, columns: int, n_views: int, stride: int
) -> tuple[np.ndarray, np.ndarray]:
    """They are the same in any pose, and must not be changed."""
    grid = Grid(np.zeros(3), _views(np.eye(3))[:n_views], top, rows, columns)
    stacked = (np.arange(stride // 2, rows, stride) + rows * np.arange(n_views)[:, None]).ravel()
    pixels = np.stack(np.meshgrid(stacked, np.arange(0, columns, stride)), axis=-1).reshape(-1, 2)
    weights = np.sin(grid.polar_angles)[pixels[:, 0] % rows] * grid.share(pixels)
    band = np.cos(top) - np.cos(top + rows * grid.step)
    return pixels, weights / weights.sum() * 2 * np.pi * (band if n_views == 1 else 2)


def _views(frame: np.ndarray) -> np.ndarray:
    return np.array([frame, frame[[1, 2, 0]]])


def unit_vectors(theta: np.ndarray, phi: np.ndarray) -> np.ndarray:
    """Unit vectors at polar angle ``theta`` and azimuth ``phi``, along a new last axis."""
    ring = np.sin(theta)
    return np.stack([ring * np.cos(phi), ring * np.sin(phi), np.cos(theta)], axis=-1)
