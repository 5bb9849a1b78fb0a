"""A fruit's outline taken as a body of revolution, and the whole fruit that one side implies."""

from dataclasses import dataclass

import numpy as np

from skachene.projection.whole import fit_density
from skachene.surface import FEWEST_ACHENES, PointTest

_RINGS, _SPOKES = 48, 60
_FACING = 0.45  # The cosine beyond which skin is too foreshortened to measure on.
_END_ON = np.sin(np.radians(45))  # With more tilt, the outline is not the profile.
_CALYX = 0.06  # The share of the area, at the calyx end, on which no achene grows.
_LEAST_READ = 0.08  # Of the area: less says nothing of the rest.
# The log of the true total over the plain estimate, as a weight for each of `Side.biases`,
# and half its 90% interval for each of `Side.doubts`. Fitted by
# `python -m skachene.pretrained.photo_calibration`.
BIASES = np.array([-0.061, 0.069, 0.103])
HALF_WIDTHS = np.array([0.092, 0.292, 0.899])


@dataclass(frozen=True, eq=False)
class Revolution:
    """A stack of circles on the outline. Lengths are in the picture's pixels.

    ``frame`` holds the picture's directions across the fruit and from its tip to its calyx.
    ``levels`` are the circles' places along the second, ``middles`` theirs along the first, and
    ``tilt`` is the sine of the angle by which the tip leans to the camera.
    """

    frame: np.ndarray
    levels: np.ndarray
    middles: np.ndarray
    radii: np.ndarray
    tilt: float

    @classmethod
    def of(cls, edge: np.ndarray, axis: np.ndarray) -> "Revolution":
        """Fit an outline of ``(n, 2)`` corners in order, given the unit vector to its tip."""
        angle = np.arctan2(-axis[1], -axis[0])
        frame = np.array([[-np.sin(angle), np.cos(angle)], [np.cos(angle), np.sin(angle)]])
        across, along = frame @ edge.T
        levels = along.min() + np.ptp(along) * (1 - np.cos(np.linspace(0, np.pi, _RINGS + 1))) / 2
        # Where each side of the polygon crosses each level. The ends are moved just inside.
        inner = levels.clip(*(levels[[0, -1]] + np.ptp(along) * np.array([1e-4, -1e-4])))[:, None]
        rise, run = np.roll(along, -1) - along, np.roll(across, -1) - across
        crosses = (along <= inner) != (np.roll(along, -1) <= inner)
        at = np.where(crosses, across + run * (inner - along) / np.where(rise, rise, 1), np.nan)
        left, right = np.nanmin(at, axis=1), np.nanmax(at, axis=1)
        radii = np.convolve(np.pad((right - left) / 2, 1, "edge"), [0.25, 0.5, 0.25], "valid")
        radii[[0, -1]] = 0
        return cls(frame, levels, (left + right) / 2, radii, float(axis[2]))

    @property
    def is_end_on(self) -> bool:
        """Whether the camera looks down the axis."""
        return abs(self.tilt) > _END_ON

    @property
    def width(self) -> float:
        """The extent across the axis."""
        return float((self.middles + self.radii).max() - (self.middles - self.radii).min())

    @property
    def length(self) -> float:
        """The extent along the axis, less its foreshortening as an ellipsoid's."""
        if self.is_end_on:
            return np.nan
        seen, tilt = np.ptp(self.levels), self.tilt**2
        return float(np.sqrt(max(seen**2 - tilt * self.width**2, seen**2 / 2) / (1 - tilt)))

    def lift(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Points of the picture as (across, towards the camera, along), and which face it."""
        places, normals = self.surface_at(points)
        return places, normals[:, 1] > _FACING

    def surface_at(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The places of `lift`, and the skin's unit normals there, in the same axes."""
        across, along = self.frame @ points.T
        middle, radius = (np.interp(along, self.levels, x) for x in (self.middles, self.radii))
        height = np.sqrt((radius**2 - (across - middle) ** 2).clip(0))
        ring = np.searchsorted(self.levels, along).clip(1, _RINGS) - 1
        sides, steepness = (x[ring] for x in self._rings())
        outward = np.array([across - middle, height]) / (radius + 1e-9) * steepness
        normals = np.column_stack([*outward, -np.diff(self.radii)[ring] / sides])
        return np.column_stack([across, height, along]), normals

    def position(self, along: np.ndarray) -> np.ndarray:
        """Places along the axis, from 0 at the tip to 1 at the calyx. NaN in a view down it."""
        shares = ((along - self.levels[0]) / np.ptp(self.levels)).clip(0, 1)
        return shares * np.nan if self.is_end_on else shares

    def cells(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Places all over the body as `lift` gives them, their areas, and which face the camera."""
        turns = (np.arange(_SPOKES) + 0.5) * 2 * np.pi / _SPOKES
        levels, middles, radii = (
            (x[1:, None] + x[:-1, None]) / 2 for x in (self.levels, self.middles, self.radii)
        )
        sides, steepness = self._rings()
        places = np.broadcast_arrays(middles + radii * np.sin(turns), radii * np.cos(turns), levels)
        areas = np.repeat(sides * radii[:, 0] * 2 * np.pi / _SPOKES, _SPOKES)
        facing = np.outer(steepness, np.cos(turns)).ravel()
        return np.reshape(places, (3, -1)).T, areas, facing > _FACING

    def to_picture(self, places: np.ndarray) -> np.ndarray:
        """The reverse of `lift`."""
        return places[:, ::2] @ self.frame

    def _rings(self) -> tuple[np.ndarray, np.ndarray]:
        """Each ring's length on the skin, and the share of that which is along the axis."""
        sides = np.hypot(np.diff(self.levels), np.diff(self.radii)) + 1e-9
        return sides, np.diff(self.levels) / sides


@dataclass(frozen=True, eq=False)
class Side:
    """The skin of a `Revolution` that faces the camera and was read, and its lifted achenes."""

    body: Revolution
    places: np.ndarray
    areas: np.ndarray
    facing: np.ndarray
    read: np.ndarray
    points: np.ndarray

    @classmethod
    def of(cls, body: Revolution, is_read: PointTest, points: np.ndarray) -> "Side":
        """Keep what ``is_read`` of a body and its ``points``."""
        places, areas, facing = body.cells()
        lifted, faces = body.lift(points)
        read = facing & is_read(body.to_picture(places))
        return cls(body, places, areas, facing, read, lifted[faces & is_read(points)])

    @property
    def is_enough(self) -> bool:
        """Whether it says anything of the curved skin."""
        is_read = self.areas @ self.read > _LEAST_READ * self.areas.sum()
        return is_read and len(self.points) >= FEWEST_ACHENES and not self.body.is_end_on

    @property
    def density(self) -> float:
        """The achenes per square pixel of curved skin."""
        return len(self.points) / (self.areas @ self.read) if self.is_enough else np.nan

    @property
    def biases(self) -> np.ndarray:
        """What biases the plain estimate: a constant, and the tilt, which shows more of an end."""
        return np.array([1, self.body.tilt, self.body.tilt**2])

    @property
    def doubts(self) -> np.ndarray:
        """What makes it uncertain: the unseen side, the tilt, and the near side's unread share."""
        unread = 1 - self.areas @ self.read / (self.areas @ self.facing)
        return np.array([1, abs(self.body.tilt), unread])

    def estimate_total(self) -> float:
        """Continue the density round the axis and over both ends."""
        if not self.is_enough:
            return np.nan
        shares = self.areas / self.areas.sum()
        center, size = shares @ self.places, np.sqrt(self.areas.sum() / 4 / np.pi)
        cells, points = ((x - center) / size for x in (self.places, self.points))
        grows = np.cumsum(shares) < 1 - _CALYX
        plain = fit_density(cells, shares * self.read, points) @ (shares * grows)
        return float(plain * np.exp(BIASES @ self.biases))
