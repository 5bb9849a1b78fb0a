"""The images that networks are trained to produce."""

import math

import cv2
import numpy as np
from scipy.spatial import KDTree

from skachene.counting.peaks import pixel_tree
from skachene.numerics.jit import kernel
from skachene.numerics.matching import neighbor_distances
from skachene.surface import SurfaceMap

_SKIN_STRIDE = 4  # Pixels.
# Multiples of the local spacing. Gaps up to twice the first are skin, which ends at the second.
_SKIN_REACH, _SKIN_EDGE = 1.25, 0.5


def pixels_in_all_views(surface: SurfaceMap, points: np.ndarray, margin: float = 0) -> np.ndarray:
    """Every place where the map shows one of ``points``, or would if ``margin`` pixels larger."""
    pixels = surface.geometry.to_views(np.asarray(points), margin).reshape(-1, 2)
    return pixels[np.isfinite(pixels).all(axis=1)]


def pixel_spacing(surface: SurfaceMap, pixels: np.ndarray, k: int) -> np.ndarray:
    """``(n, k)`` distances from each pixel to its nearest others; infinite where there are none."""
    tree = pixel_tree(pixels, surface.size[1] if surface.wrap else 0)
    return tree.query(tree.data, list(range(2, k + 2)))[0]


def gaussian_map(
    surface: SurfaceMap, pixels: np.ndarray, sigma: float, adaptive: bool
) -> np.ndarray:
    """The paper's target: exp(-d² / σ²) about each pixel, at most 1.

    If ``adaptive``, σ is the lesser of ``sigma`` and 0.33 times the distance to the next pixel.
    """
    sigmas = np.full(len(pixels), float(sigma))
    if adaptive:
        sigmas = np.minimum(sigmas, 0.33 * pixel_spacing(surface, pixels, 1)[:, 0])
    widths = np.maximum(sigmas, 0.7) / math.sqrt(2)
    return np.minimum(_stamp(*surface.size, surface.wrap, pixels, widths, False), 1)


def density_map(surface: SurfaceMap, pixels: np.ndarray, sigma: float | str) -> np.ndarray:
    """Gaussians that each sum to 1 within the map, also at its borders.

    With ``sigma="adaptive"``, σ is a tenth of the summed distance to the three nearest pixels.
    """
    if sigma == "adaptive":
        sigmas = np.minimum(
            pixel_spacing(surface, pixels, 3).sum(axis=1) / 10, min(surface.size) / 8
        )
    else:
        sigmas = np.full(len(pixels), float(sigma))
    return _stamp(*surface.size, surface.wrap, pixels, np.maximum(sigmas, 0.5), True)


def skin_map(surface: SurfaceMap, points: np.ndarray) -> np.ndarray:
    """1 on the surface over which ``points`` are spread, and 0 on patches that have none."""
    if len(points) < 4:
        return np.zeros(surface.size, np.float32)
    rows, columns = (max(1, side // _SKIN_STRIDE) for side in surface.size)
    pixels = np.indices((rows, columns)).reshape(2, -1).T + 0.5
    places = surface.to_points(pixels * np.divide(surface.size, (rows, columns)) - 0.5)
    spacing = neighbor_distances(points, 3).mean(axis=1)
    distance, nearest = KDTree(points).query(places)
    spacing = np.minimum(spacing, 2 * np.median(spacing))[nearest]
    # A morphological closing, on the sample and not on the map.
    outside = KDTree(places[distance > _SKIN_REACH * spacing])
    inside = outside.query(places, distance_upper_bound=spacing.max() or 1)[0]
    skin = (inside > (_SKIN_REACH - _SKIN_EDGE) * spacing) | (distance < _SKIN_EDGE * spacing)
    return cv2.resize(skin.reshape(rows, columns).astype(np.float32), surface.size[::-1])


@kernel
def _stamp(
    height: int, width: int, wrap: bool, pixels: np.ndarray, sigmas: np.ndarray, unit_sum: bool
) -> np.ndarray:
    out = np.zeros((height, width), dtype=np.float32)
    for n in range(len(pixels)):
        row, column, reach = pixels[n, 0], pixels[n, 1], 4 * sigmas[n]
        top, bottom = max(0, math.ceil(row - reach)), min(height, int(row + reach) + 1)
        left, right = math.ceil(column - reach), int(column + reach) + 1
        if not wrap:
            left, right = max(0, left), min(width, right)
        total = 1.0
        for draw in range(0 if unit_sum else 1, 2):
            mass = 0.0
            for i in range(top, bottom):
                for j in range(left, right):
                    value = math.exp(-((i - row) ** 2 + (j - column) ** 2) / (2 * sigmas[n] ** 2))
                    mass += value
                    if draw:
                        out[i, j % width] += value / total
            total = mass
    return out
