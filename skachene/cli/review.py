"""``skachene review``."""

import contextlib
import time
from pathlib import Path

import click

from skachene.cli import options


@click.command()
@click.argument("scans", nargs=-1, required=True, type=options.EXISTING)
@click.option(
    "--labels",
    type=options.FOLDER,
    default="labels",
    show_default=True,
    help="The folder for corrections, which `skachene train` reads.",
)
@click.option(
    "--counts",
    type=options.EXISTING_FILE,
    help="A table from `skachene count`, to save counting its scans again. It is only read.",
)
@options.units
@options.kind
@options.model
@options.jobs
@click.option("--port", type=click.IntRange(0, 65535), help="Serve the page on this port.")
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
def review(
    scans: tuple[Path, ...],
    labels: Path,
    counts: Path | None,
    units: str | float | None,
    kind: str | None,
    model: Path | None,
    jobs: int | None,
    port: int | None,
    no_browser: bool,
) -> None:
    """Check counts by eye in a browser, and correct them.

    The page lists the doubtful fruit first, and shows each scan in 3D and as a map, or each
    picture. Click to add or remove an achene. It needs no internet, and only this computer can
    open it.
    """
    import threading
    import webbrowser

    from skachene.report import Review, serve

    session = Review(scans, labels, kind=kind, model=model, units=units, counts=counts)
    if counts:
        known = f"{len(session.counts.given)} of {len(session.scans)} scans"
        click.echo(f"{counts} has this model's count of {known}.", err=True)
    with serve(session, port=port) as address, contextlib.suppress(KeyboardInterrupt):
        click.echo(address)
        click.echo(f"Corrections are saved in {labels}. Press Ctrl-C here to finish.", err=True)
        if not no_browser:  # Some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        session.count(n_jobs=jobs, progress=True)
        while True:
            time.sleep(3600)
