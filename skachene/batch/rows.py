"""Reading a table of counts, as skachene wrote it or as a spreadsheet saved it again."""

import csv
import io
import re
from pathlib import Path
from typing import NamedTuple

from skachene.errors import InputError
from skachene.io.files.delimited import find_layout
from skachene.io.files.limits import MAX_LABEL_BYTES
from skachene.io.files.text import find_codec
from skachene.results.record import COLUMNS, NUMBERS, Record

Cells = dict[str, str]

_VERSION_1_COLUMNS = (
    *("file", "count", "status", "coverage", "agreement", "density", "spacing_mean", "spacing_std"),
    *("length", "width", "area", "volume", "units", "model", "version", "checksum"),
)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_MISSING = re.compile(r"^(NA|NaN|n/a)$", re.I)  # As R and others write an empty cell.
_COUNTS = "count", "total", "total_low", "total_high"


class Rows(NamedTuple):
    """The rows that skachene wrote, with their text, and all others, whose last may be ``cut``."""

    records: list[Record]
    cells: list[Cells]
    others: list[Cells]
    cut: bool = False


def read_rows(path: Path, *, is_continued: bool = True) -> Rows:
    """Read a table, or say why not in an `InputError`.

    One that ``is_continued`` will be written again, so the user's title or column is refused.
    """
    if path.stat().st_size > MAX_LABEL_BYTES:
        raise InputError(f"it is larger than the limit of {MAX_LABEL_BYTES // 10**6} MB")
    data = path.read_bytes()
    # Our own lines end in LF alone, and may hold names that are no valid text.
    is_ours = re.match(rb"file,[a-z_,]+\n", data) is not None
    text = data.decode("utf-8" if is_ours else find_codec(data), "surrogateescape")
    if not text.strip():
        return Rows([], [], [])
    try:
        layout = find_layout(text, [("file", "status", "checksum")])
    except InputError as error:
        raise InputError("it is not a table that skachene wrote") from error
    _check_columns(layout.names, is_continued)
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=layout.separator, skipinitialspace=True
    )
    rows, is_short = Rows([], [], []), False
    try:
        for row in filter(lambda cells: "".join(cells).strip(), reader):
            is_title = reader.line_num < layout.skipped_lines
            if is_title and is_continued and not row[0].lower().startswith("sep="):
                raise ValueError("it is above the header, and would be lost")
            if reader.line_num <= layout.skipped_lines:
                continue
            if any(row[len(layout.names) :]):
                raise ValueError(f"it has {len(row)} cells for {len(layout.names)} columns")
            cells, is_short = (
                dict(zip(layout.names, row, strict=False)),
                len(row) < len(layout.names),
            )
            if not is_continued:  # A spreadsheet may leave out the user's empty cells at the end.
                is_short, cells = "checksum" not in cells, dict.fromkeys(layout.names, "") | cells
            if is_short or not (cells["model"] and cells["version"]):
                rows.others.append(cells)
            else:
                rows.records.append(Record.from_cells(_as_written(cells, layout.separator)))
                rows.cells.append(cells)
    except (ValueError, csv.Error) as error:
        raise InputError(f"line {reader.line_num}: {error}") from error
    return rows._replace(cut=is_short and not text.endswith(("\n", "\r")))


def _check_columns(names: tuple[str, ...], is_continued: bool) -> None:
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise InputError(f"two columns are called {twice[0]!r}")
    if is_continued and (extra := [name for name in names if name not in COLUMNS]):
        raise InputError(f"its column {extra[0]!r} is not skachene's, and would be lost")
    if missing := [name for name in _VERSION_1_COLUMNS if name not in names]:
        raise InputError(f"it lacks the column {missing[0]!r}")


def _as_written(cells: Cells, separator: str) -> Cells:
    """A row with skachene's own spelling of its words and numbers."""
    words: Cells = {n: cells[n].strip().lower() for n in ("units", "reviewed") if n in cells}
    status = re.fullmatch(r"(ok|check|error)(: .*)?", cells["status"].strip(), re.I | re.S)
    if status is None:
        raise ValueError(f"its status, {cells['status'][:40]!r}, is not ok, check or error")
    words["status"] = status[1].lower() + (status[2] or "")
    numbers = {name: _MISSING.sub("", cells[name].strip()) for name in NUMBERS if name in cells}
    for name, cell in numbers.items():
        is_decimal = separator == ";" and "," in cell and name not in _COUNTS
        is_doubtful = "," in cell or (separator == ";" and name in ("area", "volume"))
        if is_doubtful and not is_decimal and _THOUSANDS.fullmatch(cell):
            raise ValueError(f"its {name}, {cell!r}, may hold a thousands separator")
        if not re.fullmatch(r"(-?\d+([.,]\d+)?([eE][-+]?\d+)?)?", cell):
            raise ValueError(f"its {name}, {cell[:40]!r}, is not a plain number")
    return cells | words | {name: cell.replace(",", ".") for name, cell in numbers.items()}
