"""The type in the middle: a sample's surface as an image, with the way back to the sample."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

FEWEST_ACHENES = 10  # Fewer make no strawberry, and say nothing of its axis or its density.
MAX_FRUIT = 50  # In one sample.
PointTest = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class WholeFruit:
    """What the skin that was read says of the fruit that it belongs to.

    Attributes
    ----------
    frame : ndarray of shape (3, 3), or None
        In a scan, a rotation whose rows are the widest direction, the third, and the axis from the
        tip.
    coverage : float
        The share of the skin on which achenes could be told. The calyx's own place is no skin.
    hidden : float
        The achenes expected on the rest, beyond those found there. NaN if too little was read.
    errors : ndarray
        Half the 90% interval of ``hidden``, from each of its independent causes.
    concerns : tuple of str
        Reasons to doubt the count of one side.
    outline : ndarray of shape (n, 3), or None
        Where much of a scan was not read, points all over the body as it would go on there.
    """

    frame: np.ndarray | None
    coverage: float
    hidden: float
    errors: np.ndarray
    concerns: tuple[str, ...] = ()
    outline: np.ndarray | None = field(default=None, repr=False)


class Geometry:
    """Converts between a map's pixels and its sample's own coordinates.

    This base class is the geometry of a plain image: points are ``(row, column)`` pixels, with the
    first pixel's centre at ``(0, 0)``. A subclass may show its sample in several overlapping
    views of equal height, stacked from top to bottom in one map.
    """

    ndim = 2
    n_views = 1
    is_one_side = False  # Whether the count is meant to be of only the side that a camera sees.
    extent: tuple[int, int] | None = None  # The size of the image that the map is cut from.

    @property
    def pixel_size(self) -> float:
        """The usual width of a pixel, in the sample's units."""
        return 1.0

    @property
    def delta(self) -> float | None:
        """Degrees between pixels, or None on a flat map."""
        return None

    def to_points(self, pixels: np.ndarray) -> np.ndarray:
        """Convert ``(n, 2)`` pixels to ``(n, ndim)`` points on the sample."""
        return np.array(pixels, dtype=float)

    def to_views(self, points: np.ndarray, margin: float = 0) -> np.ndarray:
        """Locate points in every view: ``(n_views, n, 2)`` pixels, NaN where a view lacks one.

        Points up to ``margin`` pixels beyond the map's own border are located too.
        """
        return np.array(points, dtype=float)[None]

    def to_pixels(self, points: np.ndarray) -> np.ndarray:
        """Locate points in the view that shows each best; NaN where none does."""
        views = self.to_views(points)
        shares = np.nan_to_num([self.share(view) for view in views], nan=-1.0)
        return views[shares.argmax(axis=0), np.arange(views.shape[1])]

    def share(self, pixels: np.ndarray) -> np.ndarray:
        """How much each of ``(n, 2)`` pixels counts. A point's shares over the views sum to 1."""
        return np.ones(len(pixels))

    def is_off_surface(self, points: np.ndarray) -> np.ndarray:
        """Which points lie too far above or below the surface to be on it."""
        return np.zeros(len(points), dtype=bool)

    def whole_fruit(
        self, is_read: PointTest, points: np.ndarray | None, count: float
    ) -> WholeFruit | None:
        """Extend the skin that ``is_read`` and its achenes to a fruit, if the map can show one."""
        return None


@dataclass(frozen=True, eq=False, kw_only=True)
class SurfaceMap:
    """One sample's surface as an image.

    Attributes
    ----------
    channels : ndarray of shape (C, H, W)
        What a network sees. Finite everywhere.
    names : tuple of str
        One name a channel. Channels named ``color_*`` are zero for a sample without colour, and
        ``normal_x``, ``normal_y`` and ``normal_z`` form a vector. All others are scalars that keep
        their meaning when the map is mirrored.
    height : ndarray of shape (H, W)
        Elevation towards the viewer, in any unit: a scan's radius, a stack's negated depth, an
        image's brightness. Finite everywhere.
    valid : ndarray of bool, shape (H, W)
        Where the sample was seen.
    wrap : bool
        Whether the last column is next to the first.
    geometry : Geometry
        The conversion between pixels and the sample's coordinates.
    color : ndarray of uint8, shape (H, W, 3), or None
        The surface's own colour, for display.
    name : str
        What messages call the sample.
    coverage : float
        The share of the surface that was seen.
    concerns : tuple of str
        Reasons to doubt any count made on this map.
    """

    channels: np.ndarray = field(repr=False)
    names: tuple[str, ...]
    height: np.ndarray = field(repr=False)
    valid: np.ndarray = field(repr=False)
    wrap: bool = False
    geometry: Geometry = field(default_factory=Geometry, repr=False)
    color: np.ndarray | None = field(default=None, repr=False)
    name: str = "sample"
    coverage: float = 1.0
    concerns: tuple[str, ...] = ()

    @property
    def size(self) -> tuple[int, int]:
        """Rows and columns."""
        return self.valid.shape[0], self.valid.shape[1]

    @property
    def unit_length(self) -> float | None:
        """One unit of the points' coordinates, in the sample's unit. None for bare pixels."""
        return 1.0 if self.geometry.ndim == 3 else None

    def channel(self, name: str) -> np.ndarray:
        """The ``(H, W)`` channel called ``name``."""
        return self.channels[self.names.index(name)]

    def to_points(self, pixels: np.ndarray) -> np.ndarray:
        """Convert ``(n, 2)`` pixels ``(row, column)`` to points in the sample's coordinates."""
        return self.geometry.to_points(np.asarray(pixels, dtype=float).reshape(-1, 2))

    def to_pixels(self, points: np.ndarray) -> np.ndarray:
        """Convert points to ``(n, 2)`` pixels, each in its best view; NaN where none shows it."""
        return self.geometry.to_pixels(np.asarray(points, float).reshape(-1, self.geometry.ndim))

    def lookup(self, image: np.ndarray, pixels: np.ndarray) -> np.ndarray:
        """The values of an ``(H, W)`` image nearest to ``(n, 2)`` pixels; zero off the map."""
        rows, columns = np.floor(np.nan_to_num(pixels, nan=-9.0) + 0.5).T
        if self.wrap:
            columns = columns % self.size[1]
        inside = (rows >= 0) & (rows < self.size[0]) & (columns >= 0) & (columns < self.size[1])
        values = np.zeros(len(pixels), dtype=image.dtype)
        values[inside] = image[rows[inside].astype(int), columns[inside].astype(int)]
        return values

    def sees(self, points: np.ndarray) -> np.ndarray:
        """Which of the points fall on a valid pixel."""
        return self.lookup(self.valid, self.to_pixels(points))

    def pixel_grid(self) -> np.ndarray:
        """Every pixel, as ``(H * W, 2)`` in row order."""
        return np.indices(self.size, dtype=float).reshape(2, -1).T

    def shares(self) -> np.ndarray:
        """How much each pixel counts, as ``(H, W)``. From 0.5 up, no view shows it better."""
        if self.geometry.n_views == 1:
            return np.ones(self.size)
        return self.geometry.share(self.pixel_grid()).reshape(self.size)
