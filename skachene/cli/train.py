"""``skachene train``."""

from pathlib import Path

import click

from skachene.cli import options


@click.command()
@click.argument("scans", type=options.EXISTING)
@click.argument("labels", type=options.EXISTING)
@click.option(
    "-o",
    "--output",
    type=options.NEW_FILE,
    default="model.safetensors",
    show_default=True,
    help="The new model, for --model.",
)
@options.kind
@options.model
@click.option("--fresh", is_flag=True, help="Train a new network, not the model's own.")
@click.option(
    "--holdout",
    type=click.FloatRange(0, 0.9),
    default=0.2,
    show_default=True,
    help="The share of scans that is kept out of training, to measure the error on.",
)
@click.option(
    "--force",
    is_flag=True,
    help="Train on labels that leave clear achenes unmarked, and write a model that is worse.",
)
@options.maps
@options.device("auto")
@options.max_time
@options.seed
@options.overwrite
def train(
    scans: Path,
    labels: Path,
    output: Path,
    kind: str | None,
    model: Path | None,
    fresh: bool,
    holdout: float,
    force: bool,
    maps: Path | None,
    device: str,
    max_time: float | None,
    seed: int,
    overwrite: bool,
) -> None:
    """Fine-tune a model on your own labelled fruit.

    LABELS is a folder of point files named after the scans, photographs or stacks in SCANS: from
    `skachene review`, or from another tool. Every achene on a labelled fruit must be marked.
    """
    options.check_new(output, overwrite)
    from skachene.io.labels.pairing import load_labels
    from skachene.kinds import choose_kind
    from skachene.models import load_model_for, save_model
    from skachene.retraining import retrain

    kind = choose_kind(scans, kind, model)
    paths, keypoints = load_labels(scans, labels, maps=maps, kind=kind)
    result = retrain(
        paths,
        keypoints,
        model=load_model_for(kind, model, device),
        fresh=fresh,
        holdout=holdout,
        check_labels=not force,
        max_time=max_time,
        random_state=seed,
    )
    held = len(result.held_out)
    click.echo(f"{kind.capitalize()}: {len(paths) - held} for training, {held} held out.")
    if result.before is None or result.after is None:
        click.echo("With none held out, the error was not measured.")
    else:
        click.echo(f"{'Held out':8}{'MAE':>9}{'RMSE':>9}{'F1':>9}")
        for name, scores in {"Before": result.before, "After": result.after}.items():
            click.echo(f"{name:8}{scores['mae']:9.1f}{scores['rmse']:9.1f}{scores['f1']:9.3f}")
    if result.is_worse and not force:
        raise click.ClickException(
            "The new model is clearly worse than the one it is compared with, so it was not "
            "written. Check the labels, or add --force."
        )
    save_model(result.model, output)
    click.echo(f"Wrote {output}")
