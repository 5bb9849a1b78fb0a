"""The size of a fruit's body, without its leaves and holders and with its pits smoothed over."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial.distance import pdist, squareform

from skachene.numerics.filters import local_maximum
from skachene.projection.geometry import SphericalGeometry

_PITS = 1.5  # Degrees of blur that smooth them over.
_TIP = (
    4.0  # Degrees: achenes run together on a point, so it may lie this far from skin that is read.
)
# The calyx end is a little above the highest skin that lies on the shell, but not far below the top
# of the stalk and sepals. All are shares of the radius.
_BARE_SHOULDER, _ON_SHELL, _MOST_CALYX = 0.02, 0.05, 0.15
_SLICES, _NEARLY_WIDEST = 50, 0.98
_OFF_SHELL = 0.1  # Of the radius: what stands further off is a leaf or a holder, unless it is skin.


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
    readable: np.ndarray,
    skin: np.ndarray | None,
    frame: np.ndarray | None,
) -> Measured:
    """Measure in the upright ``frame``. Without one, only the cells' areas are known."""
    grid, body = geometry.grid, geometry.body
    radius = geometry.radius.reshape(grid.shape)
    if frame is not None:
        shell = grid.shell(body) * np.float32(body.size)
        rise = radius / shell - 1
        trust = 1 / (1 + np.square(np.square(rise / _OFF_SHELL)))
        if skin is not None:  # A pointed tip stands far off the shell too.
            read = (5 * grid.blur(skin.reshape(grid.shape), 1) - 2).clip(0, 1)
            reach = round(_TIP / geometry.delta)
            trust = np.maximum(trust, [local_maximum(view, reach, True) for view in read])
        radius = shell * (1 + rise * trust)
    radius = grid.blur(radius, _PITS)
    south, east = grid.slopes(np.log(radius))
    pixels, angles = grid.solid_angles(max(1, grid.columns // 240))
    pixels, angles = pixels[angles > 0], angles[angles > 0]
    r, tilt = (x.reshape(readable.shape)[tuple(pixels.T)] for x in (radius, south**2 + east**2))
    areas = angles * r**2.0 * np.sqrt(1 + tilt)
    read = readable[tuple(pixels.T)]
    if frame is None:
        return Measured({}, Cells(areas, read, areas * np.nan), np.full(4, np.nan))
    x, y, z = frame @ (grid.directions(pixels) * (r / body.size)[:, None]).T
    shoulders = read & (rise.reshape(readable.shape)[tuple(pixels.T)] < _ON_SHELL)
    top = z[shoulders].max(initial=-np.inf) + _BARE_SHOULDER
    length = float(np.clip(top, z.max() - _MOST_CALYX, z.max()) - z.min())
    positions = ((z - z.min()) / length).clip(0, 1)
    outline = cv2.convexHull(np.column_stack([x, y]).astype(np.float32))[:, 0]
    spans = squareform(pdist(outline))
    dx, dy = np.subtract(*outline[list(np.unravel_index(spans.argmax(), spans.shape))])
    sizes = {
        "widest_at": find_widest(positions, x * dx + y * dy),
        "length": length * body.size,
        "width": float(spans.max()) * body.size,
        "thickness": float(np.ptp(outline @ [-dy, dx]) / spans.max()) * body.size,
        "area": float(areas.sum()),
        "volume": float(angles @ r.astype(float) ** 3 / 3),
    }
    axis = np.append(frame[2], -frame[2] @ grid.center - z.min() * body.size) / sizes["length"]
    return Measured(sizes, Cells(areas, read, positions), axis)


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
