"""Flat things that lie around fruit. Each is made once from its number, and pasted many times."""

from collections.abc import Callable
from functools import cache

import cv2
import numpy as np

from skachene.datasets.fruit import paint
from skachene.datasets.photos.light import GAMMA, Light, image_normals
from skachene.datasets.randomness import RandomGenerator, ramp

SIZE = 192  # Pixels a side.
_VARIANTS = 150
_PIXEL = 2 / SIZE
_STRAW = (0.75, 0.62, 0.38)
_V, _U = (np.indices((SIZE, SIZE), np.float32) - (SIZE - 1) / 2) * np.float32(_PIXEL)
_PLANE = np.column_stack([_U.ravel(), _V.ravel(), np.zeros(SIZE * SIZE)])

# How far inside the outline each pixel is, its colour, and its height.
Drawing = tuple[np.ndarray, np.ndarray, np.ndarray]


def pick_prop(rng: RandomGenerator, kind: str) -> np.ndarray:
    """An image for `Canvas.paste`, whose length runs along its rows."""
    return _make(kind, int(rng.integers(_VARIANTS)))


@cache
def _make(kind: str, number: int) -> np.ndarray:
    rng = RandomGenerator(np.random.PCG64([list(PROPS).index(kind), number]))
    inside, color, height = PROPS[kind](rng)
    normals, light = image_normals(np.dstack([_V, _U, height])).reshape(-1, 3), Light.draw(rng)
    lit = color.clip(0, 1).reshape(-1, 3) ** GAMMA * light.diffuse(normals)[:, None]
    lit += light.gloss(normals, rng.uniform(0.15, 0.6))[:, None] * rng.log_uniform(0.1, 2)
    opacity = (inside / _PIXEL + 0.5).clip(0, 1)[..., None]
    image = np.dstack([lit.reshape(SIZE, SIZE, 3) * opacity, opacity]).astype(np.float32)
    rows = np.flatnonzero(opacity.any(axis=(1, 2)))
    margin = max(0, int(min(rows[0], SIZE - 1 - rows[-1])) - 2) if len(rows) else 0
    return image[margin : SIZE - margin]


def _noise(rng: RandomGenerator, scale: float) -> np.ndarray:
    return rng.field(_PLANE, scale).reshape(SIZE, SIZE)


def _blend(color: np.ndarray, other: np.ndarray, amount: np.ndarray) -> np.ndarray:
    return color + (other - color) * amount.clip(0, 1)[..., None]


def _leaf(rng: RandomGenerator, is_sepal: bool = False) -> Drawing:
    v = np.abs(_V + rng.normal() * 0.1 * (_U**2 - 0.5) + 0.012 * _noise(rng, 0.2))
    ribs = (_U - v * rng.uniform(0.5, 1.4) * (8 if is_sepal else 1)) * rng.uniform(3, 6) % 1
    width = rng.uniform(0.18, 0.45) if is_sepal else rng.uniform(0.45, 0.75)
    outline = width * (1 - (_U / 0.95) ** 2).clip(0) ** (0.9 if is_sepal else 0.55)
    teeth = ribs * rng.uniform(0, 0.03 if is_sepal else 0.12) + _PIXEL
    vein = np.exp(-((np.minimum(np.abs(ribs - 0.5) / 5, v / 1.5) / rng.uniform(0.005, 0.016)) ** 2))
    net = np.exp(-np.abs(_noise(rng, rng.uniform(0.015, 0.04))) * 4)
    tone = paint.tint(rng, paint.LEAF, paint.LEAF, (0.2, 0.35, 0.13), (0.45, 0.6, 0.25))
    color = _blend(tone, tone * rng.uniform(0.7, 1.7), vein + net * rng.uniform(0, 0.5))
    dead = ramp(_noise(rng, rng.log_uniform(0.03, 0.4)) * 2 - rng.uniform(-2, 12))
    color = _blend(color, paint.tint(rng, _STRAW, (0.5, 0.2, 0.12)), dead)
    height = np.abs(ribs - 0.5) ** 0.7 * rng.uniform(0, 0.08) - net * rng.uniform(0, 0.01)
    height += v * rng.normal() * 0.4 + _noise(rng, 0.25) * 0.05
    return outline - v - teeth, color * np.exp(0.08 * _noise(rng, 0.15))[..., None], height


def _sepal(rng: RandomGenerator) -> Drawing:
    return _leaf(rng, is_sepal=True)


