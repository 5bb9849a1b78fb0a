"""A fruit's skin at the scale of a pixel: pits, seeds and styles, and their colours."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from skachene.datasets.fruit import paint
from skachene.datasets.fruit.blemishes import spots
from skachene.datasets.fruit.shape import Shape, normalize
from skachene.datasets.randomness import RandomGenerator, ramp
from skachene.numerics.jit import kernel

# As a camera records them.
_RIPE = (
    (0.85, 0.1, 0.13),
    (0.8, 0.16, 0.16),
    (0.9, 0.12, 0.2),
    (0.55, 0.07, 0.08),
    (0.8, 0.25, 0.15),
)
_UNRIPE = (
    (0.55, 0.7, 0.25),
    (0.7, 0.7, 0.3),
    (0.85, 0.82, 0.55),
    (0.9, 0.85, 0.72),
    (0.4, 0.55, 0.2),
)
_PALE_SEEDS = (0.85, 0.68, 0.25), (0.7, 0.48, 0.15), (0.58, 0.4, 0.12), (0.85, 0.45, 0.2)
_RED_SEEDS = (0.75, 0.2, 0.12), (0.5, 0.1, 0.07), (0.3, 0.1, 0.06), (0.65, 0.3, 0.15)
_GREEN_SEEDS = (0.45, 0.58, 0.12), (0.52, 0.48, 0.13), (0.3, 0.36, 0.1), (0.6, 0.4, 0.12)
BROWN = (0.45, 0.28, 0.12)


class Relief(NamedTuple):
    """At each point: the height, its depth in a pit and cover by a seed or a style, from 0 to 1."""

    height: np.ndarray
    in_pit: np.ndarray
    on_seed: np.ndarray
    on_style: np.ndarray
    nearest: np.ndarray


@dataclass(frozen=True, eq=False)
class Skin:
    """One row for each achene. Lengths are in the fruit's half widths."""

    points: np.ndarray
    normals: np.ndarray
    axes: np.ndarray  # (n, 2, 3): towards the tip, and across.
    pits: np.ndarray  # (n, 4): radius, depth, stretch, and shift towards the calyx.
    seeds: np.ndarray  # (n, 3): half length, half width and height.
    styles: np.ndarray  # (n, 3): length, slant and bend.
    wall: float  # The power of a pit's profile: 1 for a funnel, 4 for a cup.
    ridge: float  # How rounded the ridges are where pits meet.

    @classmethod
    def grow(cls, rng: RandomGenerator, shape: Shape, unit: np.ndarray, is_green: bool) -> "Skin":
        """Achenes at the places ``unit``. They are large for the fruit while it is green."""
        points, normals, south = shape.frames(unit)
        n = len(unit)
        gaps = KDTree(points).query(points, [2, 3, 4, 5])[0].mean(axis=1).clip(0.05, 0.4)

        def varied(spread: float) -> np.ndarray:
            return np.exp(spread * (0.8 * rng.field(points, 0.5) + 0.6 * rng.normal(size=n)))

        twist = rng.normal(size=(n, 1)) * rng.uniform(0.03, 0.25)
        along = normalize(south + twist * np.cross(normals, south))
        size = gaps ** (follow := rng.uniform(0.1, 0.9)) * np.median(gaps) ** (1 - follow)
        width = size * (rng.triangular(0.08, 0.15, 0.36) if is_green else rng.uniform(0.055, 0.15))
        width = np.minimum(width * varied(0.12), 0.34 * gaps)
        length = np.minimum(width * rng.uniform(1.4, 2.4) * varied(0.08), 0.47 * gaps)
        pits = [
            np.maximum(gaps * rng.uniform(0.3, 0.62) * varied(0.1), 1.2 * width),
            gaps * rng.triangular(0.02, 0.22, 0.45) * varied(0.25),
            rng.uniform(0.95, 1.45) * varied(0.08),
            gaps * rng.uniform(-0.1, 0.15) * varied(0.3),
        ]
        has_style = rng.random(n) < rng.uniform(-0.2, 1.6 if is_green else 0.9)
        styles = [
            has_style * np.minimum(size * rng.uniform(0.25, 0.7) * varied(0.2), 0.75 * gaps),
            rng.normal(size=n) * rng.uniform(0.2, 1.2) + rng.normal() * 0.8,
            rng.normal(size=n) * 0.4,
        ]
        return cls(
            points=points,
            normals=normals,
            axes=np.stack([along, np.cross(normals, along)], axis=1),
            pits=np.column_stack(pits),
            seeds=np.column_stack([length, width, width * rng.uniform(0.4, 1.1)]),
            styles=np.column_stack(styles),
            wall=rng.uniform(1.2, 3.5),
            ridge=rng.log_uniform(0.06, 0.3),
        )

    def relief(self, points: np.ndarray, near: np.ndarray, pixel: float) -> Relief:
        """The skin at ``points`` on the smooth body, whose nearest achenes are among ``near``."""
        sizes = self.pits, self.seeds, self.styles, self.wall, self.ridge
        *values, nearest = _relief(points, near, self.points, self.axes, *sizes, pixel)
        return Relief(*values, nearest.astype(int))  # type: ignore[call-arg]


