"""The fruit's body: a smooth shell fitted to a scan, whatever else the scan holds."""

from dataclasses import dataclass

import numpy as np

from skachene.numerics.jit import kernel
from skachene.projection.harmonics import DEGREE, DEGREES, basis, even_directions, robust_fit

_DIRECTIONS = even_directions(600)
_RINGS, _SPOKES = 20, 40
_LAYER = 1.15  # Of the least radius in a bin.


@dataclass(frozen=True, eq=False)
class Body:
    """A shell whose log radius about ``center`` is a sum of harmonics in the frame ``axes``."""

    center: np.ndarray
    axes: np.ndarray
    coefficients: np.ndarray
    enclosed: float  # The share of directions in which the scan lies on the shell.

    @property
    def size(self) -> float:
        """The mean radius."""
        return float(np.exp(self.coefficients[0]))

    def radius(self, directions: np.ndarray) -> np.ndarray:
        """The shell's radius along ``(n, 3)`` unit vectors."""
        return np.exp(basis(directions @ self.axes) @ self.coefficients)

    def elevation(self, points: np.ndarray) -> np.ndarray:
        """The log of each point's radius over the shell's: 0 on it, positive outside."""
        directions, radii = polar(points - self.center)
        return np.log(radii / self.radius(directions))

    def is_spheroid(self) -> bool:
        """Whether the shell is free of corners and flat sides, and neither a rod nor a disc."""
        angularity = np.linalg.norm(self.coefficients[DEGREES >= 4])  # A cube has 0.12.
        radii = self.radius(_DIRECTIONS @ self.axes.T)
        return bool(angularity < 0.075 and radii.max() < 3 * radii.min())

    def centroid(self) -> np.ndarray:
        """The centre of the volume inside the shell."""
        directions = _DIRECTIONS @ self.axes.T
        radii = self.radius(directions) / self.size
        return self.center + 0.75 * self.size * radii**4 @ directions / (radii**3).sum()

    def upright_frame(self) -> np.ndarray:
        """A rotation whose rows are the widest direction, the third, and the axis from the tip."""
        # A flattened fruit is symmetric about its thin direction too, but only the true axis
        # has a taper, so odd degrees count for more, and thinness (a negative degree 2) for less.
        weights = np.where(np.arange(DEGREE + 1) % 2, 4.0, 1.0) / (2 * np.arange(DEGREE + 1) + 1)
        weights[:2] = 0
        by_degree = self.coefficients[:, None] * (DEGREES[:, None] == np.arange(DEGREE + 1))
        z = np.zeros(3)
        for spread in (1, 0.15, 0.02, 0.002):
            trials = polar(z + spread * _DIRECTIONS[:: 1 if spread == 1 else 4])[0]
            parts = basis(trials) @ by_degree
            parts[parts[:, 2] < 0, 2] *= 0.6
            z = trials[(parts**2 @ weights).argmax()]
        z = self.axes @ z
        directions = _DIRECTIONS @ self.axes.T
        shell = directions * (self.radius(directions) / self.size)[:, None]
        across = shell - np.outer(shell @ z, z)
        x = np.linalg.eigh(across.T @ across)[1][:, -1]
        # The tip is the end that reaches further.
        x, z = (-v if ((shell @ v) ** 5).sum() > 0 else v for v in (x, z))
        return np.array([x, np.cross(z, x), z])


def polar(offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Split ``(n, 3)`` vectors into unit directions and lengths, which are never zero."""
    radii = np.sqrt(np.einsum("nd,nd->n", offsets, offsets)) + 1e-150
    return offsets / radii[:, None], radii


def fit_body(points: np.ndarray, center: np.ndarray, degree: int = DEGREE) -> Body:
    """Fit a shell about ``center`` to the innermost point in each direction."""
    directions, radii = polar(points - center)
    # Bins of equal area, in axes that turn with the scan.
    axes = np.linalg.eigh(directions.T @ directions)[1]
    local = axes.T @ directions.T
    signs = np.where((local * local * local).sum(axis=1) < 0, -1.0, 1.0)
    axes, local = axes * signs, local * signs[:, None]
    sums = _sum_nearest_layer(local, np.arctan2(local[1], local[0]), radii)
    sums = sums[sums[:, 4] > 0]
    directions, values = polar(sums[:, :3])[0], np.log(sums[:, 3] / sums[:, 4])
    coefficients = robust_fit(directions, values, degree)
    on_shell = np.abs(basis(directions) @ coefficients - values) < 0.08
    return Body(center, axes, coefficients, on_shell.sum() / (_RINGS * _SPOKES))


@kernel
def _sum_nearest_layer(local: np.ndarray, azimuths: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """For each bin, the sums of x, y, z, the radius and 1 over the points nearest to the centre.

    Averaging a layer keeps pits and noise from shrinking the shell.
    """
    bins, nearest = np.empty(len(radii), np.uint32), np.full(_RINGS * _SPOKES, np.inf)
    for i in range(len(radii)):
        ring = max(0, min(int((local[2, i] + 1) * _RINGS / 2), _RINGS - 1))
        bins[i] = ring * _SPOKES + int((azimuths[i] / np.pi + 1) * _SPOKES / 2) % _SPOKES
        nearest[bins[i]] = min(nearest[bins[i]], radii[i])
    sums = np.zeros((len(nearest), 5))
    for i in range(len(radii)):
        if radii[i] < _LAYER * nearest[bins[i]]:
            for k in range(3):
                sums[bins[i], k] += local[k, i]
            sums[bins[i], 3] += radii[i]
            sums[bins[i], 4] += 1
    return sums


def recenter(points: np.ndarray, center: np.ndarray) -> Body:
    """Move the centre to that of the shell about it, until it stays there."""
    for _ in range(6):
        rough = fit_body(points[:6000], center, degree=4)
        center = rough.centroid()
        if np.linalg.norm(center - rough.center) < 0.02 * rough.size:
            break
    return fit_body(points, center)
