"""A small picture of one fruit with its achenes marked, quick enough to draw for every count."""

import cv2
import numpy as np

from skachene.counting.detection import Detection
from skachene.numerics.threads import serial_blas
from skachene.projection.body import polar
from skachene.projection.geometry import SphericalGeometry

SIDE = 192
MARK = 25, 211, 255
_PLASTER = 196, 188, 178
SHIFT = 4  # OpenCV takes places in sixteenths of a pixel.


@serial_blas
def draw_thumbnail(detection: Detection) -> bytes:
    """A JPEG of a photographed fruit, or of a scanned one's widest side with the tip down."""
    points = np.zeros((0, 3)) if detection.points is None else detection.points
    is_scan = isinstance(detection.surface.geometry, SphericalGeometry)
    image, marks = (_side_view if is_scan else _reduce)(detection, points)
    for mark in np.round(marks[:, ::-1] * 2**SHIFT).astype(int).tolist():
        cv2.circle(image, mark, 2**SHIFT, MARK, -1, cv2.LINE_AA, SHIFT)
    pixels = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()


def _reduce(detection: Detection, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    surface = detection.surface
    image = surface.color
    if image is None:
        grey = cv2.normalize(surface.height, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)  # type: ignore[call-overload]
        image = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
    size = np.ceil(np.multiply(surface.size, SIDE / max(surface.size))).astype(int)
    marks = (surface.to_pixels(points) + 0.5) * size / surface.size - 0.5
    return cv2.resize(image, size[::-1].tolist(), interpolation=cv2.INTER_AREA), marks


def _side_view(detection: Detection, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The near half of the skin, as on a ball that is stretched to the fruit's outline."""
    surface, geometry = detection.surface, detection.surface.geometry
    assert isinstance(geometry, SphericalGeometry)
    frame = detection.whole.frame if detection.whole else None
    right, away, up = geometry.body.upright_frame() if frame is None else frame
    camera = np.array([-up, right, -away])  # Down, right, and towards the viewer.
    turns = np.linspace(-np.pi, np.pi, 121)
    rim = np.column_stack([np.cos(turns), np.sin(turns)])
    reach = geometry.body.radius(rim @ camera[:2])
    reach *= 0.96 * SIDE / np.ptp(rim * reach[:, None], axis=0).max()
    outline = rim * reach[:, None]
    middle = (SIDE - 1 - outline.max(axis=0) - outline.min(axis=0)) / 2

    def reach_towards(offsets: np.ndarray) -> np.ndarray:
        return np.interp(np.arctan2(offsets[:, 1], offsets[:, 0]), turns, reach)[:, None]

    offsets = np.indices((SIDE, SIDE)).reshape(2, -1).T - middle
    flat = offsets / reach_towards(offsets)
    facing = np.sqrt((1 - np.square(flat).sum(axis=1)).clip(0))
    inside = facing > 0
    directions = np.column_stack([flat[inside], facing[inside]]) @ camera
    pixels = geometry.grid.best_pixels(directions)
    is_seen = surface.lookup(surface.valid, pixels)
    rows, columns = np.round(pixels).astype(int).T
    at = rows.clip(0, surface.size[0] - 1), columns % surface.size[1]
    relief = surface.channel("relief")[at] if "relief" in surface.names else 0
    light = (0.55 + 0.5 * facing[inside]) * (1 + 0.15 * np.tanh(relief))
    color = np.array([_PLASTER]) if surface.color is None else surface.color[at]
    image = np.full((SIDE * SIDE, 3), 255, np.uint8)
    image[inside] = np.where(is_seen[:, None], color * light[:, None], 225).clip(0, 255)

    seen = polar(points - geometry.center)[0] @ camera.T
    seen = seen[seen[:, 2] > 0.15, :2]
    return image.reshape(SIDE, SIDE, 3), middle + seen * reach_towards(seen)
