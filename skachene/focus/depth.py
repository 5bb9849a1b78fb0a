"""From a volume of focus energy to a surface, and how sure each pixel of it is."""

import math

import cv2
import numpy as np

from skachene.focus.curves import find_peaks, slope_and_bend, smooth_curves, values_at
from skachene.focus.scales import FocusVolume
from skachene.focus.smoothing import EdgeAwareFilter, fill_gaps, match_colors, reduced, resize

# Changes of the guide, whose brightness spans about 1.
_EDGE = 0.17  # Stops the pooling of curves.
_OTHER_COLOR = 0.04  # Tells the two sides of a step in depth apart.
# A pixel is filled in from its surroundings below the first confidence, and kept above the second.
_GUESSED, MEASURED = 0.15, 0.3
_CLEAR = 0.7  # The confidence that a stack's best curves get, however noisy it is.
_BEST_QUANTILE = 0.9
# The rest were tuned on rendered stacks. The pooling window, in pixels of the grid:
_LEAST_WINDOW = 2
_WINDOW_GAIN, _WINDOW_POWER = 0.65, 0.75  # It grows so with the width of the peaks, in frames.
_WINDOW_PER_SCATTER = 2
# Pooling along edges:
_SIGMA_PER_WINDOW = 2.7
_GLOW = 1 / 50  # Of the picture's diagonal: how far defocus spreads a bright spot.
_SURROUNDINGS = 0.2  # The weight of a wider blur, which decides for a blank patch.


