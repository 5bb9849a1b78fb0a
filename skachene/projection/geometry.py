"""The way between a spherical map and its scan."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from skachene.projection.body import Body, polar
from skachene.projection.grid import Grid
from skachene.projection.whole import complete_shell, estimate_whole
from skachene.surface import Geometry, PointTest, WholeFruit


@dataclass(frozen=True, eq=False)
class SphericalGeometry(Geometry):
    """A grid of rays, and the radius at which each meets the scan.

    Attributes
    ----------
    grid : Grid
    body : Body
    radius : ndarray of shape (H, W)
        In the scan's units. Where nothing was seen, the body's shell stands in.
    axis : ndarray of shape (3,)
        The unit vector from the centre towards the tip, going by the shell alone.
    spacing : float
        The usual angle between the scan's vertices, in degrees. It is infinite if not known.
    """

    grid: Grid
    body: Body
    radius: np.ndarray
    axis: np.ndarray
    spacing: float = np.inf

    ndim = 3

    @property
    def n_views(self) -> int:  # type: ignore[override]
        """How many bands are stacked in the map."""
        return len(self.grid.frames)

    @property
    def center(self) -> np.ndarray:
        """Where the rays start."""
        return self.grid.center

    @property
    def pixel_size(self) -> float:
        return self.body.size * self.grid.step

    @property
    def delta(self) -> float:
        return 360 / self.grid.columns

    def to_points(self, pixels: np.ndarray) -> np.ndarray:
        return self.center + self.grid.directions(pixels) * self._radius_at(pixels)[:, None]

    def to_views(self, points: np.ndarray, margin: float = 0) -> np.ndarray:
        pixels = self.grid.locate(points)
        first, last = np.zeros((self.n_views, 1)), np.full((self.n_views, 1), float(self.grid.rows))
        first[0] -= margin
        last[-1] += margin
        pixels[(pixels[..., 0] + 0.5 < first) | (pixels[..., 0] + 0.5 >= last)] = np.nan
        pixels[..., 0] += self.grid.rows * np.arange(self.n_views)[:, None]
        return pixels

    def to_pixels(self, points: np.ndarray) -> np.ndarray:
        return self.grid.best_pixels(points - self.center)

    def share(self, pixels: np.ndarray) -> np.ndarray:
        return self.grid.share(pixels)

    def is_off_surface(self, points: np.ndarray) -> np.ndarray:
        # A label may sit at a seed's centre or over its pit: 4% of the radius is under 1 mm.
        radii = polar(points - self.center)[1]
        views = self.to_views(points)
        near = [np.abs(radii / self._radius_at(view) - 1) < 0.04 for view in views]
        unmapped = np.isnan(views[..., 0]).all(axis=0)
        return ~np.where(unmapped, np.abs(self.body.elevation(points)) < 0.2, np.any(near, axis=0))

    def whole_fruit(
        self, is_read: PointTest, points: np.ndarray | None, count: float
    ) -> WholeFruit | None:
        if self.n_views == 1:  # A band says nothing of the rest.
            return None
        shell, frame, outline = complete_shell(self, self.body, is_read, points)
        return replace(estimate_whole(shell, frame, count), outline=outline)

    def _radius_at(self, pixels: np.ndarray) -> np.ndarray:
        first = self.grid.view_of(pixels) * self.grid.rows
        rows = pixels[:, 0].clip(first, first + self.grid.rows - 1)
        where = np.nan_to_num([rows, pixels[:, 1]])
        radii = ndimage.map_coordinates(self.radius, where, float, order=1, mode="grid-wrap")
        return np.where(np.isnan(rows), np.nan, radii)
