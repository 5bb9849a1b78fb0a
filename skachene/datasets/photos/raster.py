"""Which triangle of a mesh each pixel shows."""

import math

import numpy as np

from skachene.numerics.jit import kernel


@kernel
def rasterize(
    vertices: np.ndarray, faces: np.ndarray, values: np.ndarray, rows: int, columns: int
) -> tuple[np.ndarray, np.ndarray]:
    """Look down on vertices ``(row, column, height)``.

    Returns the nearest face at each pixel, or -1, and the vertices' ``values`` there.
    """
    nearest = np.full((rows, columns), -1, np.int32)
    top = np.full((rows, columns), -np.inf)
    out = np.zeros((rows, columns, values.shape[1]), np.float32)
    for face in range(len(faces)):
        a, b, c = faces[face]
        y, x, z = vertices[a, 0], vertices[a, 1], vertices[a, 2]
        by, bx, bz = vertices[b, 0] - y, vertices[b, 1] - x, vertices[b, 2] - z
        cy, cx, cz = vertices[c, 0] - y, vertices[c, 1] - x, vertices[c, 2] - z
        area = by * cx - bx * cy
        if abs(area) < 1e-12:
            continue
        first, last = math.ceil(y + min(0, by, cy)), math.floor(y + max(0, by, cy))
        left, right = math.ceil(x + min(0, bx, cx)), math.floor(x + max(0, bx, cx))
        for i in range(max(first, 0), min(last + 1, rows)):
            for j in range(max(left, 0), min(right + 1, columns)):
                u = ((i - y) * cx - (j - x) * cy) / area
                v = (by * (j - x) - bx * (i - y)) / area
                height = z + u * bz + v * cz
                if u >= 0 and v >= 0 and u + v <= 1 and height > top[i, j]:
                    nearest[i, j], top[i, j] = face, height
                    for k in range(values.shape[1]):
                        out[i, j, k] = (1 - u - v) * values[a, k] + u * values[b, k]
                        out[i, j, k] += v * values[c, k]
    return nearest, out
