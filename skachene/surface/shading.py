"""A surface's relief as light and shade."""

import cv2
import numpy as np

from skachene.surface import SurfaceMap

_ACHENE = 6.0  # Pixels at the default resolution: what is wider is shape, not relief.
_PLASTER = 0.72


def shade_relief(surface: SurfaceMap) -> np.ndarray:
    """``(H, W)`` values from -1 in the deepest pits to 1 on the highest bumps."""
    if "relief" in surface.names:
        relief = surface.channel("relief")
    else:
        height = surface.height.astype(np.float32)
        relief = height - cv2.GaussianBlur(height, (0, 0), _ACHENE)
    spread = np.percentile(np.abs(relief[surface.valid]), 95) if surface.valid.any() else 0
    return np.tanh(relief / np.float32(spread or 1))


def paint(relief: np.ndarray, color: np.ndarray | None) -> np.ndarray:
    """An RGB image in [0, 1] of the colour, or of plaster, darker in pits and lighter on bumps."""
    if color is None:
        return np.repeat((_PLASTER - 0.08 + 0.34 * relief)[..., None], 3, axis=2)
    return (color * ((1.04 + 0.2 * relief) / 255)[..., None]).clip(0, 1)
