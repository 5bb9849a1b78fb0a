"""Colours, as red, green and blue from 0 to 1."""

import numpy as np

from skachene.datasets.fruit.blemishes import spots
from skachene.datasets.randomness import RandomGenerator, ramp

_RED, _DARK_RED, _ORANGE = (0.8, 0.1, 0.12), (0.45, 0.06, 0.1), (0.92, 0.3, 0.12)
_WHITE, _GREEN = (0.92, 0.87, 0.75), (0.55, 0.7, 0.3)
_YELLOW, _BROWN, _OLIVE = (0.85, 0.7, 0.25), (0.35, 0.2, 0.08), (0.6, 0.55, 0.18)
LEAF = (0.35, 0.5, 0.2)


def tint(rng: RandomGenerator, *choices: tuple[float, float, float]) -> np.ndarray:
    """One of ``choices``, a little off, or now and then any colour."""
    if rng.maybe(0.06):  # Dye, coloured light or an artist.
        return rng.uniform(0.05, 1, 3)
    return np.clip(rng.choice(choices) * np.exp(rng.normal(size=3) * 0.13), 0, 1)


def mix(color: np.ndarray, other: np.ndarray | float, amount: np.ndarray) -> np.ndarray:
    """Move ``(n, 3)`` colours towards ``other`` by ``(n,)`` amounts from 0 to 1."""
    return color + (other - color) * amount.clip(0, 1)[:, None]


def flesh(rng: RandomGenerator, points: np.ndarray) -> np.ndarray:
    """Red, white or green skin that ripens from the tip, with mottles and specks."""
    ripe = tint(rng, _RED, _RED, _RED, _DARK_RED, _DARK_RED, _ORANGE, _WHITE, _GREEN, _YELLOW)
    unripe = 2 * points[:, 2] + rng.field(points, 0.4) - rng.uniform(0.5, 5)
    color = mix(np.tile(ripe, (len(points), 1)), tint(rng, _WHITE, _GREEN, _ORANGE), ramp(unripe))
    mottle = rng.field(points, rng.log_uniform(0.01, 0.06), rng.log_uniform(1, 8))
    color = mix(color, tint(rng, _YELLOW, _BROWN, _WHITE), mottle * rng.log_uniform(0.005, 0.12))
    if rng.maybe(0.3):
        specks = spots(rng, points, int(rng.log_uniform(10, 1500)), 0.004, 0.016)
        color = mix(color, tint(rng, _WHITE, _YELLOW, _BROWN), specks * rng.uniform(0.1, 0.8))
    return color


def seed_colors(rng: RandomGenerator, points: np.ndarray) -> np.ndarray:
    """A colour for each seed. They redden on the sunny side."""
    shaded = np.tile(tint(rng, _YELLOW, _YELLOW, _OLIVE, _BROWN, _GREEN), (len(points), 1))
    sun = rng.field(points, 0.6) + rng.normal(size=len(points)) * 0.4 + rng.uniform(-2, 1)
    return mix(shaded, tint(rng, _RED, _DARK_RED, _BROWN), ramp(sun))


def mark_achenes(
    rng: RandomGenerator,
    color: np.ndarray,
    points: np.ndarray,
    in_pit: np.ndarray,
    on_seed: np.ndarray,
    seed_color: np.ndarray,
) -> np.ndarray:
    """Shade the pits, put a sheen on the ridges between them, and colour the seeds."""
    if rng.maybe(0.7):
        sheen = ramp(rng.field(points, 0.6) * 0.7 + rng.uniform(-0.5, 1))
        ridge = ramp((rng.uniform(0.25, 0.6) - in_pit) * rng.uniform(2, 5))
        ridge *= 1 + rng.field(points, 0.02) * rng.uniform(0, 0.35)
        color = mix(color, np.array([0.85, 0.8, 0.9]), ridge * sheen * rng.uniform(0, 0.35))
    color = mix(color, color * tint(rng, (0.6, 0.4, 0.4)), in_pit * rng.uniform(-0.1, 0.7))
    contrast = rng.log_uniform(0.2, 1.5) * np.exp(rng.field(points, 0.6) * 0.5)
    return mix(color, seed_color, on_seed * contrast)


def photograph(rng: RandomGenerator, color: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Add uneven light, glints and noise."""
    light = rng.field(points, 0.6) * rng.uniform(0, 0.3) + rng.uniform(-0.5, 0.15)
    light += rng.field(points, rng.log_uniform(0.008, 0.04)) * rng.log_uniform(0.005, 0.06)
    if rng.maybe(0.3):  # Seams between photographs.
        light += ramp(rng.field(points, 0.4) * 30) * rng.uniform(0, 0.2)
    color = color * np.exp(light)[:, None]
    if rng.maybe(0.4):
        glints = rng.field(points, rng.uniform(0.01, 0.03)) + rng.field(points, 0.4)
        color = mix(color, 1.0, ramp(glints - rng.uniform(2.2, 4)) * rng.uniform(0.1, 0.8))
    return color + rng.standard_normal(color.shape, np.float32) * rng.log_uniform(0.001, 0.025)
