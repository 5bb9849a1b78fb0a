"""Peaks and pits of a map's height, found with no network. ``sign`` is 1 for peaks, -1 for pits."""

import math

import numpy as np

from skachene.counting.calibration import best_threshold
from skachene.counting.labels import Truth
from skachene.counting.peaks import find_peaks
from skachene.counting.views import Candidates, merge_views
from skachene.numerics.filters import blur
from skachene.surface import SurfaceMap

_SIGMAS = 2 ** np.arange(0, 3.6, 0.5)
_THRESHOLDS = np.arange(0.05, 0.95, 0.05)
_TUNING_SAMPLES = 16
_HALF_OVERLAP = 0.404  # Two equal circles share half their area this many diameters apart.
_PAPER_BETA = 5  # Pixels.


def all_maxima(surface: SurfaceMap, sign: int, beta: float | None) -> Candidates:
    """The paper's baseline: every local maximum of the raw height that no higher one overlaps."""
    height = sign * surface.height
    height = (height - height.min()) / (np.ptp(height) or 1)
    distance = _HALF_OVERLAP * (beta or _PAPER_BETA)
    pixels, _ = find_peaks(surface, height, 0, distance)
    return merge_views(surface, height, pixels, distance)


def spot_candidates(
    surface: SurfaceMap, sign: int, sigma: float | None, beta: float | None
) -> Candidates:
    """The maxima at the scale ``sigma``, or at the map's own, scored against the typical one."""
    sigma = sigma or _own_scale(surface, sign)
    relief = sign * _band_pass(surface, sigma)
    # Below this, relief is rounding or faceting. A scan's heights share the pixels' unit.
    flat = 0.02 * surface.geometry.pixel_size if surface.geometry.ndim == 3 else 0
    flat = max(flat, 1e-5 * float(np.abs(surface.height).max()))
    distance = _HALF_OVERLAP * (beta or 10 * sigma)
    pixels, heights = find_peaks(surface, relief, flat, distance)
    typical = _typical(heights[surface.geometry.share(pixels) >= 0.5])
    return merge_views(surface, relief / np.float32(typical), pixels, max(distance, 3))


def tune_spots(
    samples: list[tuple[SurfaceMap, Truth]],
    sign: int,
    sigma: float | None,
    threshold: float | None,
    beta: float | None,
) -> tuple[float | None, float]:
    """The best ``sigma`` and ``threshold``, of which those that are given stay."""
    samples = samples[:: math.ceil(len(samples) / _TUNING_SAMPLES)]
    thresholds = _THRESHOLDS if threshold is None else np.array([threshold])
    results = {}
    for trial in [None, *_SIGMAS.tolist()] if sigma is None else [sigma]:
        found = [(spot_candidates(s, sign, trial, beta), truth) for s, truth in samples]
        results[trial] = best_threshold(found, thresholds)
    best = max(results, key=lambda trial: results[trial][1])
    return best, results[best][0]


def _band_pass(surface: SurfaceMap, sigma: float) -> np.ndarray:
    views = surface.height.astype(np.float32).reshape(surface.geometry.n_views, -1, surface.size[1])
    band = blur(views, sigma, surface.wrap)
    for scale in (2, 4):  # One high-pass leaves an offset wherever the surface is curved.
        band = band - blur(band, scale * sigma, surface.wrap, sloped=scale == 2)
    return band.reshape(surface.size) * surface.valid


def _own_scale(surface: SurfaceMap, sign: int) -> float:
    """The scale at which the relief is most skewed towards ``sign``."""
    if not surface.valid.any():
        return 1.0
    skews = []
    for sigma in _SIGMAS:
        band = sign * _band_pass(surface, sigma)[surface.valid]
        limit = np.quantile(np.abs(band), 0.995)  # A leaf's edge must not decide.
        band = band.clip(-limit, limit).astype(float)
        # The overall shape grows with the scale, and would otherwise always win.
        skews.append(np.cbrt(np.mean(band * band * band)) / np.sqrt(sigma))
        if skews[-1] < 0.8 * max(skews) and max(skews) > 0:
            break
    return float(_SIGMAS[np.argmax(skews)])


def _typical(heights: np.ndarray) -> float:
    """The median height, weighted by height, so that noise counts for little."""
    if not len(heights):
        return 1.0
    weights = np.minimum(heights, np.quantile(heights, 0.95)) ** 2
    return float(np.quantile(heights, 0.5, weights=weights.astype(float), method="inverted_cdf"))
