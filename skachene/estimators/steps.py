"""Looking inside pipelines, searches and other estimators that wrap a model."""

from typing import Any

from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator


def list_steps(model: Any, name: str = "count") -> list[tuple[str, Any]]:
    """The named estimators that a sample passes through, however they are nested."""
    if isinstance(model, FrozenEstimator):
        return list_steps(model.estimator, name)
    if hasattr(model, "steps"):
        return [leaf for key, step in model.steps for leaf in list_steps(step, key)]
    if hasattr(model, "best_estimator_"):
        return list_steps(model.best_estimator_, name)
    if hasattr(model, "estimator") and not hasattr(model, "transform"):
        if not hasattr(model, "estimator_"):
            raise NotFittedError(f"This {type(model).__name__} holds no fitted model: call fit.")
        return list_steps(model.estimator_, name)
    return [] if model is None or isinstance(model, str) else [(name, model)]
