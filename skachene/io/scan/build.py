"""Build a ``Scan`` from arrays and colours, and join the parts of a scene into one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from skachene.errors import InputError
from skachene.io.files.limits import check_size
from skachene.io.images.pixels import white_level
from skachene.io.scan import Scan, Texture

_LARGEST_COORDINATE = 1e30  # Beyond this lie only garbage bytes, and products overflow.
_BRIGHTEST_FRACTION = 2  # Reconstruction can overshoot 1.


def make_scan(vertices: Any, faces: Any = None, colors: Any = None) -> Scan:
    """Check the arrays of one part, and give them the types that ``Scan`` promises."""
    vertices = np.asarray(vertices)
    faces = np.empty((0, 3), np.int32) if faces is None or not len(faces) else np.asarray(faces)
    if vertices.size and (vertices.shape[1:] != (3,) or faces.shape[1:] != (3,)):
        raise InputError("a point or face is incomplete, so it is damaged or truncated")
    check_size(points=0 if len(faces) else len(vertices), faces=len(faces))
    if vertices.size and not len(faces) and not _is_bounded(vertices):
        returned = np.isfinite(vertices).all(axis=1)  # Scanners mark a missing return so.
        vertices, colors = vertices[returned], None if colors is None else colors[returned]
    if not vertices.size:
        raise InputError("it holds no points")
    if not _is_bounded(vertices):
        first = np.argmin((np.abs(vertices) < _LARGEST_COORDINATE).all(axis=1))
        raise InputError(f"point {first} has a non-finite coordinate (NaN or infinite)")
    if len(faces) and not 0 <= faces.min() <= faces.max() < len(vertices):
        index = faces.max() if faces.min() >= 0 else faces.min()
        raise InputError(
            f"a face index ({index:.0f}) is out of range for {len(vertices):,} vertices"
        )
    return Scan(
        vertices=np.ascontiguousarray(vertices, dtype=np.float64),
        faces=np.ascontiguousarray(faces, dtype=np.int32),
        colors=None if colors is None else to_rgb(colors),
    )


def _is_bounded(vertices: np.ndarray) -> bool:
    return (
        -_LARGEST_COORDINATE < float(vertices.min()) <= float(vertices.max()) < _LARGEST_COORDINATE
    )


def triangulate(polygons: Any) -> np.ndarray:
    """Cut polygons, in rows or in a list, into fans of triangles, in order."""
    if getattr(polygons, "ndim", 1) == 2:
        if polygons.shape[1] == 3:
            if polygons.strides[1] == polygons.itemsize:  # Whole rows copy faster than numbers.
                return polygons.view(f"V{3 * polygons.itemsize}").copy().view(polygons.dtype)
            return polygons
        fan = [(0, i, i + 1) for i in range(1, polygons.shape[1] - 1)]
        return polygons[:, fan].reshape(-1, 3) if fan else np.empty((0, 3))
    return np.array([(p[0], p[i], p[i + 1]) for p in polygons for i in range(1, len(p) - 1)])


def to_rgb(colors: Any) -> np.ndarray:
    """Convert RGB or RGBA rows (of 8 to 16 bits, or fractions of 1) to ``(n, 3)`` bytes."""
    colors = np.asarray(colors)
    if colors.dtype == np.uint8:
        return np.stack([colors[:, 0], colors[:, 1], colors[:, 2]], axis=1)  # Faster than a slice.
    colors = np.nan_to_num(colors[:, :3].astype(np.float32), posinf=0)
    top = min(colors.max(), 2**16 - 1)
    scale = 255 if top < _BRIGHTEST_FRACTION else 255 / white_level(np.dtype(int), top)
    return np.clip(colors * scale + 0.5, 0, 255).astype(np.uint8)


def split_corners(scan: Scan) -> Scan:
    """Give each face three vertices of its own, so that faces can differ in colour or ``uv``."""
    corners = scan.faces.ravel()
    return Scan(
        vertices=scan.vertices.take(corners, axis=0),
        faces=np.arange(len(corners), dtype=np.int32).reshape(-1, 3),
        colors=None if scan.colors is None else scan.colors.take(corners, axis=0),
    )


def with_face_colors(scan: Scan, colors: Any) -> Scan:
    """Colour each face, unless all have one colour."""
    colors = to_rgb(colors)
    if is_plain(colors):
        return replace(scan, colors=np.tile(colors[0], (len(scan.vertices), 1)))
    return replace(split_corners(scan), colors=np.repeat(colors, 3, axis=0))


def from_linear(colors: Any) -> np.ndarray:
    """Convert fractions of linear light to those of sRGB."""
    colors = np.clip(np.nan_to_num(np.asarray(colors, np.float32)), 0, 1)
    return np.where(colors < 0.0031308, 12.92 * colors, 1.055 * colors ** (1 / 2.4) - 0.055)


def with_color(scan: Scan, color: Any) -> Scan:
    """Give a scan one colour, in fractions of 1, unless its vertices have their own."""
    if has_colors(scan):
        return scan
    return replace(scan, colors=np.tile(to_rgb([color]), (len(scan.vertices), 1)))


def has_colors(scan: Scan) -> bool:
    """Whether the vertices differ in colour."""
    return scan.colors is not None and not is_plain(scan.colors)


def with_texture(
    scan: Scan, uv: Any, image: np.ndarray | str, wrap: tuple[str, str] = ("repeat", "repeat")
) -> Scan:
    """Cover every face with one ``image``. Text in its place says why it could not be read."""
    if isinstance(image, str):
        return scan if has_colors(scan) else replace(scan, lost_color=(image,))
    if is_plain(image) or not len(scan.faces):
        return with_color(scan, image[0, 0] / 255)
    if np.shape(uv) != (len(scan.vertices), 2):
        raise InputError("its texture coordinates do not match its vertices")
    uv = np.nan_to_num(np.asarray(uv, dtype=np.float32), posinf=0, neginf=0)
    return replace(scan, uv=uv, textures=(Texture(image, 0, len(scan.faces), wrap),))


def is_plain(colors: np.ndarray) -> bool:
    """Whether an array whose last axis is RGB holds a single colour."""
    flat = colors.reshape(-1)
    return all(np.array_equal(values[3:], values[:-3]) for values in (flat[:300], flat))


def join(parts: Sequence[Scan]) -> Scan:
    """Make one scan of several. A part without colour is white, as in glTF."""
    if not parts:
        raise InputError("it holds no points")
    if len(parts) == 1:
        return parts[0]
    first_vertex = np.cumsum([0] + [len(part.vertices) for part in parts]).tolist()
    first_face = np.cumsum([0] + [len(part.faces) for part in parts]).tolist()

    def gather(field: str, filler: np.ndarray) -> np.ndarray | None:
        if all(getattr(part, field) is None for part in parts):
            return None
        values = np.tile(filler, (first_vertex[-1], 1))
        for part, start in zip(parts, first_vertex, strict=False):
            if getattr(part, field) is not None:
                values[start : start + len(part.vertices)] = getattr(part, field)
        return values

    return Scan(
        vertices=np.concatenate([part.vertices for part in parts]),
        faces=np.concatenate([part.faces + first_vertex[i] for i, part in enumerate(parts)]),
        colors=gather("colors", np.full(3, 255, np.uint8)),
        uv=gather("uv", np.zeros(2, np.float32)),
        textures=tuple(
            replace(texture, start=texture.start + first_face[i], stop=texture.stop + first_face[i])
            for i, part in enumerate(parts)
            for texture in part.textures
        ),
        lost_color=tuple(dict.fromkeys(cause for part in parts for cause in part.lost_color)),
    )


def move(part: Scan, matrix: np.ndarray) -> Scan:
    """Apply a 4 × 4 transform."""
    if np.array_equal(matrix, np.eye(4)):
        return part
    vertices = part.vertices @ matrix[:3, :3].T + matrix[:3, 3]
    if not _is_bounded(vertices):
        raise InputError("a part's transform is not finite")
    return replace(part, vertices=vertices)
