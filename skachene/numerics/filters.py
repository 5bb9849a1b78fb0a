"""Image filters for maps whose columns may wrap."""

import cv2
import numpy as np


def pad_columns(image: np.ndarray, width: int, wrap: bool) -> np.ndarray:
    """Add ``width`` columns on each side: those across the seam, or copies of the edge."""
    padding = [(0, 0)] * (image.ndim - 1) + [(width, width)]
    return np.pad(image, padding, "wrap" if wrap else "edge")


def local_maximum(image: np.ndarray, reach: int, wrap: bool) -> np.ndarray:
    """The greatest value within ``reach`` rows and columns of each pixel."""
    square = np.ones((2 * reach + 1,) * 2, dtype=np.uint8)
    return cv2.dilate(pad_columns(image, reach, wrap), square)[:, reach:-reach]


def blur(views: np.ndarray, sigma: float, wrap: bool, sloped: bool = True) -> np.ndarray:
    """Gaussian-blur each of ``(views, rows, columns)`` float32 images.

    If ``sloped``, a slope continues past the borders, where plain mirroring would make a ridge.
    """
    pad = int(3 * sigma) + 1
    sides = (0, 0) if wrap else (pad, pad)
    padded = np.pad(
        views, ((0, 0), (pad, pad), sides), "reflect", reflect_type="odd" if sloped else "even"
    )
    if wrap:
        padded = pad_columns(padded, pad, wrap)
    flat = cv2.GaussianBlur(padded.reshape(-1, padded.shape[2]), (2 * pad + 1,) * 2, sigma)
    return flat.reshape(padded.shape)[:, pad:-pad, pad:-pad]
