"""A batch from start to end."""

import os
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any, TextIO

from tqdm import tqdm

from skachene.batch.corrections import load_corrections
from skachene.batch.job import Job, Result, label_checksum
from skachene.batch.marks import MarkedFiles
from skachene.batch.points import PointFiles
from skachene.batch.table import TableFile, open_table
from skachene.batch.thumbnails import prune_thumbnails, store_thumbnail
from skachene.batch.workers import run_locally, run_on_cluster
from skachene.errors import InputError
from skachene.io.files.atomic import is_device
from skachene.io.files.folders import Paths, as_paths
from skachene.io.find import find_skipped, name_scans
from skachene.keypoints import Corrections
from skachene.kinds import choose_kind
from skachene.results.record import HEADER, Record, file_cell, format_rows

_MOST_NAMED = 10
Files = PointFiles | MarkedFiles


def count_scans(
    paths: Paths,
    *,
    kind: str | None = None,
    model: str | os.PathLike[str] | None = None,
    units: str | float | None = None,
    output: str | os.PathLike[str] | TextIO | None = None,
    points: str | os.PathLike[str] | None = None,
    labels: str | os.PathLike[str] | None = None,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    device: str = "cpu",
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
    labels : path, optional
        A folder of corrections, from ``skachene review`` or as :func:`skachene.io.load_labels`
        reads them. They give a fruit's count and traits, and its row is marked ``reviewed``.
    n_jobs : int, optional
        How many processes count. By default all cores do, unless there are only a few scans.
        As in joblib, -1 is one a core, and -2 one fewer.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers see the files under the same paths.
    device : str, default="cpu"
        Where the counter's network runs: a torch device, or ``"auto"`` for CUDA if there is any.
        Each process takes its own memory there, so no more than two start unless ``n_jobs`` says.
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
    job = replace(Job.create(model, units, kind), draws=bool(points), device=device)
    files: type[Files] = PointFiles if kind == "scans" else MarkedFiles
    point_files = {s: files(Path(points), names[s], s) for s in scans} if points else {}
    if points and labels and Path(points).resolve() == Path(labels).resolve():
        raise InputError(f"{points}: the model's points would pass for labels; use two folders.")
    corrections = load_corrections(names, labels, kind) if labels else None
    if points:
        Path(points).mkdir(parents=True, exist_ok=True)

    with ExitStack() as stack:
        table = None
        rows: dict[Path, list[Record]] = {}
        if isinstance(output, str | os.PathLike) and is_device(Path(output)):
            output = stack.enter_context(open(output, "w", encoding="utf-8", errors="replace"))
        if isinstance(output, str | os.PathLike):
            table = stack.enter_context(open_table(Path(output)))
            rows = _take_finished(table, scans, job, point_files, corrections)
        stream = _in_order(scans, None if isinstance(output, str | os.PathLike) else output)

        todo = [scan for scan in scans if scan not in rows]
        tasks = [(os.path.abspath(scan), (corrections or {}).get(scan, {})) for scan in todo]
        if scheduler and todo:
            results = run_on_cluster(job, tasks, scheduler)
        else:
            results = run_locally(job, tasks, n_jobs)
        stack.enter_context(closing(results))
        hidden = None if progress and len(todo) > 1 else True
        bar = tqdm(results, total=len(scans), initial=len(rows), unit="scan", disable=hidden)
        for index, fruit in stack.enter_context(bar):
            scan = todo[index]
            rows[scan] = _finish(fruit, scan, point_files.get(scan))
            stream(rows[scan])
            if table is not None:
                rows[scan] = table.locate(scan, rows[scan])
                table.add(scan, rows[scan])
        if table is not None:
            table.save()
    prune_thumbnails()
    _warn_of_skipped(find_skipped(paths, scans), kind)
    return [record.as_dict() for scan in scans for record in rows[scan]]


def _finish(fruit: list[Result], scan: Path, files: Files | None) -> list[Record]:
    """Write a scan's points before its rows, so that a row on disk means that all is done."""
    records = [result.record for result in fruit]
    for result in fruit:
        store_thumbnail(result.record, result.thumbnail)
    if files is not None and not records[0].failed:
        records = files.write_all(fruit)
    # Rounded, as a later run will read them.
    return [Record.from_cells(replace(r, file=file_cell(scan)).as_cells()) for r in records]


def _take_finished(
    table: TableFile,
    scans: list[Path],
    job: Job,
    point_files: dict[Path, Files],
    corrections: dict[Path, Corrections] | None,
) -> dict[Path, list[Record]]:
    """Return the rows of ``scans`` that still hold, and drop those that do not from ``table``.

    Without ``corrections``, a reviewed row is not given up for the model's count of the same scan.
    """
    # A row whose file is gone may be of a scan that was moved or renamed.
    named = set(map(os.path.abspath, scans))
    gone: dict[Any, list[str]] = defaultdict(list)
    for key, (first, *_) in table.records.items():
        if key not in named and not os.path.lexists(key):
            gone[first.checksum or (first.failed and first.file)].append(key)

    finished = {}
    for scan in scans:
        key = os.path.abspath(scan)
        records, checksum = table.records.pop(key, []), None
        if records or gone:
            checksum = _checksum(job, scan)
        if records and not records[0].failed and checksum is None:
            warnings.warn(
                f"{scan}: it cannot be read now, so its row stays as it is.", stacklevel=3
            )
            finished[scan] = table.records[key] = records
            continue
        if gone.get(file_cell(scan)):  # It failed in a run that did not record its folder.
            del table.records[gone[file_cell(scan)].pop()]
        if gone.get(checksum) and not (records and records[0].checksum == checksum):
            records = table.records.pop(gone[checksum].pop(0))
        if not records:
            continue
        holds = job.gives(records, checksum)
        holds = holds and (scan not in point_files or point_files[scan].are_current(records))
        if corrections is not None:
            holds = holds and records[0].label_checksum == label_checksum(corrections.get(scan, {}))
        elif not holds and records[0].label_checksum:
            raise InputError(
                f"{scan}: its row in {table.path} was reviewed, and must be counted again. "
                "Give the folder of corrections (--labels), or they would be left out."
            )
        if holds:
            finished[scan] = table.records[key] = table.locate(scan, records)
    return finished


def _checksum(job: Job, scan: Path) -> str | None:
    try:
        return job.checksum(scan) if scan.exists() else None
    except OSError:
        return None


def _warn_of_skipped(files: list[Path], kind: str) -> None:
    if files:
        kinds = Counter(file.suffix.lower() or "no extension" for file in files)
        tally = ", ".join(f"{n} {suffix}" for suffix, n in kinds.most_common(_MOST_NAMED))
        names = ", ".join(map(str, files[:_MOST_NAMED])) + ", ..." * (len(files) > _MOST_NAMED)
        message = f"Skipped {len(files)} that cannot be read as {kind} ({tally}): {names}"
        warnings.warn(message, stacklevel=3)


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
