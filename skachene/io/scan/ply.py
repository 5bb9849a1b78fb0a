"""PLY meshes and point clouds."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from skachene.errors import InputError
from skachene.io.files.ply import Columns, read_elements
from skachene.io.scan import Scan, Texture, build
from skachene.io.scan.companions import mentioned_files


def read_ply(path: Path) -> Scan:
    """Read a mesh or point cloud, with vertex colours, face colours or textures."""
    elements = read_elements(path)
    vertex, face = elements.get("vertex", {}), elements.get("face", {})
    if not vertex:
        raise InputError("it holds no points")
    vertices = _stack(vertex, "x y z")
    if vertices is None:
        raise InputError("its vertices have no x, y and z")
    colors = _stack(vertex, "red green blue", "r g b", "diffuse_red diffuse_green diffuse_blue")
    polygons = face.get("vertex_indices", face.get("vertex_index"))
    if polygons is None:
        return build.make_scan(vertices, None, colors)
    scan = build.make_scan(vertices, _triangulate(polygons), colors)

    def per_triangle(values: np.ndarray) -> np.ndarray:
        sizes = polygons.shape[1] if polygons.ndim == 2 else np.array([len(p) for p in polygons])
        return np.repeat(values, np.maximum(sizes - 2, 0), axis=0)

    images = _read_textures(path)
    uv = _stack(vertex, "s t", "u v", "texture_u texture_v")
    if images and "texcoord" in face:
        corners = [_triangulate(_every_other(face["texcoord"], start)) for start in (0, 1)]
        if corners[0].shape == scan.faces.shape:
            numbers = per_triangle(face.get("texnumber", np.zeros(len(polygons))))
            return _with_corner_textures(scan, np.stack(corners, axis=2), numbers, images)
    if images and uv is not None:
        return build.with_texture(scan, uv, images[0])
    face_colors = _stack(face, "red green blue")
    if face_colors is not None and (scan.colors is None or build.is_plain(scan.colors)):
        return build.with_face_colors(scan, per_triangle(face_colors))
    return scan


def _stack(columns: Columns, *spellings: str) -> np.ndarray | None:
    for names in map(str.split, spellings):
        if all(name in columns for name in names):
            return np.stack([columns[name] for name in names], axis=1)
    return None


def _every_other(lists: np.ndarray, start: int) -> Any:
    return lists[:, start::2] if lists.ndim == 2 else [values[start::2] for values in lists]


def _triangulate(polygons: Any) -> np.ndarray:
    """Cut polygons into fans of triangles, in order."""
    if getattr(polygons, "ndim", 1) == 2:
        if polygons.shape[1] == 3:
            return np.stack([polygons[:, 0], polygons[:, 1], polygons[:, 2]], axis=1)
        fan = [(0, i, i + 1) for i in range(1, polygons.shape[1] - 1)]
        return polygons[:, fan].reshape(-1, 3) if fan else np.empty((0, 3))
    return np.array([(p[0], p[i], p[i + 1]) for p in polygons for i in range(1, len(p) - 1)])


def _read_textures(path: Path) -> list[np.ndarray]:
    """The images that the header names, or none if one is not beside the file."""
    files = mentioned_files(path)
    if not files or not all(file.is_file() for file in files):
        return []
    from PIL import Image

    images = []
    for file in files:
        with Image.open(file) as image:
            images.append(build.texture_pixels(image))
    return images


def _with_corner_textures(
    scan: Scan, uv: np.ndarray, numbers: np.ndarray, images: list[np.ndarray]
) -> Scan:
    """Apply ``(m, 3, 2)`` texture coordinates, with the faces sorted by their image."""
    order = np.argsort(numbers, kind="stable")
    starts = np.searchsorted(numbers[order], np.arange(len(images) + 1)).tolist()
    scan = build.split_corners(replace(scan, faces=scan.faces[order]))
    return replace(
        build.with_texture(scan, uv[order].reshape(-1, 2), images[0]),
        textures=tuple(Texture(image, *starts[i : i + 2]) for i, image in enumerate(images)),
    )
