"""The skin of a point cloud."""

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial.distance import cdist

from skachene.io.scan import Scan
from skachene.projection.body import polar
from skachene.projection.grid import Grid
from skachene.projection.skin import CEILING, FLOOR, Skin
from skachene.projection.splines import fill

_POINTS_PER_PIXEL = 6  # More add time and memory, but no detail.
_CELL = np.radians(3)
_THICKNESS = 0.08  # Of the radius: deeper than any pit, and thinner than the gap under a leaf.


def cloud_skin(scan: Scan, grid: Grid, shell: np.ndarray, size: float, color: bool) -> Skin:
    """Keep a cloud's innermost layer, and fill the gaps between its points with cubic splines."""
    used = _thin(scan.vertices, grid, size * CEILING * float(shell.max()))
    vertices = scan.vertices.take(used, axis=0)
    radii = polar(vertices - grid.center)[1] / size
    values = np.log(radii).astype(np.float32)[:, None]
    if color and scan.colors is not None:
        values = np.column_stack([values, scan.colors.take(used, axis=0)])
    images, valid, spacings = [], [], []
    for pixels, view_shell in zip(grid.locate(vertices), shell, strict=True):
        chosen, index = _inner_layer(pixels, radii, view_shell, grid)
        counts = np.bincount(index, minlength=view_shell.size)
        spacing, near = _spacing(counts.reshape(view_shell.shape), grid)
        samples = np.column_stack([pixels[chosen].astype(np.float32), values[chosen]])
        if len(samples) > counts.size / 2:  # Points in one pixel are averaged.
            sums = [np.bincount(index, column, counts.size)[counts > 0] for column in samples.T]
            samples = (np.column_stack(sums) / counts[counts > 0, None]).astype(np.float32)
        if not len(samples):
            samples = np.zeros((1, samples.shape[1]), dtype=np.float32)
        finest = max(1.2, 0.8 * spacing)
        images.append(fill(samples[:, :2], samples[:, 2:], view_shell.shape, finest))
        valid.append(near)
        spacings.append(np.degrees(spacing * grid.step))
    stack = np.stack(images, axis=1)
    colors = stack[1:].clip(0, 255) if len(stack) > 1 else None
    return Skin(np.exp(stack[0]), np.array(valid), colors, float(np.mean(spacings)))


def _thin(vertices: np.ndarray, grid: Grid, reach: float) -> np.ndarray:
    """The indices of the points to use: all, or a sample of those near the fruit."""
    most = _POINTS_PER_PIXEL * grid.columns**2 // 2
    if len(vertices) <= most:
        return np.arange(len(vertices))
    near = np.flatnonzero(cdist([grid.center], vertices)[0] < reach)
    # At random, since every n-th point of a scanner's rows would leave stripes.
    return near[np.random.default_rng(0).random(len(near), np.float32) * len(near) < most]


def _inner_layer(
    pixels: np.ndarray, radii: np.ndarray, shell: np.ndarray, grid: Grid
) -> tuple[np.ndarray, np.ndarray]:
    """The points on the skin in one view, and the flat index of each one's pixel."""
    chosen = np.flatnonzero((pixels[:, 0] >= -0.5) & (pixels[:, 0] < grid.rows - 0.5))
    rows, columns = (pixels[chosen] + 0.5).astype(np.int32).T
    columns = np.minimum(columns, grid.columns - 1)
    level = radii[chosen] / shell[rows, columns]
    cell = max(1, round(_CELL / grid.step))
    lowest = np.full((grid.rows // cell + 1, (grid.columns - 1) // cell + 1), CEILING)
    cells = rows // cell * lowest.shape[1] + columns // cell
    np.minimum.at(lowest.ravel(), cells, np.where(level > FLOOR, level, CEILING))
    # The median discounts stray points below the skin; an empty cell votes for the shell.
    lowest = ndimage.median_filter(np.where(lowest < CEILING, lowest, 1), 3, mode="nearest")
    keep = np.abs(level - lowest.ravel()[cells]) < _THICKNESS
    return chosen[keep], (rows * grid.columns + columns)[keep]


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
