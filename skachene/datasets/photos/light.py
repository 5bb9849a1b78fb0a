"""Daylight, lamps and flash, and how skin reflects them."""

from dataclasses import dataclass

import numpy as np

from skachene.datasets.fruit.shape import normalize
from skachene.datasets.randomness import RandomGenerator, ramp

GAMMA = 2.2
# How far off the camera's axis the sources lie, their least and greatest size, and the most that
# comes from all around.
_SOURCES = (
    (0.15, 0.1, 0.35, 0.3),
    (0.9, 0.08, 0.3, 0.5),
    (0.8, 0.2, 0.6, 0.6),
    (0.55, 0.7, 2.3, 0.8),
)


@dataclass(frozen=True, eq=False)
class Light:
    """Round sources, the first of which casts the shadows, and light from all around."""

    directions: np.ndarray
    sizes: np.ndarray  # Angular radii.
    shares: np.ndarray
    ambient: float

    @classmethod
    def draw(cls, rng: RandomGenerator) -> "Light":
        """A flash, a low sun, a few lamps or windows, or a wide sky."""
        counts = 1, 2, int(rng.integers(2, 5)), int(rng.integers(1, 3))
        kind = rng.choice(4, p=[0.12, 0.1, 0.28, 0.5])
        n, (spread, smallest, largest, ambient) = counts[kind], _SOURCES[kind]
        directions = normalize(np.column_stack([rng.normal(size=(n, 2)) * spread, np.ones(n)]))
        shares = np.sort(rng.dirichlet(np.full(n, 2)))[::-1]
        sizes = rng.uniform(smallest, largest, n)
        return cls(directions, sizes, shares, ambient * rng.uniform(0.3, 1))

    def diffuse(self, normals: np.ndarray) -> np.ndarray:
        """The light that falls on ``(n, 3)`` normals, about 1 where they face it."""
        wrap = self.sizes / 2
        direct = ((normals @ self.directions.T + wrap) / (1 + wrap)).clip(0) @ self.shares
        return self.ambient * (0.7 + 0.3 * normals[:, 2]) + (1 - self.ambient) * 1.15 * direct

    def gloss(self, normals: np.ndarray, roughness: float) -> np.ndarray:
        """The sources as a clear coat mirrors them. It draws a ring round each pit."""
        mirrored = 2 * normals[:, 2:] * normals - np.array([0, 0, 1], np.float32)
        angles = np.arccos((mirrored @ self.directions.T.astype(np.float32)).clip(-1, 1))
        seen = ramp((self.sizes.astype(np.float32) - angles) / np.float32(roughness))
        radiance = 1.6 * self.shares / self.shares[0] / (self.sizes + roughness / 2 + 0.1)
        fresnel = 0.04 + 0.2 * (1 - normals[:, 2].clip(0)) ** 4
        return fresnel * (seen @ radiance + 0.15 * self.ambient)


def image_normals(positions: np.ndarray) -> np.ndarray:
    """The normals, towards the camera, of an ``(H, W, 3)`` image of ``(row, column, height)``."""
    down, right = np.gradient(positions, axis=(0, 1))
    normals = np.cross(down, right)
    lengths = np.sqrt(np.einsum("ijk,ijk->ij", normals, normals)) + np.float32(1e-20)
    return normals / np.copysign(lengths, normals[..., 2])[..., None]
