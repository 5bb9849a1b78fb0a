"""``skachene depth``."""

import logging
from pathlib import Path

import click

from skachene.cli import options


def _parse_positions(
    context: click.Context, parameter: click.Parameter, text: str | None
) -> list[float] | None:
    try:
        return None if text is None else [float(word) for word in text.replace(",", " ").split()]
    except ValueError:
        raise click.BadParameter("give one number a frame, such as 0,0.1,0.25.") from None


@click.command()
@click.argument("stack", nargs=-1, required=True, type=options.EXISTING)
@click.option(
    "-o", "--output", type=options.FOLDER, help="The folder to write to.  [default: NAME_depth]"
)
@click.option(
    "--step",
    type=float,
    help="The distance between frames, negative if the focus moves towards the camera. "
    "Without it, depth is in frames.",
)
@click.option(
    "--positions",
    callback=_parse_positions,
    metavar="A,B,...",
    help="Each frame's distance from the camera, where the steps are uneven.",
)
@click.option("--pixel-size", type=float, help="A pixel's width on the object, in the same unit.")
@click.option("--align/--no-align", default=True, help="Undo shift, rotation and focus breathing.")
@click.option("--ply", is_flag=True, help="Also write the surface as a coloured mesh.")
@options.overwrite
def depth(
    stack: tuple[Path, ...],
    output: Path | None,
    step: float | None,
    positions: list[float] | None,
    pixel_size: float | None,
    align: bool,
    ply: bool,
    overwrite: bool,
) -> None:
    """Get depth and a sharp image from a focal stack.

    STACK is a folder of numbered images, a multi-page TIFF, or the frames' files in order. This
    writes depth.tif and confidence.tif as floats, all_in_focus.png and preview.png.
    """
    from skachene.focus import FocusDepthEstimator
    from skachene.focus.export import file_names, write_focus_map
    from skachene.io.images.stacks import open_stack

    logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # Damage gets a message of ours.
    estimator = FocusDepthEstimator(
        step=step, positions=positions, pixel_size=pixel_size, align=align, verbose=True
    )
    try:
        estimator.fit([stack])
    except ValueError as error:
        raise click.UsageError(str(error)) from error
    source = stack[0] if len(stack) == 1 else stack[0].parent
    frames = open_stack(stack[0] if len(stack) == 1 else stack, str(source))
    for path in frames.skipped:
        click.echo(f"Left out {path}: it is not one of the numbered frames.", err=True)
    if output is None:
        output = Path(f"{source.resolve().name if source.is_dir() else source.stem}_depth")
    for name in file_names(ply) if output.exists() else ():
        options.check_new(output / name, overwrite)
    (surface,) = estimator.transform([frames])
    write_focus_map(surface, output, mesh=ply, bits=8 if frames.dtype.itemsize == 1 else 16)
    for concern in surface.concerns:
        click.echo(f"Warning: {surface.name}: {concern}.", err=True)
    click.echo(f"Depth from {len(frames)} frames is in {output}", err=True)
