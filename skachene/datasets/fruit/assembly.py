"""One simulated fruit, from its shape to its scan."""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from skachene.datasets.fruit import paint, parts
from skachene.datasets.fruit.achenes import (
    BARE_POLE,
    disorder,
    grow,
    imprint,
    place,
    stunt,
    true_heights,
)
from skachene.datasets.fruit.blemishes import damage, scanner_noise, spots
from skachene.datasets.fruit.shape import Shape, normalize, tessellate
from skachene.datasets.randomness import RandomGenerator, ramp


@dataclass(frozen=True, eq=False)
class Fruit:
    """An upright, coloured mesh of unit half width, its smooth body and all of its achenes."""

    mesh: parts.Part
    shape: Shape
    achenes: np.ndarray
    shows: np.ndarray  # Which achenes no calyx, holder or hole hides.
    sizes: np.ndarray  # Each achene's length.
    heights: np.ndarray  # Its top above the skin between achenes, before any blur or damage.


def build(
    rng: RandomGenerator, kind: str, n_faces: int, count: int, cloud: bool, colored: bool
) -> Fruit:
    """Grow a fruit of one of `make_strawberries`'s kinds, and scan it.

    One that will become a ``cloud`` has no separate seeds, whose buried halves no scanner sees.
    """
    wild = kind in ("wild", "bare")
    irregular = kind == "irregular" or (wild and rng.maybe(0.5))
    shape = Shape.draw(rng, wild).exaggerate(rng) if irregular else Shape.draw(rng, wild)
    bare = rng.uniform(0.2, 0.45) if irregular else BARE_POLE
    unit, faces = tessellate(rng, n_faces, irregular=wild and n_faces < 40_000)
    points, normals, _ = shape.frames(unit)

    places = place(rng, shape, count, wild, bare)
    if irregular:
        varied = wild or rng.maybe(0.5)
        achenes, vigor = stunt(rng, grow(rng, shape, disorder(rng, shape, places), varied))
    else:
        achenes, vigor = grow(rng, shape, places, wild), np.ones(len(places))
    photogrammetry = wild and rng.maybe(0.65)
    blur = rng.uniform(0.008, 0.028) if photogrammetry else rng.uniform(0.002, 0.008)
    pits, seeds, in_pit, on_seed, nearest = imprint(achenes, points, blur)
    separate = kind == "wild" and not (photogrammetry or cloud) and rng.maybe(0.45)
    relief, gain = (0 if separate else seeds) - pits, 1.0
    height, bruised = damage(rng, points)
    color = paint.flesh(rng, points)
    seed_colors = paint.seed_colors(rng, achenes.points)
    if kind == "bare":
        relief = _peel(rng, points)
        strength = rng.log_uniform(1.5e-4, 1.5e-3)
    else:
        # Blur may have left next to nothing, and relief that faint is taken for any skin's grain.
        least = rng.log_uniform(0.0018, 0.006) if wild and not separate else 0
        gain = max(1, least / (relief.std() + 1e-9))
        relief *= gain * (1 - 0.6 * bruised)
        on_seed *= (not separate) * vigor[nearest]
        in_pit *= vigor[nearest]
        color = paint.mark_achenes(rng, color, points, in_pit, on_seed, seed_colors[nearest])
        share = (
            rng.uniform(0.15, 0.95)
            if photogrammetry
            else rng.log_uniform(0.02, 0.2 if wild else 0.08)
        )
        strength = min(share * float(relief.std()), 0.005)
        if colored and photogrammetry and rng.maybe(0.08):  # Only the photographs show achenes.
            relief *= 0
            strength /= 3
    color = paint.mix(color, color * 0.6, bruised)

    hidden = np.zeros(len(points))
    for cover, raised, tone in _covers(rng, unit, points, kind, bare):
        relief += (raised - relief) * cover
        color, hidden = paint.mix(color, tone, cover), np.maximum(hidden, cover)
    smooth = points + normals * (height + relief)[:, None]
    noise = scanner_noise(rng, points, strength)
    noise += rng.normal(size=len(points)) * rng.log_uniform(3e-5, 1.5e-3 if wild else 1e-4)
    if wild and not photogrammetry and rng.maybe(0.2):  # Drawn on a computer, not scanned.
        noise *= 0
    elif kind != "clean":
        color = paint.photograph(rng, color, points)
    if wild and rng.maybe(0.3):
        torn = spots(rng, points, rng.integers(1, 6), 0.04, 0.25) + 0.04 * rng.field(points, 0.04)
        faces, hidden = faces[(torn < 0.3)[faces].all(axis=1)], np.maximum(hidden, torn > 0.3)
    pieces = [parts.Part(smooth + normals * noise[:, None], faces, color)]

    under = KDTree(unit, balanced_tree=False, compact_nodes=False).query(achenes.unit)[1]
    truth = achenes.points + achenes.normals * (height + relief)[under, None]
    shows = (hidden[under] < 0.5) & (kind != "bare")
    if separate:
        pieces += itertools.compress(parts.seeds(achenes, truth, seed_colors), shows)
        truth += achenes.normals * achenes.seed_height[:, None]
    if kind != "clean" and rng.maybe(0.4 if wild else 0.2):
        pieces += parts.calyx(rng, shape)
    if wild and rng.maybe(0.3):
        pieces += parts.holder(rng, shape)
    # No achene is left where the calyx was cut off, but those under its leaves are only hidden.
    grown = (kind != "bare") & (shows | (achenes.unit[:, 2] < np.cos(1.4 * bare)))
    traits = 2 * achenes.seed_length, gain * true_heights(achenes, shape)
    return Fruit(parts.join(pieces), shape, *(x[grown] for x in (truth, shows, *traits)))


