"""Where each pixel's ray meets a triangle mesh."""

import math

import numpy as np

from skachene.numerics.jit import kernel
from skachene.projection.grid import Grid


def rasterize(
    vertices: np.ndarray, faces: np.ndarray, grid: Grid, unit: float, floor: np.ndarray, span: float
) -> tuple[np.ndarray, np.ndarray]:
    """Cast every ray of ``grid``, ignoring what lies below ``floor``.

    Returns the radius, in multiples of ``unit``, and the face of the innermost and the outermost
    hit, each of shape ``(2, views, rows, columns)``. The outermost is at most ``span`` times
    ``floor``. Both are 0 where there is no such hit.
    """
    radii = np.zeros((2, *grid.shape), dtype=np.float32)
    hit = np.zeros((2, *grid.shape), dtype=np.int32)
    theta, phi = grid.polar_angles, grid.azimuths
    tables = np.sin(theta), np.cos(theta), np.sin(phi), np.cos(phi)
    local = np.empty((len(vertices), 3), dtype=np.float32)
    rows, columns = np.empty((2, len(vertices)), dtype=np.float32)
    for view, frame in enumerate(grid.frames):
        _place(vertices, grid.center, frame / unit, local)
        _angles(local.ravel(), np.float32(grid.top), np.float32(grid.step), rows, columns)
        buffers = floor[view], radii[0, view], radii[1, view], hit[0, view], hit[1, view]
        _draw(local, rows, columns, faces, grid.step, span, *tables, *buffers)
    return radii, hit


@kernel
def _place(vertices: np.ndarray, center: np.ndarray, frame: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(vertices)):
        x, y, z = vertices[i, 0] - center[0], vertices[i, 1] - center[1], vertices[i, 2] - center[2]
        for k in range(3):
            out[i, k] = frame[k, 0] * x + frame[k, 1] * y + frame[k, 2] * z


_F = np.float32


@kernel
def _atan2(y: np.float32, x: np.float32) -> np.float32:
    """Within 1e-5 rad (Abramowitz and Stegun 4.4.47), and unlike libm's it vectorises."""
    t = min(abs(x), abs(y)) / (max(abs(x), abs(y)) + _F(1e-30))
    s = t * t
    a = _F(0.1801410) + s * (_F(-0.0851330) + s * _F(0.0208351))
    a = t * (_F(0.9998660) + s * (_F(-0.3302995) + s * a))
    a = _F(math.pi / 2) - a if abs(y) > abs(x) else a
    a = _F(math.pi) - a if x < 0 else a
    return -a if y < 0 else a


@kernel
def _angles(
    xyz: np.ndarray, top: np.float32, step: np.float32, rows: np.ndarray, columns: np.ndarray
) -> None:
    for i in range(len(rows)):
        x, y, z = xyz[3 * i], xyz[3 * i + 1], xyz[3 * i + 2]
        rows[i] = (_atan2(np.sqrt(x * x + y * y), z) - top) / step - _F(0.5)
        columns[i] = (_atan2(y, x) + _F(math.pi)) / step - _F(0.5)


