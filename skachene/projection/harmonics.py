"""Smooth functions on the sphere, as real spherical harmonics."""

import math

import numpy as np

from skachene.numerics.jit import kernel

DEGREE = 8
DEGREES = np.repeat(np.arange(DEGREE + 1), 2 * np.arange(DEGREE + 1) + 1)


def even_directions(n: int) -> np.ndarray:
    """``(n, 3)`` unit vectors that share the sphere equally, from +z down to -z."""
    z = 1 - (2 * np.arange(n) + 1) / n
    azimuth = np.arange(n) * np.pi * (3 - np.sqrt(5))
    ring = np.sqrt(1 - z * z)
    return np.column_stack([ring * np.cos(azimuth), ring * np.sin(azimuth), z])


def basis(directions: np.ndarray) -> np.ndarray:
    """Harmonics at ``(n, 3)`` unit vectors, in the order of `DEGREES`, with mean square 1."""
    values = np.empty((len(DEGREES), len(directions)))
    _recur(np.ascontiguousarray(directions.T), values)
    return values.T


@kernel
def _recur(xyz: np.ndarray, out: np.ndarray) -> None:
    n = xyz.shape[1]
    # cos(m φ) and sin(m φ), each times the m-th sectoral Legendre function.
    for i in range(n):
        out[0, i] = 1.0
    for m in range(DEGREE + 1):
        if m > 0:
            gain = math.sqrt((2 * m + 1) / (2 * m) * (2.0 if m == 1 else 1.0))
            for i in range(n):
                cos, sin = out[m * m - 1, i], out[(m - 1) ** 2, i] if m > 1 else 0.0
                out[m * m + 2 * m, i] = gain * (cos * xyz[0, i] - sin * xyz[1, i])
                out[m * m, i] = gain * (sin * xyz[0, i] + cos * xyz[1, i])
        for d in range(m + 1, DEGREE + 1):
            a = math.sqrt((4 * d * d - 1) / (d * d - m * m))
            b = math.sqrt(((d - 1) ** 2 - m * m) / abs(4 * (d - 1) ** 2 - 1))
            for order in (-m, m):
                row, above = d * d + d + order, d * d - d + order
                twice_above = max(0, (d - 2) * (d - 1) + order) if d > m + 1 else above
                for i in range(n):
                    out[row, i] = a * (xyz[2, i] * out[above, i] - b * out[twice_above, i])


def robust_fit(directions: np.ndarray, values: np.ndarray, degree: int = DEGREE) -> np.ndarray:
    """Fit log radii with a smooth function that ignores outliers and bridges gaps.

    Detail is let in as the tolerance tightens, so that a leaf or a holder is already an outlier
    by the time that the function could follow it.
    """
    design = basis(directions)
    coefficients = np.zeros(len(DEGREES))
    coefficients[0] = np.median(values)
    middle = len(values) // 2
    stages = [(2, 0.6), (3, 0.3), (4, 0.15), (4, 0.1), (6, 0.08), (8, 0.06), (8, 0.06)]
    for stage_degree, tolerance in stages:
        if stage_degree > degree:
            break
        k = (stage_degree + 1) ** 2
        residuals = values - design @ coefficients
        tolerance = max(tolerance, 3 * float(np.partition(np.abs(residuals), middle)[middle]))
        weighted = design[:, :k] / (1 + np.square(np.square(residuals / tolerance)))[:, None]
        bending = 0.01 * (DEGREES[:k] * (DEGREES[:k] + 1.0)) ** 2
        normal = weighted.T @ design[:, :k] + np.diag(bending)
        coefficients[:k] = np.linalg.solve(normal, weighted.T @ values)
    return coefficients
