"""What a counter finds on one sample."""

import warnings
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from skachene.counting.labels import Truth, labelled_pixels, scored_points
from skachene.errors import CountWarning, InputError
from skachene.keypoints import Keypoints
from skachene.results.status import Reason, Status
from skachene.surface import SurfaceMap, WholeFruit

LEAST_AGREEMENT = 0.8
MOST_BORDERLINE = 0.15
_FEWEST = 10  # Achenes on a scan.
_MOST_HIDDEN = 0.03  # Of the total.
_MOST_ERROR = 0.05  # Of the total: half the width of its interval.
_WEAK = 0.5  # A confidence.
_FULL_COVERAGE = 0.95
# Half the 90% interval of the total, for each of `Detection.doubts`. They add as squares. Fitted by
# `python -m skachene.pretrained.calibration`.
HALF_WIDTHS = np.array([0.005, 3.57, 1.3, 0.366])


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
    skin : ndarray of shape (H, W), or None
        From 0 to 1: how surely each pixel shows skin on which achenes can be told, if the counter
        has learnt that.
    """

    surface: SurfaceMap
    count: float
    points: np.ndarray | None = field(default=None, repr=False)
    confidence: np.ndarray | None = field(default=None, repr=False)
    response: np.ndarray = field(repr=False)
    agreement: float = np.nan
    borderline: float = 0.0
    skin: np.ndarray | None = field(default=None, repr=False)

    @property
    def name(self) -> str:
        """The sample's path, or its place in the list."""
        return self.surface.name

    @cached_property
    def readable(self) -> np.ndarray:
        """The ``(H, W)`` mask of pixels that show skin on which achenes can be told."""
        return self.surface.valid if self.skin is None else self.skin > 0.5

    @cached_property
    def whole(self) -> WholeFruit | None:
        """What this says of the whole fruit. None for an image, a stack or a band."""
        return self.surface.geometry.whole_fruit(self.readable, self.points, self.count)

    @property
    def coverage(self) -> float:
        """The share of the skin on which achenes could be told."""
        if self.whole:
            return self.whole.coverage
        return self.surface.coverage * float(self.readable.sum() / max(self.surface.valid.sum(), 1))

    @property
    def doubts(self) -> np.ndarray:
        """The count, the chance spread of its doubtful achenes, the weak ones and the hidden."""
        scores = np.zeros(0) if self.confidence is None else self.confidence
        weak = (1 - scores[scores < _WEAK]).sum()
        hidden = self.whole.hidden if self.whole else np.nan
        return np.array([self.count, np.sqrt(self.borderline * self.count + weak), weak, hidden])

    @cached_property
    def total(self) -> tuple[float, float, float]:
        """The estimate for the whole fruit, and the ends of its 90% interval. NaN without one."""
        errors = HALF_WIDTHS * self.doubts
        total, error = self.count + self.doubts[-1], np.linalg.norm(errors)
        least = self.count - np.linalg.norm(errors[:-1])  # Hidden achenes only add.
        low, high = np.round([np.maximum(total - error, max(least, 0)), total + error]).tolist()
        return float(np.round(total)), low, high

    @property
    def reasons(self) -> tuple[Reason, ...]:
        """The reasons to doubt the count. Each is text, and has a ``code`` to test in programs."""
        reasons = [Reason.parse(concern) for concern in self.surface.concerns]
        if self.whole:  # It knows better than the map whether a hole is only the calyx's.
            reasons = [reason for reason in reasons if reason.code != "low_coverage"]
        if self.surface.geometry.ndim == 3 and self.count < _FEWEST:
            return (*reasons, Reason("no_achenes"))
        total, low, high = self.total
        missing = self._missing_skin()
        reasons += [missing] if missing else []
        if self.agreement < LEAST_AGREEMENT:
            reasons.append(Reason("disagreement", self.agreement))
        is_vague = not missing and high - low > 2 * _MOST_ERROR * total
        if self.borderline > MOST_BORDERLINE or is_vague:
            reasons.append(Reason("faint"))
        return tuple(reasons)

    def _missing_skin(self) -> Reason | None:
        """Why too much of the fruit went uncounted, if it did."""
        if self.whole:
            total = self.count + self.whole.hidden
            if self.whole.hidden <= _MOST_HIDDEN * total:
                return None
            if self.coverage >= _FULL_COVERAGE:
                return Reason("hidden", self.whole.hidden / total)
        elif self.skin is None or self.coverage >= _FULL_COVERAGE:
            return None
        is_open = self.surface.coverage < (1 + self.coverage) / 2
        return Reason("low_coverage" if is_open else "unreadable", self.coverage)

    @property
    def status(self) -> str:
        """``"ok"``, or ``"check: "`` and the reasons to doubt the count."""
        return str(Status.of_count(self.reasons))

    def count_readable(self) -> float:
        """The count on the skin that is `readable`."""
        if self.skin is None or self.points is None:
            return self.count
        return int(self.surface.lookup(self.readable, self.surface.to_pixels(self.points)).sum())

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
