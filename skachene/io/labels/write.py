"""Write points for other tools, and never over somebody's work."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import xxhash

from skachene.errors import InputError
from skachene.io.files.atomic import atomic_path
from skachene.io.files.checksums import file_version
from skachene.io.files.ply import format_vertices
from skachene.io.files.text import HEAD_SIZE

Extras = np.ndarray | Mapping[str, np.ndarray] | None  # The confidence, or named columns.

_SIGNATURE = "skachene points"
_BLUE = {"red": 0, "green": 90, "blue": 255}  # It stands out on red, white and green fruit.


def write_points(
    path: str | os.PathLike[str],
    points: np.ndarray,
    confidence: Extras = None,
    *,
    comments: Sequence[str] = (),
) -> None:
    """Write points as CSV, or as PLY if ``path`` ends in ``.ply``.

    Parameters
    ----------
    path : path
        The file to write or replace. Missing folders are made.
    points : array of shape (n, 3), or (n, 2) for CSV
    confidence : array of shape (n,), or dict of them, optional
        A dict names each further column. NaN is written to CSV as an empty cell.
    comments : sequence of str
        Lines of ASCII for a PLY file's header.
    """
    points = np.asarray(points, dtype=float)
    points = points if points.ndim == 2 else points.reshape(-1, 3)
    is_ply = Path(path).suffix.lower() == ".ply"
    if points.shape[1] not in ((3,) if is_ply else (2, 3)) or not np.isfinite(points).all():
        raise InputError(f"{path}: expected finite points of shape (n, 3), got {points.shape}.")
    if is_ply:
        color = {name: np.full(len(points), value, np.uint8) for name, value in _BLUE.items()}
        content = format_vertices(
            point_columns(points, confidence) | color, [_SIGNATURE, *comments]
        )
    else:
        content = _format_csv(points, confidence)
    with atomic_path(path) as temporary:
        temporary.write_bytes(content)


def read_comments(path: Path) -> list[str] | None:
    """The comments that `write_points` put in a PLY file, or None if it is not one of those."""
    with open(path, "rb") as file:
        header = file.read(HEAD_SIZE).partition(b"end_header")[0].decode("latin-1")
    comments = re.findall(r"^comment (.*)", header, re.MULTILINE)
    return comments[1:] if comments[:1] == [_SIGNATURE] else None


def points_version(points: np.ndarray, confidence: Extras = None) -> str:
    """The `file_version` of the CSV that `write_points` would write."""
    return xxhash.xxh3_64_hexdigest(_format_csv(points, confidence))


def is_replaceable(file: Path, is_known: Callable[[str], bool]) -> bool:
    """The rule for every command that writes labels.

    A file may be written if it is missing, or if the command knows its version: it holds, byte for
    byte, what that command wrote for the same scan or is about to write.
    """
    return not file.exists() or (file.is_file() and is_known(file_version(file)))


def _format_csv(points: np.ndarray, confidence: Extras) -> bytes:
    """Every digit of each coordinate is kept."""
    columns = point_columns(points, confidence)
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "".join(",".join(map(_format_cell, row)) + "\n" for row in rows).encode()


def _format_cell(value: object) -> str:
    return "" if value != value else str(value)


def point_columns(points: np.ndarray, confidence: Extras) -> dict[str, np.ndarray]:
    """The columns of a file of points, by name."""
    names = ("x", "y", "z") if points.shape[1] == 3 else ("row", "column")
    columns = dict(zip(names, np.asarray(points, dtype=float).T, strict=True))
    extras = confidence if isinstance(confidence, Mapping) else {"confidence": confidence}
    return columns | {k: np.asarray(v, np.float32) for k, v in extras.items() if v is not None}