def fit_surface(focus: FocusVolume, chroma: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The depth in frames and its confidence, on the grid of ``focus.grey``.

    This overwrites ``focus.energy``.
    """
    curves, grid = focus.energy, focus.grey.shape[1:]
    window, sigma = _pooling_sizes(focus)
    _normalize(curves, focus.grey, focus.width)
    rough = resize(_rough_depth(curves, window), grid)
    guide = resize(_guide(focus.grey, chroma, rough), curves.shape[1:])
    along_edges = _edge_filter(guide, sigma)
    depth, heights = _pool_curves(curves, along_edges, sigma)
    best = float(np.quantile(heights[::4, ::4], _BEST_QUANTILE))

    depth = _follow_surface(curves, _fill(depth, _confidence(heights, best)), window, focus.width)
    # On a steep slope, curves agree only along the surface.
    along_surface = along_edges(values_at(curves, depth) - curves.mean(axis=0))
    confidence = _confidence(np.maximum(heights, along_surface), best)
    depth = _sharpen_steps(_fill(depth, confidence), confidence, guide, focus.width)
    return resize(np.clip(depth, 0, len(curves) - 1), grid), resize(confidence, grid)


def sum_windows(energy: np.ndarray, window: int) -> tuple[np.ndarray, np.ndarray]:
    """The textbook's surface: the best frame of each square window, and how it stands out."""
    for frame in energy:
        frame[:] = cv2.blur(frame, (window, window))
    highest = energy.max(axis=0)
    confidence = (highest - energy.mean(axis=0)) / (highest + 1e-30)
    return energy.argmax(axis=0).astype(np.float32), np.clip(confidence, 0, 1)


def _pooling_sizes(focus: FocusVolume) -> tuple[float, float]:
    """The plain window and the edge-aware σ, in pixels of ``focus.energy``.

    Wide or noisy peaks place the surface less exactly, so more pixels are pooled, but only as far
    as the surface stays within the depth of field.
    """
    grid = focus.grey.shape[1:]
    zoom = focus.energy.shape[1] / grid[0]
    in_focus = focus.width / (2 * focus.slope + 1e-9)
    needed = _WINDOW_GAIN * focus.width**_WINDOW_POWER + _WINDOW_PER_SCATTER * focus.scatter
    window = zoom * max(_LEAST_WINDOW, min(needed, in_focus / 2))
    return window, max(_SIGMA_PER_WINDOW * window, zoom * min(_GLOW * math.hypot(*grid), in_focus))


def _rough_depth(curves: np.ndarray, window: float) -> np.ndarray:
    """The peaks of curves that are pooled with no regard to edges."""
    pooled = np.empty_like(curves)
    for curve, out in zip(curves, pooled, strict=True):
        cv2.GaussianBlur(curve, (0, 0), window / 3, dst=out)
    return find_peaks(pooled)


def _edge_filter(guide: np.ndarray, sigma: float) -> EdgeAwareFilter:
    """Texture and noise are everywhere, so only changes greater than the usual one are edges."""
    usual = float(np.median(np.abs(np.diff(guide[::4], axis=1)).sum(axis=-1)))
    return EdgeAwareFilter(guide, sigma, edge=_EDGE + usual, slack=usual)


def _pool_curves(
    curves: np.ndarray, along_edges: EdgeAwareFilter, sigma: float
) -> tuple[np.ndarray, np.ndarray]:
    """The pooled curves' peaks and heights. Curves that agree stay high, and noise cancels out."""
    pooled, coarse = np.empty_like(curves), reduced(curves.shape[1:], sigma / 2)
    for curve, out in zip(curves, pooled, strict=True):
        around = resize(cv2.GaussianBlur(resize(curve, coarse), (0, 0), 4), out.shape)
        cv2.addWeighted(along_edges(curve), 1 - _SURROUNDINGS, around, _SURROUNDINGS, 0, dst=out)
    depth = cv2.medianBlur(find_peaks(pooled), 3)  # Edges can shut in single pixels.
    return depth, np.ptp(pooled, axis=0)


def _confidence(heights: np.ndarray, best: float) -> np.ndarray:
    """Noise lowers even the ``best`` curves, so the scale above that of pure noise is stretched."""
    scale = [0, _GUESSED, max(best, MEASURED), 1.01], [0, _GUESSED, max(best, _CLEAR), 1]
    return np.interp(heights, *scale).astype(np.float32)


def _normalize(curves: np.ndarray, grey: np.ndarray, width: float) -> None:
    """Turn energies into curves from 0 to about 1, so that a strong edge outweighs no neighbour."""
    np.sqrt(curves, out=curves)
    smooth_curves(curves, max(0.5, 0.15 * width))
    floor = curves.min(axis=0)
    curves -= floor
    height = curves.max(axis=0)
    # Curves that are faint beside the stack's texture, or beside its noise, stay low.
    faint = 0.04 * np.quantile(height[::4, ::4], 0.9) + 0.25 * np.median(floor[::4, ::4])
    faint += 1e-3 * abs(grey[:, ::8, ::8].mean())  # What denoising leaves of a blank stack.
    # So do those of pixels whose brightness swings far, as when a neighbour's blur spreads there.
    swing = resize(np.ptp(grey, axis=0), height.shape)
    swing *= 0.25 * height.mean() / (swing.mean() + 1e-20)
    curves /= height + swing + np.float32(faint + 1e-20)


def _guide(grey: np.ndarray, chroma: np.ndarray | None, depth: np.ndarray) -> np.ndarray:
    """A first all-in-focus image, ``(H, W, C)``, with shadows and colours brought out."""
    light = values_at(grey, depth)[..., None]
    low, high = map(float, np.quantile(light[::4, ::4], [0.01, 0.99]))
    light = np.clip((light - low) / (high - low + 1e-20) + 0.1, 0, 2) ** 0.75
    if chroma is None:
        return light
    return np.dstack([light, 3 * values_at(chroma, depth).astype(np.float32)])


def _fill(depth: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    trust = (cv2.medianBlur(confidence, 5) - _GUESSED) / (MEASURED - _GUESSED)
    return fill_gaps(depth, np.clip(trust, 0, 1))


def _follow_surface(
    curves: np.ndarray, depth: np.ndarray, window: float, width: float
) -> np.ndarray:
    """Move the surface to the curves' centres, pooling along it and not within a frame.

    A window that follows slopes and bends can be wide without flattening them.
    """
    wide, narrow = (
        EdgeAwareFilter(depth, share * window, edge=1.2 * width, slack=width)
        for share in (1.6, 0.6)
    )
    for _ in range(4):
        depth = narrow(depth)
        slope, bend = slope_and_bend(curves, depth, round(0.7 * width))
        move = wide(slope) / (np.maximum(wide(bend), 0) + 0.1)
        depth = np.clip(depth + np.clip(move, -width / 4, width / 4), 0, len(curves) - 1)
    return depth


def _sharpen_steps(
    depth: np.ndarray, confidence: np.ndarray, guide: np.ndarray, width: float
) -> np.ndarray:
    """Redraw steps in depth by colour: an outline's sharpness spills over onto the background."""
    jump = cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    jump = np.asarray(jump / width, np.float32)
    near_step = cv2.dilate((jump > 1).view(np.uint8), np.ones((7, 7), np.uint8))
    weight = (confidence + 1e-3) / (1 + (cv2.GaussianBlur(jump, (0, 0), 1) / 0.45) ** 2) ** 2
    return match_colors(depth, weight, guide / _OTHER_COLOR, near_step)
