"""How much noise a stack has, and the bias that clipping it leaves."""

import numpy as np
import scipy

_BLOCK = 12  # Pixels a side.
_BLOCKS_A_SIDE = 12


def estimate_noise(volume: np.ndarray) -> float:
    """The standard deviation of white noise in a ``(Z, H, W)`` stack."""
    _, deviations = _sample_blocks(volume)
    return float(np.median(deviations)) if len(deviations) else 0.0


def unclipping_curve(volume: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The means that noise clipped to [0, 1] leaves, and the true values that they stand for.

    Clipping cuts off one tail of the noise, which makes dark pixels lighter and light ones darker
    on average. It also hides part of the noise, so the true level is the one that best explains
    what is left at each brightness.
    """
    means, deviations = _sample_blocks(volume)
    values = np.linspace(0, 1, 256)
    if not len(deviations):
        return values, values
    ndtr = scipy.special.ndtr
    sigmas = np.median(deviations) * np.geomspace(1, 2.5, 40)[:, None]
    low, high = -values / sigmas, (1 - values) / sigmas
    inside = ndtr(high) - ndtr(low)
    at_low, at_high = np.exp(-0.5 * np.square([low, high])) / np.sqrt(2 * np.pi)
    # The first two moments of a standard normal variable clipped to [low, high].
    first = low * ndtr(low) + high * ndtr(-high) + at_low - at_high
    second = low**2 * ndtr(low) + high**2 * ndtr(-high) + inside + low * at_low - high * at_high
    clipped_means, clipped_deviations = values + sigmas * first, sigmas * np.sqrt(second - first**2)
    misfits = [
        np.abs(np.interp(means, mean, deviation) - deviations).mean()
        for mean, deviation in zip(clipped_means, clipped_deviations, strict=True)
    ]
    return clipped_means[np.argmin(misfits)], values


def _sample_blocks(volume: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the noise of blocks on a grid, leaving out the saturated ones."""
    n_frames, *sides = volume.shape
    size = min(_BLOCK, *sides)
    rows, columns = (
        np.unique(np.linspace(0, side - size, _BLOCKS_A_SIDE).astype(int))[:, None]
        + np.arange(size)
        for side in sides
    )
    frames = np.unique(np.linspace(0, n_frames - 2, 24).astype(int))[:, None, None, None, None]
    at = rows[:, None, :, None], columns[None, :, None, :]
    first, second = (volume[frames + i, *at].reshape(len(frames), -1, size, size) for i in (0, 1))
    # A difference along all three axes keeps noise, and little of a scene that is out of focus.
    detail = np.diff(np.diff(second - first, axis=2), axis=3)[..., ::2, ::2] / np.sqrt(8)
    powers = np.square(detail, dtype=float).mean(axis=(2, 3))
    # The quietest frames of each block are picked by the sum of each pair, whose noise is
    # independent of the difference: picking the least differences would understate it.
    other = np.diff(np.diff(first + second, axis=2), axis=3)
    quiet = np.argsort(np.square(other).mean(axis=(2, 3)), axis=0)[: (len(frames) + 1) // 2]
    deviations = np.sqrt(np.take_along_axis(powers, quiet, axis=0).mean(axis=0))
    means = np.take_along_axis((first + second).mean(axis=(2, 3)) / 2, quiet, axis=0).mean(axis=0)
    saturated = (deviations == 0) & ((means == 0) | (means == 1))
    return means[~saturated], deviations[~saturated]
