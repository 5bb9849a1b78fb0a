"""Scans from trimesh's objects. Importing this module imports trimesh."""

from dataclasses import replace
from typing import Any

import numpy as np
import trimesh

from skachene.io.files.limits import check_size
from skachene.io.scan import Scan
from skachene.io.scan.build import (
    from_linear,
    is_plain,
    join,
    make_scan,
    move,
    to_rgb,
    with_color,
    with_face_colors,
    with_texture,
)
from skachene.io.scan.textures import texture_pixels, tinted


def from_trimesh(geometry: Any) -> Scan:
    """Convert a ``Trimesh``, ``PointCloud`` or ``Scene``, with its transforms and colours."""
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
    return join([move(part, matrix) for part, matrix in placed])


def _convert_part(part: Any, images: dict[Any, np.ndarray]) -> Scan:
    visual, faces = part.visual, getattr(part, "faces", None)
    if visual.kind == "vertex" and len(visual.vertex_colors) == len(part.vertices):
        return make_scan(part.vertices, faces, np.asarray(visual.vertex_colors))
    scan = make_scan(part.vertices, faces)
    if visual.kind == "face":
        return with_face_colors(scan, visual.face_colors)
    if visual.kind != "texture":
        return scan

    image, tint = _material_color(visual.material)
    if image is not None and visual.uv is not None and len(visual.uv) == len(scan.vertices):
        key = (id(image), *tint)  # Parts often share one large image.
        if key not in images:
            images[key] = tinted(texture_pixels(image), tint)
        if not is_plain(images[key]):  # trimesh stands in a grey image for a missing one.
            return with_texture(scan, visual.uv, images[key])
        tint = images[key][0, 0] / np.float32(255)
    for attributes in (visual.vertex_attributes, part.vertex_attributes):
        if "color" in attributes and not is_plain(colors := to_rgb(attributes["color"])):
            return replace(scan, colors=colors)
    return with_color(scan, tint)


def _material_color(material: Any) -> tuple[Any, np.ndarray]:
    """A material's image, or None, and the RGB fractions that multiply it."""
    white = np.ones(3, np.float32)
    if hasattr(material, "baseColorFactor"):
        factor = material.baseColorFactor
        # glTF stores this factor in linear light, and images with a gamma.
        tint = white if factor is None else from_linear(factor[:3] / 255)
        return material.baseColorTexture, tint
    image = getattr(material, "image", None)
    if image is not None or not hasattr(material, "diffuse"):
        return image, white
    return None, material.diffuse[:3] / np.float32(255)
