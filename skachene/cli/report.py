"""``skachene report``."""

from pathlib import Path

import click

from skachene.cli import options


@click.command()
@click.argument("table", type=options.EXISTING_FILE)
@click.option("-o", "--output", type=options.NEW_FILE, default="report.html", show_default=True)
@click.option("--summary", type=options.NEW_FILE, help="The CSV.  [default: OUTPUT_summary.csv]")
@options.group_by
@options.groups
@click.option(
    "--pool-by",
    metavar="COLUMN",
    help='Pool several pictures of one fruit: a column that names the fruit, or "folder".',
)
@click.option("--no-pictures", is_flag=True, help="Leave out the picture of each fruit.")
@options.model
@options.labels
@options.overwrite
def report(
    table: Path,
    output: Path,
    summary: Path | None,
    group_by: str | None,
    groups: Path | None,
    pool_by: str | None,
    no_pictures: bool,
    model: Path | None,
    labels: Path | None,
    overwrite: bool,
) -> None:
    """Compare cultivars: one HTML file, and a summary as CSV.

    TABLE is from `skachene count`. Each trait gets each group's mean and confidence interval, and a
    plot of every fruit. Doubtful rows that nobody reviewed are listed, and left out. --model and
    --labels are needed only to draw pictures again, of a table that was counted elsewhere.
    """
    from skachene.trial.page import summary_path, write_report

    summary = summary or summary_path(output)
    for path in output, summary:
        options.check_new(path, overwrite)
    write_report(
        table,
        output,
        summary=summary,
        groups=groups,
        group_by=group_by,
        pool_by=pool_by,
        pictures=not no_pictures,
        model=model,
        labels=labels,
        progress=True,
    )
    click.echo(f"Wrote {output} and {summary}", err=True)
