"""What marks the skin without being an achene: damage, paint, and the scanner's own noise."""

import numpy as np
from scipy.spatial import KDTree

from skachene.datasets.randomness import RandomGenerator, ramp


def spots(
    rng: RandomGenerator, points: np.ndarray, count: int | np.integer, low: float, high: float
) -> np.ndarray:
    """Scatter Gaussian spots with radii from ``low`` to ``high``; the largest reach 1."""
    out = np.zeros(len(points))
    if count:
        centers = points[rng.integers(len(points), size=count)]
        distance, index = KDTree(centers).query(points, distance_upper_bound=2.5 * high)
        near = index < count
        radius = rng.uniform(low, high, count)[index[near]]
        out[near] = np.exp(-((distance[near] / radius) ** 2)) * radius / high
    return out


def damage(rng: RandomGenerator, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The height that bruises, creases and droplets add, and how bruised each point is."""
    bruised = spots(rng, points, rng.integers(0, 5), 0.1, 0.28)
    height = bruised * (rng.field(points, 0.03) * 0.002 - rng.uniform(0, 0.045))
    height += spots(rng, points, rng.integers(0, 14), 0.008, 0.018) * rng.uniform(0, 0.009)
    if rng.maybe(0.3):
        crease = np.exp(-((rng.field(points, 0.4, 3) / rng.uniform(0.03, 0.12)) ** 2))
        height -= crease * ramp(2 * rng.field(points, 0.5) - 1.5) * rng.uniform(0.004, 0.03)
    return height + rng.field(points, 0.12) * rng.uniform(0.001, 0.005), bruised


def scanner_noise(rng: RandomGenerator, points: np.ndarray, strength: float) -> np.ndarray:
    """Heights of about ``strength``: the smooth, patchy error of a surface reconstruction."""
    grain = rng.uniform(0.01, 0.03)
    noise = rng.field(points, grain, rng.log_uniform(0.7, 1.6))
    noise += rng.field(points, grain * 2.2) * rng.uniform(0, 1)
    if rng.maybe(0.5):  # Wrinkles.
        noise += np.abs(rng.field(points, grain * 2)) * rng.uniform(-1, 2)
        noise -= noise.mean()
    if rng.maybe(0.3):  # Ledges where two views were joined badly.
        noise += ramp(rng.field(points, 0.3) * 25) * rng.uniform(0, 3)
    return strength * noise * np.exp(rng.field(points, 0.5) * rng.uniform(0, 0.5))
