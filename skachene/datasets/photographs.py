"""Simulated photographs and focal stacks of whole strawberries, with known achenes."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from skachene.datasets.defocus import add_noise, render_stack
from skachene.datasets.photos.scene import Photograph, arrange, photograph
from skachene.datasets.randomness import RandomGenerator
from skachene.estimators.parameters import check_choice, check_number
from skachene.keypoints import KeypointList

_DEFOCUS = 0.06  # Of the radius: the blur of the background in the frame of the fruit's top.


def simulate_photo(
    seed: int,
    kind: str = "plain",
    *,
    size: tuple[int, int] = (600, 800),
    n_fruit: int = 1,
    radius: float | None = None,
) -> Photograph:
    """Simulate one photograph, and return all that is true of it.

    Parameters
    ----------
    seed : int
    kind : {"plain", "wild", "bare"}, default="plain"
        ``"plain"`` is sharp and well exposed, with fruit on their sides in rows on a plain
        background. ``"wild"`` is a photograph as it comes: on the plant, a tray or a bench, from
        any side, in any light, perhaps blurred, with fruit that hide each other. ``"bare"`` is a
        wild one of other fruit and things.
    size : tuple of two ints, default=(600, 800)
        Rows and columns.
    n_fruit : int, default=1
        Up to 50. Fewer may fit in a wild picture.
    radius : float, optional
        The largest fruit's, in pixels. By default they fill the frame without touching.

    Examples
    --------
    >>> photo = simulate_photo(0, n_fruit=2)
    >>> photo.image.shape, len(photo.fruit)
    ((600, 800, 3), 2)
    """
    check_choice("kind", kind, ("plain", "wild", "bare"))
    check_number("n_fruit", n_fruit, 1, 50, integer=True)
    check_number("radius", radius, 4, also=(None,))
    for side in size:
        check_number("size", side, 32, 10_000, integer=True)
    rng = RandomGenerator(np.random.PCG64(seed))
    radius = radius or min(min(size) / 3.4, np.sqrt(np.prod(size) / n_fruit) / 4)
    return photograph(rng, size, radius, arrange(rng, size, radius, n_fruit, kind != "plain"), kind)


def make_photos(
    n_samples: int = 1,
    *,
    kind: str = "plain",
    size: tuple[int, int] = (600, 800),
    random_state: Any = None,
) -> tuple[list[np.ndarray], KeypointList]:
    """Simulate photographs of one strawberry each. `simulate_photo` describes the parameters.

    Returns
    -------
    images : list of ndarray of uint8, shape (H, W, 3)
    keypoints : KeypointList
        One ``(n_i, 2)`` array of ``(row, column)`` each: the achenes that show.
    """
    photos = [simulate_photo(seed, kind, size=size) for seed in _seeds(n_samples, random_state)]
    return [photo.image for photo in photos], KeypointList(photo.points for photo in photos)


def make_fruit_stacks(
    n_samples: int = 1,
    *,
    size: tuple[int, int] = (480, 480),
    n_frames: int = 15,
    noise_variance: float = 0.0,
    random_state: Any = None,
) -> tuple[list[np.ndarray], KeypointList]:
    """Simulate focal stacks of one whole strawberry each, on a plain background.

    Parameters
    ----------
    n_samples : int, default=1
    size : tuple of two ints, default=(480, 480)
    n_frames : int, default=15
        The focus runs from the fruit's top to the background.
    noise_variance : float, default=0.0
        Of the Gaussian noise added before clipping to [0, 1].
    random_state : int or RandomState, optional

    Returns
    -------
    stacks : list of ndarray of float32, shape (n_frames, H, W, 3)
    keypoints : KeypointList
        One ``(n_i, 2)`` array of ``(row, column)`` each.
    """
    check_number("n_frames", n_frames, 3, integer=True)
    stacks, keypoints = [], KeypointList()
    for seed in _seeds(n_samples, random_state):
        photo = simulate_photo(seed, size=size)
        depth = (n_frames - 1) * (0.95 - 0.9 * photo.height.clip(0) / photo.height.max())
        blur = _DEFOCUS * photo.fruit[0].radius / n_frames
        stack = render_stack(photo.image / np.float32(255), depth, n_frames, blur=blur)
        stacks.append(add_noise(stack, noise_variance, np.random.default_rng(seed)))
        keypoints.append(photo.points)
    return stacks, keypoints


def _seeds(n_samples: int, random_state: Any) -> np.ndarray:
    check_number("n_samples", n_samples, 1, integer=True)
    return check_random_state(random_state).randint(2**31, size=n_samples)
