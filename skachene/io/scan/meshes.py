"""STL, OBJ, OFF and GLB through trimesh, with the checks that it leaves out."""

import io
import json
import re
import struct
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from trimesh.exchange import off, stl

from skachene.errors import InputError
from skachene.io.files.limits import check_size, count_in_file
from skachene.io.files.text import HEAD_SIZE
from skachene.io.scan import Scan
from skachene.io.scan.build import from_trimesh, join, make_scan

_STL_BLOCK = 2**14  # Faces. Given a whole file, trimesh holds three copies of it.
_DRACO = "KHR_draco_mesh_compression"
# Extensions that a reader may ignore without changing the geometry.
_APPEARANCE = re.compile(r"[A-Z]+_(materials|texture|lights)_")


def read_stl(path: Path) -> Scan:
    """Read binary or text STL."""
    with open(path, "rb") as file:
        head = file.read(512)
        size = file.seek(0, io.SEEK_END)
        file.seek(max(size - 512, 0))
        tail = file.read()
        file.seek(0)
        # Binary files may start with "solid" too, but the top byte of their count is not text.
        if (
            head.removeprefix(b"\xef\xbb\xbf").lstrip()[:5].lower() == b"solid"
            and b"\0" not in head
        ):
            if b"endsolid" not in tail.lower():
                raise InputError("it is truncated: it does not end with 'endsolid'")
            check_size(faces=count_in_file(path, b"endloop"))
            loaded = stl.load_stl_ascii(io.StringIO(_read_text(path)))
            solids = loaded["geometry"].values() if "geometry" in loaded else [loaded]
            return join([make_scan(solid["vertices"], solid["faces"]) for solid in solids])
        count = int.from_bytes(head[80:84], "little")
        expected = 84 + 50 * count
        if size < expected:
            raise InputError(
                f"it is truncated or not an STL file: {count:,} faces need {expected:,} bytes, "
                f"and it has {size:,}"
            )
        check_size(faces=count)
        if size >= expected + 50:
            raise InputError(f"it is damaged: it is longer than the {count:,} faces that it states")
        file.seek(84)
        vertices = np.empty((3 * count, 3))
        for start in range(0, count, _STL_BLOCK):
            n = min(_STL_BLOCK, count - start)
            block = io.BytesIO(struct.pack("<80xI", n) + file.read(50 * n))
            vertices[3 * start : 3 * (start + n)] = stl.load_stl_binary(block)["vertices"]
    return make_scan(vertices, np.arange(3 * count, dtype=np.int32).reshape(-1, 3))


def read_off(path: Path) -> Scan:
    """Read OFF, with vertex colours if it is COFF."""
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        head = re.sub("#.*", "", file.read(HEAD_SIZE))
    stated = re.match(r"\s*(\w*)OFF\s*(\d+)\s+(\d+)", head)
    if stated is None:
        raise InputError("it has no OFF header")
    points, faces = int(stated[2]), int(stated[3])
    check_size(points=points, faces=faces)
    text = re.sub("#.*", "", _read_text(path))
    lines = [line for line in text[stated.end() :].split("\n")[1:] if line.strip()]
    last = lines[points + faces - 1].split() if 0 < points + faces <= len(lines) else []
    if points and len(last) < (int(last[0]) + 1 if faces and last else 3):
        raise InputError("it is truncated: it ends before the data that its header promises")
    face_lines = lines[points : points + faces]
    if faces and all(
        line.startswith("3 ") for line in face_lines
    ):  # NumPy is several times faster.
        loaded = {
            "vertices": np.loadtxt(lines[:points], usecols=(0, 1, 2), ndmin=2),
            "faces": np.loadtxt(face_lines, np.int64, usecols=(1, 2, 3), ndmin=2),
        }
    else:
        loaded = off.load_off(io.StringIO(text))
    colors = None
    if stated[1] == "C" and points:
        colors = np.loadtxt(lines[:points], usecols=(3, 4, 5), ndmin=2)
    return make_scan(loaded["vertices"], loaded["faces"], colors)


def read_obj(path: Path) -> Scan:
    """Read OBJ, with the materials and textures beside it."""
    check_size(points=count_in_file(path, b"\nv "), faces=count_in_file(path, b"\nf "))
    text = _read_text(path).replace("\t", " ")
    if "\n " in text:
        text = re.sub(r"\n +", "\n", text)
    _check_complete(text)
    if "\nf -" in text:
        text = _count_from_start(text)
    if re.search(r"\nf (?:[^\n]* )?(?:0[ /\n]|-)", text):  # trimesh would take another vertex.
        raise InputError("a face index is out of range: they count from 1")
    try:
        return from_trimesh(_load(io.StringIO(text), path, "obj"))
    except IndexError as error:
        raise InputError(f"a face index is out of range ({error})") from error


def read_glb(path: Path) -> Scan:
    """Read binary glTF, with every part where its node puts it."""
    with open(path, "rb") as file:
        head = file.read(20)
        if not head.startswith(b"glTF") or len(head) < 20:
            raise InputError("it has no GLB header")
        length, json_length = struct.unpack("<II", head[8:16])
        size = path.stat().st_size
        if size < max(length, json_length):
            raise InputError(f"it is truncated: it has {size:,} of {length:,} bytes")
        header = json.loads(file.read(json_length))
        _check_gltf(header)
        file.seek(0)
        scene = _load(file, path, "glb")
    # Where Draco fails, trimesh leaves a part's vertices at zero.
    if _DRACO in header.get("extensionsUsed", ()) and not all(
        part.vertices.any() for part in scene.geometry.values()
    ):
        raise InputError("its Draco-compressed geometry cannot be decoded")
    return from_trimesh(scene)


def _check_gltf(header: dict[str, Any]) -> None:
    for extension in header.get("extensionsRequired", ()):
        if extension == _DRACO:
            if find_spec("DracoPy") is None:
                raise InputError("it is Draco-compressed: run pip install 'skachene[draco]'")
        elif not _APPEARANCE.match(extension):
            raise InputError(f"it needs the glTF extension {extension}; export it uncompressed")
    accessors = header.get("accessors", ())
    check_size(faces=max((accessor["count"] for accessor in accessors), default=0) // 3)
    # trimesh fills every accessor that has no data with zeros, and a face has at most 12 rows.
    check_size(faces=sum(item["count"] for item in accessors if "bufferView" not in item) // 12)


def _load(file: Any, path: Path, file_type: str) -> Any:
    resolver = trimesh.resolvers.FilePathResolver(str(path))
    return trimesh.load_scene(file, file_type=file_type, resolver=resolver, process=False)


def _read_text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")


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
