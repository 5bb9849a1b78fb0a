"""The size of a fruit's body, without its leaves and holders and with its pits smoothed over."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist, squareform

from skachene.numerics.filters import local_maximum
from skachene.projection.body import Body, fit_body
from skachene.projection.geometry import SphericalGeometry
from skachene.projection.whole import LEAST_READ
from skachene.surface import WholeFruit

_PITS = 1.5  # Degrees of blur that smooth them over.
# Degrees: achenes run together on a point, so it may lie this far from skin that is read.
_TIP = 4.0
# The calyx end is a little above the highest skin that lies on the shell, but not far below the top
# of the stalk and sepals. All are shares of the radius.
_BARE_SHOULDER, _ON_SHELL, _MOST_CALYX = 0.02, 0.05, 0.15
_SLICES, _NEARLY_WIDEST = 50, 0.98
_OFF_SHELL = 0.1  # Of the radius: what stands further off is a leaf or a holder, unless it is skin.
# The furthest that the tip, and any other place, may lie from skin that was read, in radii. Beyond,
# the sizes of simulated fruit are often over 5% wrong.
_MOST_TIP_GAP, _MOST_GAP = 0.3, 0.7
# A calyx end that is this wide, and rises less than this above the skin, was cut off.
_CUT_GAP, _CUT_RISE = 0.5, 0.05
_END, _SIDE = 0.15, 0.02  # Radii: how deep the skin that sets a length, or a width, goes.
_SPARSE = 3  # Every so many cells are enough to find those gaps, and the widest direction.


class Cells(NamedTuple):
    """The skin in small parts: their areas, which were read, and their places along the axis."""

    areas: np.ndarray
    read: np.ndarray
    positions: np.ndarray


class Measured(NamedTuple):
    """A body's sizes and skin. ``points @ axis[:3] + axis[3]`` runs from 0, its tip, to 1."""

    sizes: dict[str, float]
    cells: Cells
    axis: np.ndarray


