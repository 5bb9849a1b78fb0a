"""A fruit's axis, from its shape, its calyx and the crowding of its achenes."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree

from skachene.numerics.matching import neighbor_distances
from skachene.projection.body import polar
from skachene.projection.harmonics import even_directions
from skachene.surface import FEWEST_ACHENES

_TRIALS = even_directions(400)
_PATCH = 12  # The concentration of the window in which bare skin is weighed: about 17° wide.
# Fitted by `python -m skachene.pretrained.calibration`, in the order of `axis_cues`.
WEIGHTS = np.array([-44.1, -50.1, -3.0, -64.6, 108.0, 4.6, 14.2, 0.3, -6.0, -11.6])


def find_frame(
    cells: np.ndarray, areas: np.ndarray, read: np.ndarray, points: np.ndarray | None
) -> np.ndarray:
    """A rotation whose rows are the widest direction, the third, and the axis from the tip.

    ``cells`` cover the shell, about its centre and over its mean radius, as ``points`` are.
    """
    cues = axis_cues(cells, areas, read, points)
    # The score peaks sharply at a symmetric body's principal axes, which a grid would step over.
    principal = np.linalg.eigh((cells.T * areas) @ cells)[1].T
    trials = np.vstack([_TRIALS, principal, -principal])
    for spread in (0.15, 0.03, 0):
        z = trials[(cues(trials) @ WEIGHTS).argmax()]
        trials = np.vstack([z, polar(z + spread * _TRIALS[::4])[0]])
    return frame_about(z, cells)


def frame_about(z: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """The frame of `find_frame`, given its last row."""
    across = cells - np.outer(cells @ z, z)
    x = np.linalg.eigh(across.T @ across)[1][:, -1]
    x = -x if ((cells @ x) ** 5).sum() > 0 else x
    return np.array([x, np.cross(z, x), z])


def axis_cues(
    cells: np.ndarray, areas: np.ndarray, read: np.ndarray, points: np.ndarray | None
) -> Callable[[np.ndarray], np.ndarray]:
    """A function that gives the evidence for each of ``(n, 3)`` directions being the calyx end."""
    second = np.einsum("n,ni,nj->ij", areas, cells, cells, optimize=True)
    third = np.einsum("ni,nj,nk->ijk", cells * areas[:, None], cells, cells)
    crowding, bare = _achene_cues(cells, read, points)
    directions, bare = polar(cells[bare])[0], areas[bare]

    def cues(z: np.ndarray) -> np.ndarray:
        spread = z @ second
        along = (spread * z).sum(axis=1)
        once = np.tensordot(z, third, 1)
        twice = np.einsum("nij,nj->ni", once, z)
        skew = (twice * z).sum(axis=1)
        # Half a turn about the axis leaves even a flat fruit or a wedge as it is. These are the
        # parts of its second and third moments that such a turn changes.
        tilt = np.square(spread).sum(axis=1) - along**2
        lopsided = np.square(third).sum() - 3 * np.square(once).sum(axis=(1, 2))
        lopsided += 6 * np.square(twice).sum(axis=1) - 4 * skew**2
        cosines = z @ directions.T
        calyx, holder = (np.exp(_PATCH * (c - 1)) @ bare * 2 * _PATCH for c in (cosines, -cosines))
        ring = (np.abs(cosines - 0.55) < 0.2) @ bare * 5  # A calyx is small, and a lid is not.
        # And this is how far the section across it is from round.
        oval = np.square(second).sum() - 2 * tilt - along**2 - (np.trace(second) - along) ** 2 / 2
        taper = np.einsum("nii->n", once) - skew
        shape = [*np.sqrt(np.abs([tilt, lopsided, oval]) + 1e-5), skew]
        return np.column_stack([*shape, taper, z @ crowding, calyx, holder, ring, calyx * ring])

    return cues


def find_crowding(points: np.ndarray) -> np.ndarray:
    """The direction in which achenes spread out. It is shorter than 1 if they hardly do."""
    spacing = neighbor_distances(points, 4).mean(axis=1)
    design = np.column_stack([points, np.ones(len(points))])
    gradient = np.linalg.lstsq(design, np.log(spacing + 1e-9))[0][:3]
    return gradient / np.hypot(np.linalg.norm(gradient), 0.1)


def _achene_cues(
    cells: np.ndarray, read: np.ndarray, points: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """`find_crowding`, and which cells have no achene near."""
    if points is None or len(points) < FEWEST_ACHENES:
        return np.zeros(3), ~read
    distance, nearest = KDTree(points).query(cells)
    spacing = neighbor_distances(points, 4).mean(axis=1)
    return find_crowding(points), ~read | (distance > spacing[nearest])
