"""Compare a model with labels or manual counts: scan by scan, and group by group."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import Pipeline
from tqdm import tqdm

from skachene.errors import InputError
from skachene.estimators.samples import as_labels, as_samples, sample_name
from skachene.metrics import count_mae, count_rmse, evaluate
from skachene.numerics.matching import match_scores
from skachene.retraining import FineTuner
from skachene.splitting import split_labelled


def score_scans(
    model: Pipeline,
    X: Any,
    y: Any,
    *,
    groups: Sequence[str] | None = None,
    folds: int | None = None,
    max_time: float | None = None,
    random_state: int | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """Count each fruit, and set the result beside the truth.

    Parameters
    ----------
    model : Pipeline
    X : list of scans
    y : list of keypoint arrays, or of counts
    groups : sequence of str, optional
        Each scan's group, such as its cultivar.
    folds : int, optional
        Cross-validate in at most this many folds: each scan is counted by ``model`` fine-tuned on
        the other folds. A group is never split. By default ``model`` counts as it is.
    max_time, random_state : optional
        For :class:`skachene.FineTuner`.
    progress : bool, default=False
        Whether to show a progress bar if standard error is a terminal.

    Returns
    -------
    DataFrame
        ``file``, ``group``, the counts ``true`` and ``predicted``, and ``matched``: how many
        points were found in the right place, or NaN without points on both sides.
    """
    samples = as_samples(X)
    labels = as_labels(y, len(samples))
    if groups is not None and len(groups) != len(samples):
        raise InputError(f"Expected a group for each of {len(samples)} scans, got {len(groups)}.")
    places, samples, labels = map(list, zip(*split_labelled(model, samples, labels), strict=True))
    groups = None if groups is None else [list(groups)[place] for place in places]
    scores = np.empty((len(samples), 3))
    splits = _split(labels, groups, folds) if folds else [([], range(len(samples)))]
    with tqdm(total=len(samples), unit="scan", disable=None if progress else True) as bar:
        for training, testing in splits:
            fitted = model
            if len(training):
                seen = [samples[i] for i in training], [labels[i] for i in training]
                fitted = FineTuner(model, max_time=max_time, random_state=random_state).fit(*seen)
            for i in testing:
                result = evaluate(fitted, [samples[i]], [labels[i]])
                true, predicted = result["true"][0], result["predicted"][0]
                scores[i] = true, predicted, np.round(result["recall"] * true)
                bar.update()
    table = pd.DataFrame(scores, columns=["true", "predicted", "matched"])
    table.insert(0, "file", [sample_name(sample, i) for i, sample in enumerate(samples)])
    table.insert(1, "group", "" if groups is None else list(groups))
    return table


def summarize(scores: pd.DataFrame) -> pd.DataFrame:
    """Pool :func:`score_scans` into a row for each group, and a last row called ``"all"``.

    The columns are ``scans``, ``mean_count``, ``mae``, ``rmse``, ``bias`` (the mean of predicted
    minus true), ``precision``, ``recall`` and ``f1``.
    """
    parts = [(name, part) for name, part in scores.groupby("group") if name != ""]
    parts.append(("all", scores))
    return pd.DataFrame([_pool(part) for _, part in parts], index=[name for name, _ in parts])


def _pool(scores: pd.DataFrame) -> dict[str, float]:
    true, predicted, matched = (
        scores[name].to_numpy() for name in ("true", "predicted", "matched")
    )
    return {
        "scans": len(scores),
        "mean_count": true.mean(),
        "mae": count_mae(true, predicted),
        "rmse": count_rmse(true, predicted),
        "bias": (predicted - true).mean(),
        **match_scores(matched.sum(), true.sum(), predicted.sum()),
    }


def _split(labels: list[Any], groups: Sequence[str] | None, folds: int) -> list[Any]:
    if any(np.ndim(label) == 0 for label in labels):
        raise InputError("Cross-validation trains models, so it needs points, not only counts.")
    units = np.arange(len(labels)) if groups is None else np.array(groups)
    distinct = len(np.unique(units))
    if distinct < 2:
        noun = "scans" if groups is None else "groups"
        raise InputError(f"Cross-validation needs at least two {noun}, and there is one.")
    return list(GroupKFold(min(folds, distinct)).split(units, groups=units))
