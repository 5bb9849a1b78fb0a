"""The fruit of a trial: which rows count, their groups, and one value of each trait a fruit."""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from skachene.batch.rows import Cells, read_rows
from skachene.batch.table import scan_path
from skachene.errors import InputError
from skachene.io.labels.tables import load_groups, unify_spellings
from skachene.io.scan import FruitPath
from skachene.results.record import Record
from skachene.results.traits import TRAITS

ALL = "all"
_BY_FOLDER = "folder"


@dataclass(frozen=True)
class Row:
    """A row of the table, its sample's absolute path, and what the report calls it."""

    record: Record
    path: Path
    name: str
    cells: Cells

    @property
    def counts(self) -> bool:
        """Whether it goes into the means."""
        level = self.record.status.level
        return level == "ok" or (level == "check" and self.record.is_reviewed)


@dataclass(frozen=True)
class Fruit:
    """One row, or the pictures of one fruit. ``values`` are the traits and the total's limits."""

    name: str
    group: str
    rows: list[Row]
    values: dict[str, float]


@dataclass(frozen=True)
class Trial:
    """The fruit, apart for each ``(units, model)``; the rows left out; and those typed by hand."""

    series: dict[tuple[str, str], list[Fruit]]
    left_out: list[Row]
    typed: list[Cells]


def read_trial(
    table: str | os.PathLike[str],
    groups: str | os.PathLike[str] | None,
    group_by: str | None,
    pool_by: str | None,
) -> Trial:
    """Read a table of counts. `skachene.trial.write_report` describes the parameters."""
    if groups and not (group_by or pool_by):
        raise InputError(f"{groups}: say which of its columns to group by.")
    rows, typed = _read(Path(table))
    used = [row for row in rows if row.counts]
    names = _look_up(used, table, groups, group_by) if group_by else [ALL] * len(used)
    keys: Iterable[object] = _look_up(used, table, groups, pool_by) if pool_by else range(len(used))
    models: dict[str, str] = {}
    pools = defaultdict(list)
    for row, group, key in zip(used, names, keys, strict=True):
        # A model is its checksum, whatever its file was called.
        model = models.setdefault(row.record.model.split()[0], row.record.model)
        pools[row.record.units, model, group, key].append(row)
    series = defaultdict(list)
    for (units, model, group, key), own in pools.items():
        name = str(key) if pool_by else own[0].name
        fruit = Fruit(name, group, own, _pool([row.record for row in own]))
        # A review settles the points, but not a mistake of units.
        codes = {reason.code for row in own for reason in row.record.status.reasons}
        series[units, model].append(without_lengths(fruit) if "odd_size" in codes else fruit)
    return Trial(dict(series), [row for row in rows if not row.counts], typed)


def _read(table: Path) -> tuple[list[Row], list[Cells]]:
    try:
        found = read_rows(table, is_continued=False)
    except InputError as error:
        raise InputError(f"{table}: {error}.") from error
    if not found.records:
        raise InputError(f"{table}: it holds no counted fruit.")
    home, rows = table.resolve().parent, {}
    paths = [Path(scan_path(home, record)) for record in found.records]
    trays = {path for path, record in zip(paths, found.records, strict=True) if record.fruit > 1}
    for record, path, cells in zip(found.records, paths, found.cells, strict=True):
        name = Path(record.folder, record.file).as_posix() + f"#{record.fruit}" * (path in trays)
        rows[path, record.fruit] = Row(record, path, name, cells)  # As in a run, the last holds.
    return list(rows.values()), found.others


def _look_up(
    rows: list[Row],
    table: str | os.PathLike[str],
    groups: str | os.PathLike[str] | None,
    column: str,
) -> list[str]:
    """Each row's value of a ``column`` in ``groups`` or in its own table, or its folder's name."""
    key = column.strip().lower()
    if not rows:
        return []
    if key == _BY_FOLDER:
        return [row.path.parent.name for row in rows]
    if groups:
        return load_groups([FruitPath(row.path, row.record.fruit) for row in rows], groups, column)
    if key not in rows[0].cells:
        raise InputError(f"{table}: it has no column {column!r}. Give the table that has it.")
    if blank := [row.name for row in rows if not row.cells[key].strip()]:
        raise InputError(f"{table}: it gives no {column} for {blank[0]}.")
    return unify_spellings([row.cells[key].strip() for row in rows])


def _pool(records: list[Record]) -> dict[str, float]:
    """The mean of the pictures that give each trait. A surer total counts for more.

    Views of one fruit share much of their error, so the interval is their mean, and no narrower.
    """
    totals = "total", "total_low", "total_high"
    values = {name: np.array([getattr(r, name) for r in records]) for name in {*TRAITS, *totals}}
    if len(records) == 1:
        return {name: float(own[0]) for name, own in values.items()}
    widths = (values["total_high"] - values["total_low"] + 1) / (values["total"] + 1)
    pooled = {}
    for name, own in values.items():
        weights = np.nan_to_num(widths, nan=1) ** -2 if name in totals else np.ones(len(own))
        known = np.isfinite(own)
        pooled[name] = np.average(own[known], weights=weights[known]) if known.any() else np.nan
    return pooled


def without_lengths(fruit: Fruit) -> Fruit:
    """The fruit with only the traits that need no unit."""
    lengths = {name: np.nan for name, trait in TRAITS.items() if trait.power}
    return replace(fruit, values=fruit.values | lengths)
