"""Operations on the focus curves of a ``(Z, H, W)`` volume: one curve a pixel, along frames."""

import cv2
import numpy as np

from skachene.numerics.jit import kernel


def smooth_curves(volume: np.ndarray, sigma: float) -> None:
    """Smooth along frames with a Gaussian, in place."""
    taps = cv2.getGaussianKernel(2 * int(3 * sigma + 0.5) + 1, sigma, cv2.CV_32F)
    for row in range(volume.shape[1]):
        volume[:, row] = cv2.sepFilter2D(
            volume[:, row], -1, np.ones(1, np.float32), taps, borderType=cv2.BORDER_REPLICATE
        )


def find_peaks(volume: np.ndarray) -> np.ndarray:
    """Where each curve is highest, between frames: the top of a parabola through three."""
    best, index = volume[0].copy(), np.zeros(volume.shape[1:], np.float32)
    for z in range(1, len(volume)):
        index = np.maximum(index, (volume[z] > best) * np.float32(z))
        np.maximum(best, volume[z], out=best)
    slope, bend = slope_and_bend(volume, index)
    step = np.clip(slope / np.maximum(bend, 1e-30), -0.5, 0.5)
    return np.clip(index + step, 0, len(volume) - 1)


def slope_and_bend(volume: np.ndarray, depth: np.ndarray, reach: int = 0) -> np.ndarray:
    """How lopsided each curve is about ``depth``, and how fast that falls as depth grows.

    Their ratio is the step to the curve's centre of symmetry. Up to ``reach`` frames on each side
    are compared, but never more on one side than on the other, so a stack's ends cause no bias.
    """
    out = np.empty((2, depth.size), np.float32)
    _slope_and_bend(volume.reshape(len(volume), -1), depth.ravel(), reach, out)
    return out.reshape(2, *depth.shape)


def values_at(volume: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """Each curve's value in the frame nearest to ``depth``."""
    at = np.rint(depth).astype(np.intp).ravel() * depth.size + np.arange(depth.size)
    return volume.reshape(-1, *volume.shape[3:]).take(at, axis=0).reshape(volume.shape[1:])


@kernel
def _slope_and_bend(curves: np.ndarray, depth: np.ndarray, reach: int, out: np.ndarray) -> None:
    last = len(curves) - 1
    for i in range(len(depth)):
        z = int(depth[i])
        pairs = min(reach, z, last - 1 - z)
        if pairs < 1:  # The parabola through the nearest three frames.
            z = min(max(int(depth[i] + 0.5), 1), last - 1)
            slope = 0.5 * (curves[z + 1, i] - curves[z - 1, i])
            bend = 2.0 * curves[z, i] - curves[z - 1, i] - curves[z + 1, i]
        else:
            slope, bend = 0.0, 0.0
            for k in range(1, pairs + 1):
                here = curves[z + k, i] - curves[z - k, i]
                slope += here
                bend += here - (curves[z + 1 + k, i] - curves[z + 1 - k, i])
        out[0, i], out[1, i] = slope - bend * (depth[i] - z), bend
