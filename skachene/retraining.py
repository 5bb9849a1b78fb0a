"""Teach a model your own fruit, and measure what that gained."""

import copy
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from skachene.counting.decoding import CLEAR
from skachene.counting.gnet import GNetCounter
from skachene.counting.labels import check_keypoints, match_radius, scored_points
from skachene.counting.learned import LearnedCounter
from skachene.counting.prediction import iter_detections, predict_counts
from skachene.errors import InputError
from skachene.estimators.base import SampleEstimator
from skachene.estimators.parameters import check_number
from skachene.estimators.samples import as_labels, as_samples
from skachene.estimators.steps import list_steps
from skachene.metrics import evaluate, mae_scorer
from skachene.models import StreamingPipeline, load_pretrained
from skachene.numerics.matching import match_points
from skachene.projection.projector import SphericalProjector
from skachene.splitting import split_labelled

# A stored model keeps the settings of its own, perhaps very long, training.
_RESET = ("crop_size", "batch_size", "schedule", "patience", "validation_fraction", "verbose")
_MOST_UNMARKED = 0.2  # Of a fruit's clear achenes.
_FEWEST_UNMARKED = 10
# Clearly worse is a loss of this much F1, or of this share of the count with no such gain in F1.
_WORSE_F1, _WORSE_COUNT = 0.02, 0.02


@dataclass(eq=False, repr=False)
class FineTuner(SampleEstimator):
    """Goes on training a copy of a fitted model. Clones, as in a search, start from it too.

    Parameters
    ----------
    estimator : fitted Pipeline or counter, optional
        It is left as it is. The default is the shipped model. A counter without a network is
        fitted again.
    max_epochs : int, default=12
    learning_rate : float, default=0.002
    max_time : float, optional
        The most seconds to train for.
    random_state : int, optional

    Attributes
    ----------
    estimator_ : Pipeline

    Examples
    --------
    >>> from sklearn.model_selection import cross_val_score
    >>> cross_val_score(FineTuner(), scans, keypoints)  # doctest: +SKIP
    """

    estimator: Any = None
    _: KW_ONLY
    max_epochs: int = 12
    learning_rate: float = 0.002
    max_time: float | None = None
    random_state: int | None = None

    def __sklearn_clone__(self) -> Self:
        return type(self)(**copy.deepcopy(self.get_params(deep=False)))

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from samples ``X`` and their keypoints ``y``."""
        start = load_pretrained() if self.estimator is None else self.estimator
        model = StreamingPipeline(copy.deepcopy(list_steps(start)))
        counter = model[-1]
        if isinstance(counter, LearnedCounter):
            check_is_fitted(counter)
            defaults, own = type(counter)().get_params(), self.get_params(deep=False)
            del own["estimator"]
            counter.set_params(warm_start=True, **own, **{key: defaults[key] for key in _RESET})
        self.estimator_ = model.fit(X, y)
        if isinstance(counter, LearnedCounter):
            counter.set_params(warm_start=False)
            del counter._origin  # These weights are a new start, as those in a file are.
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the counts, of shape ``(n_samples,)``. Doubtful ones emit a `CountWarning`."""
        return predict_counts(self, X)

    def score(self, X: Any, y: Any) -> float:
        """Return the negated mean absolute error. ``y`` holds keypoints or counts."""
        return mae_scorer(self, X, y)


@dataclass(frozen=True, eq=False)
class Retraining:
    """A trained model, and scores on the samples that it did not train on.

    Attributes
    ----------
    model : Pipeline
    held_out : list of int
        The places of those samples in ``X``.
    before, after : dict or None
        What :func:`skachene.metrics.evaluate` gives for the starting model and for ``model``, or
        None if no sample was held out.
    is_worse : bool
        Whether ``model`` scores clearly worse than the starting one, on the held-out samples or,
        without any, on those that it trained on.
    """

    model: Pipeline
    held_out: list[int]
    before: dict[str, Any] | None
    after: dict[str, Any] | None
    is_worse: bool = False


