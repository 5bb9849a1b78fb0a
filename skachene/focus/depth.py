"""From the network's first surface to one that is exact between frames."""

import cv2
import numpy as np

from skachene.focus.curves import slope_and_bend, smooth_curves, values_at
from skachene.focus.pooling import Pooled
from skachene.focus.scales import FocusVolume
from skachene.focus.smoothing import EdgeAwareFilter, fill_gaps, find_holes, resize

MEASURED = 0.3  # The confidence below which a depth is a guess.
# The window in which curves are pooled, in pixels of the grid. It was tuned on rendered stacks.
_LEAST_WINDOW = 2
_WINDOW_GAIN, _WINDOW_POWER = 0.65, 0.75  # It grows so with the width of the peaks, in frames.
_WINDOW_PER_SCATTER = 2
_POOLING, _SMOOTHING = 1.6, 0.6  # Of that window: for the curves, and for the surface.
# Of the peaks' width: the smoothing of a curve, the reach over which its symmetry is judged, and
# the longest move in one round.
_CURVE_SIGMA, _REACH, _LONGEST_MOVE = 0.15, 0.7, 0.25
_ROUNDS = 5
_DAMPING = 0.1  # A curve that bends less than this hardly moves the surface.


def fit_surface(focus: FocusVolume, pooled: Pooled) -> tuple[np.ndarray, np.ndarray]:
    """The depth in frames and its confidence, on the grid of ``focus.grey``.

    This overwrites ``focus.energy``.
    """
    curves, grid = focus.energy, focus.grey.shape[1:]
    _normalize(curves, focus.width)
    first = resize(pooled.depth(), curves.shape[1:])
    depth = _follow_surface(curves, first, _window(focus), focus.width)
    # The network takes a blank area for the background, but within an object it is bare skin.
    if (is_bare := find_holes(pooled.texture > MEASURED)).any():
        depth = fill_gaps(depth, 1 - resize(is_bare.astype(np.float32), depth.shape))
    return resize(depth, grid), resize(pooled.chance_of(depth) * pooled.texture, grid)


def sum_windows(energy: np.ndarray, window: int) -> tuple[np.ndarray, np.ndarray]:
    """The textbook's surface: the best frame of each square window, and how it stands out."""
    for frame in energy:
        frame[:] = cv2.blur(frame, (window, window))
    highest = energy.max(axis=0)
    confidence = (highest - energy.mean(axis=0)) / (highest + 1e-30)
    return energy.argmax(axis=0).astype(np.float32), np.clip(confidence, 0, 1)


def _window(focus: FocusVolume) -> float:
    """In pixels of ``focus.energy``.

    Wide or noisy peaks place the surface less exactly, so more pixels are pooled, but only as far
    as the surface stays within the depth of field.
    """
    zoom = focus.energy.shape[1] / focus.grey.shape[1]
    in_focus = focus.width / (2 * focus.slope + 1e-9)
    needed = _WINDOW_GAIN * focus.width**_WINDOW_POWER + _WINDOW_PER_SCATTER * focus.scatter
    return zoom * max(_LEAST_WINDOW, min(needed, in_focus / 2))


def _normalize(curves: np.ndarray, width: float) -> None:
    """Turn energies into curves from 0 to 1, so that a strong edge outweighs no neighbour."""
    np.sqrt(curves, out=curves)
    smooth_curves(curves, max(0.5, _CURVE_SIGMA * width))
    curves -= curves.min(axis=0)
    curves /= curves.max(axis=0) + np.float32(1e-20)


def _follow_surface(
    curves: np.ndarray, depth: np.ndarray, window: float, width: float
) -> np.ndarray:
    """Move the surface to the curves' centres, pooling along it and not within a frame.

    A window that follows slopes and bends can be wide without flattening them.
    """
    pool, smooth = (
        EdgeAwareFilter(depth, share * window, step=width) for share in (_POOLING, _SMOOTHING)
    )
    last, longest = len(curves) - 1, _LONGEST_MOVE * width
    # A curve that peaks elsewhere shows the rim of a glint's blur, or the other side of an outline.
    weights = np.square(values_at(curves, depth.clip(0, last)))
    for _ in range(_ROUNDS):
        depth = smooth(depth)
        slope, bend = weights * slope_and_bend(curves, depth, round(_REACH * width))
        move = pool(slope) / (np.maximum(pool(bend), 0) + _DAMPING)
        depth = np.clip(depth + move.clip(-longest, longest), 0, last)
    return depth
