"""The colour of achenes and of the skin between them, and the outline that colour shows."""

import cv2
import numpy as np

from skachene.traits.spokes import N_STEPS, Spokes, crossing, longest_diameter

_ACHENE, _SKIN = slice(0, 3), slice(N_STEPS * 3 // 4, N_STEPS * 7 // 8)  # Steps along a spoke.
_LEAST_CONTRAST = 8  # CIELAB units between an achene and its pit, for an outline to show.
_HUE_FIRST = np.array([0.25, 1, 1], np.float32)  # Shade and glints change lightness most.
_EDGE = 0.48  # The share of its contrast that is left at an achene's outline.
_WINDOW = 0.55  # Of the reach: where the floor of its pit is looked at.


def measure_colors(spokes: Spokes, color: np.ndarray, used: np.ndarray) -> dict[str, float]:
    """The median CIELAB colours at the achenes that are ``used``, and midway between them."""
    traits: dict[str, float] = {}
    for part, steps in {"skin": _SKIN, "achene": _ACHENE}.items():
        median = np.median(spokes.sample(color, steps)[used].reshape(-1, 3), axis=0)
        lab = _to_lab(median[None, None])[0, 0].tolist()
        traits |= {f"{part}_{axis}": value for axis, value in zip("lab", lab, strict=True)}
    return traits


def measure_outlines(spokes: Spokes, color: np.ndarray) -> np.ndarray:
    """The length of each patch of an achene's own colour, or NaN where none stands out."""
    lab = spokes.sample(_to_lab(color) * _HUE_FIRST)
    own = lab[:, :, _ACHENE].mean(axis=(1, 2))
    around = np.median(lab[:, :, round(_WINDOW * N_STEPS)], axis=1)
    contrast = np.linalg.norm(own - around, axis=1)
    toward = (own - around) / np.maximum(contrast, 1e-6)[:, None] ** 2
    likeness = np.einsum("nsrc,nc->nsr", lab - around[:, None, None], toward)
    sizes = spokes.reach * longest_diameter(crossing(likeness, np.array(_EDGE), 0))
    return np.where(contrast > _LEAST_CONTRAST, sizes, np.nan)


def is_grey(color: np.ndarray) -> bool:
    """Whether an RGB image records no colour."""
    return not np.ptp(color[::8, ::8], axis=2).any()


def _to_lab(color: np.ndarray) -> np.ndarray:
    """OpenCV takes floats from 0 to 1 as sRGB, and gives CIELAB under D65."""
    return cv2.cvtColor(color.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
