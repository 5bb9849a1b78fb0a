"""The elements of a PLY file as arrays, for scans and for points alike.

trimesh cannot read binary polygons of mixed sizes, and pyminiply keeps neither double precision nor
the properties of faces.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from skachene.errors import InputError
from skachene.io.files.limits import check_size
from skachene.io.files.text import HEAD_SIZE

Columns = dict[str, np.ndarray]

_BYTE_ORDERS: dict[str, Any] = {
    "ascii": None,
    "binary_little_endian": "<",
    "binary_big_endian": ">",
}
# The format's own names of types. Their synonyms, such as "uint8", are NumPy's too.
_TYPES = {"char": "int8", "uchar": "uint8", "short": "int16", "ushort": "uint16"}
_TYPES |= {"int": "int32", "uint": "uint32", "float": "float32", "double": "float64"}
_TRUNCATED = "it is truncated: it ends before the data that its header promises"


class _Property(NamedTuple):
    name: str
    dtype: np.dtype
    length_dtype: np.dtype | None = None  # Only a list has one.


def read_elements(path: Path) -> dict[str, Columns]:
    """The properties of each element that has rows. Lists of mixed lengths are object arrays."""
    with open(path, "rb") as file:
        is_text, elements = _read_header(file)
        counts = {name: count for name, count, _ in elements}
        check_size(points=counts.pop("vertex", 0), faces=max(counts.values(), default=0))
        if counts.get("tristrips"):
            raise InputError("it holds triangle strips; export it with plain faces")
        return {name: _read_rows(file, n, fields, is_text) for name, n, fields in elements if n}


def format_vertices(columns: Columns, comments: Sequence[str]) -> bytes:
    """A binary file of one element, ``vertex``."""
    names = {kind: name for name, kind in _TYPES.items()}
    dtype = [(name, values.dtype.newbyteorder("<")) for name, values in columns.items()]
    rows = np.rec.fromarrays(list(columns.values()), dtype=dtype)
    header = ["ply", "format binary_little_endian 1.0", *(f"comment {line}" for line in comments)]
    header.append(f"element vertex {len(rows)}")
    header += [f"property {names[kind.name]} {name}" for name, kind in dtype]
    return "\n".join([*header, "end_header\n"]).encode("ascii") + rows.tobytes()


def _read_header(file: BinaryIO) -> tuple[bool, list[tuple[str, int, list[_Property]]]]:
    """Whether the data is text, and each element's name, number of rows and properties."""
    head = file.read(HEAD_SIZE)
    if not head.removeprefix(b"\xef\xbb\xbf").startswith(b"ply"):
        raise InputError("it is not a PLY file: it does not start with 'ply'")
    end = re.search(rb"\nend_header[ \t]*\r?\n", head)
    if end is None:
        raise InputError("it is truncated: its header does not end")
    file.seek(end.end())
    lines = [line.decode("latin-1").split() for line in head[: end.start()].split(b"\n")[1:]]
    lines = [words for words in lines if words and not words[0].startswith(("comment", "obj_info"))]
    order = _BYTE_ORDERS[lines[0][1]]
    elements: list[Any] = []
    for words in lines[1:]:
        match words:
            case ["element", name, count] if count.isdigit():
                elements.append((name, int(count), []))
            case ["property", "list", *kinds, name] | ["property", *kinds, name]:
                dtypes = [np.dtype(_TYPES.get(kind, kind)) for kind in reversed(kinds)]
                # Text can hold more digits than the type that it declares.
                dtypes = [d.newbyteorder(order) if order else np.dtype(float) for d in dtypes]
                elements[-1][2].append(_Property(name.lower(), *dtypes))
            case _:
                raise InputError(f"its header has the line {' '.join(words)[:40]!r}")
    return order is None, elements


def _read_rows(file: BinaryIO, count: int, properties: list[_Property], is_text: bool) -> Columns:
    """Read all rows at once if they are laid out like the first, and otherwise one by one."""
    start, end = file.tell(), file.seek(0, 2)
    file.seek(start)
    fields: list[Any] = []
    lengths = {}
    for item, value in zip(properties, _read_row(file, properties, is_text, end), strict=True):
        if item.length_dtype is not None:
            fields.append((f"{item.name} length", item.length_dtype))
            lengths[f"{item.name} length"] = len(value)
        fields.append((item.name, item.dtype, np.shape(value)))
    dtype = np.dtype(fields)
    file.seek(start)
    rows = _read_block(file, dtype, count, is_text, end)
    if rows is not None and all((rows[name] == n).all() for name, n in lengths.items()):
        if len(rows) == count:
            return {item.name: rows[item.name] for item in properties}
        if not lengths or len(rows) > 1:  # Only the first list may be longer than the others.
            raise InputError(_TRUNCATED)
    file.seek(start)
    columns = zip(*(_read_row(file, properties, is_text, end) for _ in range(count)), strict=True)
    return {
        item.name: np.fromiter(values, item.dtype if item.length_dtype is None else object)
        for item, values in zip(properties, columns, strict=True)
    }


def _read_block(
    file: BinaryIO, dtype: np.dtype, count: int, is_text: bool, end: int
) -> np.ndarray | None:
    """Up to ``count`` rows of one layout, or None if some line of text does not fit it."""
    # A header may claim far more than the file holds. A number in text takes two bytes or more.
    width = dtype.itemsize // 8
    count = min(count, (end + 1 - file.tell()) // (2 * width if is_text else dtype.itemsize))
    if not is_text:
        return np.fromfile(file, dtype, count)
    try:  # MeshLab can end rows with values that its header does not declare.
        lines = filter(bytes.strip, file)
        return np.loadtxt(lines, usecols=range(width), max_rows=count, ndmin=2).view(dtype)[:, 0]
    except ValueError:
        return None


def _read_row(file: BinaryIO, properties: list[_Property], is_text: bool, end: int) -> list[Any]:
    # A cut may leave a sign without its number.
    words = next(filter(bytes.strip, file), b"").rstrip(b"+-e").split() if is_text else []

    def take(dtype: np.dtype, n: int) -> np.ndarray:
        if not 0 <= n <= (len(words) if is_text else (end - file.tell()) // dtype.itemsize):
            raise InputError(_TRUNCATED)
        if not is_text:
            return np.frombuffer(file.read(n * dtype.itemsize), dtype)
        values, words[:n] = np.array(words[:n], dtype), []
        return values

    return [
        take(dtype, 1)[0] if length is None else take(dtype, int(take(length, 1)[0]))
        for _, dtype, length in properties
    ]
