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
_COUNTS = "count", "total", "total_low", "total_high"


class Rows(NamedTuple):
    """The rows that skachene wrote, and all others. The last of those may be ``cut`` short."""

    records: list[Record]
    others: list[Cells]
    cut: bool = False


def read_rows(path: Path) -> Rows:
    """Read a table, or say in an `InputError` why it cannot be continued."""
    if path.stat().st_size > MAX_LABEL_BYTES:
        raise InputError(f"it is larger than the limit of {MAX_LABEL_BYTES // 10**6} MB")
    data = path.read_bytes()
    # Our own lines end in LF alone, and may hold names that are no valid text.
    is_ours = re.match(rb"file,[a-z_,]+\n", data) is not None
    text = data.decode("utf-8" if is_ours else find_codec(data), "surrogateescape")
    if not text.strip():
        return Rows([], [])
    try:
        layout = find_layout(text, [("file", "status", "checksum")])
    except InputError as error:
        raise InputError("it is not a table that skachene wrote") from error
    _check_columns(layout.names)
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=layout.separator, skipinitialspace=True
    )
    rows, is_short = Rows([], []), False
    try:
        for row in filter(lambda cells: "".join(cells).strip(), reader):
            if reader.line_num < layout.skipped_lines and not row[0].lower().startswith("sep="):
                raise ValueError("it is above the header, and would be lost")
            if reader.line_num <= layout.skipped_lines:
                continue
            if any(row[len(layout.names) :]):
                raise ValueError(f"it has {len(row)} cells for {len(layout.names)} columns")
            cells, is_short = (
                dict(zip(layout.names, row, strict=False)),
                len(row) < len(layout.names),
            )
            if is_short or not (cells["model"] and cells["version"]):
                rows.others.append(cells)
            else:
                rows.records.append(Record.from_cells(_with_points(cells, layout.separator)))
    except (ValueError, csv.Error) as error:
        raise InputError(f"line {reader.line_num}: {error}") from error
    return rows._replace(cut=is_short and not text.endswith(("\n", "\r")))


def _check_columns(names: tuple[str, ...]) -> None:
    if extra := [name for name in names if name not in COLUMNS or names.count(name) > 1]:
        raise InputError(f"its column {extra[0]!r} is not skachene's, and would be lost")
    if missing := [name for name in _VERSION_1_COLUMNS if name not in names]:
        raise InputError(f"it lacks the column {missing[0]!r}")


def _with_points(cells: Cells, separator: str) -> Cells:
    """A row whose numbers have decimal points."""
    numbers = {name: cells[name].strip() for name in NUMBERS if name in cells}
    for name, cell in numbers.items():
        is_decimal = separator == ";" and "," in cell and name not in _COUNTS
        is_doubtful = "," in cell or (separator == ";" and name in ("area", "volume"))
        if is_doubtful and not is_decimal and _THOUSANDS.fullmatch(cell):
            raise ValueError(f"its {name}, {cell!r}, may hold a thousands separator")
        if not re.fullmatch(r"(\d+([.,]\d+)?([eE][-+]?\d+)?)?", cell):
            raise ValueError(f"its {name}, {cell[:40]!r}, is not a plain number")
    return cells | {name: cell.replace(",", ".") for name, cell in numbers.items()}
