"""Counting each feature once, however many views show it."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from skachene.counting.detection import MOST_BORDERLINE, Detection
from skachene.numerics.filters import local_maximum
from skachene.numerics.matching import match_scores, merge_repeats, neighbor_distances
from skachene.surface import SurfaceMap

# Shares of a view in a point.
_IGNORED = 0.02  # Below this, its peaks are distorted by the border.
_OVERLAP = 0.1  # Above this in both views, they are compared.
_ALONE = 0.3  # A peak that one view alone finds needs this much, or it is counted twice.
_BORDERLINE = 0.7, 1.5  # Multiples of the threshold between which a score could go either way.
_SAME_ACHENE = 0.45  # Of the local spacing: two views that place peaks nearer mean one achene.
_FEWEST = 10  # Below this many features, disagreement and doubt are chance.


@dataclass(frozen=True, eq=False)
class Candidates:
    """The distinct features of one map, before a threshold decides which are real."""

    surface: SurfaceMap
    response: np.ndarray
    points: np.ndarray
    responses: np.ndarray  # (views, n): the response near each point in each view.
    shares: np.ndarray  # (views, n): how much each response counts.
    skin: np.ndarray | None

    @property
    def scores(self) -> np.ndarray:
        """The views' responses, weighted."""
        return (self.responses * self.shares).sum(axis=0)

    def above(self, threshold: float, doubt: float | None = None) -> Detection:
        """The result of keeping scores above ``threshold``.

        Scores near it, or between it and a lower ``doubt``, could have gone either way.
        """
        low, high = np.multiply(_BORDERLINE, threshold) if doubt is None else (doubt, threshold)
        borderline = ((self.scores > low) & (self.scores <= high)).sum()
        kept = self.scores > threshold
        agreement = np.nan
        if len(self.shares) > 1:
            first, second = self.responses[:, (self.shares > _OVERLAP).all(axis=0)] > threshold
            assumed = max(0, _FEWEST - (first.sum() + second.sum()) / 2)
            counts = (x.sum() + assumed for x in (first & second, first, second))
            agreement = match_scores(*counts)["f1"]
        return Detection(
            surface=self.surface,
            count=int(kept.sum()),
            points=self.points[kept],
            confidence=self.scores[kept].clip(0, 1),
            response=self.response,
            skin=self.skin,
            agreement=float(agreement),
            borderline=float(borderline / max(kept.sum(), _FEWEST / MOST_BORDERLINE)),
        )


def merge_views(
    surface: SurfaceMap,
    response: np.ndarray,
    pixels: np.ndarray,
    tolerance: float,
    skin: np.ndarray | None = None,
) -> Candidates:
    """Join features that views place within ``tolerance`` pixels of each other."""
    geometry = surface.geometry
    pixels = pixels[surface.lookup(surface.valid, pixels) & (geometry.share(pixels) > _IGNORED)]
    points, share = geometry.to_points(pixels), geometry.share(pixels)
    view = (pixels[:, 0] + 0.5) * geometry.n_views // surface.size[0]
    points, merged = merge_repeats(points, view, share, tolerance * geometry.pixel_size)
    is_shared = merged > share
    is_alone = ~is_shared & (merged > _ALONE)
    if geometry.n_views > 1:
        heights = surface.lookup(response, pixels)
        is_alone &= ~_find_repeats(points, heights, is_shared, is_alone, share < 1 - _OVERLAP)
    points = points[is_shared | is_alone]
    views = geometry.to_views(points)
    nearby = local_maximum(response, 2 if geometry.n_views > 1 else 1, surface.wrap)
    responses = np.array([surface.lookup(nearby, where) for where in views], dtype=float)
    shares = np.nan_to_num([geometry.share(where) for where in views])
    return Candidates(surface, response, points, responses, shares, skin)


def _find_repeats(
    points: np.ndarray,
    heights: np.ndarray,
    is_shared: np.ndarray,
    is_alone: np.ndarray,
    in_overlap: np.ndarray,
) -> np.ndarray:
    """Peaks in the overlap that one view alone finds, too near to a surer one to be its neighbour.

    Where achenes are large or seen aslant, the views can place one well apart, or split it.
    """
    kept = np.flatnonzero(is_shared | is_alone)
    repeats = np.zeros(len(points), bool)
    if len(kept) < _FEWEST:
        return repeats
    clear = points[kept[heights[kept] >= np.median(heights[kept])]]
    doubtful = np.flatnonzero(is_alone & in_overlap)
    gaps = neighbor_distances(clear)[:, 0]
    spacing = np.median(gaps[KDTree(clear).query(points[doubtful], 5)[1]], axis=1)
    rank = heights + is_shared * heights.max() + 1e-9 * np.arange(len(points))
    nearby = KDTree(points[kept]).query_ball_point(points[doubtful], _SAME_ACHENE * spacing)
    repeats[doubtful] = [
        rank[kept[near]].max() > rank[i] for i, near in zip(doubtful, nearby, strict=True)
    ]
    return repeats
