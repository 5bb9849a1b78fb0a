"""The skin of a point cloud."""

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from skachene.io.scan import Scan
from skachene.numerics.jit import kernel
from skachene.numerics.threads import map_threads
from skachene.projection.grid import Grid
from skachene.projection.raster import view_points
from skachene.projection.skin import CEILING, FLOOR, Skin
from skachene.projection.splines import fill

_POINTS_PER_PIXEL = 6  # More add time and memory, but no detail.
_CELL = np.radians(3)
_THICKNESS = 0.08  # Of the radius: deeper than any pit, and thinner than the gap under a leaf.


def cloud_skin(scan: Scan, grid: Grid, shell: np.ndarray, size: float, color: bool) -> Skin:
    """Keep a cloud's innermost layer, and fill the gaps between its points with cubic splines."""
    vertices, colors = scan.vertices, scan.colors if color else None
    if (used := _thin(vertices, grid, size * CEILING * float(shell.max()))) is not None:
        vertices, colors = (x if x is None else x.take(used, axis=0) for x in (vertices, colors))  # type: ignore[assignment]
    colors = np.zeros((len(vertices), 0), np.uint8) if colors is None else colors

    def fill_view(view: int) -> tuple[np.ndarray, np.ndarray, float]:
        local, rows, columns = view_points(vertices, grid, view, size)
        chosen, pixels = _inner_layer(local, rows, columns, shell[view], grid)
        counts = np.bincount(pixels, minlength=shell[view].size)
        spacing, is_near = _spacing(counts.reshape(shell[view].shape), grid)
        # The points in one pixel of a dense cloud are averaged.
        is_dense = len(chosen) > counts.size / 2
        groups = np.cumsum(counts > 0)[pixels] - 1 if is_dense else np.arange(len(chosen))
        samples = np.zeros((groups.max(initial=0) + 1, 4 + colors.shape[1]), np.float32)
        _average(local, rows, columns, colors, chosen, groups, samples)
        places, values = samples[:, 1:3], samples[:, 3:]
        values[:, 0] = np.log(values[:, 0] + (not len(chosen)))
        return fill(places, values, shell[view].shape, max(1.2, 0.8 * spacing)), is_near, spacing

    images, valid, spacings = zip(*map_threads(fill_view, range(len(shell))), strict=True)
    log_radius, *rgb = np.stack(images, axis=1)
    spacing = float(np.degrees(np.mean(spacings) * grid.step))
    return Skin(np.exp(log_radius), np.array(valid), np.clip(rgb, 0, 255) if rgb else None, spacing)


def _thin(vertices: np.ndarray, grid: Grid, reach: float) -> np.ndarray | None:
    """The indices of a sample of the points near the fruit, if there are too many."""
    most = _POINTS_PER_PIXEL * grid.columns**2 // 2
    if len(vertices) <= most:
        return None
    near = np.flatnonzero(cdist([grid.center], vertices)[0] < reach)
    # At random, since every n-th point of a scanner's rows would leave stripes.
    return near[np.random.default_rng(0).random(len(near), np.float32) * len(near) < most]


def _inner_layer(
    local: np.ndarray, rows: np.ndarray, columns: np.ndarray, shell: np.ndarray, grid: Grid
) -> tuple[np.ndarray, np.ndarray]:
    """The points on the skin in one view, and the flat index of each one's pixel."""
    cell = max(1, round(_CELL / grid.step))
    lowest = np.full((grid.rows // cell + 1, (grid.columns - 1) // cell + 1), CEILING, np.float32)
    (pixels, cells), levels = np.zeros((2, len(rows)), np.int32), np.empty(len(rows), np.float32)
    _find_levels(local, rows, columns, shell, cell, pixels, cells, levels, lowest)
    # The median discounts stray points below the skin; an empty cell votes for the shell.
    skin = cv2.medianBlur(np.where(lowest < CEILING, lowest, 1), 3)
    chosen = np.flatnonzero(np.abs(levels - skin.take(cells)) < _THICKNESS)
    return chosen, pixels.take(chosen)


@kernel
def _find_levels(
    local: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    shell: np.ndarray,
    cell: int,
    pixels: np.ndarray,
    cells: np.ndarray,
    levels: np.ndarray,
    lowest: np.ndarray,
) -> None:
    """Each point's pixel, cell and radius over the shell's, and each cell's lowest of those."""
    height, width = shell.shape
    cell_of = (np.arange(max(height, width)) // cell).astype(np.uint32)
    for i in range(len(rows)):
        levels[i] = np.inf
        if -0.5 <= rows[i] < height - 0.5:
            row = np.uint32(min(int(rows[i] + 0.5), height - 1))
            column = np.uint32(min(int(columns[i] + 0.5), width - 1))
            levels[i] = _length(local[i, 0], local[i, 1], local[i, 2]) / shell[row, column]
            down, across = cell_of[row], cell_of[column]
            pixels[i], cells[i] = row * width + column, down * lowest.shape[1] + across
            if levels[i] > FLOOR:
                lowest[down, across] = min(lowest[down, across], levels[i])


@kernel
def _length(x: np.float32, y: np.float32, z: np.float32) -> np.float32:
    return np.sqrt(x * x + y * y + z * z)


@kernel
def _average(
    local: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    colors: np.ndarray,
    chosen: np.ndarray,
    groups: np.ndarray,
    out: np.ndarray,
) -> None:
    """The number of ``chosen`` points in each group, and their mean row, column, radius, colour."""
    for n in range(len(chosen)):
        i, group = np.uint32(chosen[n]), np.uint32(groups[n])
        out[group, 0] += 1
        out[group, 1] += rows[i]
        out[group, 2] += columns[i]
        out[group, 3] += _length(local[i, 0], local[i, 1], local[i, 2])
        for c in range(colors.shape[1]):
            out[group, 4 + c] += colors[i, c]
    for row in range(len(out)):
        for k in range(1, out.shape[1]):
            out[row, k] /= max(out[row, 0], np.float32(1))


def _spacing(counts: np.ndarray, grid: Grid) -> tuple[float, np.ndarray]:
    """The usual distance between points, in pixels, and the pixels that are not in a hole."""
    # From the share of pixels that hold any point, so that repeated points count once.
    filled = grid.blur((counts[None] > 0).astype(np.float32), 4, sloped=False)[0, ::4, ::4]
    usual = -np.log(1.001 - np.median(filled[filled > 0.1 * filled.mean()].tolist() or [0]))
    spacing = min(float(max(usual, 1e-6) ** -0.5), grid.columns / 36)
    reach = max(2.2 * spacing, np.radians(1.5) / grid.step)
    pad = int(reach) + 1
    empty = np.pad((counts == 0).astype(np.uint8), ((0, 0), (pad, pad)), "wrap")
    return spacing, cv2.distanceTransform(empty, cv2.DIST_L2, 3)[:, pad:-pad] < reach
