"""Read one image file as an upright grey or RGB array."""

import os
import warnings
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from skachene.errors import InputError
from skachene.io.files.reading import reading
from skachene.io.images.pixels import as_image, check_size, to_float

TIFF_SUFFIXES = (".tif", ".tiff")
_HEIF_SUFFIXES = (".heic", ".heif")
_PILLOW_SUFFIXES = (".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".webp")
IMAGE_SUFFIXES = (*_PILLOW_SUFFIXES, *_HEIF_SUFFIXES, *TIFF_SUFFIXES)

_ORIENTATION_TAG = 274
_JPEG = 6, 7  # TIFF's numbers for that compression.


def read_image(path: str | os.PathLike[str]) -> np.ndarray:
    """Read an image, turned as its EXIF orientation says and without its alpha channel.

    Parameters
    ----------
    path : path-like
        An image file with one of `IMAGE_SUFFIXES`, of at most `MAX_PIXELS` pixels.

    Returns
    -------
    ndarray of float32, shape (H, W) or (H, W, 3)
        Integer pixels are scaled to [0, 1], as `white_level` says. Floats are kept as they are.
    """
    return to_float(decode_image(path))


def decode_image(path: str | os.PathLike[str]) -> np.ndarray:
    """Like `read_image`, but the pixels keep the file's own type and values."""
    name = os.fspath(path)
    if Path(path).suffix.lower() in TIFF_SUFFIXES:
        pages = tiff_pages(path, 2)
        if len(pages) != 1:
            raise InputError(
                f"{name}: expected one image, but it holds several pages or none. Is it a stack?"
            )
        return pages[0](name)
    with reading(name, "an image"), _open(path) as image:
        check_size(image.height, image.width, name)
        pixels = _decode_with_pillow(image, path)
        orientation = image.getexif().get(_ORIENTATION_TAG, 1)
    return as_image(_upright(pixels, orientation), name)


def read_layout(path: Path) -> tuple[tuple[int, int], int, float]:
    """An image's stored rows and columns, its orientation, and a TIFF's pixels to a unit."""
    with reading(os.fspath(path), "an image"):
        if path.suffix.lower() not in TIFF_SUFFIXES:
            with _open(path) as image:
                return image.size[::-1], image.getexif().get(_ORIENTATION_TAG, 1), 1
        import tifffile

        with tifffile.TiffFile(path) as tiff:
            page = tiff.pages.first
            size = page.imagelength, page.imagewidth
            return size, page.tags.valueof(_ORIENTATION_TAG, 1), page.resolution[0]


def _open(path: str | os.PathLike[str]) -> Image.Image:
    if Path(path).suffix.lower() in _HEIF_SUFFIXES:
        import pi_heif

        pi_heif.register_heif_opener()
    with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
        return Image.open(path)  # MAX_PIXELS decides.


def tiff_pages(path: str | os.PathLike[str], limit: int) -> list[Callable[[str], np.ndarray]]:
    """A decoder for each of a TIFF's first ``limit`` images, leaving out thumbnails.

    Each takes the name that messages should use, and gives what `decode_image` would.
    """
    import tifffile

    name = os.fspath(path)
    with reading(name, "an image"), tifffile.TiffFile(path) as tiff:
        pages = list(islice((page for page in tiff.pages if not page.aspage().is_reduced), limit))
        places = [(page.offset, 0) for page in pages]
        if len(pages) < limit:
            # tifffile stops quietly where the chain of pages leads out of a truncated file.
            tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
            if tiff.filehandle.read(tiff.tiff.offsetsize) != bytes(tiff.tiff.offsetsize):
                raise InputError(f"{name}: the TIFF is cut short after {len(pages)} pages.")
            series = tiff.series[0]
            sizes = zip(series.axes, series.shape, strict=True)
            if sum(axis not in "YXS" and size > 1 for axis, size in sizes) > 1:
                raise InputError(
                    f"{name}: has the axes {series.axes}. Save one channel and time point, or RGB."
                )
            if series.is_truncated:  # ImageJ's files over 4 GB list only their first page.
                places = [
                    (pages[0].offset, i) for i in range(min(series.size // pages[0].size, limit))
                ]
    return [partial(_decode_tiff_page, path, *place) for place in places]


def has_pages(path: Path) -> bool:
    """Whether a file is a TIFF of several frames."""
    try:
        return path.suffix.lower() in TIFF_SUFFIXES and len(tiff_pages(path, 2)) > 1
    except InputError:  # Listing it gives it a row with the cause.
        return True


def _decode_tiff_page(
    path: str | os.PathLike[str], offset: int, following: int, name: str
) -> np.ndarray:
    """Decode the page at ``offset`` or, of the unlisted images after it, number ``following``."""
    import tifffile

    with reading(name, "an image"), tifffile.TiffFile(path) as tiff:
        tiff.filehandle.seek(offset)
        page = tifffile.TiffPage(tiff, index=0)
        check_size(page.imagelength, page.imagewidth, name)
        page.dataoffsets = tuple(start + following * page.nbytes for start in page.dataoffsets)
        if page.is_subsampled and page.compression not in _JPEG:
            raise InputError("its colours are subsampled YCbCr; save it as RGB")
        pixels = page.asarray()
        if page.axes == "SYX":
            pixels = np.moveaxis(pixels, 0, -1)
        pixels = _tiff_colors(page, pixels)
        orientation = page.tags.valueof(_ORIENTATION_TAG, 1)
    return as_image(_upright(pixels, orientation), name)


def _tiff_colors(page: Any, pixels: np.ndarray) -> np.ndarray:
    """A page's pixels as grey or RGB, whatever colour model it stores."""
    model = getattr(page.photometric, "name", str(page.photometric))
    if model == "PALETTE" and page.colormap is not None:
        return page.colormap.T[pixels]
    if model == "MINISWHITE":
        return ~pixels if pixels.dtype.kind in "bu" else pixels
    if model == "SEPARATED" and pixels.shape[2:] >= (4,) and pixels.dtype.kind == "u":
        inks = ~pixels[..., :4] / np.float32(white := np.iinfo(pixels.dtype).max)
        return (inks[..., :3] * inks[..., 3:] * white + 0.5).astype(pixels.dtype)
    if model == "YCBCR" and page.compression not in _JPEG:  # Its decoder gives RGB.
        return cv2.cvtColor(np.ascontiguousarray(pixels[..., [0, 2, 1]]), cv2.COLOR_YCrCb2RGB)
    if model not in ("MINISBLACK", "RGB", "YCBCR"):
        raise InputError(f"its colours are {model}; save it as RGB")
    return pixels


def _decode_with_pillow(image: Image.Image, path: str | os.PathLike[str]) -> np.ndarray:
    # Pillow cuts colour PNGs of 16 bits down to 8.
    if image.format == "PNG" and str(image.tile[0][3]).endswith(("RGB;16B", "A;16B")):  # type: ignore[attr-defined]
        import imagecodecs

        return imagecodecs.png_decode(Path(path).read_bytes())
    if image.format in ("JPEG", "MPO") and image.mode == "RGB":
        import imagecodecs

        # This saves Pillow's two copies, but would fill in a file that stops before its end marker.
        data = Path(path).read_bytes()
        if data.endswith(b"\xff\xd9"):
            return imagecodecs.jpeg8_decode(data, outcolorspace="RGB")
    if image.mode in ("L", "LA", "RGB", "RGBA", "I", "I;16", "F"):
        return np.asarray(image)
    return np.asarray(image.convert("L" if image.mode == "1" else "RGBA"))


def _upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Undo an orientation of the TIFF and EXIF standards, 1 to 8."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    return pixels


def upright_points(points: np.ndarray, size: tuple[int, int], orientation: int) -> np.ndarray:
    """Where rows and columns of a stored image of ``size`` lie once it is upright."""
    if orientation in (5, 6, 7, 8):
        points, size = points[:, ::-1], size[::-1]
    flips = np.array([orientation in (3, 4, 7, 8), orientation in (2, 3, 6, 7)])
    return np.where(flips, np.subtract(size, 1) - points, points)
