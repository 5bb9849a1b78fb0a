"""From a network's output to a detection."""

from dataclasses import dataclass

import numpy as np

from skachene.counting.detection import Detection, integrate
from skachene.counting.peaks import blob_centers, find_peaks
from skachene.counting.views import Candidates, merge_views
from skachene.surface import SurfaceMap

CLEAR = 0.75  # A response that noise seldom reaches.
# How much of the skin image a faint peak needs (second), by that image's lower quartile (first).
# Where the skin is poor all over, faint peaks are all there is.
_LEAST_SKIN = (0.4, 0.9, 0.99), (0, 0.3, 0.7)
_SAME_PEAK = 1.25  # Multiples of σ within which two views' peaks are one.


@dataclass(frozen=True)
class Decoder:
    """Finds objects in a network's images, which run from 0 to 1: heat, and perhaps skin.

    `GNetCounter` describes the fields.
    """

    sigma: float
    decoding: str = "peaks"
    threshold: float = 0.5
    inset: float = 0.0
    quorum: int = 0

    def decode(self, surface: SurfaceMap, response: np.ndarray) -> Detection:
        """The objects that pass the threshold and the quorum."""
        candidates = self.candidates(surface, response, self.threshold)
        if (candidates.scores > CLEAR).sum() < self.quorum:
            return candidates.above(max(self.threshold, CLEAR), doubt=self.threshold)
        return candidates.above(self.threshold)

    def candidates(self, surface: SurfaceMap, response: np.ndarray, least: float) -> Candidates:
        """Everything that a threshold of ``least`` or more might keep."""
        response, *skin = response * surface.valid
        if self.decoding == "components":
            pixels = blob_centers(response > least, surface.wrap)
        else:
            pixels, _ = find_peaks(surface, response, least / 2, self.sigma)
            pixels = pixels[border_distance(surface, pixels) >= self.inset]
        if skin:
            pixels = pixels[_is_on_skin(surface, response, skin[0], pixels)]
        return merge_views(surface, response, pixels, _SAME_PEAK * self.sigma, *skin)


def decode_density(surface: SurfaceMap, density: np.ndarray) -> Detection:
    """Count as the sum of a density over the pixels that were seen."""
    density = density * surface.valid
    return Detection(surface=surface, count=integrate(surface, density), response=density)


def border_distance(surface: SurfaceMap, pixels: np.ndarray) -> np.ndarray:
    """How far each of ``(n, 2)`` pixels is from the map's edge. A seam is no edge."""
    distances = np.minimum(pixels + 0.5, np.array(surface.size) - 0.5 - pixels).clip(min=0)
    return distances[:, 0] if surface.wrap else distances.min(axis=1)


def _is_on_skin(
    surface: SurfaceMap, response: np.ndarray, skin: np.ndarray, pixels: np.ndarray
) -> np.ndarray:
    """Which peaks are clear, or lie on skin and not on a cut, a holder or the rim of a hole."""
    seen = skin[::4, ::4][surface.valid[::4, ::4]]
    least = np.interp(np.quantile(seen, 0.25) if len(seen) else 0, *_LEAST_SKIN)
    return (surface.lookup(skin, pixels) >= least) | (surface.lookup(response, pixels) > CLEAR)
