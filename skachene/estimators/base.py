"""Estimators whose ``X`` is a list of samples."""

from typing import Any, Self

from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from skachene.estimators.samples import as_samples, sample_name


class SampleEstimator(BaseEstimator):
    """An estimator whose ``X`` is a list of samples, not a table."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags

    def _check_parameters(self) -> None:
        raise NotImplementedError


class SampleTransformer(TransformerMixin, SampleEstimator):
    """A step that turns each sample into another on its own, and learns nothing in ``fit``."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters. Nothing is learnt."""
        self._check_parameters()
        return self

    def transform(self, X: Any) -> list[Any]:
        """Transform each sample of the list ``X``, and return the results in order."""
        self._check_parameters()
        return [self._transform(x, sample_name(x, i)) for i, x in enumerate(as_samples(X))]

    def set_output(self, *, transform: str | None = None) -> Self:
        """Accept a pipeline's choice of table. Maps and stacks are not tables, and stay a list."""
        return self

    def _transform(self, sample: Any, name: str) -> Any:
        raise NotImplementedError
