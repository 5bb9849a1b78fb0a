"""Resizing frames, smoothing them along edges, and filling their gaps."""

import cv2
import numpy as np

from skachene.numerics.jit import kernel


class EdgeAwareFilter:
    """The recursive domain transform filter of Gastal and Oliveira (2011).

    It smooths like a Gaussian of ``sigma`` pixels, but not across a ``step`` in the ``guide``: each
    further one between neighbours counts as another ``sigma`` of distance.
    """

    def __init__(self, guide: np.ndarray, sigma: float, *, step: float) -> None:
        links = []
        for axis in (0, 1):
            distance = np.maximum(np.abs(np.diff(guide, axis=axis)) / step - 1, 0) + 1 / sigma
            links.append(np.exp(-(2.5**0.5) * np.minimum(distance, 10)).astype(np.float32))
        down, across = links[0], cv2.transpose(links[1])
        # The second round, of half the reach, hides the first's stripes.
        self._rounds = (down, across), (down**2, across**2)

    def __call__(self, image: np.ndarray) -> np.ndarray:
        for down, across in self._rounds:
            image = cv2.transpose(image)
            _sweep(image, across)
            image = cv2.transpose(image)
            _sweep(image, down)
        return image


def resize(image: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Scale an image to ``(rows, columns)``, averaging down and interpolating up."""
    if image.shape[:2] == shape[:2]:
        return image
    method = cv2.INTER_AREA if shape[0] < len(image) else cv2.INTER_LINEAR
    return cv2.resize(image, (shape[1], shape[0]), interpolation=method)


def reduced(shape: tuple[int, ...], factor: float) -> tuple[int, int]:
    """The ``(rows, columns)`` of an image that is ``factor`` times smaller."""
    return max(2, round(shape[0] / factor)), max(2, round(shape[1] / factor))


def resize_frames(volume: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """`resize` each frame of a volume."""
    if volume.shape[1:3] == shape:
        return volume
    return np.stack([resize(frame, shape) for frame in volume])


def fill_gaps(image: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Keep pixels of weight 1, and draw the others from ever wider surroundings (push-pull)."""
    if weight.min() >= 1:
        return image
    if max(image.shape) <= 2:
        wide = np.full_like(image, np.average(image, weights=weight + 1e-20))
    else:
        total, share = cv2.pyrDown(image * weight), cv2.pyrDown(weight)
        coarse = fill_gaps(total / np.maximum(share, 1e-20), np.minimum(2 * share, 1))
        wide = cv2.pyrUp(coarse, dstsize=image.shape[::-1])
    return wide + weight * (image - wide)


def find_holes(mask: np.ndarray) -> np.ndarray:
    """The pixels outside a ``mask`` that it cuts off from the border."""
    padded = np.pad(mask, 1).view(np.uint8)
    cv2.floodFill(padded, None, (0, 0), 1)  # type: ignore[call-overload]
    return padded[1:-1, 1:-1] == 0


@kernel
def _sweep(image: np.ndarray, links: np.ndarray) -> None:
    for y in range(1, len(image)):
        for x in range(image.shape[1]):
            image[y, x] += links[y - 1, x] * (image[y - 1, x] - image[y, x])
    for y in range(len(image) - 2, -1, -1):
        for x in range(image.shape[1]):
            image[y, x] += links[y, x] * (image[y + 1, x] - image[y, x])
