"""From light to the pixels of a file."""

import cv2
import numpy as np

from skachene.datasets.photos.light import GAMMA
from skachene.datasets.photos.scenery import noise_image
from skachene.datasets.randomness import RandomGenerator, ramp


def develop(rng: RandomGenerator, light: np.ndarray, radius: float, wild: bool) -> np.ndarray:
    """Expose, blur, sharpen and compress a picture of fruit of ``radius`` pixels, as uint8."""
    size, spread = light.shape[:2], 1 if wild else 0.3
    gains = np.exp(spread * (rng.normal(0.05, 0.3) + rng.normal(size=3) * 0.12))
    if wild and rng.maybe(0.12):  # Far too dark, or burnt out.
        gains *= rng.log_uniform(0.1, 4)
    if wild and rng.maybe(0.25):  # The shade of leaves.
        edges = noise_image(rng, size, radius * rng.uniform(0.3, 1)) * rng.log_uniform(1, 8)
        light = light * (1 - ramp(edges - 1) * rng.uniform(0.3, 0.85))[..., None]
    light = light * np.float32(gains) + np.float32(rng.log_uniform(0.001, 0.05) * spread * gains)
    if wild and rng.maybe(0.45):
        sigma = radius * rng.log_uniform(0.004, 0.016 if rng.maybe(0.8) else 0.06)
        blurred = cv2.GaussianBlur(light, (0, 0), sigma)
        share = ramp(noise_image(rng, size, radius) + rng.uniform(-0.5, 2))
        light += (blurred - light) * share[..., None]
    image = cv2.pow(light.clip(0, 1), float(np.exp(rng.normal() * 0.13 * spread) / GAMMA))
    saturation = 0 if wild and rng.maybe(0.03) else np.exp(rng.normal() * 0.17 * spread)
    image = cv2.transform(image, saturation * np.eye(3) + (1 - saturation) * np.full((3, 3), 1 / 3))
    grain = rng.standard_normal(image.shape, np.float32)
    image += grain * np.float32(rng.log_uniform(0.002, 0.025) * spread)
    if rng.maybe(0.5):
        soft = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.6, 2.5))
        image += (image - soft) * np.float32(rng.uniform(0, 1.6) * spread)
    pixels = (image.clip(0, 1) * 255 + 0.5).astype(np.uint8)
    if wild and rng.maybe(0.5):
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 98))]
        encoded = cv2.imencode(".jpg", pixels[..., ::-1], quality)[1]
        pixels = cv2.imdecode(encoded, cv2.IMREAD_COLOR)[..., ::-1].copy()  # type: ignore[index]
    return pixels
