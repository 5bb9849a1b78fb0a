"""Choose the scale of detail at which a stack shows its focus most clearly."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from skachene.focus.cleaning import denoise_stack
from skachene.focus.curves import find_peaks, smooth_curves
from skachene.focus.measures import focus_energy
from skachene.focus.smoothing import reduced, resize_frames
from skachene.focus.survey import Survey

CELL = 8  # Side, in pixels, of the cells whose depths are compared.
_CLEAR = 0.1  # A scatter below this share of the peaks' width needs no remedy.


@dataclass(frozen=True)
class FocusVolume:
    """Focus energy at one scale, and how good it is.

    Attributes
    ----------
    energy : ndarray of shape (Z, h, w)
        Coarse detail has fewer pixels than ``grey``.
    finest, grey : ndarray of shape (Z, H, W)
        The energy of the finest detail, and the frames. They are denoised if ``energy`` is.
    scatter : float
        The standard deviation, in frames, that noise gives the depth of one cell.
    width : float
        The usual width of a focus peak at half its height, in frames.
    slope : float
        The usual change of depth, in frames, from one pixel of ``grey`` to the next.
    """

    energy: np.ndarray
    finest: np.ndarray
    grey: np.ndarray
    scatter: float
    width: float
    slope: float


def choose_scale(survey: Survey, measure: str) -> FocusVolume:
    """Take the energy of the raw frames or, if it is noisy, that of denoised or smaller ones.

    A surface is mostly smooth and noise is not, so the best scale is the one at which neighbouring
    cells agree best. That holds for any kind of noise, and needs no model of the lens.
    """
    best = _assess(survey.energy, survey.energy, survey.grey)
    candidates = _smoother_volumes(survey, measure)
    least_cost = best.scatter
    while best.scatter > _CLEAR * best.width and (candidate := next(candidates, None)):
        # Coarse detail makes neighbours alike whatever the noise, so it has to earn its place.
        cost = candidate.scatter * (survey.grey.shape[1] / candidate.energy.shape[1]) ** 0.5
        if cost < least_cost:
            best, least_cost = candidate, cost
    return best


def _smoother_volumes(survey: Survey, measure: str) -> Iterator[FocusVolume]:
    grey = small = survey.grey.copy()
    denoise_stack(grey, np.random.RandomState(0), noise_variance=survey.noise**2)
    finest = focus_energy(grey, measure)
    yield _assess(finest, finest, grey)
    for _ in range(2):
        small = np.stack([cv2.pyrDown(frame) for frame in small])
        yield _assess(focus_energy(small, measure), finest, grey)


def _assess(energy: np.ndarray, finest: np.ndarray, grey: np.ndarray) -> FocusVolume:
    """Measure the scatter of cells' depths and the width of their peaks, where there is texture."""
    curves = np.sqrt(resize_frames(energy, reduced(grey.shape[1:], CELL)))
    smooth_curves(curves, 0.7)
    curves -= np.sort(curves, axis=0)[len(curves) // 5]
    heights = curves.max(axis=0)
    textured = heights >= 0.2 * np.quantile(heights, 0.95)
    width = max(1, np.median((curves > heights / 2).sum(axis=0)[textured]))
    depth = find_peaks(curves)
    slope = np.median(np.hypot(*np.gradient(depth))[textured]) / CELL
    # This difference of four cells is zero on any plane, and its lower quantiles ignore edges.
    twist = np.abs(np.diff(np.diff(depth, axis=0), axis=1)) / 2
    twist = twist[textured[1:, 1:] | textured[:-1, :-1] | textured[1:, :-1] | textured[:-1, 1:]]
    scatter = np.quantile(twist, 0.4) / 0.524  # That quantile of a unit Gaussian's size.
    return FocusVolume(energy, finest, grey, float(scatter), float(width), float(slope))
