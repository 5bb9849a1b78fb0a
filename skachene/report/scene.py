"""What the page needs to draw one fruit."""

import base64
import io
from typing import Any

import numpy as np
from PIL import Image

from skachene.counting.detection import Detection
from skachene.errors import InputError
from skachene.surface.shading import paint
from skachene.viz.globe import Globe

_UNSURE = 0.7  # Of the median confidence on the fruit, since each model has its own scale.


def describe_fruit(detection: Detection) -> dict[str, Any]:
    """A fruit's shape, pictures and points, ready for JSON."""
    if detection.points is None:
        raise InputError("The model gives counts but no points, so there is nothing to correct.")
    globe = Globe.from_detection(detection)
    confidence = detection.confidence
    unsure = []
    if confidence is not None and len(confidence):
        unsure = (confidence < _UNSURE * np.median(confidence)).tolist()
    return {
        "status": detection.status,
        "predicted": detection.points.tolist(),
        "unsure": unsure,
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
    stream = io.BytesIO()
    Image.fromarray((image * 255).astype(np.uint8)).save(stream, "JPEG", quality=95, subsampling=0)
    return f"data:image/jpeg;base64,{base64.b64encode(stream.getvalue()).decode()}"
