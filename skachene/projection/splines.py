"""Cubic filling of the gaps between scattered points.

Multilevel B-spline approximation: Lee, Wolberg and Shin, "Scattered data interpolation with
multilevel B-splines", IEEE TVCG 3(3), 1997. Unlike a triangulation, it takes linear time.
"""

import math

import numpy as np
from scipy import sparse

from skachene.numerics.jit import kernel

# The distance between knots, in multiples of the finest, and the passes that fit them.
_LEVELS = (12, 2), (4, 3), (1.7, 5), (1, 3)


def fill(
    pixels: np.ndarray, values: np.ndarray, size: tuple[int, int], finest: float
) -> np.ndarray:
    """Fit ``(n, C)`` values at ``(n, 2)`` pixels, and return ``(C, H, W)``. Columns wrap.

    ``finest`` is the distance between the last level's knots, in pixels.
    """
    height, width = size
    mean = values.mean(axis=0, dtype=float).astype(np.float32)
    residuals = values - mean
    out = np.zeros((height, width, values.shape[1]), dtype=np.float32) + mean
    for spacing, passes in _LEVELS:
        columns = max(4, round(width / (finest * spacing)))
        scale = columns / width
        rows = int(height * scale) + 5
        knots = np.zeros((rows, columns, values.shape[1]), dtype=np.float32)
        where = ((pixels + 0.5) * scale).astype(np.float32)
        for _ in range(passes):
            knots += _fit_level(where, residuals, rows, columns)
        across = _weights(width, scale, columns) @ knots.transpose(1, 0, 2).reshape(columns, -1)
        across = across.reshape(width, rows, -1).transpose(1, 0, 2).reshape(rows, -1)
        out += (_weights(height, scale, rows) @ across).reshape(out.shape)
    return np.moveaxis(out, 2, 0)


@kernel
def _cubic(t: float) -> tuple[float, float, float, float]:
    s = 1 - t
    return s**3 / 6, t * t * (t / 2 - 1) + 2 / 3, s * s * (s / 2 - 1) + 2 / 3, t**3 / 6


def _weights(n: int, scale: float, knots: int) -> sparse.csr_array:
    """The matrix that evaluates a spline of ``knots`` values at ``n`` pixels."""
    fraction, cell = np.modf((np.arange(n) + 0.5) * scale)
    weights = np.column_stack(_cubic.py_func(fraction))  # type: ignore[attr-defined]
    indices = (cell.astype(int)[:, None] + np.arange(4)) % knots
    parts = weights.astype(np.float32).ravel(), indices.ravel(), np.arange(n + 1) * 4
    return sparse.csr_array(parts, shape=(n, knots))


@kernel
def _fit_level(where: np.ndarray, residuals: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """Fit one lattice of knots to ``residuals``, and subtract the fit from them."""
    depth = residuals.shape[1]
    knots = np.zeros((rows, columns, depth), dtype=np.float32)
    mass = np.zeros((rows, columns), dtype=np.float32)
    for subtract in range(2):
        for n in range(len(where)):
            row, column = math.floor(where[n, 0]), math.floor(where[n, 1])
            down, across = _cubic(where[n, 0] - row), _cubic(where[n, 1] - column)
            for i in range(4):
                for j in range(4):
                    r = np.uint32(row + i)
                    c = np.uint32(column + j - (columns if column + j >= columns else 0))
                    weight = np.float32(down[i] * across[j])
                    if subtract:
                        for d in range(depth):
                            residuals[n, d] -= weight * knots[r, c, d]
                    else:
                        mass[r, c] += weight * weight
                        for d in range(depth):
                            knots[r, c, d] += weight * weight * residuals[n, d]
        if not subtract:
            for a in range(rows):
                for b in range(columns):
                    for d in range(depth):
                        # The constant keeps a knot that points barely touch near zero.
                        knots[a, b, d] /= mass[a, b] + np.float32(0.003)
    return knots
