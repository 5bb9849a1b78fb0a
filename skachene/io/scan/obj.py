"""OBJ: its geometry through trimesh, with the checks that it leaves out, and its materials."""

import io
import re
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from trimesh.exchange.obj import load_obj

from skachene.errors import InputError
from skachene.io.files.limits import check_size, count_in_file
from skachene.io.files.text import open_text
from skachene.io.scan import Scan, build
from skachene.io.scan.companions import obj_materials
from skachene.io.scan.materials import Material
from skachene.io.scan.textures import read_texture


def read_obj(path: Path) -> Scan:
    """Read OBJ, with the materials and textures beside it."""
    check_size(points=count_in_file(path, b"\nv "), faces=count_in_file(path, b"\nf "))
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
        text = "\n" + file.read().replace("\t", " ")
    if "\n " in text:
        text = re.sub(r"\n +", "\n", text)
    _check_complete(text)
    if "\nf -" in text:
        text = _count_from_start(text)
    if re.search(r"\nf (?:[^\n]* )?(?:0[ /\n]|-)", text):  # trimesh would take another vertex.
        raise InputError("a face index is out of range: they count from 1")
    # trimesh is given a library of bare numbers, only so that it tells the parts apart.
    numbers: dict[str, int] = {}

    def number(match: re.Match[str]) -> str:
        return f"\nusemtl {numbers.setdefault(' '.join(match[1].split()), len(numbers))}"

    text = "mtllib numbers" + re.sub(r"\nusemtl\b(.*)", number, text)
    library: Any = {"numbers": "".join(f"newmtl {n}\n" for n in numbers.values())}
    try:
        loaded = load_obj(io.StringIO(text), resolver=library)  # type: ignore[arg-type]
    except IndexError as error:
        raise InputError(f"a face index is out of range ({error})") from error
    names, parts = {str(n): name for name, n in numbers.items()}, []
    for part in loaded["geometry"].values() if "geometry" in loaded else [loaded]:
        faces = build.triangulate(np.asarray(part.get("faces", ())))
        scan = build.make_scan(part["vertices"], faces, part.get("vertex_colors"))
        visual = part.get("visual")
        name = names.get(visual.material.name, "") if visual else ""
        parts.append((name, scan, visual.uv if visual else None))
    return parts


def _check_complete(text: str) -> None:
    """OBJ states no sizes, so only MeshLab's comment or a line that breaks off shows a cut."""
    stated = re.search(r"^# Faces: (\d+)$", text[:1000], re.MULTILINE)
    if stated and (faces := text.count("\nf ")) < int(stated[1]):
        raise InputError(f"it is truncated: it holds {faces:,} of {int(stated[1]):,} faces")
    kind, *values = text[text.rfind("\n") + 1 :].split() or ["#"]
    needed = {"v": 3, "vn": 3, "vt": 1, "f": 3}.get(kind, 0)
    if len(values) < needed or (kind == "f" and len({v.count("/") for v in values}) > 1):
        raise InputError("it is truncated: its last line breaks off")


def _count_from_start(text: str) -> str:
    """Negative indices count back from their own line; trimesh counts from the file's end."""
    seen = {"v": 0, "vt": 0, "vn": 0}
    lines = text.split("\n")
    for number, line in enumerate(lines):
        kind, _, rest = line.partition(" ")
        if kind in seen:
            seen[kind] += 1
        elif kind == "f":
            corners = [zip(c.split("/"), seen.values(), strict=False) for c in rest.split()]
            lines[number] = "f " + " ".join(
                "/".join(str(n + 1 + int(i)) if i.startswith("-") else i for i, n in corner)
                for corner in corners
            )
    return "\n".join(lines)
