"""Finding each fruit of a photograph, at any scale.

Each pixel of skin votes for the middle and the radius of its fruit. Votes at every scale propose
fruit, and each is then looked at alone, at the scale that the network knows best.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from scipy.special import expit

from skachene.errors import InputError
from skachene.photographs.pyramid import Pyramid, Window
from skachene.surface import MAX_FRUIT

STRIDE = 2  # The picture's pixels to one of the network's.
# The finest search is of the largest level under this many pixels, but of an eighth at the least.
_SEARCH_PIXELS, _COARSEST_START = 250_000, 3
_LARGEST = 56  # Pixels of radius: a larger fruit is left to the next level.
_RADIUS, _SIDE = 40, 160  # Pixels, when one fruit is looked at.
_SAME_VOTE = 0.65  # Radii.
_SETTLED = 0.15  # The change of place or size, in radii, below which another look changes nothing.
_LOOKS = 3
_MOST_TRIED = 6 * MAX_FRUIT
_LEAST_SHARE = 0.2  # Of a fruit's outline: less bare skin than this makes no fruit.
# The mean probability of that skin. The first is enough for a fruit that shows this much of itself,
# or where nothing else is found.
_LIKELY, _CERTAIN, _IN_FULL_VIEW = 0.7, 0.88, 0.7
_SAME_FRUIT = 0.4  # The share of its skin that a fruit may have in common with a surer one.


@dataclass(frozen=True, eq=False)
class Outline:
    """One fruit in a picture. ``center`` and ``radius`` are in the picture's pixels.

    ``body`` and ``bare`` are the probabilities, on the grid ``window``, of being within its
    outline and of showing its skin. ``slope`` is the way in which the network's place along
    the axis rises: down, right, and to the camera.
    """

    center: np.ndarray
    radius: float
    slope: np.ndarray
    window: Window
    body: np.ndarray
    bare: np.ndarray

    @property
    def area(self) -> float:
        """That of the bare skin, in the picture's pixels."""
        return float(self.bare.sum() * self.window.step.prod())

    def skin_points(self, least: float) -> np.ndarray:
        """Points spread over what is bare skin with more than this probability."""
        return self.window.to_picture(np.argwhere(self.bare > least))

    @property
    def certainty(self) -> float:
        """The mean probability of the bare skin."""
        return float(np.square(self.bare).sum() / (self.bare.sum() + 1e-6))


class _Votes(NamedTuple):
    """The network's images, with each pixel's middle and radius in the picture's pixels."""

    body: np.ndarray
    bare: np.ndarray
    centers: np.ndarray
    radii: np.ndarray
    offsets: np.ndarray  # The way from each pixel to its middle, in radii.
    latitudes: np.ndarray
    window: Window


def find_outlines(pyramid: Pyramid, name: str) -> list[Outline]:
    """The strawberries of a picture, the surest first."""
    tried: list[tuple[np.ndarray, float]] = []
    looks: list[Outline] = []
    too_large = sum(image.size > 3 * _SEARCH_PIXELS for image in pyramid.levels)
    last = len(pyramid.levels) - 1
    for level in range(last, min(too_large, _COARSEST_START, last) - 1, -1):
        for center, radius in _propose(pyramid, level):
            if len(tried) < _MOST_TRIED and not any(
                _is_near(center, radius, *t, 0.5) for t in tried
            ):
                tried.append((center, radius))
                looks += filter(None, [_look(pyramid, center, radius)])
        # Finer levels add only what is under a fifth as wide as such a fruit, and so far behind it.
        if any(o.certainty > _CERTAIN and o.radius > _RADIUS * 2**level for o in looks):
            break
    outlines: list[Outline] = []
    ranked = sorted(looks, key=lambda o: -o.certainty * o.area**0.1)
    sure = [
        o for o in ranked if o.certainty > _CERTAIN or o.area > _IN_FULL_VIEW * np.pi * o.radius**2
    ]
    for outline in sure or ranked[:1]:
        if all(_overlap(outline, other) < _SAME_FRUIT for other in outlines):
            outlines.append(outline)
    if len(outlines) > MAX_FRUIT:
        raise InputError(f"{name}: it shows more than the limit of {MAX_FRUIT} fruit.")
    return outlines or _find_close_up(pyramid)


def sphere_normals(offsets: np.ndarray) -> np.ndarray:
    """The normals of a ball at pixels whose way to its middle is ``offsets``, in radii."""
    facing = np.sqrt((1 - np.square(offsets).sum(axis=-1, keepdims=True)).clip(0))
    return np.concatenate([-offsets, facing], axis=-1)


