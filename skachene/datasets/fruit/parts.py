"""Separate pieces of a scan: seeds, leaves, stems, holders and scraps."""

from dataclasses import dataclass

import numpy as np

from skachene.datasets.fruit.achenes import Achenes
from skachene.datasets.fruit.paint import LEAF, tint
from skachene.datasets.fruit.shape import Shape, sheet_faces, unit_sphere
from skachene.datasets.randomness import RandomGenerator
from skachene.projection.grid import unit_vectors


@dataclass(frozen=True, eq=False)
class Part:
    """A mesh with one colour, or one for each vertex."""

    vertices: np.ndarray
    faces: np.ndarray
    color: np.ndarray


def join(parts: list[Part]) -> Part:
    """Several parts as one."""
    starts = np.cumsum([0] + [len(part.vertices) for part in parts])
    return Part(
        np.concatenate([part.vertices for part in parts]),
        np.concatenate([part.faces + start for part, start in zip(parts, starts, strict=False)]),
        np.concatenate([np.broadcast_to(part.color, part.vertices.shape) for part in parts]),
    )


def seeds(achenes: Achenes, centers: np.ndarray, colors: np.ndarray) -> list[Part]:
    """An ellipsoid half buried at each of ``centers``."""
    ball, faces = unit_sphere(4)
    a = achenes
    height = np.maximum(a.seed_height, 0.5 * a.seed_width)
    axes = np.stack([a.along, np.cross(a.normals, a.along), a.normals], axis=1)
    axes *= np.column_stack([a.seed_length, a.seed_width, height])[:, :, None]
    return [Part(c + ball @ m, faces, k) for c, m, k in zip(centers, axes, colors, strict=True)]


def calyx(rng: RandomGenerator, shape: Shape) -> list[Part]:
    """Leaves that lie over the shoulders or curl away from them, and a stem."""
    color, count = tint(rng, LEAF), rng.integers(5, 12)
    along, across = np.repeat(np.linspace(0, 1, 20), 9), np.tile(np.linspace(-1, 1, 9), 20)
    reach, curl = rng.uniform(0.5, 1), rng.log_uniform(0.05, 0.7)
    leaves = []
    for azimuth in (np.arange(count) + rng.normal(size=count) * 0.2) * 2 * np.pi / count:
        theta = 0.05 + along * reach * rng.uniform(0.7, 1.1)
        phi = azimuth + across * rng.uniform(0.25, 0.5) * (1 - along**2)
        points = shape(unit_vectors(theta, phi))
        lift = 0.04 + curl * rng.uniform(0.3, 1) * along**2 + 0.03 * across**2
        points[:, 2] += lift + rng.field(points, 0.06) * 0.006
        leaves.append(Part(points, sheet_faces(20, 9), color))
    top = shape(np.array([[0.0, 0, 1]]))[0]
    return [*leaves, _rod(rng, top, rng.uniform(0.1, 0.9), 0.05, 0.05, color)]


def holder(rng: RandomGenerator, shape: Shape) -> list[Part]:
    """A pin or a cone under the tip, perhaps on a scrap of table, with crumbs about it."""
    tip = shape(np.array([[0.0, 0, -1]]))[0]
    color, length = rng.uniform(0, 1, 3), rng.uniform(0.05, 1.2)
    parts = [_rod(rng, tip, -length, rng.uniform(0.03, 0.15), rng.uniform(0.05, 0.5), color)]
    if rng.maybe(0.5):
        plane = (np.indices((40, 40)).reshape(2, -1).T / 39 - 0.5) * rng.uniform(1.5, 6)
        table = np.column_stack([plane + rng.normal(size=2) * 0.4, np.zeros(len(plane))])
        table[:, 2] = tip[2] - length + rng.field(table, 0.1) * 0.004
        parts.append(Part(table, sheet_faces(40, 40), rng.uniform(0, 1, 3)))
    ball, faces = unit_sphere(4)
    for rotation in (rng.rotation() for _ in range(rng.integers(0, 5))):
        parts.append(Part(ball * rng.uniform(0.02, 0.15, 3) + rotation[0] * 2.4, faces, color))
    return parts


def _rod(
    rng: RandomGenerator,
    start: np.ndarray,
    length: float,
    near: float,
    far: float,
    color: np.ndarray,
) -> Part:
    along, angle = np.meshgrid(np.linspace(0, 1, 12), np.linspace(0, 2 * np.pi, 25), indexing="ij")
    radius = near + (far - near) * along
    lean = rng.normal() * 0.15 * along**2
    tube = np.stack(
        [radius * np.cos(angle) + lean, radius * np.sin(angle), length * along], axis=-1
    )
    return Part(start + tube.reshape(-1, 3), sheet_faces(12, 25), color)
