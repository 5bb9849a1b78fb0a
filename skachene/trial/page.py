"""The report as one HTML file."""

import base64
import math
import os
from pathlib import Path

import jinja2

from skachene import __version__
from skachene.errors import InputError
from skachene.io.files.atomic import atomic_path
from skachene.results.traits import TRAITS
from skachene.trial.fruit import read_trial
from skachene.trial.pictures import find_pictures
from skachene.trial.plots import lay_out
from skachene.trial.summary import LEVEL, format_summary, summarize

PathLike = str | os.PathLike[str]


def write_report(
    table: PathLike,
    output: PathLike,
    *,
    summary: PathLike | None = None,
    groups: PathLike | None = None,
    group_by: str | None = None,
    pool_by: str | None = None,
    pictures: bool = True,
    model: PathLike | None = None,
    labels: PathLike | None = None,
    progress: bool = False,
) -> None:
    """Write a trial's report, and its summary as CSV. Files of those names are replaced.

    Only rows that are ``ok`` or reviewed are averaged, and the others are listed.

    Parameters
    ----------
    table : path
        From :func:`skachene.batch.count_scans`. It may have columns of your own.
    output : path
        The HTML file.
    summary : path, optional
        By default ``report_summary.csv`` for ``report.html``.
    groups : path, optional
        A table with the column ``file``, if ``table`` lacks the next two columns.
    group_by : str, optional
        A column such as ``"cultivar"``, or ``"folder"`` for the folder that each sample is in.
    pool_by : str, optional
        Likewise, what names the fruit itself. Its pictures in one group give one estimate.
    pictures : bool, default=True
        Whether to show each fruit. Counting keeps the pictures in the user's cache, and one that is
        not there is drawn again from its sample.
    model, labels : path, optional
        Those that the table was counted with, for drawing pictures again.
    progress : bool, default=False
        Whether to show a progress bar for that, if standard error is a terminal.
    """
    summary = summary or summary_path(Path(output))
    files = [Path(path).resolve() for path in (output, summary, table, groups or table)]
    for written in files[:2]:
        if files.count(written) > 1:
            raise InputError(f"{written}: it is named twice, so it would be overwritten.")
    trial = read_trial(table, groups, group_by, pool_by)
    series, notes = summarize(trial)
    rows = [row for own in trial.series.values() for fruit in own for row in fruit.rows]
    jpegs = find_pictures(rows + trial.left_out, model, labels, progress) if pictures else {}
    page = _template().render(
        title=Path(table).name,
        trial=trial,
        rows=rows,
        series=series,
        notes=notes,
        group_by=group_by,
        pool_by=pool_by,
        pictures={name: base64.b64encode(jpeg).decode() for name, jpeg in jpegs.items()},
    )
    with atomic_path(output) as html, atomic_path(summary) as csv:
        html.write_bytes(page.encode("utf-8", "replace"))
        # The mark tells Excel that the names are UTF-8.
        csv.write_bytes(format_summary(series).encode("utf-8-sig", "replace"))


def summary_path(output: Path) -> Path:
    """Where the summary goes by default."""
    return output.with_name(f"{output.stem}_summary.csv")


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["figure"] = _figure
    environment.globals |= {"TRAITS": TRAITS, "LEVEL": LEVEL, "VERSION": __version__}
    environment.globals |= {"lay_out": lay_out}
    return environment.get_template("report.html")


def _figure(value: float, like: float | None = None) -> str:
    """A number with the decimals that give ``like``, or itself, three significant figures."""
    if not math.isfinite(value):
        return "–"
    size = abs(value if like is None else like)
    decimals = max(0, 2 - math.floor(math.log10(size))) if size > 0 else 0
    return f"{value:z.{decimals}f}".replace("-", "−")
