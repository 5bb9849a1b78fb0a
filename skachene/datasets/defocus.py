"""From a sharp image and its depth to a focal stack."""

from collections.abc import Callable

import cv2
import numpy as np

Lens = Callable[[np.ndarray, float], np.ndarray]  # It blurs an image as widely as a Gaussian σ.


def gaussian_lens(image: np.ndarray, sigma: float) -> np.ndarray:
    """Blur with no rim."""
    return cv2.GaussianBlur(image, (0, 0), sigma)


def disc_lens(image: np.ndarray, sigma: float, squareness: float = 2) -> np.ndarray:
    """Blur by an aperture with a sharp rim, as widely as a Gaussian of ``sigma``."""
    radius = 2 * sigma
    y, x = np.abs(np.indices((2 * int(radius + 1) + 1,) * 2) - int(radius + 1))
    disc = (radius + 0.5 - (x**squareness + y**squareness) ** (1 / squareness)).clip(0, 1)
    return cv2.filter2D(image, -1, (disc / disc.sum()).astype(np.float32))


def render_stack(
    image: np.ndarray, depth: np.ndarray, n_frames: int, *, blur: float, lens: Lens = gaussian_lens
) -> np.ndarray:
    """Defocus a sharp image by a σ of ``blur`` pixels for each frame away from ``depth``.

    Each pixel is blurred by its own distance from focus, so nothing occludes anything.
    """
    image = image.astype(np.float32)
    # Blurs are spaced evenly in the square root of sigma: closely where sharpness changes fast.
    step = 0.08
    n_blurs = int(np.sqrt(blur * max(depth.max(), n_frames - 1 - depth.min())) / step) + 2
    blurred = np.concatenate(
        [lens(image, np.hypot(0.4, (step * i) ** 2)) for i in range(n_blurs)]
    ).reshape(n_blurs * depth.size, -1)
    stack = np.empty((n_frames, *image.shape), np.float32)
    for index, frame in enumerate(stack):
        part, lower = np.modf(np.sqrt(blur * np.abs(index - depth.ravel())) / step)
        at = lower.astype(int) * depth.size + np.arange(depth.size)
        sharper, softer = blurred.take(at, axis=0), blurred.take(at + depth.size, axis=0)
        frame[:] = (sharper + part[:, None] * (softer - sharper)).reshape(image.shape)
    return stack


def add_noise(stack: np.ndarray, variance: float, rng: np.random.Generator) -> np.ndarray:
    """Add Gaussian noise in place, and clip to [0, 1]."""
    if not variance >= 0:
        raise ValueError(f"noise_variance must be at least 0, got {variance!r}.")
    if variance:
        stack += np.float32(np.sqrt(variance)) * rng.standard_normal(stack.shape, np.float32)
    return np.clip(stack, 0, 1, out=stack)
