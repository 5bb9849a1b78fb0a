"""Tables that give each scan a manual count or a group."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from skachene.errors import InputError
from skachene.io.files.delimited import Table, is_number, parse_table
from skachene.io.files.folders import Paths, as_paths
from skachene.io.files.reading import reading
from skachene.io.files.text import read_text
from skachene.io.find import guess_kind, name_scans
from skachene.io.labels.names import (
    Entry,
    NameIndex,
    name_parts,
    pair_entries,
    warn_of_missing,
    warn_unused,
)

_NAME_COLUMNS = ("file", "name", "scan", "filename", "file name", "sample", "fruit", "id")
_COUNT_COLUMNS = ("count", "achenes", "manual count", "manual_count", "achene count", "seeds")


def load_counts(
    scans: Paths, table: str | os.PathLike[str], *, kind: str | None = None
) -> tuple[list[Any], np.ndarray]:
    """Pair scans with a table of manual counts, which has the columns ``file`` and ``count``.

    Returns the scans that have a count, and those counts. Whatever is left over on either side
    gets an ``UnpairedWarning``. The column ``fruit`` tells apart the rows of one file.
    ``kind`` is as for `load_labels`.
    """
    with reading(os.fspath(table), "a table"):
        rows, column = _read_named_rows(table, _COUNT_COLUMNS)
        counts = rows.numbers([column], counts=True)[:, 0]
        if (counts < 0).any():
            raise InputError(f"line {rows.lines[counts.argmin()]}: a count is negative")
    scans = as_paths(scans)
    index = NameIndex(name_scans(scans, kind or guess_kind(scans)))
    paired = pair_entries(index, _entries(table, rows, counts), table, warn_unused)
    warn_of_missing(index.names, paired, "count")
    return list(paired), np.array([entry.value for entry in paired.values()])


def load_groups(scans: Sequence[Any], table: str | os.PathLike[str], column: str) -> list[str]:
    """Look up each scan's group, such as its cultivar, in a table that has a ``file`` column.

    Groups that differ only in letter case are one group. A scan without a group is an error.
    """
    with reading(os.fspath(table), "a table"):
        rows, at = _read_named_rows(table, [column.strip().lower()])
    groups = unify_spellings(rows.texts(at))
    # Of samples that are listed one by one, only a stack is a folder.
    index = NameIndex(name_scans(scans, "stacks" if any(map(os.path.isdir, scans)) else "scans"))
    paired = pair_entries(index, _entries(table, rows, groups), table, lambda unused: None)
    by_file = defaultdict(list)
    for key, entry in paired.items():
        by_file[Path(key)].append((key, entry))
    found: list[str] = []
    for scan in scans:
        own = {entry.value for key, entry in by_file[Path(scan)] if key == scan}
        values = own or {entry.value for _, entry in by_file[Path(scan)]}
        if len(values) != 1 or "" in values:
            raise InputError(f"{table}: it gives no {column} for {scan}, or several.")
        found += values
    return found


def unify_spellings(groups: list[str]) -> list[str]:
    """Spell names that differ only in letter case as the first of them."""
    spellings: dict[str, str] = {}
    return [spellings.setdefault(group.casefold(), group) for group in groups]


def is_count_table(path: str | os.PathLike[str]) -> bool:
    """Whether ``path`` is a table of counts, not a file or folder of points."""
    if Path(path).suffix.lower() not in (".csv", ".tsv", ".txt") or Path(path).is_dir():
        return False
    try:
        parse_table(read_text(Path(path)), [(name,) for name in _COUNT_COLUMNS])
    except InputError:
        return False
    return True


def _read_named_rows(path: Any, columns: Sequence[str]) -> tuple[Table, int]:
    headers = [(name, column) for column in columns for name in _NAME_COLUMNS]
    table = parse_table(read_text(Path(path)), headers)
    return table, table.find(*columns) or 0


def _entries(path: Any, table: Table, values: Any) -> list[Entry]:
    names = table.texts(table.find(*_NAME_COLUMNS) or 0)
    if (column := table.find("fruit")) not in (None, table.find(*_NAME_COLUMNS)):
        rows = Counter(map(name_parts, names))
        for row, cell in enumerate(table.texts(column or 0)):
            if rows[name_parts(names[row])] > 1 and is_number(cell):
                names[row] += f"#{float(cell.replace(',', '.')):g}"
    return [
        Entry(name, f"{path}, line {line} ({name})", value)
        for name, line, value in zip(names, table.lines, values, strict=True)
    ]
