"""``skachene count``."""

import io
import sys
from collections import Counter
from pathlib import Path

import click

from skachene.cli import options
from skachene.results.status import Status


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...", type=Path)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True),
    default="-",
    help="Write the table here, not to standard output. Running again counts only what is new, "
    "changed or failed.",
)
@click.option(
    "--points",
    type=options.FOLDER,
    help="Write each fruit's achenes here: CSV, with PLY or a marked picture.",
)
@options.labels
@options.units
@options.kind
@options.model
@options.jobs
@options.device("cpu")
@click.option("--scheduler", metavar="ADDRESS", help="Count on this Dask cluster.")
def count(
    paths: tuple[Path, ...],
    output: str,
    points: Path | None,
    labels: Path | None,
    units: str | float | None,
    kind: str | None,
    model: Path | None,
    jobs: int | None,
    device: str,
    scheduler: str | None,
) -> None:
    """Count the achenes on scans, photographs or stacks.

    Each PATH is a scan (STL, PLY, OBJ, OFF, glTF, GLB, USDZ, PCD, XYZ, or one in a ZIP), a
    photograph (JPEG, PNG, TIFF, WebP, HEIC), a focal stack, or a folder of them, at any depth. The
    result is CSV, with the measures and a status for each fruit: "ok", "check: REASON" or
    "error: REASON". The exit status is 1 if any sample failed.
    """
    options.defer_collection()
    from skachene.batch import count_scans

    if isinstance(sys.stdout, io.TextIOWrapper):  # As in the file, whatever the locale and names.
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    rows = count_scans(
        paths,
        kind=kind,
        model=model,
        units=units,
        output=sys.stdout if output == "-" else output,
        points=points,
        labels=labels,
        n_jobs=jobs,
        scheduler=scheduler,
        device=device,
        progress=True,
    )
    statuses = [Status.parse(row["status"]) for row in rows]
    tally = Counter(status.level for status in statuses)
    for row, status in zip(rows, statuses, strict=True):
        if status.level == "error":
            click.echo(f"Error: {row['file']}: {status.explanation}.", err=True)
    if len(rows) > 1 or output != "-":
        summary = f"{tally['ok']} ok, {tally['check']} to check, {tally['error']} failed"
        click.echo(summary + ("." if output == "-" else f": see {output}"), err=True)
    if tally["error"]:
        raise SystemExit(1)