def _vote(image: np.ndarray, window: Window) -> _Votes:
    from skachene.photographs.network import apply_outliner

    drawn = np.moveaxis(apply_outliner(image), 0, -1)
    radii, window = np.exp(drawn[..., 4].clip(1, 6)) * window.step.mean(), window.coarser(STRIDE)
    places = window.to_picture(np.moveaxis(np.indices(radii.shape), 0, -1))
    centers = places + drawn[..., 2:4] * radii[..., None]
    body, bare = expit(drawn[..., 0]), expit(drawn[..., 1])
    return _Votes(body, bare, centers, radii, drawn[..., 2:4], drawn[..., 5], window)


def _propose(pyramid: Pyramid, level: int) -> Iterator[tuple[np.ndarray, float]]:
    """The middle and the radius of each cluster of votes at one scale."""
    votes = _vote(pyramid.levels[level], Window.from_corner(0, 2**level))
    is_last = level == len(pyramid.levels) - 1
    voting = (votes.bare > 0.5) & (is_last | (votes.radii < _LARGEST * 2**level))
    order = np.argsort(np.hypot(*votes.offsets[voting].T), kind="stable")
    centers, radii = votes.centers[voting][order], votes.radii[voting][order]
    for _ in range(_MOST_TRIED):
        if not len(radii):
            break
        joins = np.hypot(*(centers - centers[0]).T) < _SAME_VOTE * radii[0]
        radius = float(np.median(radii[joins]))
        if joins.sum() * votes.window.step.prod() > _LEAST_SHARE * _room(pyramid, radius):
            yield centers[joins].mean(axis=0), radius
        centers, radii = centers[~joins], radii[~joins]


def _look(pyramid: Pyramid, center: np.ndarray, radius: float) -> Outline | None:
    """The fruit near a proposal, if there is one."""
    for _ in range(_LOOKS):
        step = radius / _RADIUS
        votes = _vote(*pyramid.cut(center - _SIDE / 2 * step, np.full(2, _SIDE), step))
        is_own = np.linalg.norm(votes.centers - center, axis=-1) < _SAME_VOTE * radius
        skin = is_own & (votes.bare > 0.5)
        if skin.sum() * votes.window.step.prod() < _LEAST_SHARE / 2 * _room(pyramid, radius):
            return None
        before = center, radius
        center, radius = votes.centers[skin].mean(axis=0), float(np.median(votes.radii[skin]))
        if _is_near(center, radius, *before, _SETTLED):
            break
    # Votes are noisy at the edge, so each pixel goes with the most of its neighbours.
    is_own = np.linalg.norm(votes.centers - center, axis=-1) < _SAME_VOTE * radius
    own, others = (
        cv2.GaussianBlur(np.float32((votes.body > 0.5) & side), (0, 0), 1.5)  # type: ignore[call-overload]
        for side in (is_own, ~is_own)
    )
    places = votes.window.to_picture(np.moveaxis(np.indices(own.shape), 0, -1))
    is_shown = (np.abs(places + 0.5 - pyramid.size / 2) < pyramid.size / 2 + 2 * step).all(axis=-1)
    region = (own > others + 0.02) & is_shown
    normals = sphere_normals((center - places[skin]) / radius)
    slope = np.linalg.lstsq(normals, votes.latitudes[skin])[0]
    masks = votes.body * region, votes.bare * region
    outline = Outline(center, radius, slope, votes.window, *masks)
    is_enough = outline.area > _LEAST_SHARE * _room(pyramid, radius)
    return outline if is_enough and outline.certainty > _LIKELY else None


def _find_close_up(pyramid: Pyramid) -> list[Outline]:
    """Skin that fills the picture, whose scale only its achenes show."""
    for level, image in reversed(list(enumerate(pyramid.levels))):
        if image.size > 3 * _SEARCH_PIXELS:
            break
        votes = _vote(image, Window.from_corner(0, 2**level))
        if votes.bare.mean() > _CERTAIN:
            # The grid is one step larger than the picture, so that the skin reaches its frame.
            window = Window(votes.window.origin - votes.window.step, votes.window.step)
            body, bare = (np.pad(mask, 1, "edge") for mask in (votes.body, votes.bare))
            radius = float(np.median(votes.radii))
            return [Outline(pyramid.size / 2, radius, np.zeros(3), window, body, bare)]
    return []


def _room(pyramid: Pyramid, radius: float) -> float:
    """The most that the picture could show of a fruit."""
    return min(np.pi * radius**2, float(pyramid.size.prod()))


def _is_near(
    center: np.ndarray, radius: float, other: np.ndarray, other_radius: float, tolerance: float
) -> bool:
    gap = np.linalg.norm(center - other) / other_radius
    return bool(max(gap, abs(np.log(radius / other_radius))) < tolerance)


def _overlap(one: Outline, other: Outline) -> float:
    """The share of the smaller fruit's skin that the other claims too."""
    if np.linalg.norm(one.center - other.center) > 2 * (one.radius + other.radius):
        return 0.0
    small, large = sorted((one, other), key=lambda outline: outline.area)
    claimed = large.window.resample(large.bare, small.window, small.bare.shape)
    return float((small.bare * claimed).sum() / small.bare.sum())
