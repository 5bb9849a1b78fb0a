"""What is behind and in front of the fruit."""

import cv2
import numpy as np

from skachene.datasets.fruit import paint
from skachene.datasets.photos.canvas import Canvas, PicturedFruit
from skachene.datasets.photos.light import GAMMA
from skachene.datasets.photos.props import SIZE, pick_prop, random_color
from skachene.datasets.randomness import RandomGenerator, ramp

_MOST_PROPS = 60
# Each prop's shortest and longest length in fruit radii, and how many lie on an area of 5 × 5.
_Props = dict[str, tuple[float, float, float]]
_FOLIAGE: _Props = {
    "stem": (3, 12, 1.5),
    "leaf": (1.5, 6, 4),
    "petal": (0.4, 2, 0.7),
    "sepal": (1, 2, 1),
}
_STRAW: _Props = {"stem": (2, 9, 14), "petal": (0.3, 1.5, 2)}
_BENCH: _Props = {"object": (0.8, 10, 1.5), "cut": (2, 3.2, 0.2), "sepal": (0.4, 1.5, 0.2)}
_CLUTTER: _Props = {
    "object": (0.3, 6, 8),
    "petal": (0.3, 5, 3),
    "stem": (1, 8, 2),
    "cut": (2, 3, 0.2),
}


def ground(rng: RandomGenerator, size: tuple[int, int], radius: float, wild: bool) -> np.ndarray:
    """Paper, a tray or a rig's wall. If ``wild``, also soil, creased mulch, wood or cloth."""

    def noise(scale: float, stretch: float = 1) -> np.ndarray:
        return noise_image(rng, size, max(scale * radius, 0.6), stretch)

    tone = np.float32(random_color(rng))
    if not wild:
        tone = np.float32(rng.choice([(0.9, 0.9, 0.9), (0.1, 0.1, 0.1), (0.5, 0.5, 0.52)]))
    level = noise(3) * rng.uniform(0, 0.15 if wild else 0.05)
    form = rng.choice(["plain", "plain", "mulch", "soil", "grain"]) if wild else "plain"
    if form == "mulch":
        tone = np.float32(rng.choice([0.15, 0.6, 0.75]) * np.exp(rng.normal(size=3) * 0.04))
        level += np.abs(noise(0.25, 8)) * rng.normal() * 0.2
        level -= ramp(noise(0.02) * 2 + noise(0.6) - 5) * rng.random()
    elif form != "plain":
        tone = np.float32(paint.tint(rng, (0.35, 0.27, 0.2))) if form == "soil" else tone
        stretch = rng.log_uniform(1, 20) if form == "grain" else 1
        for scale in (0.015, 0.05, 0.2):
            level += np.tanh(noise(scale, stretch) * rng.log_uniform(0.5, 3)) * rng.uniform(0, 0.35)
    return tone**GAMMA * np.exp(GAMMA * level)[..., None].astype(np.float32)


def add_background(rng: RandomGenerator, canvas: Canvas, radius: float) -> None:
    """Strew foliage, straw, or a bench's things in two layers, the further of them out of focus."""
    props = [_FOLIAGE, _STRAW, _BENCH, _CLUTTER][rng.choice(4, p=[0.5, 0.07, 0.25, 0.18])]
    size = np.array(canvas.bare.shape, int)
    area = np.prod(size / radius + 3) / 25 * rng.log_uniform(0.15, 1.6)
    kinds = [kind for kind, (*_, n) in props.items() for _ in range(rng.poisson(n * area))]
    kinds = rng.permutation(kinds)[:_MOST_PROPS].tolist()
    for layer, (darkest, blur) in enumerate([(0.1, 0.15), (0.5, 0.02)]):
        for kind in kinds[layer::2]:
            center = rng.uniform(-1.5 * radius, size + 1.5 * radius)
            zoom = rng.log_uniform(*props[kind][:2]) * radius / SIZE
            tint = rng.log_uniform(darkest, 1.4) * np.exp(rng.normal(size=3) * 0.1)
            canvas.paste(pick_prop(rng, kind), center, zoom, rng.uniform(0, 7), tint)
        if kinds and rng.maybe(0.6):
            width = 1 + 2 * int(radius * blur * rng.random() * 1.5)
            canvas.light = cv2.blur(cv2.blur(canvas.light, (width,) * 2), (width,) * 2)


def add_foreground(rng: RandomGenerator, canvas: Canvas, fruit: PicturedFruit) -> None:
    """Hang sepals and dead petals over a fruit's shoulders, and perhaps a leaf or a stem."""
    top = fruit.center - fruit.axis[:2] * fruit.length * 0.45
    for _ in range(rng.integers(1, 6) * rng.maybe(0.5) * (fruit.axis[2] < 0.5)):
        kind, angle = rng.choice(["sepal", "sepal", "petal"]), rng.uniform(0, 7)
        length = fruit.radius * rng.uniform(0.5, 1.3)
        center = top + np.array([-np.sin(angle), np.cos(angle)]) * length * 0.4
        canvas.paste(pick_prop(rng, kind), center, length / SIZE, angle, rng.uniform(0.6, 1.5))
    for kind, chance, longest in [("leaf", 0.15, 3), ("stem", 0.15, 8), ("object", 0.04, 2)]:
        if rng.maybe(chance):
            angle = rng.uniform(0, 7)
            away = np.array([np.cos(angle), np.sin(angle)]) * fruit.radius * rng.uniform(0.7, 1.8)
            zoom = fruit.radius * longest * rng.uniform(0.5, 1) / SIZE
            canvas.paste(pick_prop(rng, kind), fruit.center + away, zoom, rng.uniform(0, 7))


def noise_image(
    rng: RandomGenerator, size: tuple[int, int], scale: float, stretch: float = 1
) -> np.ndarray:
    """Smooth noise of about unit variance, whose grain is ``scale`` pixels across."""
    steps = rng.permutation([2 * scale, 2 * scale * stretch])
    coarse = rng.standard_normal((np.divide(size, steps) + 2).astype(int), np.float32)
    return cv2.resize(coarse, size[::-1], interpolation=cv2.INTER_CUBIC)
