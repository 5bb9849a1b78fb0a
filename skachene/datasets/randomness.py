"""Random numbers and smooth random fields."""

import math
from functools import cache

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from skachene.numerics.jit import kernel

_PERIOD = 96
_GRAIN = 1.5


class RandomGenerator(np.random.Generator):
    """A generator with the draws that the simulator makes most."""

    def maybe(self, probability: float) -> bool:
        """True with the given probability."""
        return bool(self.random() < probability)

    def log_uniform(self, low: float, high: float) -> float:
        """A number between two, with every ratio equally likely."""
        return math.exp(self.uniform(math.log(low), math.log(high)))

    def rotation(self) -> np.ndarray:
        """A rotation matrix."""
        return Rotation.from_quat(self.normal(size=4)).as_matrix()

    def field(self, points: np.ndarray, scale: float, stretch: float = 1.0) -> np.ndarray:
        """Noise of unit variance, like white noise blurred by ``scale``, longer along z."""
        transform = np.diag([1, 1, 1 / stretch]) @ self.rotation() * (_GRAIN / scale)
        return _lookup(_noise(), points @ transform + self.uniform(0, _PERIOD, 3))


@cache
def _noise() -> np.ndarray:
    white = np.random.default_rng(0).standard_normal((_PERIOD,) * 3, dtype=np.float32)
    smooth = ndimage.gaussian_filter(white, _GRAIN, mode="wrap")
    return np.pad(smooth / smooth.std(), (0, 1), "wrap")


@kernel
def _lookup(table: np.ndarray, points: np.ndarray) -> np.ndarray:
    out = np.empty(len(points))
    for n in range(len(points)):
        i, j, k = math.floor(points[n, 0]), math.floor(points[n, 1]), math.floor(points[n, 2])
        x, y, z = points[n, 0] - i, points[n, 1] - j, points[n, 2] - k
        i, j, k = i % _PERIOD, j % _PERIOD, k % _PERIOD
        total = 0.0
        for a in range(2):
            for b in range(2):
                edge = (1 - z) * table[i + a, j + b, k] + z * table[i + a, j + b, k + 1]
                total += (x if a else 1 - x) * (y if b else 1 - y) * edge
        out[n] = total
    return out


def ramp(values: np.ndarray) -> np.ndarray:
    """Rise smoothly from 0 to 1 as ``values`` go from -1 to 1."""
    t = np.clip(values / 2 + 0.5, 0, 1)
    return t * t * (3 - 2 * t)
