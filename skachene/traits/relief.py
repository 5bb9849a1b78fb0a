"""Each achene's length and height, from the shape of a scan's skin."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull, KDTree

from skachene.numerics.filters import pad_columns
from skachene.projection.body import polar
from skachene.projection.geometry import SphericalGeometry
from skachene.surface import PointTest, SurfaceMap
from skachene.traits.spokes import DISC, N_STEPS, Spokes, crossing, foreshorten, longest_diameter

_NODES = 16  # Places between achenes that give one its skin: those about it and its neighbours.
_WIDEST_GAP = 1.6  # Of the usual distance from such a place to an achene. More is a hole.
_FOOT = 0.1  # The share of its height, above the floor of its pit, at which an achene is measured.
_TOP_STEPS = 5  # An achene's top is within these of its point.
_COARSEST = 4  # Pixels between vertices, beyond which no sharpening helps.
_LEAST_RISE = 0.001  # Of the radius, or 0.02 mm: less is no achene, but an empty pit.


class Skin(NamedTuple):
    """The smooth skin about each achene, whose radius is a quadratic of the direction.

    ``tangents`` are ``(n, 2, 3)`` unit vectors across the ray, and ``terms`` the ``(n, 6)`` weights
    of `_powers` of a direction's parts along them.
    """

    tangents: np.ndarray
    terms: np.ndarray

    @property
    def slopes(self) -> np.ndarray:
        """The tangent of its tilt from the ray, along each of ``tangents``."""
        return self.terms[:, 1:3] / self.terms[:, :1]


def _skin_nodes(directions: np.ndarray) -> np.ndarray:
    """The unit vectors that are furthest from the achenes about them: their Voronoi vertices."""
    planes = ConvexHull(directions, qhull_options="QJ").equations
    gaps = np.arccos((-planes[:, 3]).clip(-1, 1))
    return planes[gaps < _WIDEST_GAP * np.quantile(gaps, 0.75), :3]


def _fit_skin(geometry: SphericalGeometry, points: np.ndarray, is_read: PointTest) -> Skin:
    """Fit the skin between the achenes at ``points``."""
    directions = polar(points - geometry.center)[0]
    nodes = _skin_nodes(directions)
    places = geometry.to_points(geometry.to_pixels(geometry.center + nodes))
    kept = is_read(places)
    nodes, radii = nodes[kept], polar(places[kept] - geometry.center)[1]
    aside = np.eye(3)[np.abs(directions).argmin(axis=1)]
    first = polar(np.cross(directions, aside))[0]
    tangents = np.stack([first, np.cross(directions, first)], axis=1)
    if len(nodes) < _NODES:
        return Skin(tangents, np.full((len(points), 6), np.nan))
    distances, near = KDTree(nodes).query(directions, _NODES)
    design, values = _powers(nodes[near] @ tangents.mT), radii[near][..., None]
    nearness = weights = np.exp(-2 * np.square(distances / distances[:, -1:]))[..., None]
    for _ in range(2):  # A node may lie on an achene that was missed.
        weighted = (design * weights).mT
        terms = np.linalg.solve(weighted @ design + 1e-12 * np.eye(6), weighted @ values)
        misfits = np.abs(design @ terms - values)
        weights = nearness / (1 + np.square(misfits / (4 * np.median(misfits) + 1e-30)))
    return Skin(tangents, terms[..., 0])


def measure_relief(
    surface: SurfaceMap, points: np.ndarray, reach: np.ndarray, is_read: PointTest
) -> tuple[Spokes, np.ndarray, np.ndarray]:
    """The spokes about ``points`` on a scan, and their achenes' lengths and heights, or NaN."""
    geometry = surface.geometry
    assert isinstance(geometry, SphericalGeometry)
    skin = _fit_skin(geometry, points, is_read)
    slopes, radii = np.nan_to_num(skin.slopes), polar(points - geometry.center)[1]
    angles = foreshorten(slopes) * (reach / radii)[:, None, None]
    pixels = surface.to_pixels(points)
    axes = angles @ skin.tangents @ geometry.grid.pixels_per_radian(pixels)
    spokes = Spokes(surface, pixels, axes, reach)

    offsets = DISC.reshape(-1, 2) @ angles.astype(np.float32)
    smooth = (_powers(offsets) @ skin.terms[..., None].astype(np.float32)).reshape(
        -1, *DISC.shape[:2]
    )
    facing = 1 / np.sqrt(1 + np.square(slopes).sum(axis=1))[:, None, None]
    profiles = (spokes.sample(_sharpen(geometry)) - smooth) * facing.astype(np.float32)
    sizes = reach * longest_diameter(_find_feet(profiles, _LEAST_RISE * geometry.body.size))
    rings = profiles[..., :_TOP_STEPS].max(axis=1)
    is_pit = rings.argmax(axis=1) == _TOP_STEPS - 1  # Its top would be on the wall.
    return spokes, sizes, np.where(is_pit, rings[:, 0], rings.max(axis=1))


def _find_feet(profiles: np.ndarray, least_rise: float) -> np.ndarray:
    """The step on each spoke at which the achene meets the skin, or the wall of its pit."""
    steps = np.arange(N_STEPS)
    slopes = ndimage.correlate1d(profiles, np.array([-1, -2, 0, 2, 1]) / 8, mode="nearest")
    steepest = slopes[..., : N_STEPS * 4 // 5].argmin(axis=-1, keepdims=True)
    # The wall is where the skin climbs fastest just beyond that. Its line is the floor.
    is_beyond = (steps > steepest) & (steps <= 2 * steepest + 2)
    wall = np.where(is_beyond, slopes, -np.inf).argmax(axis=-1, keepdims=True)
    level, slope = (np.take_along_axis(x, wall, -1) for x in (profiles, slopes))
    above = profiles - level - slope * (steps - wall).astype(np.float32)
    rise = np.where(steps <= steepest, above, 0).max(axis=-1, keepdims=True)
    feet = crossing(above, _FOOT * rise, steepest - 1)
    at_foot = np.take_along_axis(profiles, np.nan_to_num(feet).astype(int)[..., None], -1)[..., 0]
    return np.where(profiles[..., :_TOP_STEPS].max(axis=-1) - at_foot > least_rise, feet, np.nan)


def _sharpen(geometry: SphericalGeometry) -> np.ndarray:
    """The radii, without the rounding that flat faces and interpolation between pixels give."""
    # Linear interpolation over a step s blurs by a variance of s² / 6, and triangles a little less.
    variance = 1 / 6 + min(geometry.spacing / geometry.delta, _COARSEST) ** 2 / 8
    bend = cv2.Laplacian(pad_columns(geometry.radius, 1, wrap=True), -1)[:, 1:-1]
    return geometry.radius - np.float32(variance / 2) * bend


def _powers(offsets: np.ndarray) -> np.ndarray:
    a, b = offsets[..., 0], offsets[..., 1]
    return np.stack([np.ones_like(a), a, b, a * a, a * b, b * b], axis=-1)
