"""What a counter is shown of a photograph."""

import cv2
import numpy as np

NAMES = "brightness", "color_red_green", "color_yellow_blue"
_OPPONENTS = np.array([[1 / 3, 1 / 3, 1 / 3], [1, -1, 0], [0.5, 0.5, -1]])
_BRIGHT = 0.85  # What a fruit's strongest colour is brought to, at its upper decile.
_MOST_GAIN = 5


def photo_channels(image: np.ndarray, skin: np.ndarray) -> np.ndarray:
    """The ``(3, H, W)`` channels of a uint8 RGB image, exposed for the pixels of ``skin``."""
    sample = image[::3, ::3][skin[::3, ::3]]
    level = np.quantile(sample.max(axis=1), 0.9) if len(sample) else 255
    gain = _BRIGHT / max(level, 255 / _MOST_GAIN)
    mixed = cv2.transform(image.astype(np.float32), _OPPONENTS * gain)
    return np.ascontiguousarray(np.moveaxis(mixed, 2, 0))
