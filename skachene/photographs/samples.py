"""A photograph with its fruit found, whatever form it came in."""

import os
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import cachetools
import cv2
import numpy as np
import xxhash

from skachene.errors import InputError
from skachene.io.images.pixels import as_image, to_bytes
from skachene.io.images.read import decode_image
from skachene.numerics.matching import reading_order
from skachene.photographs.outlines import Outline, find_outlines
from skachene.photographs.pyramid import Pyramid
from skachene.surface import SurfaceMap


@dataclass(frozen=True, eq=False)
class Photo:
    """A picture and the outlines of its fruit, or of one of them, in reading order."""

    pyramid: Pyramid
    outlines: tuple[Outline, ...]
    name: str
    concerns: tuple[str, ...] = ()
    pixel_size: float | None = None

    def split(self) -> list["Photo"]:
        """One for each fruit, or itself if it has no more than one."""
        if len(self.outlines) < 2:
            return [self]
        return [
            replace(self, outlines=(outline,), name=f"{self.name}#{number}")
            for number, outline in enumerate(self.outlines, 1)
        ]


def read_photo(sample: Any, name: str) -> Photo:
    """Find the fruit of an image, the path of one, or the map of a focal stack."""
    if isinstance(sample, Photo):
        return replace(sample, name=name)
    number = getattr(sample, "fruit", None)  # That of a `FruitPath`, or of the map of one.
    if number is None:
        return _read_whole(sample, name)
    fruit = _read_whole(sample, name, _find_once).split()
    if not 1 <= number <= len(fruit):
        raise InputError(f"{name}: there is no such fruit, since the picture shows {len(fruit)}.")
    return replace(fruit[number - 1], name=name)


# The last picture's outlines are kept, for its other fruit.
_find_once = cachetools.cached(
    cachetools.LRUCache(1),
    key=lambda pyramid, name: (*pyramid.size, xxhash.xxh3_128_digest(pyramid.levels[0].data)),
    lock=threading.Lock(),
)(find_outlines)


def _read_whole(
    sample: Any, name: str, find: Callable[[Pyramid, str], list[Outline]] = find_outlines
) -> Photo:
    if isinstance(sample, SurfaceMap) and not sample.wrap and sample.color is not None:
        photo = _read_whole(sample.color, name, find)
        return replace(photo, concerns=sample.concerns, pixel_size=sample.unit_length)
    if isinstance(sample, str | os.PathLike):
        pixels = decode_image(sample)
    elif np.ndim(sample) in (2, 3):
        pixels = as_image(np.asarray(sample), name)
    else:
        raise InputError(f"{name}: expected an image or its path, got {type(sample).__name__}.")
    image = to_bytes(pixels)
    pyramid = Pyramid(image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2RGB))
    outlines = find(pyramid, name)
    if len(outlines) > 1:
        down, right = np.transpose([outline.center for outline in outlines])
        size = float(np.median([outline.radius for outline in outlines]))
        outlines = [outlines[index] for index in reading_order(right, -down, size)]
    return Photo(pyramid, tuple(outlines), name)
