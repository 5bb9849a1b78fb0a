"""Errors of located points."""

from collections.abc import Sequence

import numpy as np

from skachene.numerics.matching import match_points, match_scores

__all__ = ["match_points", "point_scores"]


def point_scores(
    true: Sequence[np.ndarray],
    predicted: Sequence[np.ndarray],
    radius: float | Sequence[float] | None = None,
) -> dict[str, float]:
    """Precision, recall, F1 and position error from one-to-one matching, pooled over samples.

    Parameters
    ----------
    true, predicted : list of ndarray
        One ``(n_i, d)`` array for each sample.
    radius : float or list of float, optional
        The greatest distance of a match, for all samples or for each; see `match_points`.

    Returns
    -------
    dict
        ``precision``, ``recall``, ``f1``, and ``position_error``: the mean distance of a match,
        in the points' units, or NaN without one. A ratio of no points at all is 1.

    Examples
    --------
    >>> point_scores([[[0, 0], [10, 0]]], [[[10, 1]]])["recall"]
    0.5
    """
    radii = np.broadcast_to(np.array(radius, dtype=object), len(true))
    distances: list[float] = []
    for a, b, r in zip(true, predicted, radii, strict=True):
        if any(len(points) and np.ndim(points) != 2 for points in (a, b)):
            raise ValueError("Expected a list of (n, d) arrays, one a sample: pass [points].")
        i, j = match_points(a, b, r)
        if len(i):
            distances += np.linalg.norm(np.asarray(a)[i] - np.asarray(b)[j], axis=1).tolist()
    scores = match_scores(len(distances), sum(map(len, true)), sum(map(len, predicted)))
    return scores | {"position_error": float(np.mean(distances)) if distances else np.nan}
