"""Split each frame of a stack into bands of spatial frequency, and put it together again."""

import numpy as np
import scipy

from skachene.io.images.stacks import new_volume
from skachene.numerics.threads import map_threads

_SMALLEST = 8  # Pixels a side.
_IN_PLACE = {"norm": "ortho", "overwrite_x": True}
_TOP = 0.9  # The middle of the finest band, as a share of the highest frequency.


class FilterBank:
    """Octaves of the cosine transform whose squares sum to 1, so merging undoes splitting exactly.

    Each band is sampled only as finely as its frequencies need. Frames have the given ``shape``.
    """

    def __init__(self, shape: tuple[int, ...], n_bands: int) -> None:
        self.shape = shape
        self._padded = tuple(_fast_length(side) for side in shape)
        n_bands = min(n_bands, 1 + int(np.log2(min(shape) / _SMALLEST)))
        rows, columns = (np.arange(side, dtype=np.float32) / side for side in self._padded)
        frequency = np.maximum(np.hypot(rows[:, None], columns), 1e-6)
        position = np.clip(np.log2(_TOP / frequency), 0, n_bands - 1)
        self._masks = []
        for index in range(n_bands):
            reach = min(1, _TOP * 2.0 ** (1 - index))
            size = [_fast_length(reach * side) for side in self._padded]
            distance = np.minimum(np.abs(position[: size[0], : size[1]] - index), 1)
            self._masks.append(np.cos(np.pi / 2 * distance).astype(np.float32))

    def split(self, volume: np.ndarray) -> list[np.ndarray]:
        """The bands of a ``(Z, H, W)`` volume, finest first."""
        bands = [new_volume((len(volume), *mask.shape)) for mask in self._masks]
        padding = [(0, more - side) for more, side in zip(self._padded, self.shape, strict=True)]

        def split_frame(index: int) -> None:
            spectrum = scipy.fft.dctn(np.pad(volume[index], padding, "symmetric"), **_IN_PLACE)
            for band, mask in zip(bands, self._masks, strict=True):
                own = np.multiply(mask, spectrum[: len(mask), : mask.shape[1]], out=band[index])
                own[:] = scipy.fft.idctn(own, **_IN_PLACE)

        map_threads(split_frame, range(len(volume)))
        return bands

    def merge(self, bands: list[np.ndarray], out: np.ndarray) -> None:
        """Write the volume that ``bands`` add up to into ``out``. This spoils them."""

        def merge_frame(index: int) -> None:
            spectrum = np.zeros(self._padded, np.float32)
            for band, mask in zip(bands, self._masks, strict=True):
                if band[index].any():
                    own = scipy.fft.dctn(band[index], **_IN_PLACE)
                    spectrum[: len(mask), : mask.shape[1]] += np.multiply(own, mask, out=own)
            out[index] = scipy.fft.idctn(spectrum, **_IN_PLACE)[: self.shape[0], : self.shape[1]]

        map_threads(merge_frame, range(len(out)))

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


def _fast_length(least: float) -> int:
    return scipy.fft.next_fast_len(int(np.ceil(least)), real=True)
