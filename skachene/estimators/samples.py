"""What every estimator assumes of ``X``: a list of samples, each of which has a name."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from skachene.errors import InputError


def as_samples(X: Any) -> list[Any]:
    """Return ``X`` as a list, refusing a lone sample and an empty collection."""
    if isinstance(X, str | os.PathLike):
        raise InputError(f"Expected a list of samples, got one path: pass [{os.fspath(X)!r}].")
    if isinstance(X, Mapping) or not isinstance(X, Iterable):
        raise InputError(f"Expected a list of samples, got one {type(X).__name__}: pass [sample].")
    if getattr(X, "shape", ())[2:] in [(3,), (4,)]:
        raise InputError("Expected a list of samples, got one colour image: pass [image].")
    samples = _as_column(X, "samples")
    if not samples:
        raise InputError("Expected at least one sample, got none.")
    return samples


def as_labels(y: Any, n_samples: int) -> list[Any]:
    """Return ``y`` as a list, with one entry for each sample."""
    labels = _as_column(y, "labels") if isinstance(y, Iterable) else []
    if len(labels) != n_samples:
        raise InputError(
            f"Expected one array of keypoints for each of {n_samples} samples, got {len(labels)}."
        )
    return labels


def sample_name(sample: Any, index: int) -> str:
    """Name a sample for messages: its path, its own name, or its place in the list."""
    if isinstance(sample, str | os.PathLike):
        return str(sample) if hasattr(sample, "fruit") else os.fspath(sample)
    name = getattr(sample, "name", None)
    return name if name and isinstance(name, str) else f"sample {index}"


def _as_column(values: Any, noun: str) -> list[Any]:
    """A table of one column is that column, where iterating would give its heading or its rows."""
    if getattr(values, "ndim", 1) == 2 and values.shape[1] == 1:
        return list(np.asarray(values)[:, 0])
    if hasattr(values, "columns"):
        raise InputError(f"Expected one column of {noun}, got {list(values.columns)}: pick one.")
    return list(values)
