"""Pairing sets of points, and scoring the pairs."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import KDTree


def neighbor_distances(points: np.ndarray, k: int = 1) -> np.ndarray:
    """``(n, k)`` distances from each point to its nearest others; infinite where there are none."""
    return KDTree(points).query(points, list(range(2, k + 2)))[0]


def match_points(
    true: np.ndarray, predicted: np.ndarray, radius: float | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Pair points one to one: as many pairs as possible, and among those the closest.

    Parameters
    ----------
    true, predicted : ndarray of shape (n, d) and (m, d)
    radius : float, optional
        The greatest distance within a pair. By default, half the median distance from a true
        point to its nearest neighbour.

    Returns
    -------
    true_indices, predicted_indices : ndarray of int

    Examples
    --------
    >>> match_points([[0, 0], [10, 0]], [[9, 1], [50, 50]])
    (array([1]), array([0]))
    """
    true, predicted = np.asarray(true, dtype=float), np.asarray(predicted, dtype=float)
    if not len(true) or not len(predicted):
        return np.zeros(0, dtype=int), np.zeros(0, dtype=int)
    if radius is None:
        if len(true) < 2:
            raise ValueError("One true point has no spacing to take a radius from: pass radius.")
        radius = float(np.median(neighbor_distances(true))) / 2
    near = KDTree(true).sparse_distance_matrix(KDTree(predicted), radius, output_type="ndarray")
    n, m = len(true), len(predicted)
    # Each true point also gets a spare partner, dearer than any chain of real pairs.
    costs = np.concatenate([1 + near["v"] / (radius or 1), np.full(n, n + 2.0)])
    edges = np.concatenate([near["i"], np.arange(n)]), np.concatenate([near["j"], m + np.arange(n)])
    rows, columns = min_weight_full_bipartite_matching(
        sparse.csr_matrix((costs, edges), (n, m + n))
    )
    return rows[columns < m].astype(int), columns[columns < m].astype(int)


def match_scores(hits: Any, n_true: Any, n_predicted: Any) -> dict[str, Any]:
    """Precision, recall and F1 of numbers of points, or arrays of them. A share of none is 1."""

    def share(total: Any) -> Any:
        return (hits + (total == 0)) / (total + (total == 0))

    mean = (n_true + n_predicted) / 2
    return {"precision": share(n_predicted), "recall": share(n_true), "f1": share(mean)}


def merge_repeats(
    points: np.ndarray, views: np.ndarray, weights: np.ndarray, radius: float
) -> tuple[np.ndarray, np.ndarray]:
    """Join points that different ``views`` place within ``radius`` of each other.

    Returns the points and their weights. The first of a group moves to its weighted mean and
    takes all of its weight, which leaves the others with none.
    """
    points, weights = points.copy(), weights.copy()
    for view in np.unique(views)[1:]:
        earlier, later = (
            np.flatnonzero((views < view) & (weights > 0)),
            np.flatnonzero(views == view),
        )
        a, b = match_points(points[earlier], points[later], radius)
        a, b = earlier[a], later[b]
        weights[a] += weights[b]
        points[a] += (points[b] - points[a]) * (weights[b] / weights[a])[:, None]
        weights[b] = 0
    return points, weights


def reading_order(right: np.ndarray, up: np.ndarray, size: float) -> list[int]:
    """The indices of places in rows from the top, each from the left. A row is ``size`` high."""
    rows, top = np.zeros(len(up)), np.inf
    for index in np.argsort(-up):
        top = up[index] if up[index] < top - size else top
        rows[index] = -top
    return np.lexsort((right, rows)).tolist()