def color_skin(
    rng: RandomGenerator, skin: Skin, points: np.ndarray, relief: Relief, ripeness: float
) -> np.ndarray:
    """The colours at ``points`` of a fruit that is green at a ``ripeness`` of 0, and red at 1."""
    both = np.concatenate([points, skin.points])
    front = both @ normalize(rng.normal(size=(1, 3)) * 0.5 - [0, 0, 1])[0]
    front += rng.field(both, 0.4) * 0.2 + 6 * ripeness - 3
    red = ramp(front / rng.uniform(0.3, 1))
    red *= 1 - ramp((both[:, 2] / skin.points[:, 2].max() - rng.uniform(0.7, 1.5)) * 4)
    red, red_at_seeds = np.split(red, [len(points)])
    unripe = _tint(rng, _UNRIPE)
    color = paint.mix(np.tile(unripe, (len(points), 1)), _tint(rng, _RIPE), red)
    color = paint.mix(color, np.array([0.9, 0.45, 0.15]), red * (1 - red) * rng.uniform(0, 2))
    color *= np.exp(rng.field(points, 0.3) * 0.06 + rng.field(points, 0.015) * 0.015)[:, None]
    hollow = paint.mix(color * _tint(rng, [(0.75, 0.8, 0.4)]), color * [0.8, 0.4, 0.35], red)
    color = paint.mix(color, hollow, relief.in_pit**2 * rng.random() ** 2)

    n = len(skin.points)
    sun = ramp(rng.field(skin.points, 0.5) + rng.normal(size=n) * 0.6 + rng.uniform(-2.5, 2))
    ripe = paint.mix(np.tile(_tint(rng, _PALE_SEEDS), (n, 1)), _tint(rng, _RED_SEEDS), sun)
    green = np.tile(_tint(rng, _GREEN_SEEDS) if rng.maybe(0.6) else unripe**1.6 * 0.9, (n, 1))
    seeds = paint.mix(green, ripe, red_at_seeds + sun * rng.uniform(-1, 1))
    seeds *= np.exp(rng.normal(size=(n, 1)) * 0.08)
    rim = relief.on_seed * (1 - relief.on_seed) * rng.uniform(0, 1.5)
    contrast = rng.uniform(0.45, 1.3) - red_at_seeds * sun * rng.uniform(0, 0.8)
    color = paint.mix(color, seeds[relief.nearest], relief.on_seed * contrast[relief.nearest])
    color *= (1 - rim)[:, None]
    color = paint.mix(color, _tint(rng, [BROWN, BROWN, (0.7, 0.6, 0.3)]), relief.on_style * 0.8)
    if rng.maybe(0.3):  # Dust and soil.
        specks = spots(rng, points, int(rng.log_uniform(3, 200)), 0.003, rng.uniform(0.006, 0.02))
        color = paint.mix(color, _tint(rng, [(0.2, 0.15, 0.1), (0.8, 0.8, 0.8)]), specks * 1.5)
    return color


def _tint(rng: RandomGenerator, choices: object) -> np.ndarray:
    color = rng.dirichlet(np.full(len(np.array(choices)), 0.3)) @ np.array(choices)
    return np.clip(color * np.exp(rng.normal(size=3) * [0.06, 0.08, 0.2]), 0, 1)


@kernel
def _relief(
    points: np.ndarray,
    near: np.ndarray,
    centers: np.ndarray,
    axes: np.ndarray,
    pits: np.ndarray,
    seeds: np.ndarray,
    styles: np.ndarray,
    wall: float,
    ridge: float,
    pixel: float,
) -> np.ndarray:
    out = np.zeros((5, len(points)), np.float32)
    for i in range(len(points)):
        weights, depth, least, seed_height = 1e-30, 0.0, np.inf, 0.0
        for k in near[i]:
            x, y = points[i, 0] - centers[k, 0], points[i, 1] - centers[k, 1]
            z = points[i, 2] - centers[k, 2]
            u = x * axes[k, 0, 0] + y * axes[k, 0, 1] + z * axes[k, 0, 2]
            v = x * axes[k, 1, 0] + y * axes[k, 1, 1] + z * axes[k, 1, 2]
            square = x * x + y * y + z * z
            radius, deep, stretch, shift = pits[k]
            far = math.sqrt((u + shift) ** 2 / stretch + max(square - u * u, 0) * stretch) / radius
            weight = math.exp(-far / ridge)  # A soft minimum, which rounds the ridges.
            weights += weight
            depth += weight * deep
            if square < least:
                least, out[4, i] = square, k
            length, width, height = seeds[k]
            # A drop, pointed towards the tip.
            q = math.sqrt((u / length) ** 2 + (v * math.exp(0.3 * u / length) / width) ** 2)
            if square < 4 * length * length:
                seed_height = max(seed_height, height * math.sqrt(max(1.1 - q * q, 0)))
                out[2, i] = max(out[2, i], min(1, 0.5 + (1 - q) / (0.25 + pixel / width)))
            reach, slant, bend = styles[k]
            if reach > 0:
                u -= 0.6 * length
                cos, sin = math.cos(slant), math.sin(slant)
                ahead, aside = u * cos + v * sin, v * cos - u * sin
                if 0 < ahead < reach:
                    gap = abs(aside - bend * ahead * ahead / reach)
                    out[3, i] = max(out[3, i], min(1, 0.5 + (0.12 * width - gap) / pixel))
        far = max(-ridge * math.log(weights), 0)
        out[1, i] = math.exp(-1.6 * far**wall)
        out[0, i] = seed_height - depth / weights * out[1, i]
    return out
