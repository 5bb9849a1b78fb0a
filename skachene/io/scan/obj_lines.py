"""The vertices, texture coordinates and faces in an OBJ file's lines.

They are parsed here because trimesh takes ten times as long, and 500 bytes a face.
"""

from collections.abc import Iterator
from typing import NamedTuple, TextIO

import numpy as np

from skachene.errors import InputError
from skachene.io.files.limits import check_size
from skachene.numerics.jit import bare_kernel

NO_UV = -1
_BLOCK = 2**17  # Characters at a time, which is also the longest line.
_MOST_DIGITS = 10**17  # Further ones are below a float's precision.
_POWERS = 10.0 ** np.arange(309)
_NEWLINE, _SPACE, _HASH, _PLUS, _MINUS, _POINT, _SLASH, _ZERO, _BACKSLASH = b"\n #+-./0\\"
_E, _F, _I, _N, _T, _U, _V = b"efintuv"
_LOWER = 0x20  # The bit that makes a letter lower case.
_FAULTS = "", "is damaged or truncated", "has a face index out of range: they count from 1"


class Geometry(NamedTuple):
    """``corners`` holds each triangle's ``(2, 3)`` rows of ``vertices`` and of ``uv``.

    ``materials`` gives the first triangle and the name of each run of triangles.
    """

    vertices: np.ndarray
    colors: np.ndarray | None
    uv: np.ndarray
    corners: np.ndarray
    materials: list[tuple[int, str]]


def read_geometry(file: TextIO) -> Geometry:
    """Read every ``v``, ``vt``, ``f`` and ``usemtl`` line. Polygons become fans of triangles."""
    pieces: list[list[np.ndarray]] = [[np.empty((0, 3))], [], [np.empty((0, 2), "f4")], []]
    materials, totals, n_lines = [(0, "")], np.zeros(4, np.int64), 0
    room = _BLOCK + 1  # No line or corner is shorter than two characters.
    rows: list[np.ndarray] = [
        np.empty((room, 3)),
        np.empty((room, 3), np.float32),
        np.empty((room, 2), np.float32),
        np.empty((room, 2, 3), np.int32),
    ]
    uses = np.empty((room, 2), np.int64)
    for block in _blocks(file):
        text, counts = np.frombuffer(block, np.uint8), np.zeros(6, np.int64)
        at, fault = _parse(text, totals, *rows, uses, counts, np.zeros(6))
        if fault:
            raise InputError(f"line {n_lines + block.count(_NEWLINE, 0, at) + 1} {_FAULTS[fault]}")
        for start, triangle in uses[: counts[4]].tolist():
            keyword, *name = block[start : block.index(_NEWLINE, start)].decode().split()
            materials += [(int(totals[3]) + triangle, " ".join(name))] * (keyword == "usemtl")
        for piece, array, count in zip(pieces, rows, counts, strict=False):
            piece.append(array[:count].copy())
        totals, n_lines = totals + counts[:4], n_lines + counts[5] - 1
        check_size(points=int(totals[0]), faces=int(totals[3]))
    if not totals[0]:
        raise InputError("it holds no points")
    vertices, colors, uv, corners = (np.concatenate(pieces.pop(0)) for _ in range(4))
    return Geometry(
        vertices, colors if len(colors) == len(vertices) else None, uv, corners, materials
    )


def _blocks(file: TextIO) -> Iterator[bytes]:
    """Whole lines, with those that a backslash joins to them, and one more line break."""
    while text := file.read(_BLOCK):
        rest = text[-1] + file.readline(_BLOCK)
        while rest.endswith("\\\n") and len(rest) <= _BLOCK and (line := file.readline(_BLOCK)):
            rest += line
        if len(rest) > _BLOCK:
            raise InputError(f"a line is longer than the limit of {_BLOCK:,} characters")
        yield f"{text}{rest[1:]}\n".encode()


