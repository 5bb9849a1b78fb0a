"""The first pass over a stack: reduce it to aligned volumes that fit in memory."""

from collections.abc import Container, Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from skachene.focus.alignment import common_window, estimate_gains, estimate_motion, warp
from skachene.focus.measures import FRAME_MEASURES, focus_energy
from skachene.focus.noise import estimate_noise
from skachene.focus.smoothing import reduced, resize
from skachene.focus.spoiled import Repair, find_misexposed, find_noisy, repair_frames
from skachene.io.images.pixels import white_level
from skachene.io.images.stacks import MIN_SIDE, Stack

# Depth is worked out on a reduced grid. It needs a window of several pixels, so little is lost,
# and sharpness is still measured on a grid twice as fine. Few frames resolve little relief.
_GRID_PIXELS = 400_000, 1_100_000
_GRID_PIXELS_A_FRAME = 50_000
_GRID_VOXELS = 70_000_000

GREY = np.full((1, 3), 1 / 3)
CHROMA = np.array([[2, -1, -1], [-1, -1, 2]]) / 3


@dataclass
class Survey:
    """A stack on the working grid, aligned and evenly exposed.

    Attributes
    ----------
    grey, energy : ndarray of shape (Z, h, w)
        The brightness, and the focus measure of the finest detail.
    chroma : ndarray of shape (Z, h, w, 2), or None
    motion : ndarray of shape (Z, 3, 3), or None
        From the grid's ``(x, y)`` to each frame's own. None where no frame had to move.
    gains : ndarray of shape (Z,)
        The factors from each frame's stored values to evenly exposed ones in [0, 1].
    noise, contrast : float
        The standard deviations of the noise in ``grey``, and of all its values.
    repairs : dict
        The spoiled frames, which were rebuilt in the volumes.
    """

    grey: np.ndarray
    energy: np.ndarray
    chroma: np.ndarray | None
    motion: np.ndarray | None
    gains: np.ndarray
    noise: float
    contrast: float
    repairs: dict[int, Repair]


def survey_stack(
    stack: Stack, frames: Iterable[np.ndarray], measure: str, align: bool, repair: bool = True
) -> Survey:
    """Read the ``frames`` of ``stack`` once, keeping no more than one at full size."""
    n_frames, rows, columns = stack.shape[:3]
    pixels = min(np.clip(_GRID_PIXELS_A_FRAME * n_frames, *_GRID_PIXELS), _GRID_VOXELS / n_frames)
    factor = min(np.ceil(np.sqrt(rows * columns / pixels)), min(rows, columns) // MIN_SIDE)
    grid, fine = (reduced((rows, columns), f) for f in (factor, np.ceil(factor / 2)))
    grey, energy = np.empty((2, n_frames, *grid), np.float32)
    chroma = np.empty((n_frames, *grid, 2), np.float16) if len(stack.shape) == 4 else None
    peak, unit = 0.0, 0.0
    for index, stored in enumerate(frames):
        peak = max(peak, float(stored.max()))
        unit = unit or max(peak, -float(stored.min()))
        frame = resize(stored.astype(np.float32, copy=False), fine)
        if measure in FRAME_MEASURES:
            # Before any warp, whose interpolation would blur some frames more than others.
            energy[index] = _grey(resize(FRAME_MEASURES[measure](frame), grid))
        frame = resize(frame, grid)
        grey[index] = _grey(frame)
        if chroma is not None:  # Half precision has a short range, hence the unit.
            chroma[index] = np.clip(cv2.transform(frame, CHROMA / (unit or 1)), -100, 100)
    if measure not in FRAME_MEASURES:
        energy[:] = focus_energy(grey, measure)

    noise = estimate_noise(grey)  # A warp would hide part of it.
    motion = estimate_motion(grey) if align else None
    for index, transform in enumerate(() if motion is None else motion):
        grey[index] = warp(grey[index], transform, cv2.INTER_CUBIC)
        energy[index] = warp(energy[index], transform, cv2.INTER_NEAREST)
        if chroma is not None:  # Nearest neighbours move each pair of values as one 32-bit word.
            words = chroma[index].view(np.float32)[..., 0]
            words[:] = warp(words, transform, cv2.INTER_NEAREST)
    shared = grey[:, *common_window(motion, grid)]
    gains = estimate_gains(shared if shared.size else grey)
    spoiled = find_misexposed(gains) if repair else {}
    _expose_energy(energy, gains, spoiled)
    gains /= white_level(stack.dtype, peak)
    grey *= gains[:, None, None]
    spoiled |= find_noisy(grey, energy, spoiled) if repair else {}
    repairs = repair_frames(grey, energy, gains, spoiled)
    if chroma is not None:
        for index, own in repairs.items():
            chroma[index] = chroma[own.sources[0]]
    contrast = float(grey[:, ::8, ::8].std()) or 1.0
    noise *= float(np.median(gains))
    return Survey(grey, energy, chroma, motion, gains, noise, contrast, repairs)


def _expose_energy(energy: np.ndarray, gains: np.ndarray, spoiled: Container[int]) -> None:
    """Apply gains to detail but not to noise, or blank areas would focus in the darkest frame.

    A frame that is ``spoiled`` gets its whole gain, since its repair removes the noise.
    """
    noise = np.float32(20 * np.quantile(energy[:, ::8, ::8], 0.25) + 1e-30)
    for index, (frame, gain) in enumerate(zip(energy, gains, strict=True)):
        if gain != 1:
            frame *= 1 + (gain**2 - 1) * (1 if index in spoiled else frame / (frame + noise))


def _grey(frame: np.ndarray) -> np.ndarray:
    return frame if frame.ndim == 2 else cv2.transform(frame, GREY)
