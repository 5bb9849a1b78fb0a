"""Each group's mean of each trait, with its confidence interval."""

import csv
import io
import math
import os
import warnings
from collections import defaultdict
from dataclasses import astuple, dataclass, fields
from typing import Any

import numpy as np
from scipy.special import stdtrit

from skachene.results.record import format_cell
from skachene.results.traits import TRAITS
from skachene.trial.fruit import Fruit, Trial, read_trial, without_lengths

LEVEL = 0.95
_MOST_WIDTH_RATIO = 4  # Between the fruit of one trial. The nearest units differ by 2.54 and 10.
_FORMULA_STARTS = "=", "+", "-", "@", "\t", "\r"


@dataclass(frozen=True)
class Mean:
    """One row of the summary. ``low`` and ``high`` are Student's interval of the mean."""

    group: str
    trait: str
    unit: str
    n: int
    mean: float
    sd: float
    low: float
    high: float
    model: str


@dataclass(frozen=True)
class Series:
    """Fruit of one model and one kind of unit by group, and each trait's means in that order."""

    units: str
    model: str
    groups: dict[str, list[Fruit]]
    means: dict[str, list[Mean]]


def summarize_trial(
    table: str | os.PathLike[str],
    *,
    groups: str | os.PathLike[str] | None = None,
    group_by: str | None = None,
    pool_by: str | None = None,
) -> list[dict[str, Any]]:
    """The summary that `write_report` writes, which describes the parameters.

    Returns
    -------
    list of dict
        A row for each group and trait, ready for ``pandas.DataFrame``: ``group``, ``trait``,
        ``unit``, ``n``, ``mean``, ``sd``, the 95% interval of the mean from ``low`` to ``high``,
        and ``model``.
    """
    series, _ = summarize(read_trial(table, groups, group_by, pool_by))
    return [vars(mean) for mean in all_means(series)]


def summarize(trial: Trial) -> tuple[list[Series], list[str]]:
    """Summarise each series apart. Also returns what a reader must know, and warns of it."""
    series, notes = [], []
    if len(trial.series) > 1:
        kinds = "; ".join(f"{len(f)} in {u} units by {m}" for (u, m), f in trial.series.items())
        notes.append(f"The table mixes units or models, so each has its own means: {kinds}.")
    for (units, model), fruit in trial.series.items():
        widths = [one.values["width"] for one in fruit if one.values["width"] > 0]
        if units != "mm" and widths and max(widths) > _MOST_WIDTH_RATIO * min(widths):
            fruit = list(map(without_lengths, fruit))
            notes.append(
                f"Widths run from {min(widths):.3g} to {max(widths):.3g} in the files' own units, "
                "which must differ, so no length is averaged. Count each set with its --units."
            )
        groups = defaultdict(list)
        for one in sorted(fruit, key=lambda one: one.group.casefold()):
            groups[one.group].append(one)
        means = {
            trait: [_average(group, own, trait, units, model) for group, own in groups.items()]
            for trait in TRAITS
        }
        known = {trait: own for trait, own in means.items() if any(mean.n for mean in own)}
        series.append(Series(units, model, dict(groups), known))
    if not series:
        notes.append("No row is ok or reviewed, so there are no means.")
    for note in notes:
        warnings.warn(note, stacklevel=3)
    return series, notes


def all_means(series: list[Series]) -> list[Mean]:
    """The rows of the summary."""
    return [mean for one in series for means in one.means.values() for mean in means]


def format_summary(series: list[Series]) -> str:
    """The summary as CSV. All text is quoted, and an apostrophe keeps it from being a formula."""
    stream = io.StringIO()
    writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    stream.write(",".join(field.name for field in fields(Mean)) + "\n")
    writer.writerows(map(_as_cell, astuple(mean)) for mean in all_means(series))
    return stream.getvalue()


def _as_cell(value: Any) -> Any:
    if isinstance(value, str):
        return "'" * value.lstrip(" ").startswith(_FORMULA_STARTS) + value
    return value if isinstance(value, int) else float(cell) if (cell := format_cell(value)) else ""


def _average(group: str, fruit: list[Fruit], trait: str, units: str, model: str) -> Mean:
    values = np.array([one.values[trait] for one in fruit])
    values = values[np.isfinite(values)]
    n = len(values)
    mean = float(values.mean()) if n else math.nan
    sd = float(values.std(ddof=1)) if n > 1 else math.nan
    margin = float(stdtrit(n - 1, (1 + LEVEL) / 2)) * sd / math.sqrt(n) if n > 1 else math.nan
    unit = TRAITS[trait].unit("mm" if units == "mm" else "file unit")
    return Mean(group, trait, unit, n, mean, sd, mean - margin, mean + margin, model)