def measure_body(
    geometry: SphericalGeometry,
    valid: np.ndarray,
    readable: np.ndarray,
    skin: np.ndarray | None,
    whole: WholeFruit | None,
) -> Measured:
    """Measure the fruit upright. Without ``whole``, only the cells' areas are known."""
    grid, body = geometry.grid, geometry.body
    radius = geometry.radius.reshape(grid.shape)
    if whole:
        body = body if whole.outline is None else fit_body(whole.outline, grid.center)
        radius, rise = _without_clutter(geometry, body, skin)
    radius = grid.blur(radius, _PITS)
    south, east = grid.slopes(np.log(radius))
    pixels, angles = grid.solid_angles(max(1, grid.columns // 240))
    pixels, angles = pixels[angles > 0], angles[angles > 0]
    at = tuple(pixels.T)
    r, tilt = (x.reshape(readable.shape)[at] for x in (radius, south**2 + east**2))
    areas, read = angles * r**2.0 * np.sqrt(1 + tilt), readable[at]
    if whole is None or whole.frame is None:
        return Measured({}, Cells(areas, read, areas * np.nan), np.full(4, np.nan))
    # Where achenes show nowhere, as on a coarse scan, nothing tells skin from a lid.
    is_skin = read if areas @ read > LEAST_READ * areas.sum() else valid[at]
    places = (grid.directions(pixels) * (r / body.size)[:, None]) @ whole.frame.T
    z = places[:, 2]
    shoulders = is_skin & (rise.reshape(readable.shape)[at] < _ON_SHELL)
    top = z[shoulders].max(initial=-np.inf) + _BARE_SHOULDER
    length = float(np.clip(top, z.max() - _MOST_CALYX, z.max()) - z.min())
    positions = ((z - z.min()) / length).clip(0, 1)
    places = _turn_to_widest(places)
    sizes = {
        "widest_at": find_widest(positions, places[:, 0]),
        "length": length * body.size,
        "width": float(np.ptp(places[:, 0])) * body.size,
        "thickness": float(np.ptp(places[:, 1])) * body.size,
        "area": float(areas.sum()),
        "volume": float(angles @ r.astype(float) ** 3 / 3),
    }
    up = whole.frame[2]
    axis = np.append(up, -up @ grid.center - z.min() * body.size) / sizes["length"]
    heights = z * geometry.radius[at] / r  # The scan's own, with any stalk and sepals.
    is_flat = heights.max() < heights[is_skin].max(initial=-np.inf) + _CUT_RISE
    sizes |= dict.fromkeys(_find_hidden(places[::_SPARSE], is_skin[::_SPARSE], is_flat), np.nan)
    return Measured(sizes, Cells(areas, read, positions), axis)


def _without_clutter(
    geometry: SphericalGeometry, body: Body, skin: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """The radius with ``body`` in place of leaves, lids and holders, and its rise from that."""
    grid = geometry.grid
    shell = grid.shell(body) * np.float32(body.size)
    rise = geometry.radius.reshape(grid.shape) / shell - 1
    trust = 1 / (1 + np.square(np.square(rise / _OFF_SHELL)))
    if skin is not None:  # A pointed tip stands far off the shell too.
        read = (5 * grid.blur(skin.reshape(grid.shape), 1) - 2).clip(0, 1)
        reach = round(_TIP / geometry.delta)
        closed = [-local_maximum(-local_maximum(view, reach, True), reach, True) for view in read]
        trust = np.maximum(trust, closed)
    return shell * (1 + rise * trust), rise


def _turn_to_widest(places: np.ndarray) -> np.ndarray:
    """Upright places, turned so that they are widest along x."""
    girth = cv2.convexHull(places[::_SPARSE, :2].astype(np.float32))[:, 0]
    spans = squareform(pdist(girth))
    ends = girth[list(np.unravel_index(spans.argmax(), spans.shape))]
    cos, sin = (ends[0] - ends[1]) / spans.max()
    return places @ np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


def _find_hidden(places: np.ndarray, is_skin: np.ndarray, has_flat_top: bool) -> list[str]:
    """The sizes that end too far from any skin to be known."""
    gaps = np.zeros(len(places))
    skin = KDTree(places[is_skin], leafsize=64, compact_nodes=False, balanced_tree=False)
    gaps[~is_skin] = skin.query(places[~is_skin])[0]
    axes = list(zip(places.T, (_SIDE, _SIDE, _END), strict=True))
    low = [gaps[along < along.min() + depth].max() for along, depth in axes]
    high = [gaps[along > along.max() - depth].max() for along, depth in axes]
    is_short = low[2] > _MOST_TIP_GAP or high[2] > (_CUT_GAP if has_flat_top else _MOST_GAP)
    is_narrow = max(low[0], high[0]) > _MOST_GAP
    hidden = {
        "length": is_short,
        "width": is_narrow,
        "thickness": max(low[1], high[1]) > _MOST_GAP,
        "widest_at": is_short or is_narrow,
        "area": gaps.max() > _MOST_GAP,
        "volume": gaps.max() > _MOST_GAP,
    }
    return [name for name, applies in hidden.items() if applies]


def find_widest(positions: np.ndarray, across: np.ndarray) -> float:
    """Where skin at ``positions`` along the axis spreads furthest ``across`` it.

    A fruit is nearly as wide for some way, so this is the middle of that stretch.
    """
    slices = np.minimum((positions * _SLICES).astype(int), _SLICES - 1)
    ends = np.full((2, _SLICES), -np.inf)
    np.maximum.at(ends[0], slices, across)
    np.maximum.at(ends[1], slices, -across)
    excess = (ends.sum(axis=0) / ends.sum(axis=0).max() - _NEARLY_WIDEST).clip(0)
    return float(np.average(np.arange(_SLICES) + 0.5, weights=excess) / _SLICES)
