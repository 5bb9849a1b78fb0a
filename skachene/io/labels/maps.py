"""Export a scan's map as an image for 2D labelling tools, and take their points back to 3D."""

import os
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.ndimage import map_coordinates

from skachene.errors import InputError
from skachene.io.files.atomic import atomic_path
from skachene.io.files.reading import reading
from skachene.numerics.matching import merge_repeats
from skachene.surface import SurfaceMap
from skachene.surface.shading import paint, shade_relief

GEOMETRY_SUFFIX = ".map.npz"
# Two clicks on one achene, as an angle at the fruit's centre. Neighbours are 4° or more apart.
_SAME_POINT = np.radians(2.0)
_DIMMED = 0.55


def geometry_path(image: str | os.PathLike[str]) -> Path:
    """The file beside an exported image that holds each pixel's place on the scan."""
    return Path(image).with_suffix(GEOMETRY_SUFFIX)


def write_map(image: str | os.PathLike[str], surface: SurfaceMap) -> None:
    """Write a projected scan as a PNG ``image``, and its geometry beside it.

    The image shows the relief over the scan's colour. It is dimmed where another view shows the
    same place better, so that the bright parts show each achene once.
    """
    points = surface.to_points(surface.pixel_grid()).reshape(*surface.size, 3)
    center = np.nanmean(points, axis=(0, 1))
    light = np.where(surface.shares() >= 0.5, 255, 255 * _DIMMED) * surface.valid
    picture = paint(shade_relief(surface), surface.color) * light[..., None]
    with atomic_path(image) as png, atomic_path(geometry_path(image)) as npz:
        Image.fromarray(picture.astype(np.uint8)).save(png, format="PNG")
        offsets = (points - center).astype(np.float32)
        np.savez(npz, center=center, offsets=offsets, n_views=surface.geometry.n_views)


def is_map_of(image: str | os.PathLike[str], surface: SurfaceMap) -> bool:
    """Whether ``image`` was exported from a map with the geometry of ``surface``."""
    if not geometry_path(image).exists():
        return False
    center, offsets, _ = _read_geometry(image)
    if offsets.shape[:2] != surface.size:
        return False
    gaps = surface.to_points(surface.pixel_grid()) - center - offsets.reshape(-1, 3)
    return bool(np.median(np.abs(gaps)) < 0.1 * surface.geometry.pixel_size)


def lift_points(image: str | os.PathLike[str], pixels: np.ndarray) -> np.ndarray:
    """Convert ``(n, 2)`` pixels on an exported image to ``(m, 3)`` points on its scan.

    An achene that was marked in both views, or at both ends of one, gives a single point.
    """
    center, offsets, n_views = _read_geometry(image)
    height, width = offsets.shape[:2]
    outside = ((pixels < -1) | (pixels > (height, width))).any(axis=1)
    if outside.any():
        row, column = pixels[outside][0]
        raise InputError(
            f"{image}: a label at row {row:g}, column {column:g} is outside its "
            f"{height} rows and {width} columns."
        )
    rows = height // n_views
    views = np.clip((pixels[:, 0] + 0.5) // rows, 0, n_views - 1)
    where = [np.clip(pixels[:, 0], views * rows, (views + 1) * rows - 1), pixels[:, 1]]
    points = np.column_stack(
        [
            map_coordinates(offsets[..., i], where, float, order=1, mode="grid-wrap")
            for i in range(3)
        ]
    )
    # The two ends of a view meet on the fruit, so each half of it counts as a view.
    halves = 2 * views + (pixels[:, 1] > width / 2)
    reach = _SAME_POINT * np.median(np.linalg.norm(points, axis=1)) if len(points) else 0
    points, weights = merge_repeats(points, halves, np.ones(len(points)), reach)
    return center + points[weights > 0]


def _read_geometry(image: str | os.PathLike[str]) -> tuple[np.ndarray, np.ndarray, int]:
    path = geometry_path(image)
    with reading(os.fspath(path), "a map's geometry"), np.load(path) as stored:
        return stored["center"], stored["offsets"], int(stored["n_views"])
