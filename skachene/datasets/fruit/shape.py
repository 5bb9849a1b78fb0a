"""The smooth body of a fruit, with its calyx end at +z."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.spatial import ConvexHull

from skachene.datasets.randomness import RandomGenerator


@dataclass(frozen=True, eq=False)
class Shape:
    """A map from the unit sphere to a body."""

    length: float  # Over width.
    taper: float
    point: float
    dent: float
    flatten: float
    bend: float
    waves: np.ndarray  # (k, 5): wave vector, phase and amplitude of each lump.
    beak: float = 0.0  # How far the tip is drawn out to a point.
    wedge: float = 0.0  # How much flatter the fruit is at the tip than at the shoulders.

    @classmethod
    def draw(cls, rng: RandomGenerator, wild: bool) -> "Shape":
        """A random body; a wild one may be longer, flatter and lumpier."""
        odd = wild and rng.maybe(0.35)
        vectors = rng.normal(size=(8, 3)) * rng.uniform(1, 2.6, (8, 1))
        amplitudes = rng.uniform(0, 0.028 if odd else 0.012, 8)
        return cls(
            length=rng.uniform(0.85, 1.75) if odd else rng.uniform(0.9, 1.4),
            taper=rng.uniform(0.05 if wild else 0.15, 0.45),
            point=rng.uniform(0, 0.3),
            dent=rng.uniform(-0.1 if odd else 0.03, 0.22),
            flatten=rng.uniform(0.72 if odd else 0.88, 1),
            bend=rng.uniform(-1, 1) * (0.2 if odd else 0.07),
            waves=np.column_stack([vectors, rng.uniform(0, 7, 8), amplitudes]),
        )

    def exaggerate(self, rng: RandomGenerator) -> "Shape":
        """A body that may also be pointed, long, flat or a wedge."""
        form = rng.choice(["usual", "usual", "long", "flat", "wedge"])
        changes: Any = {
            "usual": {},
            "long": {"length": rng.uniform(1.4, 1.9), "taper": rng.uniform(0.2, 0.5)},
            "flat": {"length": rng.uniform(0.75, 1.1), "flatten": rng.uniform(0.62, 0.85)},
            "wedge": {"wedge": rng.uniform(0.15, 0.35), "taper": rng.uniform(0.05, 0.3)},
        }[form]
        return replace(self, beak=rng.uniform(0, 0.3) * rng.maybe(0.5), **changes)

    def __call__(self, unit: np.ndarray) -> np.ndarray:
        x, y, z = unit.T
        width = (1 + self.taper * z) * (1 - self.point * (z - np.abs(z)) ** 2 / 4)
        width /= 1 + self.taper**2 / 2
        height = (
            z
            - self.dent * np.exp((z - 1) * 9)
            - self.beak * np.exp(-3 * np.sqrt(np.abs(2.02 + 2 * z)))
        )
        depth = self.flatten * (1 - self.wedge * (1 - z) / 2)
        points = np.column_stack(
            [x * width + self.bend * z * z, y * width * depth, height * self.length]
        )
        phases = (unit @ self.waves[:, :3].T + self.waves[:, 3]).astype(np.float32)
        return points * (1 + np.sin(phases) @ self.waves[:, 4])[:, None]

    def frames(self, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Points on the body, their outward normals, and the unit vectors towards the tip."""
        east = normalize(np.cross([1e-9, 0, 1], unit))
        points = self(unit)
        south, east = (
            self(normalize(unit + 0.01 * v)) - points for v in (np.cross(east, unit), east)
        )
        return points, normalize(np.cross(south, east)), normalize(south)


def normalize(vectors: np.ndarray) -> np.ndarray:
    """Scale ``(n, 3)`` vectors to unit length."""
    return vectors / np.sqrt(np.einsum("nd,nd->n", vectors, vectors))[:, None]


def sheet_faces(rows: int, columns: int) -> np.ndarray:
    """The triangles of a grid of vertices numbered row by row."""
    a = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].ravel()
    return np.column_stack([a, a + columns, a + 1, a + 1, a + columns, a + columns + 1]).reshape(
        -1, 3
    )


def tessellate(
    rng: RandomGenerator, n_faces: int, irregular: bool
) -> tuple[np.ndarray, np.ndarray]:
    """A closed unit sphere of about ``n_faces``, even, or as uneven as a decimated scan."""
    cells = max(4, round((n_faces / 12) ** 0.5))
    unit, faces = unit_sphere(cells)
    shake = rng.uniform(-1, 1, unit.shape) * (1 if irregular else 0.3) / cells
    unit = normalize(unit @ rng.rotation() + shake)
    if irregular:
        faces = ConvexHull(unit).simplices
        faces = np.where(np.linalg.det(unit[faces])[:, None] > 0, faces, faces[:, ::-1])
    return unit, faces


@lru_cache(maxsize=16)
def unit_sphere(cells: int) -> tuple[np.ndarray, np.ndarray]:
    """Vertices and faces of a closed sphere: a cube with ``cells`` squares along each edge."""
    u, v = np.indices((cells + 1, cells + 1)).reshape(2, -1)
    sides = [(u, v, np.full_like(u, cells)), (v, u, np.zeros_like(u))]
    lattice = np.concatenate([np.roll(side, k, axis=0) for side in sides for k in range(3)], axis=1)
    keys = np.ravel_multi_index(tuple(lattice), (cells + 1,) * 3)
    _, first, welded = np.unique(keys, return_index=True, return_inverse=True)
    faces = np.concatenate([sheet_faces(cells + 1, cells + 1) + k * len(u) for k in range(6)])
    return normalize(np.tan((lattice.T[first] / cells - 0.5) * np.pi / 2)), welded[faces]