@kernel
def _draw(
    xyz: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    faces: np.ndarray,
    step: float,
    span: float,
    sin_theta: np.ndarray,
    cos_theta: np.ndarray,
    sin_phi: np.ndarray,
    cos_phi: np.ndarray,
    floor: np.ndarray,
    inner: np.ndarray,
    outer: np.ndarray,
    inner_face: np.ndarray,
    outer_face: np.ndarray,
) -> None:
    height, width = floor.shape
    slack = 3e-5 / step  # The error of _atan2, in pixels.
    for f in range(len(faces)):
        a, b, c = np.uint32(faces[f, 0]), np.uint32(faces[f, 1]), np.uint32(faces[f, 2])
        top, bottom = min(rows[a], rows[b], rows[c]), max(rows[a], rows[b], rows[c])
        ua, ub, uc = columns[a], columns[b], columns[c]
        left, right = min(ua, ub, uc), max(ua, ub, uc)
        if right - left > width / 2:  # Across the seam.
            ua += _F(width if ua < width / 2 else 0)
            ub += _F(width if ub < width / 2 else 0)
            uc += _F(width if uc < width / 2 else 0)
            left, right = min(ua, ub, uc), max(ua, ub, uc)
        # An edge is a great arc, which bows towards the pole beyond both of its ends.
        bow = (right - left) ** 2 * step / 8 + slack
        if right - left >= width / 2 - 1:  # Around a pole.
            left, right = _F(0), _F(width - 1)
        first_row, last_row = (
            max(0, math.ceil(top - bow)),
            min(height - 1, math.floor(bottom + bow)),
        )
        first_column, last_column = math.ceil(left - slack), math.floor(right + slack)
        if first_row > last_row or first_column > last_column:
            continue
        ax, ay, az = np.float64(xyz[a, 0]), np.float64(xyz[a, 1]), np.float64(xyz[a, 2])
        bx, by, bz = np.float64(xyz[b, 0]), np.float64(xyz[b, 1]), np.float64(xyz[b, 2])
        cx, cy, cz = np.float64(xyz[c, 0]), np.float64(xyz[c, 1]), np.float64(xyz[c, 2])
        # The planes through the centre and each edge; their sum is the face's normal.
        px, py, pz = by * cz - bz * cy, bz * cx - bx * cz, bx * cy - by * cx
        qx, qy, qz = cy * az - cz * ay, cz * ax - cx * az, cx * ay - cy * ax
        rx, ry, rz = ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx
        volume = ax * px + ay * py + az * pz
        if abs(volume) < 1e-14:
            continue
        scale = 1 / volume
        for i in range(first_row, last_row + 1):
            row = np.uint32(i)
            ring, z = sin_theta[row] * scale, cos_theta[row] * scale
            for j in range(first_column, last_column + 1):
                column = np.uint32(j - width if j >= width else j + width if j < 0 else j)
                x, y = ring * cos_phi[column], ring * sin_phi[column]
                p, q = x * px + y * py + z * pz, x * qx + y * qy + z * qz
                r = x * rx + y * ry + z * rz
                if min(p, q, r) < -1e-7 * (p + q + r) or p + q + r <= 0:
                    continue
                radius = 1 / (p + q + r)
                if radius < floor[row, column]:
                    continue
                if radius < inner[row, column] or inner[row, column] == 0:
                    inner[row, column], inner_face[row, column] = radius, f
                if outer[row, column] < radius < span * floor[row, column]:
                    outer[row, column], outer_face[row, column] = radius, f


@kernel
def interpolate(
    vertices: np.ndarray,
    faces: np.ndarray,
    values: np.ndarray,
    hit: np.ndarray,
    center: np.ndarray,
    frame: np.ndarray,
    theta: np.ndarray,
    phi: np.ndarray,
) -> np.ndarray:
    """Blend float32 per-vertex ``values`` where one view's rays meet the faces ``hit``."""
    out = np.empty((len(theta), len(phi), values.shape[1]), dtype=np.float32)
    ray, corner, weight = np.empty(3), np.empty((3, 3)), np.empty(3)
    cos_phi, sin_phi = np.cos(phi), np.sin(phi)
    for i in range(len(theta)):
        ring, z = math.sin(theta[i]), math.cos(theta[i])
        for j in range(len(phi)):
            face = hit[i, j]
            for d in range(3):
                ray[d] = ring * (cos_phi[j] * frame[0, d] + sin_phi[j] * frame[1, d])
                ray[d] += z * frame[2, d]
                for k in range(3):
                    corner[k, d] = vertices[faces[face, k], d] - center[d]
            for k in range(3):
                b, c = (k + 1) % 3, (k + 2) % 3
                weight[k] = 1e-300 + abs(
                    ray[0] * (corner[b, 1] * corner[c, 2] - corner[b, 2] * corner[c, 1])
                    + ray[1] * (corner[b, 2] * corner[c, 0] - corner[b, 0] * corner[c, 2])
                    + ray[2] * (corner[b, 0] * corner[c, 1] - corner[b, 1] * corner[c, 0])
                )
            scale = 1 / (weight[0] + weight[1] + weight[2])
            for d in range(values.shape[1]):
                blend = 0.0
                for k in range(3):
                    blend += weight[k] * values[faces[face, k], d]
                out[i, j, d] = blend * scale
    return out
