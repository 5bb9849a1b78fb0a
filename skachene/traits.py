"""What breeders record of each fruit."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
from scipy.spatial.distance import pdist

from skachene import __version__
from skachene.counting.detection import Detection
from skachene.errors import InputError, describe_error
from skachene.estimators.samples import as_samples, sample_name
from skachene.numerics.matching import neighbor_distances
from skachene.projection.geometry import SphericalGeometry
from skachene.results.record import COLUMNS, Record
from skachene.results.status import Status
from skachene.results.units import millimetres_per_unit

if TYPE_CHECKING:
    import pandas as pd

# Each trait's power of length.
_POWERS = {
    "density": -2,
    "spacing_mean": 1,
    "spacing_std": 1,
    "length": 1,
    "width": 1,
    "area": 2,
    "volume": 3,
}


def measure(detection: Detection, units: str | float | None = None) -> dict[str, Any]:
    """The traits of one counted sample.

    Parameters
    ----------
    detection : Detection
    units : {"um", "mm", "cm", "m", "in"} or float, optional
        What one unit of the file is, by name or in millimetres. Files do not say, so without it
        the traits stay in the file's own unit. That of a stack is the unit of its ``pixel_size``.
        For an image, or a stack without one, give the millimetres that a pixel covers.

    Returns
    -------
    dict
        ``count``; ``density``, the achenes per area of the surface that was seen; ``spacing_mean``
        and ``spacing_std`` of the distance to the nearest achene; the body's ``length`` along its
        axis, its greatest ``width`` across it, its ``area`` and its ``volume``, all without leaves
        and holders, and with the pits smoothed over; and ``units``, ``"mm"`` or ``"file"``. What
        a sample cannot give is NaN: a flat map has no body, and a density has no spacing.
    """
    unit_length = detection.surface.unit_length
    scale = millimetres_per_unit(units) * (unit_length or 1)
    if unit_length is None and isinstance(units, str):
        raise InputError(
            f"{detection.name}: its pixels have no known size. Give units as the millimetres that "
            "a pixel covers, or give a stack its pixel_size."
        )
    traits = dict.fromkeys(_POWERS, math.nan)
    geometry = detection.surface.geometry
    if isinstance(geometry, SphericalGeometry):
        body, seen = _measure_body(geometry, detection.surface.valid)
        traits |= body
    else:
        seen = float(detection.surface.valid.sum())
    if seen:
        traits["density"] = detection.count / seen
    if detection.points is not None:
        traits |= _measure_spacing(detection.points)
    scaled = {name: value * scale ** _POWERS[name] for name, value in traits.items()}
    return {"count": detection.count, **scaled, "units": "file" if units is None else "mm"}


def trait_table(model: Any, X: Any, units: str | float | None = None) -> "pd.DataFrame":
    """Count samples, and return a row for each.

    The columns are those of ``skachene count``, with ``model`` and ``checksum`` empty. A
    sample that cannot be read has the status ``"error: <reason>"`` and no figures.

    Examples
    --------
    >>> from skachene import load_pretrained
    >>> from skachene.datasets import make_strawberries
    >>> meshes, _ = make_strawberries(1, random_state=0)
    >>> trait_table(load_pretrained(), meshes, units="mm")["status"].tolist()
    ['ok']
    """
    import pandas as pd

    from skachene.counting.prediction import detect_sample

    records = []
    for index, sample in enumerate(as_samples(X)):
        name = sample_name(sample, index)
        try:
            records.append(make_record(detect_sample(model, sample, name), units))
        except InputError as error:
            status = Status.of_failure(describe_error(error, name))
            records.append(Record(file=name, status=status, version=__version__))
    return pd.DataFrame([record.as_dict() for record in records], columns=COLUMNS)


def make_record(detection: Detection, units: str | float | None = None) -> Record:
    """The row of one counted sample."""
    return Record(
        file=detection.name,
        status=Status.of_count(detection.reasons),
        coverage=detection.coverage,
        agreement=detection.agreement,
        model_count=detection.count,
        version=__version__,
        **measure(detection, units),
    )


def correct_record(record: Record, points: np.ndarray, units: str | float | None) -> Record:
    """The row of a scan whose achenes are ``points``. ``units`` are those that it was made with."""
    seen = record.count / record.density if record.density else record.area * record.coverage
    spacing: dict[str, Any] = _measure_spacing(points * millimetres_per_unit(units))
    density = len(points) / seen if seen else math.nan
    return replace(record, count=len(points), corrected="yes", density=density, **spacing)


def _measure_spacing(points: np.ndarray) -> dict[str, float]:
    gaps = neighbor_distances(points) if len(points) > 1 else np.full(2, math.nan)
    return {"spacing_mean": float(gaps.mean()), "spacing_std": float(gaps.std(ddof=1))}


def _measure_body(geometry: SphericalGeometry, valid: np.ndarray) -> tuple[dict[str, float], float]:
    """The body's size, and the area of it that the map shows."""
    grid, body = geometry.grid, geometry.body
    if geometry.n_views > 1:
        shell = grid.shell(body) * np.float32(body.size)
        rise = geometry.radius.reshape(grid.shape) / shell - 1
        # What stands well off the shell is a leaf or a holder.
        radius = grid.blur(shell * (1 + rise / (1 + (rise / 0.1) ** 4)), 1.5)
    else:
        radius = grid.blur(geometry.radius.reshape(grid.shape), 1.5)
    south, east = grid.slopes(np.log(radius))
    pixels, angles = grid.solid_angles(max(1, grid.columns // 240))
    r, tilt = (x.reshape(valid.shape)[tuple(pixels.T)] for x in (radius, south**2 + east**2))
    areas = angles * r**2.0 * np.sqrt(1 + tilt)
    seen = float(areas[valid[tuple(pixels.T)]].sum())
    if geometry.n_views == 1:  # A band says nothing of the rest of the body.
        return {}, seen
    x, y, z = grid.frames[0] @ (grid.directions(pixels) * (r / body.size)[:, None])[angles > 0].T
    outline = cv2.convexHull(np.column_stack([x, y]).astype(np.float32))[:, 0]
    return {
        "length": float(np.ptp(z)) * body.size,
        "width": float(pdist(outline).max()) * body.size,
        "area": float(areas.sum()),
        "volume": float(angles @ r.astype(float) ** 3 / 3),
    }, seen
