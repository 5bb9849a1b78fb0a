"""``skachene demo``."""

from pathlib import Path

import click

from skachene.cli import options


@click.command()
@click.option(
    "-o",
    "--output",
    type=options.NEW_FILE,
    default="skachene-demo.png",
    show_default=True,
    help="The picture to write, as PNG.",
)
@options.seed
def demo(output: Path, seed: int) -> None:
    """Simulate a strawberry, count its achenes and draw the result."""
    if output.suffix.lower() != ".png":
        raise click.BadParameter("its name must end in .png.", param_hint="--output")
    from skachene import detect, load_pretrained
    from skachene.datasets import make_strawberries
    from skachene.io.files.atomic import atomic_path
    from skachene.metrics import match_points
    from skachene.viz import plot_fruit

    scans, (truth,) = make_strawberries(1, random_state=seed)
    (found,) = detect(load_pretrained(), scans)
    assert found.points is not None
    matched, _ = match_points(truth, found.points)
    click.echo("A simulated strawberry")
    click.echo(f"True count:      {len(truth)}")
    click.echo(f"Predicted count: {found.count:.0f} ({len(matched)} on a true achene)")
    click.echo(f"Status:          {found.status}")
    with atomic_path(output) as temporary:
        plot_fruit(found).savefig(temporary, dpi=150)
    click.echo(f"Wrote {output}")
