"""What the page needs to draw one fruit."""

import base64
import io
from typing import Any

import numpy as np
from PIL import Image

from skachene.counting.detection import Detection
from skachene.errors import InputError
from skachene.photographs.samples import Photo
from skachene.surface.shading import paint
from skachene.viz.globe import Globe

_UNSURE = 0.7  # Of the median confidence on the fruit, since each model has its own scale.
_REACH = 1.6  # Radii from a photographed fruit's middle, which hold the longest.
_LONGEST = 1600  # Pixels a side.


def describe_fruit(detection: Detection, photo: Photo | None) -> dict[str, Any]:
    """A fruit's points, with its shape and pictures, ready for JSON. It is a ``photo``'s first."""
    if detection.points is None:
        raise InputError("The model gives counts but no points, so there is nothing to correct.")
    confidence = detection.confidence
    unsure = []
    if confidence is not None and len(confidence):
        unsure = (confidence < _UNSURE * np.median(confidence)).tolist()
    points = {"status": detection.status, "predicted": detection.points.tolist(), "unsure": unsure}
    return points | (_describe_photo(photo) if photo else _describe_scan(detection))


def _describe_photo(photo: Photo) -> dict[str, Any]:
    """The whole picture, and a square about the fruit."""
    size = photo.pyramid.size
    center, radius = size / 2, size.max() / 2 / _REACH
    if photo.outlines:
        center, radius = photo.outlines[0].center, photo.outlines[0].radius
    views = {}
    ends = (center - _REACH * radius).clip(0), np.minimum(center + _REACH * radius, size)
    for name, (low, high) in {"whole": (0 * size, size), "close": ends}.items():
        step = max(1, (high - low).max() / _LONGEST)
        image, window = photo.pyramid.cut(low, np.ceil((high - low) / step).astype(int), step)
        corner = window.to_picture(np.full(2, -0.5))
        span = window.step * image.shape[:2]
        views[name] = {"image": _address(image), "corner": corner.tolist(), "span": span.tolist()}
    return {"photo": {"radius": float(radius), "views": views}}


def _describe_scan(detection: Detection) -> dict[str, Any]:
    globe = Globe.from_detection(detection)
    return {
        "globe": {
            "center": globe.center.tolist(),
            "frame": globe.frame.tolist(),
            "size": globe.size,
            "rows": len(globe.radius),
            "radius": base64.b64encode(globe.radius.astype("<f4").tobytes()).decode(),
            "valid": base64.b64encode(globe.valid.tobytes()).decode(),
        },
        "relief": _picture(globe, None),
        "color": None if globe.color is None else _picture(globe, globe.color),
    }


def _picture(globe: Globe, color: np.ndarray | None) -> str:
    """The skin as an image's address, hatched where the scan does not show it."""
    rows, columns = np.indices(globe.valid.shape)
    hatching = np.where((rows + columns) % 8 < 2, 0.3, 0.22)
    image = np.where(globe.valid[..., None], paint(globe.relief, color), hatching[..., None])
    return _address((image * 255).astype(np.uint8))


def _address(image: np.ndarray) -> str:
    stream = io.BytesIO()
    Image.fromarray(image).save(stream, "JPEG", quality=95, subsampling=0)
    return f"data:image/jpeg;base64,{base64.b64encode(stream.getvalue()).decode()}"
