"""The one conversion of pixels, whether they come from a file or an array."""

import cv2
import numpy as np

from skachene.errors import InputError

MAX_PIXELS = 160_000_000  # The largest camera backs have 151 million.


def as_image(pixels: np.ndarray, name: str, *, any_channels: bool = False) -> np.ndarray:
    """Check pixels, and return them as ``(H, W)`` or ``(H, W, 3)``, without alpha or hot pixels.

    With ``any_channels`` the result may be any ``(H, W, C)``, and the last of two or four channels
    is alpha only if it is constant or reaches opaque.
    """
    channels = pixels.shape[2] if pixels.ndim == 3 else 1
    if pixels.ndim not in (2, 3) or not channels or (channels > 4 and not any_channels):
        raise InputError(f"{name}: expected a grey, RGB or RGBA image, got shape {pixels.shape}.")
    if pixels.dtype.kind not in "biuf":
        raise InputError(f"{name}: expected real numbers as pixels, got {pixels.dtype}.")
    check_size(pixels.shape[0], pixels.shape[1], name)
    if channels in (2, 4) and (not any_channels or _is_alpha(pixels[..., -1])):
        pixels = pixels[..., :-1]
    if pixels.shape[2:] == (1,):
        pixels = pixels[..., 0]
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        raise InputError(f"{name}: some pixels are NaN or infinite.")
    pixels = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("="))
    # Floats with any channels are measurements, in which a lone value may be what is counted.
    return pixels if any_channels and pixels.dtype.kind == "f" else _without_hot_pixels(pixels)


def to_float(pixels: np.ndarray) -> np.ndarray:
    """The result of `as_image` as float32, in which white is 1."""
    return pixels.astype(np.float32) / np.float32(white_level(pixels.dtype, pixels.max()))


def to_bytes(pixels: np.ndarray) -> np.ndarray:
    """The result of `as_image` as uint8. Floats that pass 2 are taken to run to 255, or further."""
    if pixels.dtype == np.uint8:
        return pixels
    peak = pixels.max()
    is_counts = pixels.dtype.kind == "f" and peak > 2
    white = white_level(np.dtype(int) if is_counts else pixels.dtype, peak)
    return (pixels * np.float32(255 / white) + np.float32(0.5)).clip(0, 255).astype(np.uint8)


def white_level(dtype: np.dtype, peak: float) -> float:
    """The value that stands for white among pixels of type ``dtype`` that reach ``peak``.

    Cameras store 10, 12 or 14 bits in 16-bit files, so the type alone does not tell.
    """
    if dtype.kind not in "iu":
        return 1.0
    return next(2.0**bits - 1 for bits in (8, 10, 12, 14, 16, 32, 64) if peak < 2**bits)


def check_size(rows: int, columns: int, name: str) -> None:
    """Refuse an image that is empty or has more than `MAX_PIXELS` pixels."""
    if not 0 < rows * columns <= MAX_PIXELS:
        raise InputError(
            f"{name}: {columns} x {rows} pixels is outside the limits of 1 pixel to "
            f"{MAX_PIXELS // 10**6} megapixels."
        )


def _is_alpha(channel: np.ndarray) -> bool:
    low, high = channel.min(), channel.max()
    return bool(low == high or (low >= 0 and high == white_level(channel.dtype, high)))


def _without_hot_pixels(pixels: np.ndarray) -> np.ndarray:
    """Replace lone values that need more bits than the rest, and so would darken the image."""
    if pixels.itemsize == 1 or pixels.shape[2:] not in [(), (3,)]:
        return pixels
    if pixels.dtype.kind == "f" and pixels.max() <= 2:
        return pixels
    values = pixels if pixels.dtype == np.uint16 else pixels.astype(float)
    # A real highlight has a bright neighbour both in its row and in its column.
    beside = np.array([[1, 0, 1]], np.uint8)
    around = np.minimum(cv2.dilate(values, beside), cv2.dilate(values, beside.T))
    supported = np.minimum(values, around)
    low, peak = float(supported.min()), float(supported.max())
    limit = max(white_level(pixels.dtype, peak), 2 * peak)
    if low == peak or pixels.max() <= limit:
        return pixels
    return np.where(pixels > limit, supported, pixels).astype(pixels.dtype)
