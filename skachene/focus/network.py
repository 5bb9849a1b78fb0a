"""The network that pools the signs of focus. It runs without torch, which is slow to import."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import cv2
import numpy as np
import safetensors.numpy

from skachene.focus.cues import N_CUES
from skachene.numerics.jit import kernel
from skachene.numerics.threads import map_threads
from skachene.pretrained import FOCUS_POOLER

WIDTHS = 16, 16, 32, 48, 48, 48  # The channels at each halving of the cells.
_LAST = 8
_BAND = 1200  # Cells at a time, whose sums stay in the processor's first cache.


def layer_shapes() -> dict[str, tuple[int, int]]:
    """Each layer's outputs, and the values that one of them is a weighted sum of."""
    shapes = {"first": (WIDTHS[0], 3 * N_CUES)}
    for level in range(1, len(WIDTHS)):
        finer, width = WIDTHS[level - 1 : level + 1]
        for way, inputs in {"down": finer, "up": width}.items():
            outputs = width if way == "down" else finer
            shapes[f"{way}{level}.across"] = outputs, 9 * inputs
            shapes[f"{way}{level}.along"] = outputs, 3 * outputs
            shapes[f"{way}{level}.peak"] = outputs, outputs
    return shapes | {"last": (_LAST, 9 * WIDTHS[0]), "scores": (2, 3 * _LAST)}


class Layers:
    """A U-Net over ``(bins, channels, rows, columns)``, and its layers in NumPy.

    Training overrides the layers with torch's. ``weights`` holds a matrix for each of
    `layer_shapes`, and its ``.bias``.
    """

    def __init__(self, weights: Mapping[str, Any]) -> None:
        self.weights = weights

    def __call__(self, cues: Any) -> Any:
        """Two scores a voxel: that its bin is the one in focus, and that its cell has texture."""
        levels = [self.rectify(self.along(cues, "first"))]
        for level in range(1, len(WIDTHS)):
            levels.append(self._block(self.halve(levels[-1]), f"down{level}"))
        for level in range(len(WIDTHS) - 1, 0, -1):
            coarse = self._block(levels.pop(), f"up{level}")
            levels[-1] = self.add_enlarged(levels[-1], coarse)
        return self.along(self.rectify(self.across(levels.pop(), "last")), "scores")

    def _block(self, x: Any, name: str) -> Any:
        x = self.rectify(self.across(x, f"{name}.across"))
        return self.rectify(x + self.along(x, f"{name}.along") + self.peak(x, f"{name}.peak"))

    def across(self, x: Any, name: str) -> Any:
        """A 3 × 3 convolution within each bin."""
        matrix = self.weights[name]
        out = np.empty((len(x), len(matrix), *x.shape[2:]), np.float32)
        bias = self.weights[f"{name}.bias"]
        _by_halves(lambda own: _convolve(x[own], matrix, bias, out[own]), len(x))
        return out

    def along(self, x: Any, name: str) -> Any:
        """A convolution over three neighbouring bins, of which those beyond the ends are zero."""
        (matrix, bias), (bins, channels) = self._layer(name), x.shape[:2]
        out = np.empty((bins, len(matrix), x[0, 0].size), np.float32)

        def convolve(own: slice) -> None:
            for z in range(bins)[own]:
                window = x[max(z - 1, 0) : z + 2].reshape(-1, out.shape[2])
                np.matmul(matrix[:, channels * (z == 0) :][:, : len(window)], window, out=out[z])
                out[z] += bias

        _by_halves(convolve, bins)
        return out.reshape(bins, -1, *x.shape[2:])

    def peak(self, x: Any, name: str) -> Any:
        """A mixture of each channel's highest value in any bin."""
        matrix, bias = self._layer(name)
        return (matrix @ x.max(axis=0).reshape(x.shape[1], -1) + bias).reshape(-1, *x.shape[2:])

    def rectify(self, x: Any) -> Any:
        """Zero in place of negative values."""
        return np.maximum(x, 0, out=x)

    def halve(self, x: Any) -> Any:
        """The mean of each two by two cells. An odd side repeats its last."""
        if x.shape[2] % 2 or x.shape[3] % 2:
            x = np.pad(x, [(0, 0), (0, 0), (0, x.shape[2] % 2), (0, x.shape[3] % 2)], "edge")
        tall = x.reshape(-1, x.shape[3])
        half = cv2.resize(tall, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return half.reshape(*x.shape[:2], x.shape[2] // 2, -1)

    def add_enlarged(self, fine: Any, coarse: Any) -> Any:
        """Add ``coarse`` at twice its size, interpolated linearly."""
        rows, columns = fine.shape[2:]
        for plane, small in zip(
            *(x.reshape(-1, *x.shape[2:]) for x in (fine, coarse)), strict=True
        ):
            plane += cv2.resize(small, None, fx=2, fy=2)[:rows, :columns]
        return fine

    def _layer(self, name: str) -> tuple[Any, Any]:
        return self.weights[name], self.weights[f"{name}.bias"][:, None]


@functools.cache
def load_pooler() -> Layers:
    """The shipped network."""
    return Layers(safetensors.numpy.load_file(FOCUS_POOLER))


def _by_halves(function: Callable[[slice], None], n_bins: int) -> None:
    map_threads(function, [slice(n_bins // 2), slice(n_bins // 2, n_bins)])


@kernel
def _convolve(x: np.ndarray, taps: np.ndarray, bias: np.ndarray, out: np.ndarray) -> None:
    bins, channels, rows, columns = x.shape
    # A band of rows is padded and flat, so that a neighbour is a fixed step away.
    stride = columns + 2
    height = max(1, _BAND // stride)
    padded = np.zeros((channels, (height + 2) * stride + 2), np.float32)
    sums = np.empty((4, height * stride), np.float32)
    for z in range(bins):
        for top in range(0, rows, height):
            own = min(height, rows - top)
            for c in range(channels):
                for row in range(own + 2):
                    line, y = padded[c, row * stride + 1 :], top + row - 1
                    source, scale = x[z, c, min(max(y, 0), rows - 1)], np.float32(0 <= y < rows)
                    for column in range(columns):
                        line[column] = scale * source[column]
            for first in range(0, len(taps), 4):  # Four outputs share each value that is loaded.
                sums[:] = 0
                for k in range(3 * channels):
                    source = padded[k // 3, k % 3 * stride :]
                    _add_taps(source, taps, first, 3 * k, sums, own * stride)
                for o in range(4):
                    for row in range(own):
                        line, target = sums[o, row * stride :], out[z, first + o, top + row]
                        for column in range(columns):
                            target[column] = line[column] + bias[first + o]


@kernel
def _add_taps(source: np.ndarray, w: np.ndarray, o: int, k: int, sums: np.ndarray, n: int) -> None:
    a0, a1, a2 = w[o, k], w[o, k + 1], w[o, k + 2]
    b0, b1, b2 = w[o + 1, k], w[o + 1, k + 1], w[o + 1, k + 2]
    c0, c1, c2 = w[o + 2, k], w[o + 2, k + 1], w[o + 2, k + 2]
    d0, d1, d2 = w[o + 3, k], w[o + 3, k + 1], w[o + 3, k + 2]
    a, b, c, d = sums[0], sums[1], sums[2], sums[3]
    for i in range(n):
        u, v, t = source[i], source[i + 1], source[i + 2]
        a[i] += a0 * u + a1 * v + a2 * t
        b[i] += b0 * u + b1 * v + b2 * t
        c[i] += c0 * u + c1 * v + c2 * t
        d[i] += d0 * u + d1 * v + d2 * t
