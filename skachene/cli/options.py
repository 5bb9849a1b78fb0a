"""Arguments and options that several commands share."""

import gc
import math
import os
from pathlib import Path
from typing import Any

import click

from skachene.numerics.memory import defer_garbage_collection
from skachene.results.units import MILLIMETRES


def _parse_units(context: click.Context, parameter: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    if text.strip().lower() in MILLIMETRES:
        return text.strip().lower()
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise click.BadParameter(f"give one of {', '.join(MILLIMETRES)}, or a length such as 0.25.")


def _check_jobs(context: click.Context, parameter: click.Parameter, jobs: int | None) -> Any:
    if jobs == 0:
        raise click.BadParameter("give a number of processes, or -1 for one a core.")
    return jobs


EXISTING = click.Path(exists=True, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)

model = click.option(
    "--model", type=EXISTING_FILE, help="A model from `skachene train`, not the shipped one."
)
kind = click.option(
    "--kind",
    type=click.Choice(["scans", "photos", "stacks"]),
    help="What to count. A stack is a folder of frames, or a multi-page TIFF.  [default: what "
    "--model counts; else scans if there are any, or photos]",
)
units = click.option(
    "--units",
    callback=_parse_units,
    metavar="UNIT",
    help=f"What one unit of the files is: {', '.join(MILLIMETRES)}, or a number of millimetres. "
    "For pictures, the millimetres that a pixel covers. Sizes are then in mm; otherwise they "
    "stay in each file's own units.",
)
jobs = click.option(
    "-j", "--jobs", type=int, callback=_check_jobs, help="Processes.  [default: all cores]"
)
maps = click.option(
    "--maps",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder from `skachene project`, for labels made on its images and kept elsewhere.",
)
labels = click.option(
    "--labels",
    type=EXISTING,
    metavar="FOLDER",
    help="Use the corrections from `skachene review` in this folder, where there are any.",
)
group_by = click.option(
    "--group-by",
    metavar="COLUMN",
    help='Give the results of each group: a column such as "cultivar", or "folder" for the folder '
    "that each sample is in.",
)
groups = click.option(
    "--groups",
    type=EXISTING_FILE,
    help="The table with that column and a file column, if the other table lacks it.",
)
max_time = click.option(
    "--max-time",
    type=click.FloatRange(min=0, min_open=True),
    metavar="SECONDS",
    help="How long a training may take.",
)
seed = click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True)
overwrite = click.option("--overwrite", is_flag=True, help="Replace output files that exist.")


def device(default: str) -> Any:
    """The option that says where networks run."""
    words = "Where the network runs: cpu, cuda, cuda:1 or mps. auto is CUDA if there is any."
    return click.option("--device", default=default, show_default=True, help=words)


def defer_collection() -> None:
    """`defer_garbage_collection` until the command ends."""
    thresholds = gc.get_threshold()
    click.get_current_context().call_on_close(lambda: gc.set_threshold(*thresholds))
    defer_garbage_collection()


def check_new(path: Path | None, overwrite: bool) -> None:
    """Stop before any long work if ``path`` may not, or cannot, be written."""
    if path is None:
        return
    if path.exists() and not overwrite:
        raise click.ClickException(f"{path}: it exists. Name another file, or add --overwrite.")
    path.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(path.parent, os.W_OK):
        raise click.ClickException(f"{path}: its folder is read-only.")
