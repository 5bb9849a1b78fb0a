"""Labels: points, the region that was labelled, and lists of them that scikit-learn can score."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

# One file's labels by the number of their fruit. Those under 0 are of all its fruit.
Corrections = dict[int, np.ndarray]


@dataclass(frozen=True)
class Band:
    """The part of a scan whose angle from ``axis``, seen from ``center``, is within ``degrees``."""

    center: Sequence[float]
    axis: Sequence[float]
    degrees: tuple[float, float]

    def contains(self, points: np.ndarray) -> np.ndarray:
        """Which of ``(n, 3)`` points lie in the band."""
        offsets = np.asarray(points, dtype=float) - self.center
        cosine = offsets @ self.axis / np.linalg.norm(offsets, axis=1) / np.linalg.norm(self.axis)
        first, last = np.cos(np.radians(self.degrees))
        return (cosine <= first) & (cosine >= last)


class Keypoints(np.ndarray):
    """An ``(n, 2)`` or ``(n, 3)`` array of points that knows which region was labelled.

    Training and scoring ignore everything outside ``region``. A plain array, or ``region=None``,
    says that the whole sample was labelled.
    """

    region: Band | None

    def __new__(cls, points: Any, region: Band | None = None) -> "Keypoints":
        keypoints = np.asarray(points, dtype=float).view(cls)
        keypoints.region = region
        return keypoints

    def __array_finalize__(self, source: Any) -> None:
        self.region = getattr(source, "region", None)

    def covers(self, points: np.ndarray) -> np.ndarray:
        """Which of ``points`` lie in the labelled region."""
        return np.ones(len(points), bool) if self.region is None else self.region.contains(points)

    def __reduce__(self) -> tuple[Any, ...]:
        return Keypoints, (np.asarray(self), self.region)


class KeypointList(list[np.ndarray]):
    """A list of one keypoint array a sample, which stands for the counts where numbers are needed.

    scikit-learn's own scorers, such as ``"neg_mean_absolute_error"``, cannot read a plain list of
    arrays of different lengths. They can read this one, and it survives splitting. Arithmetic and
    ``np.asarray(y, dtype=float)`` use the counts. pandas and other arrays keep the points.
    """

    dtype = np.dtype(object)  # This makes scikit-learn ask for numbers.

    @property
    def shape(self) -> tuple[int]:
        """``(n_samples,)``, which makes scikit-learn index this list as it would an array."""
        return (len(self),)

    def mean(self, **options: Any) -> float:
        """The mean count."""
        return np.asarray(self, float).mean(**options)

    def std(self, **options: Any) -> float:
        """The standard deviation of the counts."""
        return np.asarray(self, float).std(**options)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if dtype is None or np.dtype(dtype) == object:
            return np.fromiter(self, object, len(self))
        return np.array([len(points) for points in self], dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        numbers = (np.asarray(x, float) if isinstance(x, KeypointList) else x for x in inputs)
        return getattr(ufunc, method)(*numbers, **options)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, int | np.integer):
            return list.__getitem__(self, key)
        return KeypointList(self[i] for i in np.arange(len(self))[key])
