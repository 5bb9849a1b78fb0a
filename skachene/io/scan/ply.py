"""PLY meshes and point clouds."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from skachene.errors import InputError
from skachene.io.files.ply import Columns, read_elements
from skachene.io.scan import Scan, build
from skachene.io.scan.companions import ply_textures
from skachene.io.scan.textures import read_texture

_COLORS = "red green blue", "r g b", "diffuse_red diffuse_green diffuse_blue"
_COORDINATES = "s t", "u v", "texture_u texture_v", "texture_s texture_t"
_SPLAT_GAIN = 0.28209479  # The spherical harmonic of degree 0.


def read_ply(path: Path) -> Scan:
    """Read a mesh or point cloud, with vertex colours, face colours or textures."""
    elements = read_elements(path)
    vertex, face = elements.get("vertex", {}), elements.get("face", {})
    if not vertex:
        raise InputError("it holds no points")
    vertices = _stack(vertex, "x y z")
    if vertices is None:
        raise InputError("its vertices have no x, y and z")
    colors = _stack(vertex, *_COLORS)
    if colors is None and (splats := _stack(vertex, "f_dc_0 f_dc_1 f_dc_2")) is not None:
        colors = (0.5 + _SPLAT_GAIN * splats).clip(0, 1)
    polygons = face.get("vertex_indices", face.get("vertex_index"))
    if polygons is None:
        return build.make_scan(vertices, None, colors)
    scan = build.make_scan(vertices, build.triangulate(polygons), colors)
    face_colors = _stack(face, *_COLORS)
    if face_colors is not None and not build.has_colors(scan):
        scan = build.with_face_colors(scan, _per_triangle(polygons, face_colors))
    files = ply_textures(path)
    if not files:
        return scan
    corners, uv = _corner_coordinates(elements, polygons), _stack(vertex, *_COORDINATES)
    if corners is not None and len(corners[0]) == len(scan.faces):
        return _with_corner_textures(scan, *corners, files)
    if uv is None or len(uv) != len(scan.vertices):
        return build.with_texture(scan, uv, f"{files[0].name}: there are no texture coordinates")
    return build.with_texture(scan, uv, read_texture(files[0], files[0].name))


def _stack(columns: Columns, *spellings: str) -> np.ndarray | None:
    for names in map(str.split, spellings):
        if all(name in columns for name in names):
            return np.stack([columns[name] for name in names], axis=1)
    return None


def _every_other(lists: np.ndarray, start: int) -> Any:
    return lists[:, start::2] if lists.ndim == 2 else [values[start::2] for values in lists]


def _per_triangle(polygons: np.ndarray, values: np.ndarray) -> np.ndarray:
    sizes = polygons.shape[1] if polygons.ndim == 2 else np.array([len(p) for p in polygons])
    return np.repeat(values, np.maximum(sizes - 2, 0), axis=0)


def _corner_coordinates(
    elements: dict[str, Columns], polygons: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """Each triangle's ``(3, 2)`` texture coordinates and its image's number, if there are any."""
    face, artec = elements["face"], elements.get("multi_texture_face")
    if "texcoord" in face:
        halves = [build.triangulate(_every_other(face["texcoord"], start)) for start in (0, 1)]
        numbers = _per_triangle(polygons, face.get("texnumber", np.zeros(len(polygons))))
        return np.stack(halves, axis=-1), numbers
    uv = _stack(elements.get("multi_texture_vertex", {}), "u v")
    if artec is None or uv is None or polygons.shape[1:] != (3,):
        return None
    # Artec lists the textured triangles in any order, each with its number, tn.
    corners, numbers = np.zeros((len(polygons), 3, 2), np.float32), np.full(len(polygons), -1)
    own = artec["tn"].astype(int)
    corners[own], numbers[own] = uv[artec["texture_vertex_indices"].astype(int)], artec["tx"]
    return corners, numbers


def _with_corner_textures(
    scan: Scan, uv: np.ndarray, numbers: np.ndarray, files: list[Path]
) -> Scan:
    """Make a part of each image's triangles. Those with a negative number have none."""
    parts = []
    for number in np.unique(numbers.clip(-1, len(files))).astype(int).tolist():
        chosen = numbers.clip(-1, len(files)) == number
        part = build.split_corners(replace(scan, faces=scan.faces[chosen]))
        if number >= 0:
            image: np.ndarray | str = f"texture {number}: it is not in the scan's folder"
            if number < len(files):
                image = read_texture(files[number], files[number].name)
            part = build.with_texture(part, uv[chosen].reshape(-1, 2), image)
        parts.append(part)
    return build.join(parts)
