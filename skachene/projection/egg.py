"""A tapered ellipsoid, which continues part of a fruit further than harmonics can."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

_MISFIT = 0.02  # Of the radius: how far a fruit's skin lies from its egg.
_LUMPS = 30  # How many independent places that misfit has, however many points there are.
# The mean and spread on simulated fruit of: the log of the size, of length over width and of
# thickness over width, and the log width's slope and bend along the axis. Gaps are shares of the
# size, so without the first a huge egg would fit anything.
_PRIOR = np.array([0.0, 0.1, -0.1, 0.33, 0.0])
_PRIOR_SPREAD = np.array([0.2, 0.2, 0.16, 0.12, 0.07])


class Egg(NamedTuple):
    """A fitted egg: its own points, its frame, and how badly it fits."""

    points: np.ndarray
    frame: np.ndarray
    cost: float


def fit_egg(points: np.ndarray, frame: np.ndarray, directions: np.ndarray) -> Egg:
    """Fit ``points`` of about unit radius, whose axis is near the last row of ``frame``.

    The egg has one point for each of the unit ``directions``.
    """

    def pose(p: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sizes = np.exp(p[6] + np.array([0, p[8], p[7]]))
        return Rotation.from_rotvec(p[3:6]).as_matrix() @ frame, sizes

    def taper(p: np.ndarray, z: np.ndarray) -> np.ndarray:
        z = z.clip(-1, 1)
        return np.exp(np.outer(p[9] * z + p[10] * z * z, [1, 1, 0]))

    def residuals(p: np.ndarray) -> np.ndarray:
        rotation, sizes = pose(p)
        local = (points - p[:3]) @ rotation.T / sizes
        gaps = np.linalg.norm(local / taper(p, local[:, 2]), axis=1) - 1
        gaps = np.arcsinh(gaps / _MISFIT) * np.sqrt(_LUMPS / len(points))  # A dent is an outlier.
        return np.concatenate([gaps, (p[6:] - _PRIOR) / _PRIOR_SPREAD, p[3:6]])

    fit = least_squares(residuals, np.r_[np.zeros(6), _PRIOR], method="lm", ftol=1e-3)
    rotation, sizes = pose(fit.x)
    shell = directions * taper(fit.x, directions[:, 2]) * sizes @ rotation
    return Egg(fit.x[:3] + shell, rotation, fit.cost)
