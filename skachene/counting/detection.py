"""What a counter finds on one sample."""

import warnings
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from skachene.counting.labels import Truth, labelled_pixels, scored_points
from skachene.errors import CountWarning, InputError
from skachene.keypoints import Keypoints
from skachene.numerics.matching import neighbor_distances
from skachene.numerics.threads import serial_blas
from skachene.results.status import Reason, Status
from skachene.surface import FEWEST_ACHENES, SurfaceMap, WholeFruit

LEAST_AGREEMENT = 0.8
MOST_BORDERLINE = 0.15
_MOST_BORDERLINE_ASLANT = 0.3  # On one side, whose outline always foreshortens some.
_MOST_ERROR = 0.05  # Of the total: how far either end of its interval may lie from an ok count.
_WEAK = 0.5  # A confidence.
_CROWDED = 8  # Pixels between achenes, below which some beside them run together.
_FULL_COVERAGE = 0.95
# Half the 90% interval for each of: the count, the chance spread of its doubtful achenes, the weak
# ones, and the crowded ones. Fitted by `python -m skachene.pretrained.calibration`.
HALF_WIDTHS = np.array([0.005, 2.17, 1.416, 1.089])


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

    def is_read(self, points: np.ndarray) -> np.ndarray:
        """Which of the points fall on a `readable` pixel."""
        return self.surface.lookup(self.readable, self.surface.to_pixels(points))

    @cached_property
    @serial_blas
    def whole(self) -> WholeFruit | None:
        """What this says of the whole fruit. None for a band, or a map of no fruit."""
        return self.surface.geometry.whole_fruit(self.is_read, self.points, self.count)

    @property
    def coverage(self) -> float:
        """The share of the skin on which achenes could be told."""
        if self.whole:
            return self.whole.coverage
        return self.surface.coverage * float(self.readable.sum() / max(self.surface.valid.sum(), 1))

    @cached_property
    def errors(self) -> np.ndarray:
        """Half the count's 90% interval, from each of its independent causes."""
        scores = np.zeros(0) if self.confidence is None else self.confidence
        weak = (1 - scores[scores < _WEAK]).sum()
        crowded = 0
        if self.points is not None and self.surface.geometry.ndim == 3:
            gaps = neighbor_distances(self.surface.to_pixels(self.points), 2).mean(axis=1)
            crowded = int((gaps < _CROWDED).sum())
        chance = np.sqrt(self.borderline * self.count + weak)
        return HALF_WIDTHS * [self.count, chance, weak, crowded]

    @cached_property
    def total(self) -> tuple[float, float, float]:
        """The estimate for the whole fruit, and the ends of its 90% interval. NaN without one."""
        if not self.whole:
            return np.nan, np.nan, np.nan
        total, miscount = self.count + self.whole.hidden, np.linalg.norm(self.errors)
        # One side's errors were fitted with its miscount in them.
        own = 0 if self.surface.geometry.is_one_side else miscount
        error = np.hypot(own, np.linalg.norm(self.whole.errors))
        least = max(self.count - miscount, 0)  # Hidden achenes only add.
        low, high = np.round([np.maximum(total - error, least), total + error]).tolist()
        return float(np.round(total)), low, high

    @property
    def reasons(self) -> tuple[Reason, ...]:
        """The reasons to doubt the count. Each is text, and has a ``code`` to test in programs."""
        reasons = [Reason.parse(concern) for concern in self.surface.concerns]
        if self.whole:  # It knows better than the map whether a hole is only the calyx's.
            reasons = [reason for reason in reasons if reason.code != "low_coverage"]
        geometry = self.surface.geometry
        if (geometry.ndim == 3 or self.whole) and self.count < FEWEST_ACHENES:
            return (*reasons, Reason("no_achenes"))
        if not geometry.is_one_side:
            reasons += self._doubts_of_total()
        elif self.whole:
            reasons += map(Reason.parse, self.whole.concerns)
        if self.agreement < LEAST_AGREEMENT:
            reasons.append(Reason("disagreement", self.agreement))
        if self.borderline > (_MOST_BORDERLINE_ASLANT if geometry.is_one_side else MOST_BORDERLINE):
            reasons.append(Reason("faint"))
        return tuple(dict.fromkeys(reasons))

    def _doubts_of_total(self) -> list[Reason]:
        """Why the count may be far from the whole fruit's, if it may."""
        if self.whole:
            total, _, high = self.total
            if high - self.count <= _MOST_ERROR * total:
                return []
            unseen = self.whole.hidden + np.linalg.norm(self.whole.errors)
            if unseen < np.linalg.norm(self.errors):
                return [Reason("crowded" if self.errors[-1] == self.errors.max() else "faint")]
            if self.coverage >= _FULL_COVERAGE:
                return [Reason("hidden", (high - self.count) / high)]
        elif self.skin is None or self.coverage >= _FULL_COVERAGE:
            return []
        is_open = self.surface.coverage < (1 + self.coverage) / 2
        return [Reason("low_coverage" if is_open else "unreadable", self.coverage)]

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
