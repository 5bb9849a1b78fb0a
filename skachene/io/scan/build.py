"""Build a ``Scan`` from arrays or trimesh objects, and join the parts of a scene into one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from skachene.errors import InputError
from skachene.io.files.limits import MAX_TEXTURE_PIXELS, check_size
from skachene.io.scan import Scan, Texture

_LARGEST_COORDINATE = 1e30  # Beyond this lie only garbage bytes, and products overflow.


def make_scan(vertices: Any, faces: Any = None, colors: Any = None) -> Scan:
    """Check the arrays of one part, and give them the types that ``Scan`` promises."""
    vertices = np.asarray(vertices)
    faces = np.empty((0, 3), np.int32) if faces is None or not len(faces) else np.asarray(faces)
    if not vertices.size:
        raise InputError("it holds no points")
    if vertices.shape[1:] != (3,) or faces.shape[1:] != (3,):
        raise InputError("a point or face is incomplete, so it is damaged or truncated")
    check_size(points=0 if len(faces) else len(vertices), faces=len(faces))
    if (
        not -_LARGEST_COORDINATE
        < float(vertices.min())
        <= float(vertices.max())
        < _LARGEST_COORDINATE
    ):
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


def to_rgb(colors: Any) -> np.ndarray:
    """Convert RGB or RGBA rows (bytes, 16-bit or fractions of 1) to ``(n, 3)`` bytes."""
    colors = np.asarray(colors)
    if colors.dtype == np.uint8:
        return np.stack([colors[:, 0], colors[:, 1], colors[:, 2]], axis=1)  # Faster than a slice.
    colors = np.nan_to_num(colors[:, :3].astype(np.float32))
    top = colors.max()
    scale = 255 if top <= 1.01 else 1 if top <= 255 else 1 / 257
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


def with_texture(scan: Scan, uv: Any, pixels: np.ndarray) -> Scan:
    """Cover every face with one image."""
    uv = np.nan_to_num(np.asarray(uv, dtype=np.float32), posinf=0, neginf=0)
    return replace(scan, uv=uv, textures=(Texture(pixels, 0, len(scan.faces)),))


def texture_pixels(image: Any) -> np.ndarray:
    """Decode a Pillow image to RGB bytes, reduced if it is larger than any map could use."""
    factor = int(np.ceil(np.sqrt(image.width * image.height / MAX_TEXTURE_PIXELS)))
    try:
        image = image.convert("RGB")
    except OSError as error:
        raise InputError(f"its texture image cannot be decoded ({error})") from error
    return np.asarray(image.reduce(factor) if factor > 1 else image)


def is_plain(colors: np.ndarray) -> bool:
    """Whether an array whose last axis is RGB holds a single colour."""
    flat = colors.reshape(-1)
    return all(np.array_equal(values[3:], values[:-3]) for values in (flat[:300], flat))


def from_trimesh(geometry: Any) -> Scan:
    """Convert a ``Trimesh``, ``PointCloud`` or ``Scene``, with its transforms and colours."""
    import trimesh

    images: dict[Any, np.ndarray] = {}
    if not isinstance(geometry, trimesh.Scene):
        return _convert_part(geometry, images)
    parts = {
        key: _convert_part(part, images)
        for key, part in geometry.geometry.items()
        if isinstance(part, trimesh.Trimesh | trimesh.PointCloud) and len(part.vertices)
    }
    nodes = [geometry.graph[node] for node in geometry.graph.nodes_geometry]
    placed = [(parts[key], matrix) for matrix, key in nodes if key in parts]
    # A small file can place one part many times.
    check_size(
        faces=sum(len(part.faces) for part, _ in placed),
        points=sum(len(part.vertices) for part, _ in placed) // 3,
    )
    return join([_move(part, matrix) for part, matrix in placed])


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
            Texture(texture.image, texture.start + first_face[i], texture.stop + first_face[i])
            for i, part in enumerate(parts)
            for texture in part.textures
        ),
    )


def _move(part: Scan, matrix: np.ndarray) -> Scan:
    if np.array_equal(matrix, np.eye(4)):
        return part
    moved = make_scan(part.vertices @ matrix[:3, :3].T + matrix[:3, 3], part.faces)
    return replace(part, vertices=moved.vertices)


def _convert_part(part: Any, images: dict[Any, np.ndarray]) -> Scan:
    scan = make_scan(part.vertices, getattr(part, "faces", None))
    visual = part.visual
    if visual.kind == "face":
        return with_face_colors(scan, visual.face_colors)
    if visual.kind == "vertex":
        colors = visual.vertex_colors
        return replace(scan, colors=to_rgb(colors)) if len(colors) == len(scan.vertices) else scan
    if visual.kind != "texture":
        return scan

    image, tint = _material_color(visual.material)
    if image is not None and visual.uv is not None and len(visual.uv) == len(scan.vertices):
        key = (id(image), *tint)  # Parts often share one large image.
        if key not in images:
            pixels = texture_pixels(image)
            images[key] = pixels if tint.min() == 1 else (pixels * tint).astype(np.uint8)
        if not is_plain(images[key]):  # trimesh stands in a grey image for a missing one.
            return with_texture(scan, visual.uv, images[key])
        tint = images[key][0, 0] / np.float32(255)
    for attributes in (visual.vertex_attributes, part.vertex_attributes):
        if "color" in attributes and not is_plain(colors := to_rgb(attributes["color"])):
            return replace(scan, colors=colors)
    return replace(scan, colors=np.tile(to_rgb([tint]), (len(scan.vertices), 1)))


def _material_color(material: Any) -> tuple[Any, np.ndarray]:
    """A material's image, or None, and the RGB fractions that multiply it."""
    white = np.ones(3, np.float32)
    if hasattr(material, "baseColorFactor"):
        factor = material.baseColorFactor
        # glTF stores this factor in linear light, and images with a gamma.
        tint = white if factor is None else (factor[:3] / np.float32(255)) ** (1 / 2.2)
        return material.baseColorTexture, tint
    image = getattr(material, "image", None)
    if image is not None or not hasattr(material, "diffuse"):
        return image, white
    return None, material.diffuse[:3] / np.float32(255)
