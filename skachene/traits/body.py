"""What each kind of map says of the fruit's body, in one form."""

from dataclasses import dataclass, field

import numpy as np

from skachene.counting.detection import Detection
from skachene.photographs.body import Side
from skachene.photographs.geometry import PhotoGeometry
from skachene.projection.geometry import SphericalGeometry
from skachene.projection.sizes import Cells, find_widest, measure_body


@dataclass(frozen=True, eq=False)
class Shape:
    """A fruit's ``sizes`` and skin, and where a detection's achenes lie on it.

    ``positions`` are each one's along the axis. ``is_counted`` says which lie on the cells that
    were read, and ``spaced`` holds those whose distances can be trusted, in space.
    """

    sizes: dict[str, float]
    cells: Cells | None
    positions: np.ndarray
    is_counted: np.ndarray
    spaced: np.ndarray = field(default_factory=lambda: np.zeros((0, 3)))


def find_shape(detection: Detection) -> Shape:
    """Measure a scan's body, a photograph's outline, or a flat map."""
    geometry = detection.surface.geometry
    points = np.zeros((0, geometry.ndim)) if detection.points is None else detection.points
    points = points.reshape(-1, geometry.ndim)
    is_read = np.ones(len(points), bool) if detection.skin is None else detection.is_read(points)
    nowhere = np.full(len(points), np.nan)
    if isinstance(geometry, SphericalGeometry):
        masks = detection.surface.valid, detection.readable, detection.skin
        sizes, cells, axis = measure_body(geometry, *masks, detection.whole)
        return Shape(sizes, cells, (points @ axis[:3] + axis[3]).clip(0, 1), is_read, points)
    if not isinstance(geometry, PhotoGeometry):
        cells = Cells(np.array([detection.readable.sum()]), np.ones(1, bool), np.full(1, np.nan))
        return Shape({}, cells, nowhere, is_read, points)
    if (body := geometry.body) is None or not geometry.is_whole:
        return Shape({}, None, nowhere, is_read)

    side, (places, faces) = Side.of(body, detection.is_read, points), body.lift(points)
    along, across = body.position(side.places[:, 2]), side.places[:, 0]
    sizes = {"length": body.length, "width": body.width}
    sizes |= {} if body.is_end_on else {"widest_at": find_widest(along, across)}
    positions = body.position(places[:, 2])
    if not side.is_enough:
        return Shape(sizes, None, positions, is_read)
    cells = Cells(side.areas, side.read, along)
    return Shape(sizes, cells, positions, faces & detection.is_read(points), side.points)
