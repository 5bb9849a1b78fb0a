"""The truth about a sample, checked against its map: keypoints, or only a count."""

from numbers import Real
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from skachene.errors import InputError
from skachene.keypoints import Keypoints
from skachene.numerics.matching import neighbor_distances
from skachene.surface import SurfaceMap

STRAYS = 9  # Labels that may fall to a fruit from a neighbour that it touches.

Truth = Keypoints | float
Labelled = list[tuple[SurfaceMap, Keypoints]]


def check_truth(surface: SurfaceMap, labels: Any) -> Truth:
    """One sample's entry of ``y``, as a count or as keypoints."""
    if np.ndim(labels):
        return check_keypoints(surface, labels)
    if not (isinstance(labels, Real) and 0 <= float(labels) < np.inf):
        raise InputError(f"{surface.name}: expected keypoints or a count, got {labels!r}.")
    return float(labels)


def check_keypoints(surface: SurfaceMap, labels: Any) -> Keypoints:
    """One sample's keypoints as an array, refused unless they lie on its surface."""
    ndim = surface.geometry.ndim
    points = np.asarray(labels, dtype=float)
    if not points.ndim:
        raise InputError(f"{surface.name}: training needs keypoints, not only a count.")
    if not len(points):
        points = np.zeros((0, ndim))
    if points.ndim != 2 or points.shape[1] != ndim:
        raise InputError(
            f"{surface.name}: expected keypoints of shape (n, {ndim}), got {points.shape}."
        )
    if not np.isfinite(points).all():
        raise InputError(f"{surface.name}: the keypoints hold NaN or infinite values.")
    if ndim == 2:
        size = surface.geometry.extent or surface.size
        off = ((points < -1) | (points > size)).any(axis=1)
        if off.any():
            raise InputError(
                f"{surface.name}: {off.sum()} of {len(points)} keypoints lie outside the "
                f"{size[0]} × {size[1]} image. Are they (row, column) pixels?"
            )
    on_fruit = surface.lookup(surface.valid, surface.to_pixels(points))
    if surface.geometry.is_one_side and surface.valid.any() and len(points) and not on_fruit.any():
        raise InputError(
            f"{surface.name}: none of its {len(points)} keypoints is on the fruit. Are they "
            "(row, column) pixels of the image in its upright orientation, not calibrated units?"
        )
    off = surface.geometry.is_off_surface(points)
    # In a hole the surface is a guess, so a point there says little, unless all points are.
    seen = surface.sees(points)
    judged = off[seen] if seen.sum() > len(points) / 4 else off
    if judged.sum() > len(judged) / 5:
        raise InputError(
            f"{surface.name}: {off.sum()} of {len(points)} keypoints lie off the surface. "
            "Are they in the scan's units, and from this scan?"
        )
    return Keypoints(points, getattr(labels, "region", None))


def scored_points(surface: SurfaceMap, keypoints: Keypoints) -> np.ndarray:
    """The keypoints that count: those that the map shows, within the labelled region."""
    points = np.asarray(keypoints)
    return points[surface.sees(points) & keypoints.covers(points)]


def labelled_pixels(surface: SurfaceMap, keypoints: Keypoints) -> np.ndarray:
    """The ``(H, W)`` mask of pixels that were both seen and labelled."""
    if keypoints.region is None:
        return surface.valid
    covered = keypoints.covers(surface.to_points(surface.pixel_grid()))
    return surface.valid & covered.reshape(surface.size)


def match_radius(surface: SurfaceMap, true: np.ndarray) -> float:
    """Half the median spacing of the true points, or 5 pixels where they are too few to tell."""
    spacing = float(np.median(neighbor_distances(true))) if len(true) >= 5 else 0
    return spacing / 2 or 5 * surface.geometry.pixel_size


def share_labels(skins: list[np.ndarray], points: np.ndarray) -> dict[int, np.ndarray]:
    """Give each point to the nearest fruit, from 1. One that gets only a few was not labelled."""
    owners = np.argmin([KDTree(skin).query(points)[0] for skin in skins], axis=0)
    shares = {index + 1: points[owners == index] for index in range(len(skins))}
    return {number: own for number, own in shares.items() if len(own) > STRAYS}
