"""Errors of depth maps, and scorers for pipelines that end in a `FocusDepthEstimator`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from skachene.errors import InputError
from skachene.estimators.samples import as_samples


def depth_rmse(true: Any, estimated: Any) -> float:
    """The root mean square difference of two depth maps.

    Parameters
    ----------
    true : array of shape (H, W)
        Pixels that are NaN have no truth, and are left out.
    estimated : array of shape (H, W), or FocusMap

    Examples
    --------
    >>> depth_rmse([[0, 0], [0, float("nan")]], [[2, 2], [-2, 9]])
    2.0
    """
    true, estimated = _known_pixels(true, estimated)
    return float(np.sqrt(np.mean(np.square(true - estimated))))


def depth_correlation(true: Any, estimated: Any) -> float:
    """Pearson's correlation of two depth maps, given as to `depth_rmse`; 0 if either is flat."""
    true, estimated = _known_pixels(true, estimated)
    return float(np.corrcoef(true, estimated)[0, 1]) if np.ptp(true) and np.ptp(estimated) else 0.0


@dataclass(frozen=True)
class DepthScorer:
    """The mean of a depth metric over the stacks, as a scikit-learn scorer: greater is better."""

    metric: Callable[[Any, Any], float]
    sign: int

    def __call__(self, estimator: Any, X: Any, y: Any) -> float:
        stacks, depths = as_samples(X), list(y)
        if len(stacks) != len(depths):
            raise InputError(f"Expected {len(stacks)} depth maps, one a stack, got {len(depths)}.")
        scores = [
            self.metric(depth, estimator.transform([stack])[0])
            for stack, depth in zip(stacks, depths, strict=True)
        ]
        return self.sign * float(np.mean(scores))


depth_rmse_scorer = DepthScorer(depth_rmse, -1)
depth_correlation_scorer = DepthScorer(depth_correlation, 1)


def _known_pixels(true: Any, estimated: Any) -> tuple[np.ndarray, np.ndarray]:
    true, estimated = (np.asarray(getattr(d, "depth", d), dtype=float) for d in (true, estimated))
    if true.shape != estimated.shape:
        raise InputError(f"The true depth is {true.shape}, but the estimate is {estimated.shape}.")
    known = np.isfinite(true)
    if not known.any():
        raise InputError("The true depth has no finite values.")
    return true[known], estimated[known]
