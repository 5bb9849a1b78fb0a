"""Where achenes grow, and how they shape the skin."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import ConvexHull, KDTree

from skachene.datasets.fruit.shape import Shape, normalize
from skachene.datasets.randomness import RandomGenerator, ramp
from skachene.numerics.jit import kernel
from skachene.projection.grid import unit_vectors

# Divergence angles of the Fibonacci, Lucas and two rarer spiral series, in degrees.
_DIVERGENCES = 137.508, 137.508, 137.508, 99.502, 151.136, 77.955
BARE_POLE = 0.3  # Radians about the calyx in which no achene grows.


@dataclass(frozen=True, eq=False)
class Achenes:
    """One row for each achene. Sizes are lengths."""

    unit: np.ndarray  # Its place on the unit sphere.
    points: np.ndarray
    normals: np.ndarray
    along: np.ndarray  # The direction of its long axis.
    pit_width: np.ndarray
    pit_depth: np.ndarray
    seed_width: np.ndarray
    seed_length: np.ndarray
    seed_height: np.ndarray
    pit_shift: np.ndarray  # How far towards the calyx the pit's deepest point is from the seed.
    pit_stretch: float
    pit_wall: float  # 0 for a Gaussian dimple, 1 for a flat-bottomed cup, -1 for a funnel.


def place(rng: RandomGenerator, shape: Shape, count: int, wild: bool, bare: float) -> np.ndarray:
    """Spiral or whorled rows on the unit sphere, crowded towards the tip.

    None grows within ``bare`` radians of the calyx.
    """
    theta = np.linspace(bare, np.pi - 0.02, 200)
    meridians = shape(unit_vectors(theta, 0 * theta)), shape(unit_vectors(theta, 0 * theta + np.pi))
    girth = np.linalg.norm(meridians[0] - meridians[1], axis=1)
    area = girth * np.linalg.norm(
        np.gradient(meridians[0] + meridians[1] * [-1, -1, 1], axis=0), axis=1
    )
    crowding = rng.uniform(0.2, 2.0 if wild else 1.2)
    total = np.cumsum(area * np.exp(crowding * (theta / np.pi) ** 1.5))
    index: np.ndarray = np.arange(count)
    whorl = int(np.sqrt(count) * rng.uniform(0.7, 1.0)) if wild and rng.maybe(0.12) else 1
    if whorl > 1:
        index = index[: count // whorl * whorl]
        phi = 2 * np.pi * (index + index // whorl / 2) / whorl
        index = index // whorl * whorl + whorl / 2
    else:
        phi = index * np.radians(rng.choice(_DIVERGENCES)) * rng.choice([-1, 1])
    unit = unit_vectors(np.interp((index + 0.5) / count, total / total[-1], theta), phi)
    # Uneven growth squeezes the rows together on one side.
    unit += np.column_stack([rng.field(unit, 0.45) for _ in range(3)]) * rng.uniform(
        0.02, 0.13 if wild else 0.06
    )
    unit = normalize(unit)
    gaps = KDTree(unit).query(unit, [2])[0]
    unit = normalize(unit + rng.normal(size=unit.shape) * gaps * rng.uniform(0.02, 0.17))
    for _ in range(rng.choice([0, 0, 1, 2, 5])):
        unit = _relax(shape, unit)
    # Achenes cannot grow through each other.
    points = shape(unit)
    pairs = KDTree(points).query_pairs(0.055 if wild else 0.065, output_type="ndarray")
    return np.delete(unit, pairs[:, 1], axis=0)


def disorder(rng: RandomGenerator, shape: Shape, unit: np.ndarray) -> np.ndarray:
    """Shake the rows, perhaps until none is left, and leave a few places empty."""
    gaps = KDTree(unit).query(unit, [2, 3, 4])[0].mean(axis=1, keepdims=True)
    unit = normalize(unit + rng.normal(size=unit.shape) * gaps * rng.uniform(0.05, 0.3))
    for _ in range(rng.integers(1, 4)):
        unit = _relax(shape, unit)
    points = shape(unit)
    spacing = KDTree(points).query(points, [3, 4, 5])[0].mean(axis=1)
    pairs = KDTree(points).query_pairs(0.5 * spacing.max(), output_type="ndarray")
    distances = np.linalg.norm(points[pairs[:, 0]] - points[pairs[:, 1]], axis=1)
    unit = np.delete(unit, pairs[distances < np.maximum(0.45 * spacing[pairs[:, 1]], 0.05), 1], 0)
    return unit[rng.random(len(unit)) > rng.uniform(-0.03, 0.06)]


def stunt(rng: RandomGenerator, achenes: Achenes) -> tuple[Achenes, np.ndarray]:
    """Give some achenes 15% to 60% of their neighbours' relief. Also returns each one's share."""
    n = len(achenes.unit)
    strength = np.where(rng.random(n) < rng.uniform(0.02, 0.22), rng.uniform(0.15, 0.6, n), 1)
    depth, height = achenes.pit_depth * strength, achenes.seed_height * strength
    return replace(achenes, pit_depth=depth, seed_height=height), strength


def _relax(shape: Shape, unit: np.ndarray) -> np.ndarray:
    """Push achenes away from neighbours that are closer than the others."""
    points = shape(unit)
    distances, neighbors = KDTree(points).query(points, [2, 3, 4, 5, 6])
    pressure = np.maximum(0, distances.mean(axis=1, keepdims=True) / (distances + 1e-9) - 1)
    push = np.einsum("nk,nkd->nd", np.minimum(pressure, 1), unit[:, None] - unit[neighbors])
    return normalize(unit + 0.4 * push)


def grow(rng: RandomGenerator, shape: Shape, unit: np.ndarray, wild: bool) -> Achenes:
    """Give each achene a pit and a seed: sunken, level or raised, changing across the fruit."""
    points, normals, south = shape.frames(unit)
    n = len(unit)
    gaps = KDTree(points).query(points, [2, 3, 4])[0].mean(axis=1).clip(0.06, 0.36)
    usual = np.median(gaps)

    def varied(spread: float) -> np.ndarray:
        return np.exp(spread * (0.7 * rng.field(points, 0.5) + 0.7 * rng.normal(size=n)))

    seed_size = gaps ** (follow := rng.uniform(0.1, 1.2)) * usual ** (1 - follow)
    if wild:
        # From pits with no visible seed, at 0, to bare bumps, at 1.
        raised = rng.uniform(-1.3, 1.3) + rng.field(points, 0.7) * rng.uniform(0, 1.8)
        raised = ramp(raised + rng.normal(size=n) * rng.uniform(0, 0.35))
        if rng.maybe(0.3):
            sunk, shown = np.ones(n), np.full(n, rng.uniform(0.3, 1.3))
        else:
            sunk, shown = 1 - raised, np.maximum(raised, rng.uniform(-0.3, 0.4))
        depth, height = rng.log_uniform(0.06, 0.32), rng.log_uniform(0.08, 0.28)
        width, spread = rng.uniform(0.12, 0.28), rng.uniform(0.05, 0.3)
    else:
        sunk = ramp(rng.uniform(-0.8, 1.0) + rng.field(points, 0.7) * 0.8)
        shown = np.ones(n)
        depth, height = rng.uniform(0.07, 0.16), rng.uniform(0.07, 0.12)
        width, spread = rng.uniform(0.12, 0.18), 0.18
    seed_width = np.minimum(width * seed_size * varied(0.1), 0.28 * gaps)
    twist = rng.normal(size=(n, 1)) * rng.uniform(0.05, 0.35)
    return Achenes(
        unit=unit,
        points=points,
        normals=normals,
        along=normalize(south + twist * np.cross(normals, south)),
        pit_width=gaps * rng.uniform(0.26, 0.44) * varied(0.08),
        pit_depth=depth * seed_size * sunk * varied(spread),
        seed_width=seed_width,
        seed_length=np.minimum(seed_width * rng.uniform(1.1 if wild else 1.4, 2), 0.42 * gaps),
        seed_height=height * seed_size * shown * varied(spread),
        pit_shift=gaps * max(0, rng.uniform(-0.08, 0.2)) * varied(0.25),
        pit_stretch=rng.uniform(0.7, 1.35),
        pit_wall=rng.uniform(-1, 1),
    )


def imprint(achenes: Achenes, points: np.ndarray, blur: float) -> tuple[np.ndarray, ...]:
    """What the achenes do at each of ``points``, as seen by a scanner that blurs by ``blur``.

    Returns the depth of the pits, the height of the seeds, how far each point is in a pit and on
    a seed (both from 0 to 1), and the nearest achene.
    """
    nearest = KDTree(achenes.points).query(points, 3)[1]
    a = achenes
    sizes = a.pit_width, a.pit_depth, a.pit_shift, a.seed_width, a.seed_length, a.seed_height
    out = _imprint(points, nearest, a.points, a.along, *sizes, a.pit_stretch, a.pit_wall, blur)
    return *out, nearest[:, 0]


def true_heights(achenes: Achenes, shape: Shape) -> np.ndarray:
    """Each achene's top above the mean of the places where it meets two of its neighbours."""
    corners = ConvexHull(achenes.unit, qhull_options="QJ").simplices
    first, second, third = achenes.points[corners].swapaxes(0, 1)
    sides = np.square([second - third, third - first, first - second]).sum(axis=-1).T
    weights = (sides * (sides.sum(axis=1, keepdims=True) - 2 * sides)).clip(0)  # Circumcentres.
    nodes = shape(normalize(np.einsum("nk,nkd->nd", weights, achenes.unit[corners])))
    pits, seeds, *_ = imprint(achenes, np.concatenate([achenes.points, nodes]), 0.0)
    tops, skin = np.split(seeds - pits, [len(achenes.points)])
    sums, counts = (np.bincount(corners.ravel(), w, len(tops)) for w in (skin.repeat(3), None))
    return tops - sums / np.maximum(counts, 1)