def fine_tune(
    model: Pipeline,
    X: Any,
    y: Any,
    *,
    max_time: float | None = None,
    random_state: int | None = None,
) -> Pipeline:
    """Return the pipeline that a `FineTuner` with these arguments fits."""
    return FineTuner(model, max_time=max_time, random_state=random_state).fit(X, y).estimator_


def retrain(
    X: Any,
    y: Any,
    *,
    model: Pipeline | None = None,
    fresh: bool = False,
    holdout: float = 0.2,
    check_labels: bool = True,
    max_time: float | None = None,
    random_state: int | None = None,
) -> Retraining:
    """Train on most of the labelled scans, and score the rest before and after.

    Parameters
    ----------
    X : list of samples
    y : list of keypoint arrays
    model : Pipeline, optional
        The model to start from, and to compare with. The default is the shipped one for scans.
    fresh : bool, default=False
        Train a new default pipeline, and only compare with ``model``.
    holdout : float, default=0.2
        The share of scans to score on. Unless it is 0 or there is one scan, at least one is.
    check_labels : bool, default=True
        Refuse labels that leave over a fifth of a fruit's clear achenes unmarked, as ``model`` sees
        them, since training would learn to miss those.
    max_time : float, optional
        The most seconds to train for.
    random_state : int, optional

    Returns
    -------
    Retraining
    """
    check_number("holdout", holdout, 0, 0.9)
    samples = as_samples(X)
    labels = as_labels(y, len(samples))
    size = min(max(round(holdout * len(samples)), int(holdout > 0)), len(samples) - 1)
    order = check_random_state(random_state).permutation(len(samples)).tolist()
    held, used = sorted(order[:size]), sorted(order[size:])
    start = load_pretrained() if model is None else model
    fruit = split_labelled(start, samples, labels)
    if check_labels:
        _check_marked(start, [row[1] for row in fruit], [row[2] for row in fruit])
    testing, training = (
        ([x for i, x, _ in fruit if i in part], [k for i, _, k in fruit if i in part])
        for part in (set(held), set(used))
    )
    if fresh:
        *steps, (_, last) = list_steps(start)
        steps, device = copy.deepcopy(steps), getattr(last, "device", "auto")
        counter = GNetCounter(
            skin=True, max_time=max_time, device=device, random_state=random_state
        )
        if steps and isinstance(steps[0][1], SphericalProjector):
            steps = [("project", SphericalProjector(cache=False))]
        trained = Pipeline([*steps, ("count", counter)]).fit(*training)
    else:
        trained = fine_tune(start, *training, max_time=max_time, random_state=random_state)
    before, after = (evaluate(m, *(testing if testing[0] else training)) for m in (start, trained))
    gain = np.nan_to_num(after["f1"] - before["f1"])
    miscounts = after["mae"] - before["mae"] > _WORSE_COUNT * before["true"].mean()
    is_worse = bool(gain < -_WORSE_F1 or (miscounts and gain < _WORSE_F1))
    if not testing[0]:
        return Retraining(trained, held, None, None, is_worse)
    return Retraining(trained, held, before, after, is_worse)


def _check_marked(model: Any, X: list[Any], y: list[Any]) -> None:
    faults = []
    for found, labels in zip(iter_detections(model, X), y, strict=True):
        keypoints = check_keypoints(found.surface, labels)
        if found.points is None or not isinstance(list_steps(model)[-1][1], LearnedCounter):
            continue
        true = scored_points(found.surface, keypoints)
        clear = found.points[
            (np.asarray(found.confidence) > CLEAR) & keypoints.covers(found.points)
        ]
        radius = match_radius(found.surface, true)
        unmarked = len(clear) - len(match_points(true, clear, radius)[0])
        # Labels that the model mostly misses are of something that it has yet to learn.
        is_known = len(match_points(true, found.points, radius)[0]) >= len(true) / 2
        if is_known and unmarked > max(_FEWEST_UNMARKED, _MOST_UNMARKED * len(clear)):
            faults.append(f"{found.name} ({unmarked} of {len(clear)})")
    if faults:
        raise InputError(
            f"{', '.join(faults)}: the labels leave that many clear achenes unmarked. Mark them, "
            "or leave the scan out. If they are no achenes, add --force (check_labels=False)."
        )
