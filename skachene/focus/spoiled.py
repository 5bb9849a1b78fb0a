"""Find frames that are much noisier, darker or brighter than their neighbours, and rebuild them."""

from collections.abc import Container, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from skachene.focus.smoothing import reduced, resize, resize_frames

_BLOCK = 16  # Pixels a side.
_NOISIER = 1.4  # The energy of a block over its neighbours' that chance does not give.
# A denoiser leaves more in the first and the last frame, and rebuilding several costs more detail.
_MUCH_NOISIER = 2
_LONGEST_RUN = 3  # Noisy frames side by side.
_HARMLESS = 0.01  # Of a block's energy in focus.
_NOISY_SHARE = 0.2  # Of the blocks. Passing rims of blur discs touch fewer.
_SCALES = 1, 2, 5  # After a long step, the neighbours share only coarse detail.
_EXPOSURE = 1.5  # A factor beyond which a frame is not just flicker.
_UNUSABLE = 3.9  # And beyond which it is black or burnt out: gains are limited to 4.
_NOISE_MARGIN = 2  # What differs from the neighbours by less than this much noise is noise.
_WINDOW = 2.5  # The σ in pixels over which that is measured.


@dataclass(frozen=True)
class Repair:
    """A spoiled frame's ``cause``, and the frames that stand in for it, except where ``is_kept``.

    It is kept where it shows detail that they lack, and that stands above its noise.
    """

    cause: str
    sources: list[int]
    is_kept: np.ndarray


def find_misexposed(gains: np.ndarray) -> dict[int, str]:
    """The frames that are ``"darker"`` or ``"brighter"``, from the gains that even them."""
    causes, frames = {}, np.arange(len(gains))
    for index, gain in enumerate(gains):
        exposure = np.median(gains[np.argsort(np.abs(frames - index))[:5]]) / gain
        if not 1 / _EXPOSURE < exposure < _EXPOSURE:
            causes[index] = "darker" if exposure < 1 else "brighter"
    return causes if 2 * len(causes) < len(gains) else {}


def find_noisy(grey: np.ndarray, energy: np.ndarray, spoiled: Container[int]) -> dict[int, str]:
    """The frames that are ``"noisier"``, of those in an aligned stack that are not ``spoiled``."""
    shape = reduced(grey.shape[1:], _BLOCK)
    blocks = np.stack([resize(frame, shape) for frame in energy])
    harmless = _HARMLESS * blocks.max(axis=0)
    causes: dict[int, str] = {}
    sound = np.array([index for index in range(len(grey)) if index not in spoiled])
    for run in _runs(sound):
        rest = np.setdiff1d(sound, run, assume_unique=True)
        others = rest[np.argsort(np.abs(rest - run.mean()), kind="stable")[:2]]
        least = _NOISIER if len(run) == 1 and 0 < run[0] < len(grey) - 1 else _MUCH_NOISIER
        is_above = blocks[run].min(axis=0) > least * blocks[others].max(axis=0) + harmless
        if is_above.mean() > _NOISY_SHARE and all(
            (is_above & ~_is_sharper(grey[[index, *others]], factor, shape)).mean() > _NOISY_SHARE
            for factor in _SCALES
            for index in run
        ):
            causes |= dict.fromkeys(run.tolist(), "noisier")
    return causes if 2 * len(causes) < len(sound) else {}


def repair_frames(
    grey: np.ndarray, energy: np.ndarray, gains: np.ndarray, causes: dict[int, str]
) -> dict[int, Repair]:
    """Replace each spoiled frame in place by its neighbours, and the detail that only it shows."""
    sound, repairs = np.setdiff1d(np.arange(len(grey)), list(causes)), {}
    for index, cause in sorted(causes.items()):
        sources = [*sound[sound < index][-1:].tolist(), *sound[sound > index][:1].tolist()]
        usual = grey[sources].mean(axis=0)
        own = grey[index] - usual
        own -= cv2.GaussianBlur(own, (0, 0), 2 * _WINDOW)  # A gain leaves part of a wrong exposure.
        power = cv2.GaussianBlur(np.square(own), (0, 0), _WINDOW) + 1e-30
        share = (1 - _NOISE_MARGIN * np.median(power[::4, ::4]) / power).clip(0)
        share *= cause != "brighter" and gains[index] < _UNUSABLE * np.median(gains)
        grey[index] = usual + share * own
        usual = np.square(np.sqrt(energy[sources]).mean(axis=0))
        extra = energy[index] - usual
        extra -= np.median(cv2.GaussianBlur(extra, (0, 0), _WINDOW)[::4, ::4])
        energy[index] = (usual + share * extra).clip(0)
        repairs[index] = Repair(cause, sources, share > 0.5)
    return repairs


def _runs(frames: np.ndarray) -> Iterator[np.ndarray]:
    """Each few of ``frames`` in a row that leave two others to compare with."""
    for length in range(1, min(_LONGEST_RUN, len(frames) - 2) + 1):
        yield from np.lib.stride_tricks.sliding_window_view(frames, length)


def _is_sharper(three: np.ndarray, factor: int, shape: tuple[int, int]) -> np.ndarray:
    """The blocks where what a frame adds to one of two others is the detail that the other shows.

    Focus strengthens the detail that is there, and noise has nothing to do with it. The frames are
    first reduced by ``factor``.
    """
    small = resize_frames(three, reduced(three.shape[1:], factor))
    own, first, second = (
        cv2.GaussianBlur(image, (0, 0), 1) - cv2.GaussianBlur(image, (0, 0), 3) for image in small
    )
    pooled = (
        resize(resize((own - one) * other, reduced(own.shape, _BLOCK)), shape)
        for one, other in [(first, second), (second, first)]
    )
    return np.minimum(*pooled) > 0
