"""The images that networks are trained to produce."""

import math

import numpy as np

from skachene.counting.peaks import pixel_tree
from skachene.numerics.jit import kernel
from skachene.surface import SurfaceMap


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