@bare_kernel
def _parse(
    text: np.ndarray,
    totals: np.ndarray,
    vertices: np.ndarray,
    colors: np.ndarray,
    uv: np.ndarray,
    corners: np.ndarray,
    uses: np.ndarray,
    counts: np.ndarray,
    values: np.ndarray,
) -> tuple[int, int]:
    """Fill the five arrays, and count their rows and the lines. Returns any fault's place and kind.

    ``totals`` are the counts of earlier blocks, from which a negative index goes back. ``values``
    is room for one line's numbers.
    """
    at = 0
    while at < len(text):
        at = _skip(text, at)
        letter, second = text[at], text[min(at + 1, len(text) - 1)]
        is_uv = letter == _V and second == _T and text[at + 2] <= _SPACE
        if is_uv or (letter == _V and second <= _SPACE):
            at, n = _skip(text, at + 1 + is_uv), 0
            while text[at] != _NEWLINE and text[at] != _HASH:
                value, at = _number(text, at)
                if not _is_end(text, at):
                    return at, 1
                if n < len(values):
                    values[n] = value
                at, n = _skip(text, at), n + 1
            if n < (1 if is_uv else 3):
                return at, 1
            if is_uv:
                uv[counts[2], 0], uv[counts[2], 1] = values[0], values[1] if n > 1 else 0.0
                counts[2] += 1
            else:
                for k in range(3):
                    vertices[counts[0], k], colors[counts[1], k] = values[k], values[3 + k]
                counts[0] += 1
                counts[1] += n >= 6
        elif letter == _F and second <= _SPACE:
            at, fault = _face(text, at + 1, totals, corners, counts)
            if fault:
                return at, fault
        elif letter == _U:
            uses[counts[4], 0], uses[counts[4], 1] = at, counts[3]
            counts[4] += 1
        while text[at] != _NEWLINE:
            at += 1
        at += 1
        counts[5] += 1
    return at, 0


@bare_kernel
def _face(
    text: np.ndarray, at: int, totals: np.ndarray, corners: np.ndarray, counts: np.ndarray
) -> tuple[int, int]:
    """Add the triangles of a line of ``v``, ``v/vt``, ``v//vn`` or ``v/vt/vn``."""
    at, n, form = _skip(text, at), 0, 0
    first = last = (0, 0)
    while text[at] != _NEWLINE and text[at] != _HASH:
        vertex, at = _index(text, at, totals[0] + counts[0])
        texel, slashes = NO_UV, 0
        while text[at] == _SLASH:
            index, at = _index(text, at + 1, totals[2] + counts[2])
            texel, slashes = max(index, NO_UV) if slashes == 0 else texel, slashes + 1
        if not _is_end(text, at) or (slashes < form and at == len(text) - 1):
            return at, 1
        if vertex < 0:
            return at, 2
        if n >= 2:
            row = corners[counts[3]]
            row[0, 0], row[0, 1], row[0, 2] = first[0], last[0], vertex
            row[1, 0], row[1, 1], row[1, 2] = first[1], last[1], texel
            counts[3] += 1
        last = vertex, texel
        first = first if n else last
        at, n, form = _skip(text, at), n + 1, slashes
    return at, 0 if n >= 3 or at < len(text) - 1 else 1


@bare_kernel
def _skip(text: np.ndarray, at: int) -> int:
    """The place after any blanks. A backslash at the end of a line joins the next to it."""
    while text[at] != _NEWLINE:
        if text[at] == _BACKSLASH and text[at + 1] == _NEWLINE and at + 2 < len(text):
            at += 2
        elif text[at] <= _SPACE:
            at += 1
        else:
            break
    return at


@bare_kernel
def _is_end(text: np.ndarray, at: int) -> bool:
    """Whether a word may end here."""
    return text[at] <= _SPACE or text[at] == _HASH or _skip(text, at) > at


@bare_kernel
def _digits(text: np.ndarray, at: int, value: int) -> tuple[int, int, int]:
    """Append digits to ``value``. Also returns the place after them, and how many were used."""
    used = 0
    while _ZERO <= text[np.uint64(at)] <= _ZERO + 9:
        if value < _MOST_DIGITS:
            value, used = 10 * value + text[np.uint64(at)] - _ZERO, used + 1
        at += 1
    return value, at, used


@bare_kernel
def _index(text: np.ndarray, at: int, count: int) -> tuple[int, int]:
    """A row from 0, or a negative number if there is none, and the place after it."""
    is_negative = text[at] == _MINUS
    value, at, _ = _digits(text, at + is_negative, 0)
    return min(count - value if is_negative and value else value - 1, 2**31 - 1), at


@bare_kernel
def _number(text: np.ndarray, at: int) -> tuple[float, int]:
    """A decimal number, NaN for any spelling of NaN or infinity, and the place after it."""
    sign = -1.0 if text[at] == _MINUS else 1.0
    start = at + (text[at] == _MINUS or text[at] == _PLUS)
    value, at, used = _digits(text, start, 0)
    power = at - start - used
    if text[at] == _POINT:
        value, at, used = _digits(text, at + 1, value)
        power -= used
    if text[at] | _LOWER == _E:
        is_negative = text[at + 1] == _MINUS
        exponent, at, _ = _digits(text, at + 1 + (is_negative or text[at + 1] == _PLUS), 0)
        power += -exponent if is_negative else exponent
    if text[at] | _LOWER in (_N, _I) or (text[at] == _HASH and text[at - 1] == _POINT):
        while text[at] > _SPACE:
            at += 1
        return np.nan, at
    scale = _POWERS[min(abs(power), len(_POWERS) - 1)]
    return sign * (value / scale if power < 0 else value * scale), at
