"""The images that colour scans."""

import io
import threading
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, UnidentifiedImageError

from skachene.errors import InputError, describe_error
from skachene.io.files.limits import KEPT_TEXTURE_PIXELS, MAX_TEXTURE_PIXELS
from skachene.io.images.pixels import to_bytes

_FORMATS = "PNG", "JPEG", "TIFF", "BMP", "TGA", "WEBP", "AVIF", "GIF", "PPM", "DDS"
_pillow_limit = threading.Lock()


def read_texture(source: Path | bytes, name: str) -> np.ndarray | str:
    """An image as RGB bytes, or else its ``name`` and why it cannot be read."""
    try:
        if isinstance(source, Path) and not source.is_file():
            raise InputError("it is not in the scan's folder")
        with _open(io.BytesIO(source) if isinstance(source, bytes) else source) as image:
            return texture_pixels(image)
    except UnidentifiedImageError:
        return f"{name}: it is not PNG, JPEG or another common format"
    except Exception as error:  # Decoders raise whatever damaged bytes happen to cause.
        return f"{name}: {describe_error(error, name, 'an image')}"


def texture_pixels(image: Image.Image) -> np.ndarray:
    """Decode an image to RGB bytes, reduced if it is larger than any map could use."""
    if image.width * image.height > MAX_TEXTURE_PIXELS:
        raise InputError(f"it has more than the limit of {MAX_TEXTURE_PIXELS // 10**6} megapixels")
    if image.mode in ("I", "I;16", "I;16B", "F"):
        image = Image.fromarray(to_bytes(np.asarray(image)))
    factor = int(np.ceil(np.sqrt(image.width * image.height / KEPT_TEXTURE_PIXELS)))
    image = image if image.mode == "RGB" else image.convert("RGB")
    return np.asarray(image.reduce(factor) if factor > 1 else image)


def tinted(pixels: np.ndarray, tint: np.ndarray) -> np.ndarray:
    """An image times an RGB colour, in fractions of 1."""
    return pixels if tint.min() > 0.999 else (pixels * np.float32(tint) + 0.5).astype(np.uint8)


def _open(file: Path | io.BytesIO) -> Image.Image:
    # Pillow refuses 16K images, and has only a global setting for that.
    with _pillow_limit, warnings.catch_warnings(action="ignore"):
        Image.init()
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            return Image.open(file, formats=[name for name in _FORMATS if name in Image.OPEN])
        finally:
            Image.MAX_IMAGE_PIXELS = limit