@kernel
def _imprint(
    points: np.ndarray,
    nearest: np.ndarray,
    centers: np.ndarray,
    along: np.ndarray,
    pit_width: np.ndarray,
    pit_depth: np.ndarray,
    pit_shift: np.ndarray,
    seed_width: np.ndarray,
    seed_length: np.ndarray,
    seed_height: np.ndarray,
    stretch: float,
    wall: float,
    blur: float,
) -> np.ndarray:
    out = np.zeros((4, len(points)))
    soft = 2 * blur * blur
    for i in range(len(points)):
        for k in nearest[i]:
            x, y = points[i, 0] - centers[k, 0], points[i, 1] - centers[k, 1]
            z = points[i, 2] - centers[k, 2]
            ahead = x * along[k, 0] + y * along[k, 1] + z * along[k, 2]
            long = ahead * ahead
            short = max(x * x + y * y + z * z - long, 0.0)
            sharp = pit_width[k] ** 2 / (pit_width[k] ** 2 + soft)
            q = (ahead + pit_shift[k]) ** 2 / stretch + short * stretch
            q *= sharp / pit_width[k] ** 2
            other = q * q if wall > 0 else 1.3 * math.sqrt(q + 0.02) * (1 + q / 4)
            pit = math.exp(-q - abs(wall) * sharp**2 * (other - q))
            out[0, i] += pit_depth[k] * pit * math.sqrt(sharp)
            out[2, i] += pit
            width, length = seed_width[k] ** 2 + soft, seed_length[k] ** 2 + soft
            q = long / length + short / width
            if q < 8:
                sharp = seed_width[k] * seed_length[k] / math.sqrt(width * length)
                seed = math.exp(-q * (1 + sharp**3 * 1.5 * q))
                out[1, i] = max(out[1, i], seed_height[k] * seed * math.sqrt(sharp))
                out[3, i] = max(out[3, i], seed * math.sqrt(sharp))
    return out
