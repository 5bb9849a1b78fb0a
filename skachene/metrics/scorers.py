"""Scoring a model on labelled samples."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from skachene.counting.labels import check_truth, match_radius, scored_points
from skachene.counting.prediction import iter_detections
from skachene.estimators.samples import as_labels, as_samples
from skachene.keypoints import Keypoints
from skachene.metrics.counts import count_fn_percent, count_fp_percent, count_mae, count_rmse
from skachene.metrics.points import point_scores


def evaluate(model: Any, X: Any, y: Any, radius: float | None = None) -> dict[str, Any]:
    """Every metric, from one pass over the samples.

    Keypoints that the map does not show count neither way, and nor do predictions outside the
    region that the labels cover.

    Parameters
    ----------
    model : Pipeline, counter or fitted search
    X : list of samples
    y : list of keypoint arrays, or of counts
    radius : float, optional
        The greatest distance of a match. By default, half each sample's median label spacing.

    Returns
    -------
    dict
        The arrays of counts ``true`` and ``predicted``; ``mae``, ``rmse``, ``fp_percent`` and
        ``fn_percent``; and ``precision``, ``recall``, ``f1`` and ``position_error``, which are NaN
        unless both the model and ``y`` give points.
    """
    samples = as_samples(X)
    counts, located = [], []
    for found, labels in zip(
        iter_detections(model, samples), as_labels(y, len(samples)), strict=True
    ):
        truth = check_truth(found.surface, labels)
        counts.append(found.compare_count(truth))
        if isinstance(truth, Keypoints) and found.points is not None:
            points = scored_points(found.surface, truth)
            within = found.points[truth.covers(found.points)]
            located.append((points, within, radius or match_radius(found.surface, points)))
    true, predicted = np.array(counts, dtype=float).T
    if len(located) == len(samples):
        scores = point_scores(*zip(*located, strict=True))
    else:
        scores = dict.fromkeys(["precision", "recall", "f1", "position_error"], np.nan)
    return {
        "true": true,
        "predicted": predicted,
        "mae": count_mae(true, predicted),
        "rmse": count_rmse(true, predicted),
        "fp_percent": count_fp_percent(true, predicted),
        "fn_percent": count_fn_percent(true, predicted),
        **scores,
    }


@dataclass(frozen=True)
class Scorer:
    """One of `evaluate`'s results, as a scikit-learn scorer: greater is better."""

    metric: str
    sign: int

    def __call__(self, estimator: Any, X: Any, y: Any) -> float:
        result = evaluate(estimator, X, y)
        if self.metric in ("precision", "recall", "f1", "position_error") and np.isnan(
            result["f1"]
        ):
            raise TypeError(f"{self.metric} needs keypoints, and a counter that gives points.")
        return self.sign * result[self.metric]


mae_scorer = Scorer("mae", -1)
rmse_scorer = Scorer("rmse", -1)
fp_percent_scorer = Scorer("fp_percent", -1)
fn_percent_scorer = Scorer("fn_percent", -1)
position_error_scorer = Scorer("position_error", -1)
precision_scorer = Scorer("precision", 1)
recall_scorer = Scorer("recall", 1)
f1_scorer = Scorer("f1", 1)
