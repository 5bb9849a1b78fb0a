"""A whole photograph: its fruit, their surroundings and the camera."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from skachene.datasets.photos import scenery
from skachene.datasets.photos.camera import develop
from skachene.datasets.photos.canvas import Canvas, PicturedFruit
from skachene.datasets.photos.fruit import View, view_fruit
from skachene.datasets.photos.light import Light
from skachene.datasets.randomness import RandomGenerator

_SHARPEST = 500  # Pixels of radius: a larger fruit is drawn at this size, and enlarged.
_SIDE_VIEW = np.radians(15)  # The most that a fruit on a bench tilts.

Viewer = Callable[[RandomGenerator, Light, float, bool, bool], View]


@dataclass(frozen=True, eq=False)
class Photograph:
    """A simulated photograph, and the truth about it.

    Attributes
    ----------
    image : ndarray of uint8, shape (H, W, 3)
    fruit : list of PicturedFruit
        The strawberries, from the furthest to the nearest.
    bodies : ndarray of uint8, shape (H, W)
        Each fruit's place in that list, from 1, all over its outline, and 0 elsewhere.
    bare : ndarray of bool, shape (H, W)
        Where that fruit's own skin shows.
    height : ndarray of shape (H, W)
        How far the fruit stand above the background, in pixels.
    """

    image: np.ndarray
    fruit: list[PicturedFruit]
    bodies: np.ndarray
    bare: np.ndarray
    height: np.ndarray

    @property
    def points(self) -> np.ndarray:
        """The achenes that show, on all fruit."""
        return np.concatenate([np.zeros((0, 2)), *(fruit.points for fruit in self.fruit)])


def new_view(rng: RandomGenerator, light: Light, radius: float, wild: bool, real: bool) -> View:
    """A fruit that no other picture holds. A ``wild`` one is seen from any side."""
    tilt = rng.uniform(-_SIDE_VIEW, _SIDE_VIEW)
    if wild:
        tilt = np.arcsin(rng.uniform(-0.9, 1)) if rng.maybe(0.4) else rng.normal() * 0.3
    return view_fruit(rng, light, min(max(1.15 * radius, 60), _SHARPEST), tilt, wild, real)


def photograph(
    rng: RandomGenerator,
    size: tuple[int, int],
    radius: float,
    centers: np.ndarray,
    kind: str,
    view: Viewer = new_view,
) -> Photograph:
    """Photograph fruit of about ``radius`` pixels at ``centers``; the last is that size exactly."""
    wild, light = kind != "plain", Light.draw(rng)
    shadow = -light.directions[0, :2] * rng.uniform(0, 2.5)
    canvas = Canvas(scenery.ground(rng, size, radius, wild), shadow, rng.uniform(0, 0.8))
    if wild and rng.maybe(0.85):
        scenery.add_background(rng, canvas, radius)
    for index, center in enumerate(centers, 1):
        is_last = index == len(centers)
        own = radius * (1 if is_last else rng.uniform(*((0.55, 1.15) if wild else (0.85, 1))))
        real = kind != "bare" and (is_last or not wild or rng.maybe(0.85))
        tint = rng.uniform(0.5, 1.1) if wild and not is_last else 1
        n = len(canvas.fruit)
        canvas.add_fruit(view(rng, light, own, wild, real), center, own, rng.uniform(0, 7), tint)
        if wild and len(canvas.fruit) > n:
            scenery.add_foreground(rng, canvas, canvas.fruit[-1])
    image = develop(rng, canvas.light, radius, wild)
    return Photograph(image, canvas.fruit, canvas.bodies, canvas.bare, canvas.height)


def arrange(
    rng: RandomGenerator, size: tuple[int, int], radius: float, n: int, wild: bool
) -> np.ndarray:
    """Where ``n`` fruit lie: in rows, or if ``wild``, in clusters that the frame may cut."""
    if not wild:
        columns = min(n, int(np.ceil(np.sqrt(n * size[1] / size[0]))))
        cells = np.divide(size, (-(-n // columns), columns))
        slack = (cells / 2 - 1.7 * radius).clip(0)
        places = np.column_stack(np.divmod(np.arange(n), columns))
        return (places + 0.5) * cells + rng.uniform(-1, 1, (n, 2)) * slack
    slack = (np.divide(size, 2) - radius).clip(0.25 * radius)
    centers = [np.divide(size, 2) + rng.uniform(-1, 1, 2) * slack]
    for _ in range(20 * (n - 1)):
        angle = rng.uniform(0, 7)
        step = np.array([np.cos(angle), np.sin(angle)]) * radius * rng.uniform(1.4, 2.2)
        center = rng.choice(centers) + step if rng.maybe(0.7) else rng.uniform(0, size)
        is_inside = (np.abs(center / size - 0.5) < 0.5 + 0.3 * radius / np.array(size)).all()
        is_free = np.linalg.norm(centers - center, axis=1).min() > 1.35 * radius
        if is_inside and is_free and len(centers) < n:
            centers.append(center)
    return np.array(centers[::-1])
