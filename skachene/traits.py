"""What breeders record of each fruit."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from skachene import __version__
from skachene.counting.detection import Detection
from skachene.errors import InputError, describe_error
from skachene.estimators.samples import as_samples, sample_name
from skachene.numerics.matching import neighbor_distances
from skachene.photographs.body import Side
from skachene.photographs.geometry import PhotoGeometry
from skachene.projection.geometry import SphericalGeometry
from skachene.projection.sizes import measure_body
from skachene.results.record import COLUMNS, Record
from skachene.results.status import Reason, Status
from skachene.results.units import millimetres_per_unit
from skachene.splitting import detect_each_fruit

if TYPE_CHECKING:
    import pandas as pd

_NARROWEST, _WIDEST = 6, 130  # Millimetres. A strawberry beyond these is a mistake of units.
# Each trait's power of length.
_POWERS = {
    "density": -2,
    "spacing_mean": 1,
    "spacing_std": 1,
    "length": 1,
    "width": 1,
    "thickness": 1,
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
        ``count``; ``total``, the estimate for the whole fruit, with its 90% interval from
        ``total_low`` to ``total_high``; ``density``, the achenes per area of the skin on which they
        could be told; ``spacing_mean`` and ``spacing_std`` of the distance to the nearest achene;
        the body's ``length`` along its axis, its greatest ``width`` across it, its ``thickness``
        across both, its ``area`` and its ``volume``, all without leaves and holders, and with the
        pits smoothed over; and ``units``, ``"mm"`` or ``"file"``. What a sample cannot give is NaN:
        a flat map has no body, and a density has no spacing. A photograph has no ``thickness``,
        ``area`` or ``volume``, and one that looks down the axis has only a ``width``.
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
        frame = detection.whole.frame if detection.whole else None
        body, seen = measure_body(geometry, detection.readable, detection.skin, frame)
        traits |= body
    else:
        seen = float(detection.readable.sum())
    if isinstance(geometry, PhotoGeometry):
        traits |= _measure_side(geometry, detection)
    else:
        traits["density"] = detection.count_readable() / seen if seen else math.nan
        traits |= {} if detection.points is None else _measure_spacing(detection.points)
    scaled = {name: value * scale ** _POWERS[name] for name, value in traits.items()}
    totals = dict(zip(("total", "total_low", "total_high"), detection.total, strict=True))
    return {
        "count": detection.count,
        **totals,
        **scaled,
        "units": "file" if units is None else "mm",
    }


def trait_table(model: Any, X: Any, units: str | float | None = None) -> "pd.DataFrame":
    """Count samples, and return a row for each fruit.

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

    records = []
    for index, sample in enumerate(as_samples(X)):
        name = sample_name(sample, index)
        try:
            records += make_records(detect_each_fruit(model, sample, name), name, units)
        except InputError as error:
            status = Status.of_failure(describe_error(error, name))
            records.append(Record(file=name, status=status, version=__version__))
    return pd.DataFrame([record.as_dict() for record in records], columns=COLUMNS)


def make_records(fruit: list[Detection], file: str, units: str | float | None) -> list[Record]:
    """The rows of one sample's counted fruit."""
    records = []
    for number, found in enumerate(fruit, 1):
        traits, reasons = measure(found, units), found.reasons
        if units is not None and (traits["width"] < _NARROWEST or traits["width"] > _WIDEST):
            reasons += (Reason("odd_size", f"{traits['width']:.3g}"),)
        records.append(
            Record(
                file=file,
                fruit=number,
                status=Status.of_count(reasons),
                coverage=found.coverage,
                agreement=found.agreement,
                model_count=found.count,
                version=__version__,
                **traits,
            )
        )
    return records


def correct_record(record: Record, points: np.ndarray, units: str | float | None) -> Record:
    """The row of a scan whose achenes are ``points``. ``units`` are those that it was made with."""
    seen = record.count / record.density if record.density else record.area * record.coverage
    spacing: dict[str, Any] = _measure_spacing(points * millimetres_per_unit(units))
    if points.shape[1] == 2:  # Distances in a picture are foreshortened.
        spacing = dict.fromkeys(spacing, math.nan)
    density = len(points) / seen if seen else math.nan
    # The interval was about the model's count, and the total holds only if nothing is hidden.
    total = len(points) if record.total == record.count else math.nan
    counts: dict[str, Any] = {
        "count": len(points),
        "total": total,
        "total_low": math.nan,
        "total_high": math.nan,
    }
    return replace(record, corrected="yes", density=density, **counts | spacing)


def _measure_side(geometry: PhotoGeometry, detection: Detection) -> dict[str, float]:
    """What the outline gives as a body of revolution, if it is the whole fruit's."""
    if geometry.body is None or not geometry.is_whole:
        return {}
    sizes = {"length": geometry.body.length, "width": geometry.body.width}
    if detection.points is None:
        return sizes
    side = Side.of(geometry.body, detection.is_read, detection.points)
    if not side.is_enough:
        return sizes
    return sizes | {"density": side.density} | _measure_spacing(side.points)


def _measure_spacing(points: np.ndarray) -> dict[str, float]:
    gaps = neighbor_distances(points) if len(points) > 1 else np.full(2, math.nan)
    return {"spacing_mean": float(gaps.mean()), "spacing_std": float(gaps.std(ddof=1))}
