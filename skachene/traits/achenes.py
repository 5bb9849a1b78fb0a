"""The traits of each achene."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from skachene.counting.detection import Detection
from skachene.errors import InputError
from skachene.io.labels.write import point_columns
from skachene.numerics.matching import neighbor_distances
from skachene.numerics.threads import serial_blas
from skachene.photographs.geometry import PhotoGeometry
from skachene.projection.geometry import SphericalGeometry
from skachene.results.units import millimetres_per_unit
from skachene.surface import FEWEST_ACHENES, SurfaceMap
from skachene.traits.body import Shape, find_shape
from skachene.traits.color import is_grey, measure_colors, measure_outlines
from skachene.traits.relief import measure_relief
from skachene.traits.spokes import Spokes, foreshorten

if TYPE_CHECKING:
    import pandas as pd

_REACH = 0.62  # Of the distance to an achene's neighbours: a little beyond the ridge between.
_MOST_REACH = 0.2  # Of the fruit's radius.
_FACING = 0.7  # The cosine beyond which a picture foreshortens an achene too much.
# The vertices or pixels that a fruit's usual achene must be long, and apart from its neighbours.
_LEAST_LENGTH, _LEAST_GAP = 3.5, 8.5
_LEAST_OUTLINED = 0.5  # With a smaller share of its achenes, a fruit's outlines are chance.


@dataclass(frozen=True, eq=False)
class Achenes:
    """``columns`` of one value a point, NaN where it cannot be told, and the fruit's ``colors``."""

    columns: dict[str, np.ndarray]
    colors: dict[str, float]


@serial_blas
def achene_table(detection: Detection, units: str | float | None = None) -> "pd.DataFrame":
    """A row for each achene of one counted sample.

    Parameters
    ----------
    detection : Detection
    units : str or float, optional
        As for `measure`. They convert ``size`` and ``height``, and the points stay as they are.

    Returns
    -------
    DataFrame
        ``x``, ``y`` and ``z``, or ``row`` and ``column``; ``confidence``; ``size``, its length;
        ``height``, its top above the skin between achenes, which is negative if it is sunken; and
        ``position``, its place on the axis from 0 at the tip to 1 at the calyx. What the sample
        cannot give is NaN: only a scan gives ``height``.

    Examples
    --------
    >>> from skachene import detect, load_pretrained
    >>> from skachene.datasets import make_strawberries
    >>> (detection,) = detect(load_pretrained(), make_strawberries(1, random_state=0)[0])
    >>> list(achene_table(detection, units="mm"))
    ['x', 'y', 'z', 'confidence', 'size', 'height', 'position']
    """
    import pandas as pd

    if detection.points is None:
        raise TypeError("A DensityCounter gives no points: use GNetCounter or NMSCounter.")
    achenes = measure_achenes(detection, find_shape(detection), unit_scale(detection, units))
    points = detection.points.reshape(-1, detection.surface.geometry.ndim)
    return pd.DataFrame(point_columns(points, None) | achenes.columns)


def unit_scale(detection: Detection, units: str | float | None) -> float:
    """The factor from the coordinates of a detection's points to the lengths that are reported."""
    scale, unit_length = millimetres_per_unit(units), detection.surface.unit_length
    if unit_length is None and isinstance(units, str):
        raise InputError(
            f"{detection.name}: its pixels have no known size. Give units as the millimetres that "
            "a pixel covers, or give a stack its pixel_size."
        )
    return scale * (unit_length or 1)


def measure_achenes(detection: Detection, shape: Shape, scale: float) -> Achenes:
    """Measure the achenes that lie on skin where they can be told."""
    surface, colors = detection.surface, {}
    sizes, heights, unknown = np.full((3, len(shape.positions)), np.nan)
    if detection.points is not None and len(sizes) >= FEWEST_ACHENES:
        _, used = np.unique(detection.points, axis=0, return_index=True)
        used = used[detection.is_read(detection.points[used])]
        if len(used) >= FEWEST_ACHENES:
            is_scan = isinstance(surface.geometry, SphericalGeometry)
            measure = _measure_scan if is_scan else _measure_picture
            spokes, sizes[used], heights[used], is_clear = measure(
                detection, detection.points[used]
            )
            if surface.color is not None and is_clear.any() and not is_grey(surface.color):
                colors = measure_colors(spokes, surface.color, is_clear)
    confidence = unknown if detection.confidence is None else detection.confidence
    columns = {"size": sizes * scale, "height": heights * scale, "position": shape.positions}
    return Achenes({"confidence": confidence} | columns, colors)


_Measured = tuple[Spokes, np.ndarray, np.ndarray, np.ndarray]  # Sizes, heights, which face us.


def _measure_scan(detection: Detection, points: np.ndarray) -> _Measured:
    geometry = detection.surface.geometry
    assert isinstance(geometry, SphericalGeometry)
    gaps = neighbor_distances(points, 3).mean(axis=1)
    reach = np.minimum(_REACH * gaps, _MOST_REACH * geometry.body.size)
    spokes, sizes, heights = measure_relief(detection.surface, points, reach, detection.is_read)
    resolution = geometry.body.size * np.radians(max(geometry.spacing, geometry.delta))
    sizes = _unless_chance(sizes)
    if _is_coarse(sizes, gaps, resolution):
        sizes[:] = heights[:] = np.nan
    return spokes, sizes, heights, np.ones(len(points), bool)


def _measure_picture(detection: Detection, points: np.ndarray) -> _Measured:
    surface, geometry = detection.surface, detection.surface.geometry
    places, slopes, is_clear = points, np.zeros_like(points, float), np.ones(len(points), bool)
    is_known = not isinstance(geometry, PhotoGeometry)  # Whether the skin's tilt is.
    if isinstance(geometry, PhotoGeometry) and geometry.body and geometry.is_whole:
        places, normals = geometry.body.surface_at(points)
        is_clear, is_known = normals[:, 1] > _FACING, True
        slopes = normals[:, ::2] @ geometry.body.frame / np.maximum(normals[:, 1:2], _FACING)
    gaps = neighbor_distances(places, 3).mean(axis=1)
    axes = foreshorten(slopes) * (_REACH * gaps / geometry.pixel_size)[:, None, None]
    spokes = Spokes(surface, surface.to_pixels(points), axes, _REACH * gaps)
    sizes, heights = np.full((2, len(points)), np.nan)
    if is_known and is_clear.any() and (color := _picture(surface)) is not None:
        sizes[is_clear] = _unless_chance(measure_outlines(spokes, color)[is_clear])
        if _is_coarse(sizes, gaps, max(1, geometry.pixel_size)):
            sizes[:] = np.nan
    return spokes, sizes, heights, is_clear


def _picture(surface: SurfaceMap) -> np.ndarray | None:
    """The map's colours, unless blur has spread its achenes."""
    is_blurred = any(getattr(reason, "code", "") == "blurred" for reason in surface.concerns)
    return None if is_blurred else surface.color


def _unless_chance(sizes: np.ndarray) -> np.ndarray:
    return sizes if np.isfinite(sizes).mean() >= _LEAST_OUTLINED else sizes * np.nan


def _is_coarse(sizes: np.ndarray, gaps: np.ndarray, resolution: float) -> bool:
    known = sizes[np.isfinite(sizes)]
    is_short = len(known) > 0 and np.median(known) < _LEAST_LENGTH * resolution
    return bool(is_short or np.median(gaps) < _LEAST_GAP * resolution)