def _petal(rng: RandomGenerator) -> Drawing:
    inside = 0.65 - np.hypot(_U, _V * rng.uniform(1, 2)) + _noise(rng, 0.15) * 0.08
    tone = paint.tint(rng, (0.9, 0.87, 0.75), _STRAW, (0.5, 0.35, 0.2))
    color = _blend(tone, tone * [0.8, 0.6, 0.4], ramp(_noise(rng, 0.12) - 1))
    return inside, color, np.abs(_noise(rng, 0.08)) * rng.uniform(0.01, 0.08)


def _stem(rng: RandomGenerator) -> Drawing:
    v, width = _V - rng.normal() * 0.1 * (_U**2 - 0.5), rng.uniform(0.015, 0.045)
    tone = paint.tint(rng, (0.6, 0.68, 0.25), (0.5, 0.6, 0.3), _STRAW, (0.55, 0.3, 0.2))
    color = tone * np.exp(0.06 * _noise(rng, 0.02))[..., None]
    inside = np.minimum(width - np.abs(v), 0.98 - np.abs(_U))
    return inside, color, np.sqrt((width**2 - v**2).clip(0))


def _cut_fruit(rng: RandomGenerator) -> Drawing:
    far = np.hypot(_U / 0.92, _V * rng.uniform(1.2, 1.7) * np.exp(0.35 * _U))
    rays = np.sin(np.arctan2(_V, _U + 0.5) * rng.integers(14, 30) + _noise(rng, 0.2)).clip(0) ** 3
    pale = rays * far * (1 - far) * 2 + np.exp(-(((far - rng.uniform(0.3, 0.5)) * 9) ** 2))
    pale += rng.uniform(0.1, 0.9) * (1 - far**3)
    color = _blend(paint.tint(rng, (0.85, 0.15, 0.08)), np.array([0.95, 0.7, 0.55]), pale)
    return (1 - far) / 2, color, _noise(rng, 0.02) * 0.002


def _object(rng: RandomGenerator) -> Drawing:
    """A label, a coin, a plate, a cloth or part of a rig: plain, printed, dotted or grained."""
    power, flat = rng.choice([2, 2, 3, 30, 30]), rng.choice([1, rng.log_uniform(1, 6)])
    far = (
        np.abs(_U / 0.93).astype(float) ** power + np.abs(_V * flat / 0.93).astype(float) ** power
    ) ** (1 / power)
    tone, ink = (random_color(rng) for _ in range(2))
    marks = np.zeros((SIZE, SIZE), np.uint8)
    pattern, step = rng.integers(5), int(rng.log_uniform(7, 40))
    if pattern == 1:
        for row in range(step, SIZE, step):
            text = "".join(map(chr, rng.integers(48, 123, 24)))
            cv2.putText(marks, text, (10, row), cv2.FONT_HERSHEY_SIMPLEX, step / 40, 255)
    elif pattern == 2:
        dots = np.indices((SIZE // step + 1,) * 2).reshape(2, -1).T * float(step)
        dots[:, 0] += dots[:, 1] / step % 2 * step / 2 * rng.integers(2)
        dots += rng.normal(size=dots.shape) * step * rng.choice([0, 0, 0.6])
        radius = max(1, int(step * rng.uniform(0.1, 0.42)))
        for dot in dots.astype(int).tolist():
            cv2.circle(marks, dot, radius, 255, -1, cv2.LINE_AA)
    elif pattern == 3:
        marks[:, np.arange(SIZE) % step < rng.uniform(1, step / 2)] = 255
    elif pattern == 4:
        marks[:] = 255 * ramp(_noise(rng, rng.log_uniform(0.01, 0.2)) * rng.log_uniform(0.5, 5))
    height = np.sqrt((1 - far**2).clip(0)) * rng.choice([0, 0.1, 0.8]) / flat
    height += cv2.blur(marks / 255, (3, 3)) * rng.normal() * 0.01
    return (1 - far) / flat, _blend(tone, ink, marks / 255), height


def random_color(rng: RandomGenerator) -> np.ndarray:
    """White, black, grey, red, or any colour."""
    if rng.maybe(0.55):
        return rng.choice([0.08, 0.9, rng.random()]) * np.exp(rng.normal(size=3) * 0.04)
    return paint.tint(rng, (0.8, 0.12, 0.12), (0.7, 0.5, 0.4)) if rng.maybe(0.4) else rng.random(3)


PROPS: dict[str, Callable[[RandomGenerator], Drawing]] = {
    "leaf": _leaf,
    "sepal": _sepal,
    "petal": _petal,
    "stem": _stem,
    "cut": _cut_fruit,
    "object": _object,
}
