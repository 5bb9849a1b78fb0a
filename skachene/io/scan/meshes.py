"""STL and OFF through trimesh, with the checks that it leaves out."""

import io
import re
import struct
from pathlib import Path

import numpy as np
from trimesh.exchange import off, stl

from skachene.errors import InputError
from skachene.io.files.limits import check_size, count_in_file
from skachene.io.files.text import HEAD_SIZE, open_text
from skachene.io.scan import Scan
from skachene.io.scan.build import join, make_scan

_STL_BLOCK = 2**14  # Faces. Given a whole file, trimesh holds three copies of it.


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
    with open_text(path) as file:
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


def _read_text(path: Path) -> str:
    with open_text(path) as file:
        return file.read()
