"""``skachene evaluate``."""

from pathlib import Path
from typing import Any

import click

from skachene.cli import options

_HEADINGS = {
    "scans": ("Scans", ".0f"),
    "mean_count": ("Mean count", ".1f"),
    "mae": ("MAE", ".1f"),
    "rmse": ("RMSE", ".1f"),
    "bias": ("Bias", "+.1f"),
    "precision": ("Precision", ".3f"),
    "recall": ("Recall", ".3f"),
    "f1": ("F1", ".3f"),
}


@click.command()
@click.argument("scans", type=options.EXISTING)
@click.argument("truth", type=options.EXISTING)
@options.kind
@options.model
@options.group_by
@options.groups
@click.option(
    "--folds",
    type=click.IntRange(min=2),
    help="Cross-validate in at most this many folds: count each with the model fine-tuned on the "
    "others. A group is never split.",
)
@click.option("--plot", type=options.NEW_FILE, help="Draw the regression here: PNG, PDF or SVG.")
@options.maps
@options.device("auto")
@options.max_time
@options.seed
@options.overwrite
def evaluate(
    scans: Path,
    truth: Path,
    kind: str | None,
    model: Path | None,
    group_by: str | None,
    groups: Path | None,
    folds: int | None,
    plot: Path | None,
    maps: Path | None,
    device: str,
    max_time: float | None,
    seed: int,
    overwrite: bool,
) -> None:
    """Measure a model's error on labelled or manually counted fruit.

    TRUTH is a folder of labels, as for `skachene train`, or a table with the columns "file" and
    "count". Precision, recall, F1 and --folds need labels.
    """
    if plot and plot.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise click.BadParameter("its name must end in .png, .pdf or .svg.", param_hint="--plot")
    if groups and not group_by:
        raise click.UsageError("--groups needs --group-by, to say which column to use.")
    options.check_new(plot, overwrite)
    from skachene.evaluation import score_scans, summarize
    from skachene.io.files.atomic import atomic_path
    from skachene.io.labels.pairing import load_labels
    from skachene.io.labels.tables import is_count_table, load_counts, load_groups
    from skachene.kinds import choose_kind
    from skachene.models import load_model_for

    is_table = is_count_table(truth)
    kind = choose_kind(scans, kind, model)
    y: Any
    if is_table:
        paths, y = load_counts(scans, truth, kind=kind)
    else:
        paths, y = load_labels(scans, truth, maps=maps, kind=kind)
    names = None
    if group_by and group_by.lower() == "folder" and not groups:
        names = [Path(path).absolute().parent.name for path in paths]
    elif group_by:
        if not groups and not is_table:
            raise click.UsageError(f"Give the table that has the column {group_by} as --groups.")
        names = load_groups(paths, groups or truth, group_by)

    scores = score_scans(
        load_model_for(kind, model, device),
        paths,
        y,
        groups=names,
        folds=folds,
        max_time=max_time,
        random_state=seed,
        progress=True,
    )
    summary = summarize(scores).dropna(axis="columns", how="all")
    for key in summary:
        heading, style = _HEADINGS[key]
        summary[heading] = [format(value, style) for value in summary.pop(key)]
    click.echo(summary.to_string(col_space=7))
    if plot:
        from skachene.viz import plot_regression

        with atomic_path(plot) as temporary:
            plot_regression(scores["true"], scores["predicted"]).savefig(temporary, dpi=150)
        click.echo(f"Wrote {plot}", err=True)
