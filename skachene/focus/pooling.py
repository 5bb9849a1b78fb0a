"""A first surface, and how sure each part of it is, from the network's scores."""

from dataclasses import dataclass

import numpy as np

from skachene.focus.cues import bin_frames, focus_cues
from skachene.focus.network import load_pooler
from skachene.focus.scales import FocusVolume
from skachene.focus.smoothing import resize

TOLERANCE = 2  # Frames, unless a bin holds more.
_REACH = 3  # Bins about the likeliest, over which its mean is taken.


@dataclass(frozen=True)
class Pooled:
    """For each cell: the ``chances`` that it is in focus at ``frames``, and that it has texture."""

    chances: np.ndarray
    frames: np.ndarray
    texture: np.ndarray

    @property
    def step(self) -> float:
        """The frames from one bin to the next."""
        return float(np.ptp(self.frames)) / (len(self.frames) - 1)

    def depth(self) -> np.ndarray:
        """The mean about the likeliest bin, so that an outline takes the depth of one side."""
        offsets = self.frames - self.frames[self.chances.argmax(axis=0), 0, 0]
        weights = self.chances / (1 + (offsets / (_REACH * self.step)) ** 4)
        return (weights * self.frames).sum(axis=0) / weights.sum(axis=0)

    def chance_of(self, depth: np.ndarray) -> np.ndarray:
        """For each cell, the chance that a ``depth`` of any size is within the tolerance."""
        misses = np.abs(self.frames - resize(depth, self.texture.shape))
        is_within = ((max(TOLERANCE, self.step) - misses) / self.step + 0.5).clip(0, 1)
        return (self.chances * is_within).sum(axis=0).clip(0, 1)


def pool_focus(focus: FocusVolume, chroma: np.ndarray | None) -> Pooled:
    """Run the shipped network on a stack."""
    scores, textured = np.moveaxis(load_pooler()(focus_cues(focus, chroma)), 1, 0)
    chances = np.exp(scores - scores.max(axis=0))
    chances /= chances.sum(axis=0)
    frames = bin_frames(len(focus.grey)).mean(axis=1, dtype=np.float32)[:, None, None]
    return Pooled(chances, frames, 0.5 + 0.5 * np.tanh(textured.mean(axis=0) / 2))
