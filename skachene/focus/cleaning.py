"""Denoising a whole stack: its colours, its clipping, and how much noise it has."""

import cv2
import numpy as np

from skachene.focus.noise import estimate_noise, unclipping_curve
from skachene.focus.shrinkage import SEVEN_VOXELS, shrink_volume
from skachene.io.images.stacks import MIN_SIDE
from skachene.numerics.jit import kernel
from skachene.numerics.memory import keep_freed_memory
from skachene.numerics.threads import map_threads, serial_blas

NEIGHBORHOOD = 25, 1, 1
BANDS = 5
# Brightness and two colour differences. The rows are orthonormal, so white noise stays white.
_OPPONENT = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])
_CLEAN = 0.002  # Of the stack's range: a little more than rounding to 8 bits leaves.


@serial_blas
def denoise_stack(
    stack: np.ndarray,
    rng: np.random.RandomState,
    *,
    neighborhood: str | tuple[int, int, int] = NEIGHBORHOOD,
    n_bands: int = BANDS,
    local: bool = True,
    noise_variance: float | None = None,
    enhance_edges: bool = False,
) -> None:
    """Denoise a float32 stack in place. `ICADenoiser` describes the parameters."""
    keep_freed_memory()
    colors = np.moveaxis(stack, -1, 0) if stack.ndim == 4 else stack[None]
    darkest, brightest = float(stack.min()), float(stack.max())
    clean = _CLEAN * (brightest - darkest) or _CLEAN
    if isinstance(neighborhood, str):
        offsets = SEVEN_VOXELS
    else:
        box = np.minimum(neighborhood, (len(stack), MIN_SIDE, MIN_SIDE))
        offsets = np.indices(tuple(box)).reshape(3, -1).T

    def noise(volume: np.ndarray) -> float:
        return estimate_noise(volume) if noise_variance is None else noise_variance**0.5

    def shrink(volume: np.ndarray) -> None:
        sigma = max(noise(volume), clean)
        shrink_volume(
            volume,
            sigma,
            offsets,
            n_bands=n_bands,
            local=local,
            remove_common=enhance_edges,
            rng=rng,
        )

    if not enhance_edges and max(map(noise, colors)) <= clean:
        return
    is_clipped = darkest >= 0 and brightest <= 1 and not enhance_edges
    curves = [unclipping_curve(color) for color in colors] if is_clipped else []
    if stack.ndim == 3:
        shrink(stack)
    else:
        _mix_colors(stack, _OPPONENT)
        for color in colors:
            shrink(color)
        _mix_colors(stack, _OPPONENT.T)
    for color, curve in zip(colors, curves, strict=False):
        _apply_curve(color, *curve)


def _mix_colors(stack: np.ndarray, matrix: np.ndarray) -> None:
    map_threads(lambda frame: cv2.transform(frame, matrix, frame), stack)


def _apply_curve(volume: np.ndarray, inputs: np.ndarray, outputs: np.ndarray) -> None:
    """Map values in [0, 1] through a curve in place, by a table: `numpy.interp` is much slower."""
    grid = np.linspace(0, 1, 2**14)
    table = np.interp(grid, inputs, outputs).astype(np.float32)
    map_threads(lambda frame: _look_up(frame, table), volume)


@kernel
def _look_up(frame: np.ndarray, table: np.ndarray) -> None:
    last = len(table) - 1
    for y in range(len(frame)):
        for x in range(frame.shape[1]):
            frame[y, x] = table[np.uint32(min(max(frame[y, x], 0), 1) * last + 0.5)]
