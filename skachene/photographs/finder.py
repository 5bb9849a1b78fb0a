"""The estimator that turns photographs into surface maps."""

from dataclasses import dataclass
from typing import Any

from skachene.estimators.base import SampleTransformer
from skachene.estimators.parameters import check_number
from skachene.photographs.cropping import PhotoMap, crop_fruit
from skachene.photographs.samples import read_photo


@dataclass(kw_only=True, eq=False, repr=False)
class FruitFinder(SampleTransformer):
    """Find the strawberry in each photograph, and cut it out at a fixed scale.

    Samples are images of any size, their paths, or the results of `FocusDepthEstimator`. Points on
    the resulting maps are ``(row, column)`` in the full-size, upright image. Of several fruit it
    takes the largest: `split_fruit` gives each. A picture with no strawberry gives a blank map.

    Parameters
    ----------
    radius : float, default=140
        The fruit's radius on its map, in pixels. A counter refuses one that it was not fitted at.

    Examples
    --------
    >>> from skachene import FruitFinder
    >>> from skachene.datasets import make_photos
    >>> (surface,) = FruitFinder().transform(make_photos(random_state=0)[0])
    >>> surface.names
    ('brightness', 'color_red_green', 'color_yellow_blue')
    """

    radius: float = 140

    def _check_parameters(self) -> None:
        check_number("radius", self.radius, 20, 1000)

    def _transform(self, sample: Any, name: str) -> PhotoMap:
        return crop_fruit(read_photo(sample, name), self.radius)
