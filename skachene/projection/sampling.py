"""A fixed number of points spread over a scan, and its centroid."""

import math

import numpy as np

from skachene.io.scan import Scan
from skachene.numerics.jit import kernel

_SAMPLES = 16_000


@kernel
def face_areas(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """The area of each triangle."""
    areas = np.empty(len(faces))
    for f in range(len(faces)):
        a, b, c = faces[f, 0], faces[f, 1], faces[f, 2]
        x, y, z = vertices[a, 0], vertices[a, 1], vertices[a, 2]
        ux, uy, uz = vertices[b, 0] - x, vertices[b, 1] - y, vertices[b, 2] - z
        vx, vy, vz = vertices[c, 0] - x, vertices[c, 1] - y, vertices[c, 2] - z
        nx, ny, nz = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
        areas[f] = 0.5 * math.sqrt(nx * nx + ny * ny + nz * nz)
    return areas


def surface_centroid(scan: Scan) -> np.ndarray:
    """The paper's centre: the area-weighted centroid of a mesh, or the mean of a point cloud."""
    if not len(scan.faces):
        return scan.vertices.mean(axis=0)
    areas = face_areas(scan.vertices, scan.faces)
    weights = np.bincount(scan.faces.ravel(), np.repeat(areas, 3), len(scan.vertices))
    return weights @ scan.vertices / weights.sum()


def sample_surface(scan: Scan, count: int = _SAMPLES) -> np.ndarray:
    """Points on the scan, in random order, which move with it when it is moved or scaled."""
    rng = np.random.default_rng(0)
    if not len(scan.faces):
        n = len(scan.vertices)
        return scan.vertices[rng.choice(n, min(n, count), replace=False)]
    # Half by area and half by face: neither a table of two huge faces nor a dense crumb can
    # take every sample.
    areas = face_areas(scan.vertices, scan.faces)
    weights = np.cumsum(areas + areas.mean())
    chosen = np.searchsorted(weights, (np.arange(count) + 0.5) / count * weights[-1])
    corners = scan.vertices.take(scan.faces[rng.permutation(chosen)], axis=0)
    return np.einsum("nk,nkd->nd", rng.dirichlet(np.ones(3), count), corners)
