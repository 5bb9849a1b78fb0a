"""One fruit's row, the same in every table and for every kind of sample."""

import math
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from skachene.results.status import Status

# Unlike csv.writer, spreadsheets also split at semicolons and tabs, where a formula could start.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


@dataclass(frozen=True, kw_only=True)
class Record:
    """The table's columns, in order. Its key is ``folder``, ``file`` and ``fruit``."""

    file: str
    fruit: int = 1
    count: float = math.nan
    status: Status
    total: float = math.nan
    total_low: float = math.nan
    total_high: float = math.nan
    coverage: float = math.nan
    agreement: float = math.nan
    density: float = math.nan
    spacing_mean: float = math.nan
    spacing_std: float = math.nan
    length: float = math.nan
    width: float = math.nan
    thickness: float = math.nan
    area: float = math.nan
    volume: float = math.nan
    length_to_width: float = math.nan
    widest_at: float = math.nan
    density_tip: float = math.nan
    density_middle: float = math.nan
    density_shoulder: float = math.nan
    size_median: float = math.nan
    size_iqr: float = math.nan
    height_median: float = math.nan
    height_iqr: float = math.nan
    position_median: float = math.nan
    position_iqr: float = math.nan
    skin_l: float = math.nan
    skin_a: float = math.nan
    skin_b: float = math.nan
    achene_l: float = math.nan
    achene_a: float = math.nan
    achene_b: float = math.nan
    units: str = ""
    reviewed: str = "no"
    model_count: float = math.nan
    folder: str = ""
    label_checksum: str = ""
    model: str = ""
    version: str = ""
    checksum: str = ""

    @property
    def failed(self) -> bool:
        """Whether the sample could not be counted."""
        return self.status.level == "error"

    @property
    def is_reviewed(self) -> bool:
        """Whether somebody confirmed or corrected its points."""
        return self.reviewed in ("confirmed", "corrected")

    def as_dict(self) -> dict[str, Any]:
        """The row for users, with the status as text."""
        return vars(self) | {"status": str(self.status)}

    def as_cells(self) -> dict[str, str]:
        """The row as text, with numbers rounded. What is missing is empty."""
        return {name: format_cell(value) for name, value in self.as_dict().items()}

    @classmethod
    def from_cells(cls, cells: Mapping[str, str]) -> "Record":
        """Read `as_cells`, or a row of an earlier release, which lacks some columns."""
        cells = {"model_count": cells["count"], **cells}
        parsers: dict[Any, Any] = {float: _parse_number, str: str, Status: Status.parse}
        parsers[int] = lambda cell: int(float(cell))
        return cls(
            **{f.name: parsers[f.type](cells[f.name]) for f in fields(cls) if f.name in cells}
        )


COLUMNS = tuple(field.name for field in fields(Record))
NUMBERS = tuple(field.name for field in fields(Record) if field.type in (float, int))
HEADER = ",".join(COLUMNS) + "\n"


def format_rows(records: Iterable[Record]) -> str:
    """The lines of CSV that follow `HEADER`."""
    return format_cells(record.as_cells() for record in records)


def format_cells(rows: Iterable[Mapping[str, str]]) -> str:
    """Like `format_rows`, for rows of text that may lack some columns."""
    return "".join(",".join(_quote(row.get(name, "")) for name in COLUMNS) + "\n" for row in rows)


def file_cell(path: Path) -> str:
    """A path that a spreadsheet cannot take for a formula or a number, and that still opens."""
    text = os.fspath(path)
    return text if path.is_absolute() or text[0].isalnum() or text[0] in "._" else f"./{text}"


def _quote(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell


def format_cell(value: str | float) -> str:
    """A number to five significant figures, or whole. What is missing is empty."""
    if isinstance(value, str):
        return value
    if not math.isfinite(value):
        return ""
    value = value if value == int(value) else float(f"{value:.5g}")
    return str(int(value)) if value == int(value) else f"{value:.5g}"


def _parse_number(cell: str) -> float:
    return int(cell) if cell.isdigit() else float(cell or "nan")
