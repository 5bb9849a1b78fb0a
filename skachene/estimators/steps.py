"""Looking inside pipelines, searches and other estimators that wrap a model."""

from typing import Any

from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline


def list_steps(model: Any, name: str = "count") -> list[tuple[str, Any]]:
    """The named estimators that a sample passes through, however they are nested."""
    if isinstance(model, FrozenEstimator):
        return list_steps(model.estimator, name)
    if isinstance(model, Pipeline):
        return [leaf for key, step in model.steps for leaf in list_steps(step, key)]
    for fitted in ("best_estimator_", "estimator_"):
        if hasattr(model, fitted):
            return list_steps(getattr(model, fitted), name)
    if hasattr(model, "estimator"):
        raise NotFittedError(f"This {type(model).__name__} holds no fitted model: call fit first.")
    return [] if model is None or isinstance(model, str) else [(name, model)]
