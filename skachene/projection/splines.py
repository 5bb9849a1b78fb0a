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
# An unsigned index needs no test of its sign.
_ONE, _TWO, _THREE = np.arange(1, 4, dtype=np.uint64)


def fill(
    pixels: np.ndarray, values: np.ndarray, size: tuple[int, int], finest: float
) -> np.ndarray:
    """Fit ``(n, C)`` values at ``(n, 2)`` pixels, and return ``(C, H, W)``. Columns wrap.

    ``finest`` is the distance between the last level's knots, in pixels.
    """
    height, width = size
    mean = values.mean(axis=0, dtype=float).astype(np.float32)
    residuals = np.ascontiguousarray((values - mean).T)
    out = np.zeros((height, width, values.shape[1]), dtype=np.float32) + mean
    for spacing, passes in _LEVELS:
        columns = max(4, round(width / (finest * spacing)))
        scale = columns / width
        rows = int(height * scale) + 5
        lattice = np.zeros((len(residuals), rows, columns + 3), dtype=np.float32)
        _fit_level(pixels, np.float32(scale), residuals, passes, lattice)
        knots = np.moveaxis(lattice[..., :columns], 0, 2)
        across = _weights(width, scale, columns) @ knots.transpose(1, 0, 2).reshape(columns, -1)
        across = across.reshape(width, rows, -1).transpose(1, 0, 2).reshape(rows, -1)
        out += (_weights(height, scale, rows) @ across).reshape(out.shape)
    return np.moveaxis(out, 2, 0)


@kernel
def _cubic(t: float) -> tuple[float, float, float, float]:
    s = 1 - t
    return s * s * s / 6, t * t * (t / 2 - 1) + 2 / 3, s * s * (s / 2 - 1) + 2 / 3, t * t * t / 6


def _weights(n: int, scale: float, knots: int) -> sparse.csr_array:
    """The matrix that evaluates a spline of ``knots`` values at ``n`` pixels."""
    fraction, cell = np.modf((np.arange(n) + 0.5) * scale)
    weights = np.column_stack(_cubic.py_func(fraction))  # type: ignore[attr-defined]
    indices = (cell.astype(int)[:, None] + np.arange(4)) % knots
    parts = weights.astype(np.float32).ravel(), indices.ravel(), np.arange(n + 1) * 4
    return sparse.csr_array(parts, shape=(n, knots))


@kernel
def _fit_level(
    pixels: np.ndarray, scale: np.float32, residuals: np.ndarray, passes: int, lattice: np.ndarray
) -> None:
    """Fit a lattice of knots to each row of ``residuals``, and subtract the fit from it.

    A lattice's last three columns are its first three again, across the seam.
    """
    n, (_, rows, stride) = len(pixels), lattice.shape
    starts, weights = np.empty(n, np.uint32), np.empty((n, 8), np.float32)
    for i in range(n):
        y, x = (pixels[i, 0] + 0.5) * scale, (pixels[i, 1] + 0.5) * scale
        row, column = max(math.floor(y), 0), min(max(math.floor(x), 0), stride - 4)
        starts[i] = row * stride + column
        weights[i, 0], weights[i, 1], weights[i, 2], weights[i, 3] = _cubic(y - row)
        weights[i, 4], weights[i, 5], weights[i, 6], weights[i, 7] = _cubic(x - column)
    # The constant keeps a knot that points barely touch near zero.
    mass = _spread(starts, weights, np.ones(n, np.float32), rows, stride) + np.float32(0.003)
    for channel in range(len(residuals)):
        for _ in range(passes):
            knots = _spread(starts, weights, residuals[channel], rows, stride) / mass
            _subtract(starts, weights, knots.ravel(), np.uint32(stride), residuals[channel])
            lattice[channel] += knots


@kernel
def _spread(
    starts: np.ndarray, weights: np.ndarray, values: np.ndarray, rows: int, stride: int
) -> np.ndarray:
    """Each knot's sum of ``values`` times their squared weights."""
    sums = np.zeros(rows * stride, np.float32)
    for n in range(len(starts)):
        a, b, c, d = weights[n, 4] ** 2, weights[n, 5] ** 2, weights[n, 6] ** 2, weights[n, 7] ** 2
        for i in range(4):
            at, value = np.uint64(starts[n] + i * stride), values[n] * weights[n, i] ** 2
            sums[at] += a * value
            sums[at + _ONE] += b * value
            sums[at + _TWO] += c * value
            sums[at + _THREE] += d * value
    lattice = sums.reshape(rows, stride)
    lattice[:, :3] += lattice[:, -3:]
    lattice[:, -3:] = lattice[:, :3]
    return lattice


@kernel
def _subtract(
    starts: np.ndarray, weights: np.ndarray, knots: np.ndarray, stride: int, values: np.ndarray
) -> None:
    for n in range(len(starts)):
        a, b, c, d = weights[n, 4], weights[n, 5], weights[n, 6], weights[n, 7]
        fit = np.float32(0)
        for i in range(4):
            at = np.uint64(starts[n] + i * stride)
            row = a * knots[at] + b * knots[at + _ONE] + c * knots[at + _TWO]
            fit += weights[n, i] * (row + d * knots[at + _THREE])
        values[n] -= fit
