"""A fixed number of points spread over a scan, and its centroid."""

import functools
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
        a, b, c = np.uint32(faces[f, 0]), np.uint32(faces[f, 1]), np.uint32(faces[f, 2])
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


class Sampler:
    """Draws points on a scan, in random order, which move with it when it is moved or scaled."""

    def __init__(self, scan: Scan) -> None:
        self.scan, self.areas = scan, face_areas(scan.vertices, scan.faces)

    def draw(self, count: int = _SAMPLES) -> np.ndarray:
        """``count`` points, or all of a cloud that has fewer."""
        vertices, faces = self.scan.vertices, self.scan.faces
        if not len(faces):
            n = len(vertices)
            return vertices[np.random.default_rng(0).choice(n, min(n, count), replace=False)]
        order, weights = _draw_places(count)
        return _place_samples(vertices, faces, self.areas, weights).take(order, axis=0)


@functools.lru_cache(4)
def _draw_places(count: int) -> tuple[np.ndarray, np.ndarray]:
    """The order in which to give the samples, and each one's weights of its face's corners."""
    rng = np.random.default_rng(0)
    order = rng.permutation(count)
    return order, rng.dirichlet(np.ones(3), count)[np.argsort(order)]


@kernel
def _place_samples(
    vertices: np.ndarray, faces: np.ndarray, areas: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    # Half by area and half by face: neither a table of two huge faces nor a dense crumb can
    # take every sample.
    samples, usual = np.zeros((len(weights), 3)), areas.mean()
    step, face, reached = 2 * usual * len(faces) / len(samples), 0, areas[0] + usual
    for n in range(len(samples)):
        while reached < (n + 0.5) * step and face < len(faces) - 1:
            face += 1
            reached += areas[face] + usual
        for corner in range(3):
            for k in range(3):
                samples[n, k] += weights[n, corner] * vertices[faces[face, corner], k]
    return samples
