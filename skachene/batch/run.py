"""A batch from start to end."""

import os
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any, TextIO

from tqdm import tqdm

from skachene.batch.job import Job, Result
from skachene.batch.marks import MarkedFiles
from skachene.batch.points import PointFiles
from skachene.batch.table import TableFile, open_table
from skachene.batch.workers import run_locally, run_on_cluster
from skachene.io.files.atomic import is_device
from skachene.io.files.folders import Paths, as_paths
from skachene.io.find import name_scans
from skachene.kinds import choose_kind
from skachene.results.record import HEADER, Record, file_cell, format_rows

Files = PointFiles | MarkedFiles


def count_scans(
    paths: Paths,
    *,
    kind: str | None = None,
    model: str | os.PathLike[str] | None = None,
    units: str | float | None = None,
    output: str | os.PathLike[str] | TextIO | None = None,
    points: str | os.PathLike[str] | None = None,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> list[dict[str, Any]]:
    """Count the achenes on every scan, photograph or stack in files and nested folders.

    Parameters
    ----------
    paths : path or list of paths
    kind : {"scans", "photos", "stacks"}, optional
        The default is what ``model`` counts, or without one, scans if there are any and otherwise
        photos.
    model : path, optional
        A file from :func:`skachene.save_model`. The default is the shipped model.
    units : str or float, optional
        What one unit of the files is, as for :func:`skachene.traits.measure`.
    output : path or text stream, optional
        Where the CSV goes, as scans finish. If an earlier run wrote that path, only scans that are
        new, changed or failed are counted, and other rows are kept. Any other file is refused.
    points : path, optional
        A folder for each scan's achenes: those of ``a/b.stl`` go to ``a/b.stl.csv`` and
        ``a/b.stl.ply``. Several fruit go to ``a/b.stl#1.csv`` and so on, and ``a/b.stl.fruit.png``
        shows their numbers. A photograph or a stack gets ``a/b.jpg.fruit.jpg`` in place of PLY.
    n_jobs : int, optional
        How many processes count. By default all cores do, unless there are only a few scans.
        As in joblib, -1 is one a core, and -2 one fewer.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers see the files under the same paths.
    progress : bool, default=False
        Whether to show a progress bar if standard error is a terminal.

    Returns
    -------
    list of dict
        One row a fruit, with the keys in ``COLUMNS``, ready for ``pandas.DataFrame``. A scan that
        failed has the status ``"error: <reason>"``.
    """
    if n_jobs == 0:
        raise ValueError("n_jobs must not be 0.")
    paths = as_paths(paths)
    kind = choose_kind(paths, kind, model)
    names = name_scans(paths, kind)
    scans = list(names)
    job = replace(Job.create(model, units, kind), draws=bool(points))
    files: type[Files] = PointFiles if kind == "scans" else MarkedFiles
    point_files = {s: files(Path(points), names[s], s) for s in scans} if points else {}
    if points:
        Path(points).mkdir(parents=True, exist_ok=True)

    with ExitStack() as stack:
        table = None
        rows: dict[Path, list[Record]] = {}
        write: Callable[[list[Record]], None]
        if isinstance(output, str | os.PathLike) and is_device(Path(output)):
            output = stack.enter_context(open(output, "w", encoding="utf-8", errors="replace"))
        if isinstance(output, str | os.PathLike):
            table = stack.enter_context(open_table(Path(output)))
            rows = _take_finished(table, scans, job, point_files)
            write = table.add
        else:
            write = _in_order(scans, output)

        todo = [scan for scan in scans if scan not in rows]
        absolute = [os.path.abspath(scan) for scan in todo]
        if scheduler and todo:
            results = run_on_cluster(job, absolute, scheduler)
        else:
            results = run_locally(job, absolute, n_jobs)
        stack.enter_context(closing(results))
        hidden = None if progress and len(todo) > 1 else True
        bar = tqdm(results, total=len(scans), initial=len(rows), unit="scan", disable=hidden)
        for index, fruit in stack.enter_context(bar):
            scan = todo[index]
            rows[scan] = _finish(fruit, scan, point_files.get(scan))
            write(rows[scan])
        if table is not None:
            table.save()
    return [record.as_dict() for scan in scans for record in rows[scan]]


def _finish(fruit: list[Result], scan: Path, files: Files | None) -> list[Record]:
    """Write a scan's points before its rows, so that a row on disk means that all is done."""
    records = [result.record for result in fruit]
    if files is not None and not records[0].failed:
        records = files.write_all(fruit)
    # Rounded, as a later run will read them.
    return [Record.from_cells(replace(r, file=file_cell(scan)).as_cells()) for r in records]


def _take_finished(
    table: TableFile, scans: list[Path], job: Job, point_files: dict[Path, Files]
) -> dict[Path, list[Record]]:
    """Return the rows of ``scans`` that still hold, and drop those that do not from ``table``."""
    # A row whose file is gone may be of a scan that moved, or of a run from another folder.
    gone = defaultdict(list)
    for key in table.records:
        if not os.path.lexists(key):
            gone[os.path.basename(key)].append(key)

    finished = {}
    for scan in scans:
        key = os.path.abspath(scan)
        records = table.records.pop(key, [])
        if not records and gone[scan.name] and scan.exists():
            checksum = job.checksum(scan)
            left = (k for k in gone[scan.name] if k in table.records)
            same = (k for k in left if table.records[k][0].checksum == checksum)
            records = table.records.pop(next(same, ""), [])
        if not records or not job.is_current(records, scan):
            continue
        if scan not in point_files or point_files[scan].are_current(records):
            finished[scan] = table.records[key] = [
                replace(r, file=file_cell(scan)) for r in records
            ]
    return finished


def _in_order(scans: list[Path], stream: TextIO | None) -> Callable[[list[Record]], None]:
    """Write rows to a stream in the order of ``scans``, each as soon as those before it are."""
    turns = [file_cell(scan) for scan in reversed(scans)]
    lines: dict[str, str] = {}

    def write(records: list[Record]) -> None:
        if stream is None:
            return
        lines[records[0].file] = format_rows(records)
        while turns and turns[-1] in lines:
            header = HEADER if len(turns) == len(scans) else ""
            tqdm.write(header + lines.pop(turns.pop()), file=stream, end="")
        stream.flush()

    return write
