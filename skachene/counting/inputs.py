"""Samples, checked and in the one form that counters use."""

import os
from dataclasses import replace
from typing import Any

import numpy as np

from skachene.errors import InputError
from skachene.estimators.samples import as_samples, sample_name
from skachene.io.images.pixels import as_image, to_float
from skachene.io.images.read import decode_image
from skachene.surface import SurfaceMap

RGB = "image_0", "image_1", "image_2"


def as_surface(sample: Any, name: str) -> SurfaceMap:
    """Pass a surface map through, and wrap an image, or the path of one, as a map."""
    if isinstance(sample, SurfaceMap):
        if not (np.isfinite(sample.channels).all() and np.isfinite(sample.height).all()):
            raise InputError(f"{name}: the map holds NaN or infinite values.")
        return sample if sample.name == name else replace(sample, name=name)
    pixels = decode_image(sample) if isinstance(sample, str | os.PathLike) else np.asarray(sample)
    if pixels.dtype.kind not in "buif" or pixels.ndim not in (2, 3):
        raise InputError(
            f"{name}: expected a surface map or an (H, W) or (H, W, C) image, got "
            f"{type(sample).__name__} of shape {pixels.shape}. Put one image in a list, and a "
            "SphericalProjector before the counter for scans."
        )
    image = np.atleast_3d(to_float(as_image(pixels, name, any_channels=True)))
    channels = np.ascontiguousarray(np.moveaxis(image, 2, 0))
    is_rgb = len(channels) == 3 and pixels.dtype.kind == "u"
    return SurfaceMap(
        channels=channels,
        names=tuple(f"image_{i}" for i in range(len(channels))),
        height=channels[:3].mean(axis=0),
        valid=np.ones(image.shape[:2], dtype=bool),
        color=(image * 255 + 0.5).astype(np.uint8) if is_rgb else None,
        name=name,
    )


def as_surfaces(X: Any) -> list[SurfaceMap]:
    """Apply `as_surface` to each sample."""
    return [as_surface(x, sample_name(x, i)) for i, x in enumerate(as_samples(X))]
