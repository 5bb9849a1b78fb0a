"""Finding ball-like objects among clutter."""

from collections.abc import Iterable

import numpy as np
from scipy.spatial import KDTree

from skachene.projection.harmonics import even_directions

_POINTS = 3000
_PAIRS = 20_000
_CANDIDATES = 96
_SEEDS, _PATCH = 2500, 48  # Patches of points that spheres are fitted to, and their size.
_SECTORS = even_directions(48).astype(np.float32)


def find_ball(points: np.ndarray) -> tuple[np.ndarray, float] | None:
    """The centre and radius of the largest well-enclosed ball among shuffled points, if any."""
    points = points[:_POINTS]
    if len(points) < 100:
        return None
    normals = _normals(points)
    centers, radii = _propose(points, normals)
    scores = [_score(points - c, normals, r) for c, r in zip(centers, radii, strict=True)]
    if not scores or max(scores) == 0:
        return None
    best = int(np.argmax(scores))
    return centers[best], float(radii[best])


def local_spheres(points: np.ndarray) -> Iterable[tuple[int, np.ndarray, float]]:
    """Shuffled points that lie on part of a sphere, roundest first, with those spheres."""
    if len(points) < 2 * _PATCH:
        return []
    seeds = points[: min(_SEEDS, len(points) // 4)]
    distances, neighbors = KDTree(points).query(seeds, _PATCH)
    spans = distances[:, -1] + 1e-300
    patches = (points[neighbors] - seeds[:, None]) / spans[:, None, None]
    # |p|² = 2 c·p + k is linear in the centre c.
    design = np.dstack([2 * patches, np.ones(neighbors.shape)])
    normal = design.transpose(0, 2, 1) @ design + 1e-6 * np.eye(4)
    squares = np.square(patches).sum(axis=2, keepdims=True)
    centers = np.linalg.solve(normal, design.transpose(0, 2, 1) @ squares)[:, :3, 0]
    reach = np.linalg.norm(patches - centers[:, None], axis=2)
    radii = reach.mean(axis=1)
    misfit = reach.std(axis=1) * radii  # Over the patch's own bulge.
    good = np.flatnonzero((radii > 0.5) & (radii < 2.5) & (misfit < 0.08))
    good = good[np.argsort(misfit[good])]
    return zip(good, (seeds + centers * spans[:, None])[good], (radii * spans)[good], strict=True)


def _normals(points: np.ndarray) -> np.ndarray:
    patches = points[KDTree(points).query(points, 8)[1]]
    patches -= patches.mean(axis=1, keepdims=True)
    return np.linalg.eigh(patches.transpose(0, 2, 1) @ patches)[1][:, :, 0]


def _propose(points: np.ndarray, normals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Places where the normal lines of two points nearly meet, about equally far from both."""
    i, j = np.random.default_rng(0).integers(len(points), size=(2, _PAIRS))
    cosine = np.einsum("nd,nd->n", normals[i], normals[j])
    crossing = np.abs(cosine) < 0.8
    i, j, cosine = i[crossing], j[crossing], cosine[crossing]
    along_i, along_j = (np.einsum("nd,nd->n", points[j] - points[i], normals[k]) for k in (i, j))
    s = (along_i - cosine * along_j) / (1 - cosine**2)
    t = (cosine * along_i - along_j) / (1 - cosine**2)
    a, b = points[i] + s[:, None] * normals[i], points[j] + t[:, None] * normals[j]
    radii = (np.abs(s) + np.abs(t)) / 2
    miss = np.linalg.norm(a - b, axis=1) + np.abs(np.abs(s) - np.abs(t))
    good = np.flatnonzero(miss < 0.2 * radii)[:_CANDIDATES]
    return (a[good] + b[good]) / 2, radii[good]


def _score(offsets: np.ndarray, normals: np.ndarray, radius: float) -> float:
    distances = np.sqrt(np.einsum("nd,nd->n", offsets, offsets))
    facing = np.abs(np.einsum("nd,nd->n", offsets, normals)) > 0.8 * distances
    shell = facing & (np.abs(distances - radius) < 0.3 * radius)
    # Sectors laid out in the file's axes would make the winner depend on the pose.
    axes = np.linalg.eigh(offsets[shell].T @ offsets[shell])[1]
    local = offsets[shell] @ axes
    local *= np.where((local**3).sum(axis=0) < 0, -1, 1)
    enclosed = len(np.unique((local @ _SECTORS.T).argmax(axis=1))) / len(_SECTORS)
    support = shell.sum() - 3 * (distances < 0.5 * radius).sum()
    return float(max(support, 0) * enclosed**4 * radius) if enclosed > 0.3 else 0.0
