"""The second pass over a stack: blend its frames into one that is sharp everywhere."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from skachene.focus.smoothing import resize
from skachene.focus.spoiled import Repair
from skachene.numerics.jit import kernel
from skachene.numerics.threads import map_threads

_PARTS = 8  # Bands of rows, for the threads.
_FAR = -1e6  # A depth that no frame reaches.


def fuse(
    frames: Iterable[np.ndarray],
    depth: np.ndarray,
    *,
    reach: float,
    gains: np.ndarray,
    motion: np.ndarray | None,
    repairs: dict[int, Repair],
) -> np.ndarray:
    """Average, at each pixel, the frames that lie within ``reach`` of its ``depth``."""
    weights = np.zeros(depth.shape, np.float32)
    is_kept = {
        i: resize(r.is_kept.astype(np.float32), depth.shape) > 0.5 for i, r in repairs.items()
    }
    for index, frame in enumerate(frames):
        if index == 0:
            total = np.zeros(frame.shape, np.float32)
        if frame.dtype != np.uint8:
            frame = frame.astype(np.float32, copy=False)
        transform = np.eye(3) if motion is None else motion[index]
        pixels = frame.reshape(*depth.shape, -1).view()
        pixels.flags.writeable = False  # One compiled kernel then serves every source.
        blend = total.reshape(pixels.shape)
        # A sound frame also takes the turn of a spoiled neighbour.
        turns = {index: np.where(is_kept[index], depth, _FAR) if index in repairs else depth}
        for other in (other for other, repair in repairs.items() if index in repair.sources):
            turns[other] = np.where(is_kept[other], _FAR, depth)
        for turn, own in turns.items():
            add = partial(_add_frame, pixels, float(gains[index]), turn, own, reach, transform)
            map_threads(partial(add, blend, weights), range(_PARTS))
    blend /= weights[..., None]
    return total


@kernel
def _add_frame(
    frame: np.ndarray,
    gain: float,
    index: int,
    depth: np.ndarray,
    reach: float,
    transform: np.ndarray,
    total: np.ndarray,
    weights: np.ndarray,
    part: int,
) -> None:
    # Sampling here, and only where a frame is needed, is several times faster than warping it.
    rows, columns = depth.shape
    taps = np.empty((2, 4))
    for y in range(part * rows // _PARTS, (part + 1) * rows // _PARTS):
        for x in range(columns):
            nearness = 1 - ((depth[y, x] - index) / reach) ** 2
            if nearness <= 0:
                continue
            weight = nearness**2
            u = transform[0, 0] * x + transform[0, 1] * y + transform[0, 2]
            v = transform[1, 0] * x + transform[1, 1] * y + transform[1, 2]
            if not (-1 < u < columns and -1 < v < rows):
                weight *= 1e-4  # The frame's border, repeated: only for want of anything else.
            weights[y, x] += weight
            if u == x and v == y:
                for c in range(frame.shape[2]):
                    total[y, x, c] += weight * gain * frame[y, x, c]
                continue
            top, left = int(np.floor(v)), int(np.floor(u))
            for axis in range(2):  # Catmull-Rom.
                t = u - left if axis else v - top
                taps[axis, 0], taps[axis, 3] = -0.5 * t * (1 - t) ** 2, -0.5 * t * t * (1 - t)
                taps[axis, 1] = 1 + t * t * (1.5 * t - 2.5)
                taps[axis, 2] = 1 - taps[axis, 0] - taps[axis, 1] - taps[axis, 3]
            for c in range(frame.shape[2]):
                value = 0.0
                for i in range(4):
                    row = np.uintp(min(max(top - 1 + i, 0), rows - 1))
                    for j in range(4):
                        column = np.uintp(min(max(left - 1 + j, 0), columns - 1))
                        value += taps[0, i] * taps[1, j] * frame[row, column, c]
                total[y, x, c] += weight * gain * value
