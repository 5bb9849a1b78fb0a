"""Pictures that skachene wrote. A marked one's comment tells it from a photograph."""

import io
from pathlib import Path

import numpy as np
from PIL import Image, UnidentifiedImageError

MARKED_SUFFIX = ".fruit.jpg"
DEPTH_FILES = "depth.tif", "confidence.tif", "all_in_focus.png", "preview.png"
_SIGNATURE = "skachene marks"


def encode_marked(image: np.ndarray) -> bytes:
    """A picture as JPEG, for `sign_marked`."""
    stream = io.BytesIO()
    Image.fromarray(image).save(stream, "JPEG", quality=92, subsampling=0)
    return stream.getvalue()


def sign_marked(jpeg: bytes, comments: list[str]) -> bytes:
    """Put lines of ASCII in a JPEG's comment segment, which may follow its JFIF header."""
    text, end = "\n".join([_SIGNATURE, *comments]).encode(), 4 + int.from_bytes(jpeg[4:6])
    return jpeg[:end] + b"\xff\xfe" + (len(text) + 2).to_bytes(2) + text + jpeg[end:]


def read_marked(path: Path) -> list[str] | None:
    """The comments that `sign_marked` put in a file, or None if it is not one of those."""
    if not (path.name.endswith(MARKED_SUFFIX) and path.is_file()):
        return None
    try:
        with Image.open(path) as image:
            first, *rest = image.info.get("comment", b"").decode("latin-1").split("\n")
    except (UnidentifiedImageError, OSError):
        return None
    return rest if first == _SIGNATURE else None
