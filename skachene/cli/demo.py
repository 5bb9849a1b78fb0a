"""``skachene demo``."""

from pathlib import Path
from typing import Any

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
@click.option(
    "--kind", type=click.Choice(["scans", "photos", "stacks"]), default="scans", show_default=True
)
@options.seed
def demo(output: Path, kind: str, seed: int) -> None:
    """Simulate a strawberry, count its achenes and draw the result."""
    if output.suffix.lower() != ".png":
        raise click.BadParameter("its name must end in .png.", param_hint="--output")
    from PIL import Image

    from skachene import datasets, viz
    from skachene.io.files.atomic import atomic_path
    from skachene.metrics import match_points
    from skachene.models import load_model_for
    from skachene.splitting import detect_each_fruit, find_photo

    simulators: dict[str, Any] = {
        "scans": datasets.make_strawberries,
        "photos": datasets.make_photos,
        "stacks": datasets.make_fruit_stacks,
    }
    (sample,), (truth,) = simulators[kind](1, random_state=seed)
    model, name = load_model_for(kind), "A simulated strawberry"
    photo = find_photo(model, sample, name)
    found, *_ = fruit = detect_each_fruit(model, photo or sample, name)
    assert found.points is not None
    matched, _ = match_points(truth, found.points)
    click.echo(name)
    click.echo(f"True count:      {len(truth)}")
    click.echo(f"Predicted count: {found.count:.0f} ({len(matched)} on a true achene)")
    click.echo(f"Status:          {found.status}")
    with atomic_path(output) as temporary:
        if photo:
            Image.fromarray(viz.mark_photo(photo.split(), fruit)).save(temporary, "PNG")
        else:
            viz.plot_fruit(found).savefig(temporary, dpi=150)
    click.echo(f"Wrote {output}")
