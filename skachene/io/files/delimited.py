"""The one reader of delimited text, as programs write it and as people save it."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from skachene.errors import InputError
from skachene.io.files.text import HEAD_SIZE

_SEPARATORS = "\t;, "  # In this order, since the later ones also occur inside cells.
_HEAD_ROWS = 100
_COMMENT = re.compile(r"//|#(?!N/A|[A-Z/0]+[!?])")  # But not a spreadsheet's #DIV/0!.
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([.,]\d{3})+")


@dataclass(frozen=True)
class Layout:
    """Where a table's data starts. ``names`` are in lower case, and empty without a header."""

    separator: str
    names: tuple[str, ...]
    skipped_lines: int


@dataclass(frozen=True)
class Table:
    """Rows of stripped cells, all of one width, with the line on which each row ends."""

    layout: Layout
    rows: list[list[str]]
    lines: list[int]

    def find(self, *names: str) -> int | None:
        """The column with the first of ``names`` that the header has."""
        for name in map(_column_name, names):
            if self.layout.names.count(name) > 1:
                raise InputError(f"two columns are called {name!r}")
            if name in self.layout.names:
                return self.layout.names.index(name)
        return None

    def texts(self, column: int) -> list[str]:
        """The cells of one column."""
        return [row[column] for row in self.rows]

    def numbers(self, columns: Sequence[int], *, counts: bool = False) -> np.ndarray:
        """The finite numbers in ``columns``, written with decimal points or decimal commas.

        With ``counts``, three digits after a mark are more likely thousands, and are refused.
        """
        cells = [(n, row[i]) for n, row in zip(self.lines, self.rows, strict=True) for i in columns]
        commas = [item for item in cells if "," in item[1]]
        doubtful = [item for item in (cells if counts else commas) if _THOUSANDS.fullmatch(item[1])]
        if commas and any("." in cell for _, cell in cells):
            line, cell = commas[0]
            raise InputError(
                f"line {line}: {cell!r} has a comma, and numbers here also have points; "
                "use one decimal mark and no thousands separator"
            )
        if not counts and (self.layout.separator == ";" or len(doubtful) < len(commas)):
            doubtful = []
        if doubtful:
            line, cell = doubtful[0]
            raise InputError(
                f"line {line}: {cell!r} may hold a thousands separator; "
                "save the numbers without one, and with decimal points"
            )
        values = np.array([_to_number(cell) for _, cell in cells], dtype=float)
        if not np.isfinite(values).all():
            line, cell = cells[np.argmin(np.isfinite(values))]
            problem = f"{cell[:40]!r} is not a finite number" if cell else "a number is missing"
            raise InputError(f"line {line}: {problem}")
        return values.reshape(len(self.rows), len(columns))


def parse_table(text: str, headers: Sequence[Sequence[str]], *, bare: bool = False) -> Table:
    """Split ``text`` into cells. The arguments are those of :func:`find_layout`."""
    layout = find_layout(text, headers, bare=bare)
    rows, lines = [], []
    width = len(layout.names)
    if width and layout.separator != " ":  # The last columns may have no names.
        header = io.StringIO(text[:HEAD_SIZE], None).readlines()[layout.skipped_lines - 1]
        width += header[len(header.rstrip(f"{layout.separator} \n")) :].count(layout.separator)
    for line, row in _split(text, layout.separator):
        if line > layout.skipped_lines:
            width = width or len(row)
            if len(row) > width:
                raise InputError(
                    f"line {line} has {len(row)} values for {width} columns; "
                    "with decimal commas, separate the values by semicolons"
                )
            rows.append(row + [""] * (width - len(row)))
            lines.append(line)
    return Table(layout, rows, lines)


def find_layout(text: str, headers: Sequence[Sequence[str]], *, bare: bool = False) -> Layout:
    """Find the separator, and the header below any titles.

    Parameters
    ----------
    text : str
        The table, or its start.
    headers : sequence of sequences of str
        A header is the first row that has all the names of one of these.
    bare : bool
        Whether rows of three or more numbers may come without a header.
    """
    heads = {mark: _head(text, mark) for mark in _SEPARATORS}
    found = [
        Layout(mark, names, line)
        for mark, rows in heads.items()
        for line, row in rows
        for names in [tuple(map(_column_name, row))]
        if any(set(header) <= set(names) for header in headers)
    ]
    if found:  # Split at spaces, a title such as "x y z of fruit 3" looks like a header.
        return min(found, key=lambda layout: (layout.separator == " ", layout.skipped_lines))
    for mark, rows in heads.items() if bare else ():
        rows = [(line, row) for line, row in rows if not _COMMENT.match(row[0])]
        numbers = [sum(map(is_number, row)) for _, row in rows]
        if max(numbers, default=0) >= 3:
            # A first row with one bad value is data to refuse, not a title to skip.
            first = next(i for i, count in enumerate(numbers) if count >= 2)
            # A full row of other names may put the columns in any order.
            if first == 0 or len(rows[first - 1][1]) != len(rows[first][1]):
                return Layout(mark, (), rows[first][0] - 1)
    wanted = " or ".join(f"({', '.join(header)})" for header in headers[:3])
    raise InputError(f"it has no header row with the columns {wanted}")


def is_number(cell: str) -> bool:
    """Whether a cell holds a number, with either decimal mark."""
    return not math.isnan(_to_number(cell)) or cell.lower() == "nan"


def _to_number(cell: str) -> float:
    try:
        return float(cell.replace(",", ".").replace("−", "-").replace("_", " "))
    except ValueError:
        return math.nan


def _column_name(cell: str) -> str:
    """``"//X"``, ``"# x"`` and ``"X (mm)"`` all name the column ``"x"``."""
    return re.sub(r"^[#/\s]+|\s*[(\[].*", "", unicodedata.normalize("NFC", cell)).strip().lower()


def _head(text: str, separator: str) -> list[tuple[int, list[str]]]:
    try:
        return list(islice(_split(text[:HEAD_SIZE], separator), _HEAD_ROWS))
    except InputError:
        return []


def _split(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, without its trailing empty cells."""
    if separator == " ":
        text = re.sub(r"(?m)^ *(#|//) +", r"\1", text.replace("\t", " "))
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            cells = [unicodedata.normalize("NFC", cell.strip()) for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from error
