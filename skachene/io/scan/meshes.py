"""STL through trimesh, with the checks that it leaves out, and OFF."""

import io
import re
import struct
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from trimesh.exchange import stl

from skachene.errors import InputError
from skachene.io.files.limits import check_size, count_in_file
from skachene.io.files.text import HEAD_SIZE, open_text
from skachene.io.scan import Scan
from skachene.io.scan.build import join, make_scan, triangulate

_BLOCK = 2**14  # Faces or rows. Given a whole STL file, trimesh holds three copies of it.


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
            with open_text(path) as text:
                loaded = stl.load_stl_ascii(io.StringIO(text.read()))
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
        for start in range(0, count, _BLOCK):
            n = min(_BLOCK, count - start)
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
    header, width = head.count("\n", 0, stated.end()) + 1, 6 if stated[1] == "C" else 3
    with open_text(path) as file:
        rows = (row for row in map(str.lstrip, islice(file, header, None)) if row and row[0] != "#")
        table = _read_rows(rows, points, partial(np.loadtxt, usecols=range(width), ndmin=2))
        triangles = _read_rows(rows, faces, _parse_faces)
    return make_scan(table[:, :3], triangles, table[:, 3:] if width > 3 else None)


def _read_rows(
    rows: Iterator[str], count: int, parse: Callable[[list[str]], np.ndarray]
) -> np.ndarray:
    """Parse the next ``count`` rows, a block at a time."""
    blocks = []
    for start in range(0, count, _BLOCK):
        n = min(_BLOCK, count - start)
        if len(lines := list(islice(rows, n))) < n:
            raise InputError("it is truncated: it ends before the data that its header promises")
        try:
            blocks.append(parse(lines))
        except (ValueError, IndexError) as error:
            raise InputError("a point or face is damaged or truncated") from error
    return np.concatenate(blocks) if blocks else np.empty((0, 3))


def _parse_faces(lines: list[str]) -> np.ndarray:
    """Each line is a number of corners, those corners, and maybe a colour."""
    if "\n".join(["", *lines]).count("\n3 ") == len(lines):  # NumPy is several times faster.
        return np.loadtxt(lines, np.int64, usecols=(1, 2, 3), ndmin=2)
    rows = [line.partition("#")[0].split() for line in lines]
    polygons = [[int(row[i + 1]) for i in range(int(row[0]))] for row in rows]
    return triangulate(polygons).reshape(-1, 3)