def _peel(rng: RandomGenerator, points: np.ndarray) -> np.ndarray:
    """The skin of something that is not a strawberry: smooth, pebbled, ribbed or lumpy."""
    scale = rng.log_uniform(0.008, 0.2)
    stretch = rng.uniform(3, 8) if rng.maybe(0.25) else 1
    grain = rng.field(points, scale, stretch)
    if rng.maybe(0.3):  # Pores or warts.
        grain = np.maximum(grain, 0) ** 2 * rng.choice([-0.4, 0.4])
    return grain * scale * rng.log_uniform(0.005, 0.1)


def _covers(
    rng: RandomGenerator, unit: np.ndarray, points: np.ndarray, kind: str, bare: float
) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """What is fused with the skin and hides it: how much, at what height, and in what colour."""
    theta, phi = np.arccos(unit[:, 2].clip(-1, 1)), np.arctan2(unit[:, 1], unit[:, 0])
    ragged = rng.field(points, 0.07)
    rough = rng.field(points, rng.log_uniform(0.015, 0.06)) * rng.log_uniform(5e-4, 6e-3)
    stalk = np.exp(-((theta / rng.uniform(0.04, 0.12)) ** 2))
    wild = kind in ("wild", "bare")
    if kind != "clean" and rng.maybe(0.3):  # A blunt knife, or a torn calyx.
        rough *= rng.uniform(1.5, 3)
    if not wild or rng.maybe(0.4):  # The calyx was cut off, or has left a hollow.
        cut = ramp((rng.uniform(0.9, 1.3) * bare + 0.015 * ragged - theta) / 0.03)
        level = rough - rng.uniform(0, 0.03)
        if kind != "clean" and rng.maybe(0.25):  # Skin that is smooth up to the stalk.
            level = level * 0
        elif kind != "clean" and rng.maybe(0.8):
            ribs = np.sin(phi * rng.integers(4, 12) + ragged) * rng.uniform(0, 0.01)
            level += stalk * rng.uniform(-0.15, 0.2) + ribs
        covers = [(cut, level, paint.tint(rng, paint.LEAF, (0.9, 0.8, 0.7)))]
    else:
        turn = phi * rng.integers(5, 12) / (2 * np.pi) + 0.12 * rng.field(points, 0.3)
        lobes = np.abs(turn % 1 * 2 - 1) ** rng.uniform(0.6, 1.5)
        edge = rng.uniform(0.35, 0.6) + lobes * rng.uniform(0.1, 0.45)
        edge += ragged * rng.uniform(0, 0.05) + 0.06 * rng.field(points, 0.4)
        folds = np.abs(rng.field(points, 0.1)) + 2 * ramp(8 * rng.field(points, 0.15) - 4)
        level = rng.log_uniform(0.01, 0.07) + folds * rng.log_uniform(0.002, 0.05) + rough
        tone = paint.tint(rng, paint.LEAF) * np.exp(0.15 * ragged + 40 * rough)[:, None]
        covers = [(ramp((edge - theta) / rng.uniform(0.01, 0.04)), level + 0.2 * stalk, tone)]
    if wild and rng.maybe(0.4):  # A clamp, or a patch where the fruit lay.
        toward = normalize(rng.normal(size=(1, 3)) * rng.choice([0.1, 1]) - [0, 0, 1])[0]
        angle = np.arccos((unit @ toward).clip(-1, 1)) + 0.02 * ragged
        cover = ramp((rng.uniform(0.1, 0.45) - angle) / 0.03)
        covers.append((cover, rng.uniform(-0.02, 0.07) + rough / 3, rng.uniform(0, 1, 3)))
    if kind == "bare":  # The hollows of an apple, or the nipples of a lemon.
        for angle in (theta, np.pi - theta):
            pole = np.exp(-((angle / rng.uniform(0.05, 0.4)) ** rng.uniform(1.5, 4)))
            level = rng.uniform(-0.35, 0.15) + rough * rng.uniform(0, 3)
            covers.append((pole, level, paint.tint(rng, paint.LEAF)))
    return covers
