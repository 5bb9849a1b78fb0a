"""Split each frame of a stack into bands of spatial frequency, and put it together again."""

import numpy as np
from scipy.fft import dctn, idctn, next_fast_len

from skachene.io.images.stacks import new_volume

_SMALLEST = 8  # Pixels a side.
_TOP = 0.9  # The middle of the finest band, as a share of the highest frequency.


class FilterBank:
    """Octaves of the cosine transform whose squares sum to 1, so merging undoes splitting exactly.

    Each band is sampled only as finely as its frequencies need. Frames have the given ``shape``.
    """

    def __init__(self, shape: tuple[int, ...], n_bands: int) -> None:
        self.shape = shape
        self._padded = tuple(next_fast_len(side, real=True) for side in shape)
        n_bands = min(n_bands, 1 + int(np.log2(min(shape) / _SMALLEST)))
        rows, columns = (np.arange(side, dtype=np.float32) / side for side in self._padded)
        frequency = np.maximum(np.hypot(rows[:, None], columns), 1e-6)
        position = np.clip(np.log2(_TOP / frequency), 0, n_bands - 1)
        self._masks = []
        for index in range(n_bands):
            reach = min(1, _TOP * 2.0 ** (1 - index))
            size = [next_fast_len(int(np.ceil(reach * side)), real=True) for side in self._padded]
            distance = np.minimum(np.abs(position[: size[0], : size[1]] - index), 1)
            self._masks.append(np.cos(np.pi / 2 * distance).astype(np.float32))

    def split(self, volume: np.ndarray) -> list[np.ndarray]:
        """The bands of a ``(Z, H, W)`` volume, finest first."""
        bands = [new_volume((len(volume), *mask.shape)) for mask in self._masks]
        padding = [(0, more - side) for more, side in zip(self._padded, self.shape, strict=True)]
        for index, frame in enumerate(volume):
            spectrum = dctn(np.pad(frame, padding, "symmetric"), norm="ortho")
            for band, mask in zip(bands, self._masks, strict=True):
                band[index] = idctn(mask * spectrum[: len(mask), : mask.shape[1]], norm="ortho")
        return bands

    def merge(self, bands: list[np.ndarray], out: np.ndarray) -> None:
        """Write the volume that ``bands`` add up to into ``out``."""
        for index, frame in enumerate(out):
            spectrum = np.zeros(self._padded, np.float32)
            for band, mask in zip(bands, self._masks, strict=True):
                spectrum[: len(mask), : mask.shape[1]] += mask * dctn(band[index], norm="ortho")
            frame[:] = idctn(spectrum, norm="ortho")[: len(frame), : frame.shape[1]]

    def correlations(self, lags: np.ndarray) -> list[np.ndarray]:
        """Each band's covariance at ``(..., 2)`` pixel lags, for white noise of variance 1."""
        covariances = []
        for mask in self._masks:
            down, across = (
                np.cos(np.pi * np.arange(np.abs(lags).max() + 1)[:, None] * np.arange(n) / n)
                for n in mask.shape
            )
            table = down @ np.square(mask) @ across.T / mask.size
            covariances.append(table[np.abs(lags[..., 0]), np.abs(lags[..., 1])])
        return covariances
