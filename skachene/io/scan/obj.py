"""OBJ: its faces by material, and their textures."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import cache, reduce
from itertools import pairwise
from pathlib import Path

import numpy as np

from skachene.errors import InputError
from skachene.io.files.text import open_text
from skachene.io.scan import Scan, build
from skachene.io.scan.companions import obj_materials
from skachene.io.scan.materials import Material
from skachene.io.scan.obj_lines import NO_UV, read_geometry
from skachene.io.scan.textures import read_texture


def read_obj(path: Path) -> Scan:
    """Read OBJ, with the materials and textures beside it."""
    parts = _read_parts(path)
    libraries, materials = obj_materials(path)
    textured = [entry for entry in materials.values() if entry[1]]
    missing = next((file for file in libraries if not file.is_file()), None)
    read = cache(lambda file: read_texture(file, file.name))
    scans = []
    for name, scan, uv in parts:
        # Viewers give the only texture to faces that name no material, or an unknown one.
        default = textured[0] if len(textured) == 1 and uv is not None else (Material(), None)
        material, file = materials.get(name, default)
        if file and uv is not None:
            uv, wrap = uv * material.scale + material.offset, (material.wrap,) * 2
            scan = build.with_texture(scan, uv, read(file), wrap)
        elif file and all(uv is None for *_, uv in parts):
            scan = build.with_texture(scan, uv, f"{file.name}: there are no texture coordinates")
        elif name in materials:
            scan = build.with_color(scan, material.color)
        elif uv is not None and missing:
            scan = build.with_texture(scan, uv, f"{missing.name}: it is not in the scan's folder")
        elif uv is not None and textured:
            scan = build.with_texture(scan, uv, "some faces name none of the materials")
        scans.append(scan)
    return build.join(scans)


def _read_parts(path: Path) -> list[tuple[str, Scan, np.ndarray | None]]:
    """The faces of each material: its name, them, and their vertices' texture coordinates."""
    with open_text(path) as file:
        stated = re.search(r"^# Faces: (\d+)$", file.read(1000), re.MULTILINE)
        file.seek(0)
        vertices, colors, uv, corners, materials = read_geometry(file)
    # OBJ states no sizes, so only MeshLab's comment or a line that breaks off shows a cut.
    if stated and len(corners) < int(stated[1]):
        raise InputError(f"it is truncated: it holds {len(corners):,} of {int(stated[1]):,} faces")
    scan = build.make_scan(vertices, corners[:, 0], colors)
    if not len(corners):
        return [("", scan, None)]
    has_uv = np.zeros(len(corners), bool)
    if len(uv):
        if corners[:, 1].max() >= len(uv):
            raise InputError("a face index is out of range for the texture coordinates")
        has_uv = reduce(np.logical_and, corners[:, 1].T != NO_UV)
        scan = _with_coordinates(scan, uv, corners[:, 1])
    runs = defaultdict(list)
    for (start, name), (stop, _) in pairwise([*materials, (len(corners), "")]):
        runs[name].append(np.arange(start, stop, dtype=np.int32))
    parts = []
    for name, own in runs.items():
        faces = np.concatenate(own)
        for kept, is_mapped in (faces[has_uv[faces]], True), (faces[~has_uv[faces]], False):
            if len(kept):
                part = scan if len(kept) == len(corners) else scan.select(kept)
                parts.append((name, replace(part, uv=None), part.uv if is_mapped else None))
    return parts


def _with_coordinates(scan: Scan, uv: np.ndarray, rows: np.ndarray) -> Scan:
    """Give each vertex the ``uv`` in its corners' ``rows``. One on a seam gets a copy for each."""
    own, faces = np.zeros(len(scan.vertices), np.int32), scan.faces.copy()
    own[faces] = rows
    is_other = (own[faces] != rows) & (rows != NO_UV)
    pairs = faces[is_other].astype(np.int64) * len(uv) + rows[is_other]
    pairs, copies = np.unique(pairs, return_inverse=True)
    faces[is_other] = len(own) + copies
    sources = np.concatenate([np.arange(len(own)), pairs // len(uv)])
    return Scan(
        vertices=scan.vertices.take(sources, axis=0),
        faces=faces,
        colors=None if scan.colors is None else scan.colors.take(sources, axis=0),
        uv=uv.take(np.concatenate([own, pairs % len(uv)]), axis=0),
    )
