"""What a counter finds on one sample."""

import warnings
from dataclasses import dataclass, field

import numpy as np

from skachene.counting.labels import Truth, labelled_pixels, scored_points
from skachene.errors import CountWarning, InputError
from skachene.keypoints import Keypoints
from skachene.results.status import Reason, Status
from skachene.surface import SurfaceMap

LEAST_AGREEMENT = 0.8
MOST_BORDERLINE = 0.15


@dataclass(frozen=True, eq=False, kw_only=True)
class Detection:
    """The result for one sample.

    Attributes
    ----------
    surface : SurfaceMap
        The map that was counted.
    count : float
        A whole number, except from a density counter.
    points : ndarray of shape (n, 3) or (n, 2), or None
        In the sample's own coordinates. A density counter gives none.
    confidence : ndarray of shape (n,), or None
        From 0 to 1, for ranking points. It is not a probability.
    response : ndarray of shape (H, W)
        The counter's heat or density map.
    agreement : float
        From 0 to 1: how far overlapping views found the same. NaN with one view.
    borderline : float
        The peaks that could have gone either way, as a share of the count.
    """

    surface: SurfaceMap
    count: float
    points: np.ndarray | None = field(default=None, repr=False)
    confidence: np.ndarray | None = field(default=None, repr=False)
    response: np.ndarray = field(repr=False)
    agreement: float = np.nan
    borderline: float = 0.0

    @property
    def name(self) -> str:
        """The sample's path, or its place in the list."""
        return self.surface.name

    @property
    def coverage(self) -> float:
        """The share of the surface that was seen."""
        return self.surface.coverage

    @property
    def reasons(self) -> tuple[Reason, ...]:
        """The reasons to doubt the count. Each is text, and has a ``code`` to test in programs."""
        reasons = [Reason.parse(concern) for concern in self.surface.concerns]
        if self.agreement < LEAST_AGREEMENT:
            reasons.append(Reason("disagreement", self.agreement))
        if self.borderline > MOST_BORDERLINE:
            reasons.append(Reason("faint"))
        return tuple(reasons)

    @property
    def status(self) -> str:
        """``"ok"``, or ``"check: "`` and the reasons to doubt the count."""
        return str(Status.of_count(self.reasons))

    def count_within(self, keypoints: Keypoints) -> float:
        """The count in the region that ``keypoints`` cover."""
        if keypoints.region is None:
            return self.count
        if self.points is not None:
            return float(keypoints.covers(self.points).sum())
        return integrate(self.surface, self.response * labelled_pixels(self.surface, keypoints))

    def compare_count(self, truth: Truth) -> tuple[float, float]:
        """The true count and this one, both of the skin that was seen and labelled."""
        if isinstance(truth, Keypoints):
            return len(scored_points(self.surface, truth)), self.count_within(truth)
        return truth, self.count

    def warn_if_doubtful(self) -> None:
        """Emit a `CountWarning` unless the status is ok."""
        if self.reasons:
            warnings.warn(f"{self.name}: {self.status}", CountWarning, stacklevel=3)


def integrate(surface: SurfaceMap, density: np.ndarray) -> float:
    """Sum a density map, counting what several views show once."""
    total = float((density * surface.shares()).sum())
    if not np.isfinite(total):
        raise InputError(f"{surface.name}: the density map holds NaN or infinite values.")
    return max(0.0, total)
