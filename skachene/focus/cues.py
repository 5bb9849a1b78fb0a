"""What the network is shown of a stack: a few signs of focus, in cells and bins of frames."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from skachene.focus.scales import FocusVolume
from skachene.focus.smoothing import reduced, resize

N_CUES = 12
# Pixels of the grid a side. Fine cells keep thin parts, and are used while the voxels are few.
_CELL_SIDES, _FEW_VOXELS = (1.5, 2), 900_000
MOST_BINS = 32
_MOST_VOXELS = 2_000_000
_QUIET = 0.1  # The quantile of a measure that is taken for its noise.
_LEAST_FLOOR = 0.01  # Of a measure's mean, for stacks without noise.
_LOG_RANGE = 2  # About the spread of the log of a measure over its noise.


def bin_frames(n_frames: int) -> np.ndarray:
    """The ``(bins, n)`` neighbouring frames that each bin averages. A few may be in two bins."""
    size = math.ceil(n_frames / MOST_BINS)
    starts = np.linspace(0, n_frames - size, math.ceil(n_frames / size))
    return np.rint(starts).astype(int)[:, None] + np.arange(size)


def focus_cues(
    focus: FocusVolume, chroma: np.ndarray | None, cell: float | None = None
) -> np.ndarray:
    """A ``(bins, N_CUES, h, w)`` volume that does not depend on the unit of brightness."""
    bins, grid = bin_frames(len(focus.grey)), focus.grey.shape[1:]
    voxels = len(bins) * math.prod(grid)
    cell = cell or float(np.clip(math.sqrt(voxels / _FEW_VOXELS), *_CELL_SIDES))
    shape = reduced(grid, max(cell, math.sqrt(voxels / _MOST_VOXELS)))

    def in_cells(volume: np.ndarray) -> np.ndarray:
        frames = (resize(frame.astype(np.float32, copy=False), shape) for frame in volume)
        small = np.stack(list(frames))
        return small if len(bins) == len(small) else small[bins].mean(axis=1)

    cues = np.zeros((len(bins), N_CUES, *shape), np.float32)
    grey = in_cells(focus.grey)
    grey /= np.float32(np.abs(grey[:, ::2, ::2]).mean() or 1)
    halved = (cv2.pyrDown(frame) for frame in grey)
    measures = np.sqrt(in_cells(focus.finest)), _detail(grey, shape), _detail(halved, shape)
    floors = [_floor(measure) for measure in measures]
    for scale, (measure, floor) in enumerate(zip(measures, floors, strict=True)):
        level = np.log(measure / floor + 1)
        usual = level.mean(axis=0)
        cues[:, scale], cues[:, 3 + scale] = 2 * (level - usual), usual / _LOG_RANGE - 0.5
    # Brightness stands still at true focus, and changes fast as the rim of a blur disc passes.
    change = np.abs(np.gradient(grey, axis=0))
    cues[:, 6] = np.log(change / floors[1] + 1) / _LOG_RANGE
    cues[:, 7] = np.arcsinh((grey - grey.mean(axis=0)) / floors[1]) / _LOG_RANGE
    cues[:, 8] = np.log(np.maximum(grey, 0) + 0.1)
    cues[:, 9] = np.linspace(-1, 1, len(bins))[:, None, None]
    if chroma is not None:
        chroma = np.moveaxis(in_cells(chroma), -1, 1)
        chroma -= chroma[:, :, ::2, ::2].mean(axis=(0, 2, 3), keepdims=True)
        cues[:, 10:] = np.tanh(4 * chroma)
    return cues


def _detail(frames: Iterable[np.ndarray], shape: tuple[int, int]) -> np.ndarray:
    return np.stack([resize(np.abs(cv2.Laplacian(frame, -1)), shape) for frame in frames])


def _floor(measure: np.ndarray) -> np.float32:
    """The level of a measure where nothing is in focus."""
    blocks = [resize(frame, reduced(frame.shape, 4)) for frame in measure]
    return np.float32(np.quantile(blocks, _QUIET) + _LEAST_FLOOR * np.mean(blocks) + 1e-20)
