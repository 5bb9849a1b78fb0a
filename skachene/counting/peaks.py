"""From a response map to pixels."""

import cv2
import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from skachene.numerics.filters import local_maximum, pad_columns
from skachene.surface import SurfaceMap


def find_peaks(
    surface: SurfaceMap, response: np.ndarray, floor: float, distance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Sub-pixel local maxima above ``floor`` and at least ``distance`` apart, and their heights."""
    padded = _extend(pad_columns(response, 1, True) if surface.wrap else _extend(response.T).T)
    highest = (padded >= local_maximum(padded, 1, False))[1:-1, 1:-1]
    pixels = blob_centers(highest & (response > floor) & surface.valid, surface.wrap)
    heights = surface.lookup(response, pixels)
    rows, columns = np.floor(pixels + 0.5).astype(int).T
    rows, columns = rows + 1, columns % surface.size[1] + 1
    for axis, (i, j) in enumerate([(1, 0), (0, 1)]):
        before, after = padded[rows - i, columns - j], padded[rows + i, columns + j]
        strict = (before < heights) & (after < heights)
        bend = 2 * (2 * heights - before - after)
        pixels[strict, axis] += (after - before)[strict] / bend[strict]
    kept = suppress(pixels, heights, distance, surface.size[1] if surface.wrap else 0)
    return pixels[kept], heights[kept]


def _extend(image: np.ndarray) -> np.ndarray:
    """Add a row above and below that continues a Gaussian, so a flank is not taken for a peak."""
    padded = np.pad(image, ((1, 1), (0, 0)), "edge")
    if len(image) > 2:
        for edge, inward in ((0, image[:3]), (-1, image[:-4:-1])):
            a, b, c = np.maximum(inward, 1e-6 * np.abs(inward).max() + 1e-30)
            padded[edge] = np.minimum(c * np.minimum(a / b, 10) ** 3, 2 * a)
            padded[edge, b < a / 2] = b[b < a / 2]  # Too sharp to be the flank of anything.
    return padded


def blob_centers(mask: np.ndarray, wrap: bool) -> np.ndarray:
    """The centre of each 8-connected blob. Blobs that meet across the seam are one."""
    n, labels = cv2.connectedComponents(np.ascontiguousarray(mask, bool).view(np.uint8))
    rows, columns = np.divmod(np.flatnonzero(mask), mask.shape[1])
    blob, width = labels[rows, columns], mask.shape[1]
    if wrap and mask[:, 0].any():
        left = np.tile(labels[:, 0], 3)
        right = np.concatenate([ndimage.shift(labels[:, -1], k, order=0) for k in (-1, 0, 1)])
        meet = (left > 0) & (right > 0)
        links = sparse.coo_matrix((np.ones(meet.sum()), (left[meet], right[meet])), (n, n))
        blob = connected_components(links, directed=False)[1][blob]
    _, first, blob = np.unique(blob, return_index=True, return_inverse=True)
    if wrap:
        start = columns[first][blob]
        columns = start + (columns - start + width // 2) % width - width // 2
    centers = np.column_stack([np.bincount(blob, v) / np.bincount(blob) for v in (rows, columns)])
    if wrap:
        centers[:, 1] = (centers[:, 1] + 0.5) % width - 0.5
    return centers[np.argsort(first)]


def suppress(pixels: np.ndarray, scores: np.ndarray, distance: float, period: int) -> np.ndarray:
    """Keep each point unless a stronger kept one is within ``distance``. Returns their indices."""
    order = np.argsort(-scores, kind="stable")
    pairs = pixel_tree(pixels[order], period).query_pairs(distance, output_type="ndarray")
    kept = np.ones(len(order), dtype=bool)
    for stronger, weaker in pairs[np.argsort(pairs[:, 0])].tolist():
        kept[weaker] &= not kept[stronger]
    return np.sort(order[kept])


def pixel_tree(pixels: np.ndarray, period: int) -> KDTree:
    """A search tree in which columns repeat after ``period``, unless that is 0."""
    if not period:
        return KDTree(pixels)
    # A tiny negative column rounds to the period itself at the first modulo.
    return KDTree(
        np.column_stack([pixels[:, 0], pixels[:, 1] % period % period]), boxsize=[0, period]
    )
