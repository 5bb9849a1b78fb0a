"""Counting peaks or pits, with no network."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

from sklearn.utils import Tags

from skachene.counting.base import Counter
from skachene.counting.detection import Detection
from skachene.counting.extrema import all_maxima, spot_candidates, tune_spots
from skachene.counting.inputs import as_surfaces
from skachene.counting.labels import check_truth
from skachene.estimators.parameters import check_choice, check_flags, check_number
from skachene.surface import SurfaceMap

_UNTUNED_THRESHOLD = 0.3
_SIGNS = {"peaks": 1, "pits": -1}


@dataclass(eq=False, repr=False)
class NMSCounter(Counter):
    """Count the peaks or pits of a surface, or the bright or dark spots of an image.

    It needs no labels: ``fit(X)`` leaves each sample to set its own scale. ``fit(X, y)`` tunes the
    ``"auto"`` parameters on keypoints or counts.

    Parameters
    ----------
    polarity : {"peaks", "pits"}, default="peaks"
    sigma : float or "auto", default="auto"
        The scale of the band-pass that removes noise and the overall shape, in pixels: about half
        an object's radius.
    threshold : float or "auto", default="auto"
        The least height that counts, as a fraction of the sample's typical peak.
    detrend : bool, default=True
        False gives the paper's baseline: every local maximum of the raw height.
    beta : float, optional
        Each maximum is a circle of this diameter, and is dropped if a higher one overlaps more
        than half of it. By default ``10 * sigma``, or the paper's 5 pixels without ``detrend``.

    Attributes
    ----------
    sigma_ : float or None
        None where each sample sets its own.
    threshold_ : float

    Examples
    --------
    >>> import numpy as np
    >>> from skachene import NMSCounter
    >>> image = np.ones((40, 40))
    >>> image[8:12, 8:12] = image[25:29, 20:24] = 0
    >>> NMSCounter(polarity="pits").fit([image]).predict([image])
    array([2])
    """

    polarity: str = "peaks"
    _: KW_ONLY
    sigma: float | str = "auto"
    threshold: float | str = "auto"
    detrend: bool = True
    beta: float | None = None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the samples, and tune the ``"auto"`` parameters if there are labels ``y``."""
        if y is not None:
            super().fit(X, y)
        else:
            self._check_parameters()
            self._fit(as_surfaces(X), [])
        if y is None or self.sigma != "auto" or self.sigma_ is None:
            self.deltas_ = None  # Only a scale that it learnt ties it to one Δ.
        return self

    def _detect(self, surface: SurfaceMap) -> Detection:
        sign = _SIGNS[self.polarity]
        if not self.detrend:
            return all_maxima(surface, sign, self.beta).above(0)
        return spot_candidates(surface, sign, self.sigma_, self.beta).above(self.threshold_)

    def _check_parameters(self) -> None:
        check_choice("polarity", self.polarity, _SIGNS)
        check_number("sigma", self.sigma, 0.5, 100, also=("auto",))
        check_number("threshold", self.threshold, 0, also=("auto",))
        check_flags(self, "detrend")
        check_number("beta", self.beta, 1, also=(None,))

    def _fit(self, surfaces: list[SurfaceMap], labels: list[Any]) -> None:
        samples = [(s, check_truth(s, truth)) for s, truth in zip(surfaces, labels, strict=False)]
        sigma, threshold = (None if x == "auto" else float(x) for x in (self.sigma, self.threshold))
        if samples and self.detrend:
            sigma, threshold = tune_spots(
                samples, _SIGNS[self.polarity], sigma, threshold, self.beta
            )
        self.sigma_, self.threshold_ = sigma, _UNTUNED_THRESHOLD if threshold is None else threshold
