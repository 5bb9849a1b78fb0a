"""The traits of a fruit."""

import math
from typing import Any

import numpy as np

from skachene.counting.detection import Detection
from skachene.numerics.matching import neighbor_distances
from skachene.numerics.threads import serial_blas
from skachene.results.traits import TRAITS
from skachene.surface import FEWEST_ACHENES
from skachene.traits.achenes import measure_achenes, unit_scale
from skachene.traits.body import Shape, find_shape

_THIRDS = "tip", "middle", "shoulder"
_LEAST_READ = 0.15  # Of a third's skin. A photograph reads about a third of it.
_MOSTLY_READ = 0.6  # Of the best third's share, in each: with less, positions lean to that one.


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
        ``count``, ``total`` with ``total_low`` and ``total_high``, each trait that the manual's
        page on traits defines, and ``units``, which is ``"mm"`` or ``"file"``. What a sample
        cannot give is NaN: a flat map has no body, a density has no spacing, and a photograph has
        no ``thickness``, ``area``, ``volume`` or ``height_median``.
    """
    return measure_all(detection, units)[0]


@serial_blas
def measure_all(
    detection: Detection, units: str | float | None
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """`measure`, and the columns that `achene_table` puts beside the points."""
    scale, shape = unit_scale(detection, units), find_shape(detection)
    achenes = measure_achenes(detection, shape, scale)
    traits = dict.fromkeys(TRAITS, math.nan) | shape.sizes | achenes.colors
    traits |= _measure_density(shape, detection)
    if len(shape.spaced) > 1:
        gaps = neighbor_distances(shape.spaced)
        traits |= {"spacing_mean": float(gaps.mean()), "spacing_std": float(gaps.std(ddof=1))}
    traits["length_to_width"] = traits["length"] / traits["width"]
    traits = {name: value * scale ** TRAITS[name].power for name, value in traits.items()}
    for name in "size", "height":
        traits |= _summarize(name, achenes.columns[name])
    totals = dict(zip(("total", "total_low", "total_high"), detection.total, strict=True))
    counts = {"count": detection.count, **totals}
    return traits | counts | {"units": "file" if units is None else "mm"}, achenes.columns


def _measure_density(shape: Shape, detection: Detection) -> dict[str, float]:
    """The achenes per area of the skin that was read, in all and along the axis."""
    if shape.cells is None or not (seen := float(shape.cells.areas @ shape.cells.read)):
        return {}
    if detection.points is None:
        return {"density": detection.count / seen}
    traits = {"density": float(shape.is_counted.sum() / seen)}
    areas, read, positions = shape.cells
    if np.isnan(positions).any():
        return traits
    whole, known, found = (
        np.histogram(places, len(_THIRDS), (0, 1), weights=weights.astype(float))[0]
        for places, weights in [
            (positions, areas),
            (positions, areas * read),
            (shape.positions, shape.is_counted),
        ]
    )
    shares = known / np.maximum(whole, 1e-300)
    for third, share, area, count in zip(_THIRDS, shares, known, found, strict=True):
        traits[f"density_{third}"] = float(count / area) if share > _LEAST_READ else math.nan
    is_even = shares.min() > _MOSTLY_READ * shares.max()
    return traits | (_summarize("position", shape.positions) if is_even else {})


def _summarize(name: str, values: np.ndarray) -> dict[str, float]:
    values = values[np.isfinite(values)]
    if len(values) < FEWEST_ACHENES:
        return {}
    lower, median, upper = np.quantile(values, [0.25, 0.5, 0.75]).tolist()
    return {f"{name}_median": median, f"{name}_iqr": upper - lower}
