"""Where each pixel's ray meets a triangle mesh."""

import math

import numpy as np

from skachene.numerics.jit import bare_kernel, kernel
from skachene.numerics.threads import map_threads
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

    def draw(view: int) -> None:
        buffers = floor[view], radii[0, view], radii[1, view], hit[0, view], hit[1, view]
        _draw(*view_points(vertices, grid, view, unit), faces, grid.step, span, *tables, *buffers)

    map_threads(draw, range(len(grid.frames)))
    return radii, hit


def view_points(
    points: np.ndarray, grid: Grid, view: int, unit: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Points in one view's axes and in multiples of ``unit``, and their rows and columns there."""
    local = np.empty((len(points), 3), dtype=np.float32)
    rows, columns = np.empty((2, len(points)), dtype=np.float32)
    _place(points, grid.center, grid.frames[view] / unit, local)
    _angles(local.ravel(), np.float32(grid.top), np.float32(grid.step), rows, columns)
    return local, rows, columns


@kernel
def _place(vertices: np.ndarray, center: np.ndarray, frame: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(vertices)):
        x, y, z = vertices[i, 0] - center[0], vertices[i, 1] - center[1], vertices[i, 2] - center[2]
        for k in range(3):
            out[i, k] = frame[k, 0] * x + frame[k, 1] * y + frame[k, 2] * z


_F = np.float32
_BATCH = 1024  # Faces.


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
def _find_boxes(
    rows: np.ndarray,
    columns: np.ndarray,
    faces: np.ndarray,
    start: int,
    step: np.float32,
    height: int,
    width: int,
    boxes: np.ndarray,
) -> int:
    """List a batch's faces that may cover a pixel, each with its first and last row and column.

    About half do, at random, so a branch on that would be mispredicted.
    """
    slack, half, count = _F(3e-5) / step, _F(width / 2), 0  # The error of _atan2, in pixels.
    for f in range(start, min(start + _BATCH, len(faces))):
        face = np.uint32(f)
        a, b, c = np.uint32(faces[face, 0]), np.uint32(faces[face, 1]), np.uint32(faces[face, 2])
        top, bottom = min(rows[a], rows[b], rows[c]), max(rows[a], rows[b], rows[c])
        ua, ub, uc = columns[a], columns[b], columns[c]
        left, right = min(ua, ub, uc), max(ua, ub, uc)
        span = right - left
        if span >= half - 1:
            if span > half:  # Across the seam.
                ua += _F(width if ua < half else 0)
                ub += _F(width if ub < half else 0)
                uc += _F(width if uc < half else 0)
                left, right = min(ua, ub, uc), max(ua, ub, uc)
                span = right - left
            if span >= half - 1:  # Around a pole.
                left, right = _F(0), _F(width - 1)
        # An edge is a great arc, which bows towards the pole beyond both of its ends.
        bow = span * span * step * _F(1 / 8) + slack
        first_row = max(0, int(np.ceil(top - bow)))
        last_row = min(height - 1, int(np.floor(bottom + bow)))
        first_column, last_column = np.ceil(left - slack), np.floor(right + slack)
        at = np.uint32(count)
        boxes[at, 0], boxes[at, 1], boxes[at, 2] = f, first_row, last_row
        boxes[at, 3], boxes[at, 4] = first_column, last_column
        count += (first_row <= last_row) & (first_column <= last_column)
    return count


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
    boxes = np.empty((_BATCH, 5), np.int32)
    # A ray's hits are listed before they are drawn, which spares the test a branch.
    hits, nearness, count = np.empty((_BATCH, 3), np.uint32), np.empty(_BATCH), 0
    for start in range(0, len(faces), _BATCH):
        for n in range(_find_boxes(rows, columns, faces, start, _F(step), height, width, boxes)):
            f, row, last_row = np.uint32(boxes[n, 0]), np.uint32(boxes[n, 1]), boxes[n, 2]
            first_column, last_column = boxes[n, 3], boxes[n, 4]
            a, b, c = np.uint32(faces[f, 0]), np.uint32(faces[f, 1]), np.uint32(faces[f, 2])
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
            scale, j = 1 / volume, first_column
            for _ in range((last_row - row + 1) * (last_column - first_column + 1)):
                column = np.uint32(j - width if j >= width else j + width if j < 0 else j)
                ring, z = sin_theta[row], cos_theta[row]
                x, y = ring * cos_phi[column], ring * sin_phi[column]
                p, q = (x * px + y * py + z * pz) * scale, (x * qx + y * qy + z * qz) * scale
                r = (x * rx + y * ry + z * rz) * scale
                at = np.uint32(count)
                hits[at, 0], hits[at, 1], hits[at, 2], nearness[at] = row, column, f, p + q + r
                count += (min(p, q, r) >= -1e-7 * (p + q + r)) & (p + q + r > 0)
                if count == _BATCH:
                    _keep(hits, nearness, count, span, floor, inner, outer, inner_face, outer_face)
                    count = 0
                row, j = (
                    np.uint32(row + (j == last_column)),
                    first_column if j == last_column else j + 1,
                )
    _keep(hits, nearness, count, span, floor, inner, outer, inner_face, outer_face)


@bare_kernel
def _keep(
    hits: np.ndarray,
    nearness: np.ndarray,
    count: int,
    span: float,
    floor: np.ndarray,
    inner: np.ndarray,
    outer: np.ndarray,
    inner_face: np.ndarray,
    outer_face: np.ndarray,
) -> None:
    for n in range(count):
        row, column, f, radius = hits[n, 0], hits[n, 1], hits[n, 2], 1 / nearness[n]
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
