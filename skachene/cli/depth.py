"""``skachene depth``."""

import gc
import logging
from collections import Counter
from itertools import islice
from pathlib import Path

import click

from skachene.cli import options
from skachene.errors import InputError, describe_error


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
    """Get depth and a sharp image from focal stacks.

    STACK is a folder of numbered images, a multi-page TIFF, or the frames' files in order. This
    writes depth.tif and confidence.tif as floats, all_in_focus.png and preview.png. Several stacks,
    or a folder of them, get a folder each, and a second run does only those that are missing.
    """
    options.defer_collection()
    from skachene.focus.export import file_names, write_focus_map
    from skachene.focus.reconstruction import check_geometry, frame_positions, reconstruct
    from skachene.io.images.stacks import open_stack

    logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # Damage gets a message of ours.
    try:
        check_geometry(step, positions, pixel_size)
    except ValueError as error:
        raise click.UsageError(str(error)) from error
    source = stack[0] if len(stack) == 1 else stack[0].parent
    output = output or Path(f"{source.resolve().name if source.is_dir() else source.stem}_depth")

    def measure(sample: Path | tuple[Path, ...], name: Path, folder: Path) -> None:
        frames = open_stack(sample, str(name))
        for path in frames.skipped:
            click.echo(f"Left out {path}: it is not one of the numbered frames.", err=True)
        for file in file_names(ply) if folder.exists() else ():
            options.check_new(folder / file, overwrite)
        places = frame_positions(frames, step, positions)
        surface = reconstruct(frames, places, align=align, pixel_size=pixel_size, verbose=True)
        write_focus_map(surface, folder, mesh=ply, bits=8 if frames.dtype.itemsize == 1 else 16)
        for concern in surface.concerns:
            click.echo(f"Warning: {surface.name}: {concern}.", err=True)
        click.echo(f"Depth from {len(frames)} frames is in {folder}", err=True)

    if not (batch := _find_batch(stack)):
        return measure(stack[0] if len(stack) == 1 else stack, source, output)
    tally = Counter[str]()
    for path, name in batch.items():
        gc.collect()  # trimesh leaves the last mesh in reference cycles.
        outcome = "kept"
        if overwrite or not all((output / name / file).exists() for file in file_names(ply)):
            try:
                measure(path, path, output / name)
                outcome = "done"
            except (InputError, OSError, MemoryError, click.ClickException) as error:
                click.echo(f"Error: {path}: {describe_error(error, str(path))}.", err=True)
                outcome = "failed"
        tally[outcome] += 1
    kept = f", {tally['kept']} kept from an earlier run (--overwrite replaces them)"
    click.echo(
        f"{tally['done']} done, {tally['failed']} failed{kept * ('kept' in tally)}.", err=True
    )
    if tally["failed"]:
        raise SystemExit(1)


def _find_batch(paths: tuple[Path, ...]) -> dict[Path, str]:
    """Each stack and the name of its results, or nothing if the paths are of one stack."""
    from skachene.io.images.numbering import MIN_FRAMES, list_images
    from skachene.io.images.read import has_pages

    if len(paths) == 1 and paths[0].is_dir():
        frames = (image for image in list_images(paths[0]) if not has_pages(image))
        is_one = len(list(islice(frames, MIN_FRAMES))) == MIN_FRAMES
    else:
        is_one = len(paths) == 1 or not any(path.is_dir() or has_pages(path) for path in paths)
    if is_one:
        return {}
    from skachene.io.find import name_scans

    names = name_scans(paths, "stacks")
    if len(paths) == 1 and paths[0] in names:  # A folder of too few frames gets its own error.
        return {}
    stems = {path: n if path.is_dir() else n.removesuffix(path.suffix) for path, n in names.items()}
    uses = Counter(stem.casefold() for stem in stems.values())
    return {
        path: stem if uses[stem.casefold()] == 1 else names[path] for path, stem in stems.items()
    }
