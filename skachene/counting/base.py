"""What all counters share."""

from typing import Any, Self

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skachene.counting.detection import Detection
from skachene.counting.inputs import as_surfaces
from skachene.counting.labels import check_truth
from skachene.counting.prediction import predict_counts
from skachene.errors import InputError
from skachene.estimators.base import SampleEstimator
from skachene.estimators.samples import as_labels
from skachene.surface import SurfaceMap

_DELTA_TOLERANCE = 1.15  # The factor by which Δ may differ from that of training.


class Counter(SampleEstimator):
    """An estimator that learns from keypoints, and counts on surface maps or images."""

    deltas_: tuple[float, float] | None = None  # The least and greatest Δ that it learnt from.

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from labelled samples.

        Parameters
        ----------
        X : list of SurfaceMap, or of (H, W) or (H, W, C) images
        y : list of ndarray
            Each sample's keypoints: ``(n_i, 3)`` in a scan's own coordinates, or ``(n_i, 2)``
            rows and columns.
        """
        self._check_parameters()
        surfaces = as_surfaces(X)
        self._fit(surfaces, as_labels(y, len(surfaces)))
        deltas = [delta for surface in surfaces if (delta := surface.geometry.delta)]
        self.deltas_ = (min(deltas), max(deltas)) if deltas else None
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the counts, of shape ``(n_samples,)``. Doubtful ones emit a `CountWarning`."""
        return predict_counts(self, X)

    def score(self, X: Any, y: Any) -> float:
        """Return the negated mean absolute error. ``y`` holds keypoints or counts."""
        surfaces = as_surfaces(X)
        counts = [
            self.detect_one(surface).compare_count(check_truth(surface, labels))
            for surface, labels in zip(surfaces, as_labels(y, len(surfaces)), strict=True)
        ]
        return -float(np.abs(np.diff(counts)).mean())

    def detect_one(self, surface: SurfaceMap) -> Detection:
        """Count on one map. Every method and function that counts goes through this."""
        check_is_fitted(self)
        delta = surface.geometry.delta
        if delta and self.deltas_:
            low, high = self.deltas_
            if not low / _DELTA_TOLERANCE <= delta <= high * _DELTA_TOLERANCE:
                own, fitted = (
                    f"radius={np.degrees(1 / d):.0f}"
                    if surface.geometry.is_one_side
                    else f"delta={d:.3g}"
                    for d in (delta, np.clip(delta, low, high))
                )
                raise InputError(
                    f"{surface.name}: its map has {own}, but the counter was fitted at {fitted}. "
                    "Use that, or fit the counter again."
                )
        return self._detect(surface)

    def _fit(self, surfaces: list[SurfaceMap], labels: list[Any]) -> None:
        raise NotImplementedError

    def _detect(self, surface: SurfaceMap) -> Detection:
        raise NotImplementedError
