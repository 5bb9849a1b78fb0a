"""Detections, counts and points from any model."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from skachene.counting.detection import Detection
from skachene.counting.inputs import as_surface
from skachene.errors import InputError
from skachene.estimators.samples import as_samples, sample_name
from skachene.estimators.steps import list_steps
from skachene.numerics.threads import serial_blas


@serial_blas
def detect_sample(model: Any, sample: Any, name: str) -> Detection:
    """Like `detect`, for one sample that errors and the result call ``name``."""
    *transformers, counter = (step for _, step in list_steps(model))
    if not hasattr(counter, "detect_one"):
        raise TypeError(f"The model must end in a skachene counter, not {type(counter).__name__}.")
    return counter.detect_one(as_surface(transform_sample(transformers, sample, name), name))


def transform_sample(steps: list[Any], sample: Any, name: str) -> Any:
    """Pass one sample, which errors call ``name``, through transformers."""
    try:
        for step in steps:
            (sample,) = step.transform([sample])
    except InputError as error:  # The steps saw it as the first of a list of one.
        error.args = (re.sub(r"^sample 0\b", lambda _: name, str(error)),)
        raise
    return sample


def iter_detections(model: Any, X: Any) -> Iterator[Detection]:
    """Like `detect`, but one sample at a time, so that memory does not grow with their number."""
    return (detect_sample(model, x, sample_name(x, i)) for i, x in enumerate(as_samples(X)))


def detect(model: Any, X: Any) -> list[Detection]:
    """Count each sample, and return everything known about each result.

    Parameters
    ----------
    model : Pipeline, counter or fitted search
    X : list of samples

    Returns
    -------
    list of Detection
        Read each one's ``status``: unlike ``predict``, this emits no warning.
    """
    return list(iter_detections(model, X))


def predict_counts(model: Any, X: Any) -> np.ndarray:
    """Count each sample. A doubtful one emits a `CountWarning`."""
    counts = []
    for detection in iter_detections(model, X):
        detection.warn_if_doubtful()
        counts.append(detection.count)
    return np.array(counts)


def predict_keypoints(model: Any, X: Any) -> list[np.ndarray]:
    """Locate the achenes of each sample. A doubtful sample emits a `CountWarning`.

    Parameters
    ----------
    model : Pipeline, counter or fitted search
    X : list of samples

    Returns
    -------
    list of ndarray
        ``(n_i, 3)`` points in a scan's own coordinates, or ``(n_i, 2)`` rows and columns.
    """
    keypoints = []
    for detection in iter_detections(model, X):
        if detection.points is None:
            raise TypeError("A DensityCounter gives no points: use GNetCounter or NMSCounter.")
        detection.warn_if_doubtful()
        keypoints.append(detection.points)
    return keypoints
