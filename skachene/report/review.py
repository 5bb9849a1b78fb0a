"""One review: the scans, the model's counts and the user's corrections."""

import contextlib
import gc
import math
import os
import threading
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from skachene.batch.job import Job
from skachene.errors import InputError
from skachene.io.files.folders import Paths, as_paths
from skachene.io.find import fruit_name, name_scans, sample_version
from skachene.io.labels.receipts import STATE_FOLDER, Fruit
from skachene.io.scan import FruitPath
from skachene.kinds import choose_kind
from skachene.photographs.finder import FruitFinder
from skachene.report.corrections import Corrections, Labels
from skachene.report.counts import Counts
from skachene.report.drafts import Drafts
from skachene.report.scene import describe_fruit
from skachene.results.record import HEADER, Record, file_cell, format_rows
from skachene.results.status import Status
from skachene.splitting import detect_each_fruit, find_photo

Row = dict[str, Any]  # What the page shows of a record.

_NOT_COUNTED = Record(file="", status=Status("not counted yet"))
_MEASURES = {"count": "model_count", "status": "status", "coverage": "coverage"}
_MEASURES |= {"agreement": "agreement"}


class Review:
    """The scans that a page shows, and the folder to which it saves corrections.

    A fruit is read and counted when it is opened, and not kept. :meth:`count` fills the table.

    Parameters
    ----------
    paths : path or list of paths
        Scans, photographs or stacks, and nested folders of them.
    labels : path
        The folder of corrections, which ``skachene train`` reads. It is made if need be.
    kind : {"scans", "photos", "stacks"}, optional
        As for :func:`skachene.batch.count_scans`.
    model : path, optional
        A file from :func:`skachene.save_model`. The default is the shipped model.
    units : str or float, optional
        For the downloaded table, as for :func:`skachene.traits.measure`. The default is the named
        unit that ``counts`` was made with, if any.
    counts : path, optional
        A table from :func:`skachene.batch.count_scans`, which is only read. Its scans are not
        counted again, unless they have changed or the model is another.

    Examples
    --------
    >>> review = Review("scans", "labels")  # doctest: +SKIP
    >>> with serve(review) as address:  # doctest: +SKIP
    ...     print(address)
    ...     review.count()
    ...     input("Press Enter to stop.")
    """

    def __init__(
        self,
        paths: Paths,
        labels: str | os.PathLike[str],
        *,
        kind: str | None = None,
        model: str | os.PathLike[str] | None = None,
        units: str | float | None = None,
        counts: str | os.PathLike[str] | None = None,
    ) -> None:
        paths = as_paths(paths)
        self.kind = choose_kind(paths, kind, model)
        self._names = names = name_scans(paths, self.kind)
        self.scans: list[Fruit] = []  # A file's further fruit join the end as they are found.
        self.folder = Path(labels).resolve()
        job = Job.create(model, units, self.kind)
        self._model = _open_model(job)
        self._ids = {os.path.abspath(scan): [id] for id, scan in enumerate(names)}
        given, own = Path(counts) if counts else None, self.folder / STATE_FOLDER / "counts.csv"
        self.counts = Counts(self._ids, job, given, own)
        self.corrections = Corrections(Path(labels), names, self.kind)
        self.drafts = Drafts(self.folder / STATE_FOLDER / "drafts")
        self._next_look = 0.0
        self._is_counting = True
        self._problems: list[str] = []
        self._lock = threading.RLock()
        # One scan at a time, so that quick paging cannot fill the memory. Python also waits for
        # this thread on exit, where a request's own would abort inside torch.
        self._worker, self._tabulator = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._opened: set[str] = set()
        self._records: dict[str, list[Record]] = {}
        self._rows: list[Row] = []
        self._changes: list[int] = []
        for scan in names:
            self._add(scan)

    def count(self, *, n_jobs: int | None = None, progress: bool = False) -> None:
        """Fill the table, while the page is being served. A later review starts from these counts.

        The parameters are those of :func:`skachene.batch.count_scans`. If counting fails, the page
        says so, and each fruit can still be opened.
        """
        try:
            self._read_corrected(range(len(self.scans)))
            self.counts.complete(n_jobs, progress)
        except (InputError, OSError) as error:
            self._problems.append(f"Counting stopped. {error}")
        finally:
            with self._lock:
                self._is_counting = False
                self._follow_counts(now=True)

    def rows(self, since: int = 0) -> dict[str, Any]:
        """The rows that have changed since an earlier call gave ``since`` as its ``"next"``."""
        with self._lock:
            self._follow_counts()
            return {
                "rows": [dict(self._rows[id]) for id in dict.fromkeys(self._changes[since:])],
                "next": len(self._changes),
                "counting": self._is_counting,
                "problems": list(filter(None, [*self._problems, self.corrections.problem])),
                "kind": self.kind,
            }

    def fruit(self, id: int) -> dict[str, Any]:
        """Count the scan ``self.scans[id]``, and describe it for the page."""
        return self._worker.submit(self._open, id).result()

    def labels(self, id: int) -> Labels:
        """The labels that a scan has now."""
        with self._lock:
            labels = self.corrections.read(self.scans[id])
            self._show_labels(id, labels.points, labels.is_confirmed)
            return labels

    def save(
        self,
        id: int,
        points: np.ndarray,
        scan: str,
        version: str | None,
        is_confirmed: bool = False,
    ) -> str:
        """Write a scan's label file, as :meth:`Corrections.write` does."""
        with self._lock:
            version = self.corrections.write(self.scans[id], points, scan, version, is_confirmed)
            self._show_labels(id, points, is_confirmed)
            return version

    def unsave(self, id: int, scan: str, version: str | None) -> None:
        """Remove a scan's label file, as :meth:`Corrections.remove` does."""
        with self._lock:
            self.corrections.remove(self.scans[id], scan, version)
            self._show_labels(id, None, False)

    def table(self) -> str:
        """The CSV that ``skachene count --labels`` writes. A scan not yet counted says so."""
        with self._lock:
            self._follow_counts(now=True)
            known = dict(self._records)
        rows = self._tabulator.submit(self.counts.with_labels, known, self._names, self.folder)
        return HEADER + format_rows(
            replace(record, file=file_cell(scan), folder="")
            for scan in self._names
            for record in rows.result().get(os.path.abspath(scan), [_NOT_COUNTED])
        )

    def _open(self, id: int) -> dict[str, Any]:
        gc.collect(1)  # trimesh leaves the last scan's arrays in reference cycles.
        scan, path = self.scans[id], os.path.abspath(self.scans[id])
        content = sample_version(Path(path))
        checksum = None if isinstance(scan, FruitPath) else self.counts.job.checksum(path)
        photo = find_photo(self._model, scan, str(scan))
        fruit = detect_each_fruit(self._model, photo or scan, str(scan))
        if checksum:
            results = self.counts.job.describe(fruit, photo, path, checksum, {})
            with self._lock:
                self._opened.add(path)
                self._show(path, [result.record for result in results])
        return describe_fruit(fruit[0], photo) | {"scan": content}

    def _add(self, scan: Fruit) -> int:
        id = len(self.scans)
        name, key = fruit_name(self._names, scan), _key(self.folder, scan)
        blank = dict.fromkeys([*_MEASURES, "corrected"])
        self._rows.append({"id": id, "key": key, "file": name, "isConfirmed": False} | blank)
        self._changes.append(id)
        self.scans.append(scan)
        return id

    def _read_corrected(self, ids: Iterable[int]) -> None:
        for id in ids:
            if (
                self.corrections.may_exist(self.scans[id])
                or self._rows[id]["corrected"] is not None
            ):
                with contextlib.suppress(InputError, OSError):  # Opening the fruit tells why.
                    self.labels(id)

    def _follow_counts(self, now: bool = False) -> None:
        """Take in the rows that the batch has written, using at most a fiftieth of the time."""
        start = time.monotonic()
        if now or (self._is_counting and start >= self._next_look):
            records = self.counts.so_far()
            for path in self._ids:
                if path not in self._opened:
                    self._show(path, records.get(path, []))
            self._next_look = start + 50 * (time.monotonic() - start)

    def _show(self, path: str, records: list[Record]) -> None:
        """Put one file's records in its rows, with a row for each fruit."""
        ids = self._ids[path]
        scan = Path(self.scans[ids[0]])
        if len(records) > len(ids):
            self.scans[ids[0]] = first = FruitPath(scan, 1)
            self._update(ids[0], {"file": fruit_name(self._names, first)})
            ids += [self._add(FruitPath(scan, n + 1)) for n in range(len(ids), len(records))]
            self._read_corrected(ids)
        self._records[path] = records
        for place, id in enumerate(ids):
            row = records[place].as_dict() if place < len(records) else {}
            self._update(id, {name: row.get(column) for name, column in _MEASURES.items()})

    def _show_labels(self, id: int, points: np.ndarray | None, is_confirmed: bool) -> None:
        count = None if points is None else len(points)
        self._update(id, {"corrected": count, "isConfirmed": is_confirmed})

    def _update(self, id: int, values: Row) -> None:
        row = self._rows[id] | {name: _for_json(value) for name, value in values.items()}
        if row != self._rows[id]:
            self._rows[id] = row
            self._changes.append(id)


def _open_model(job: Job) -> Any:
    model = job.load_model()
    bands = [value for key, value in model.get_params().items() if key.endswith("__roi")]
    # Training reads a label file as the whole fruit's, so a band's would teach it to miss achenes.
    if bands != [None] and not any(isinstance(step, FruitFinder) for _, step in model.steps):
        raise InputError(
            f"{job.model_path}: a review needs a model that counts the whole of a 3D scan, or "
            "finds the fruit in a picture."
        )
    return model


def _key(folder: Path, scan: Fruit) -> str:
    """What the browser keeps a fruit's unsaved edits under, from one review to the next."""
    number = f"\0{scan.fruit}" if isinstance(scan, FruitPath) else ""
    return xxhash.xxh3_64_hexdigest(os.fsencode(f"{folder}\0{os.path.abspath(scan)}{number}"))


def _for_json(value: Any) -> Any:
    if value is None or isinstance(value, str | bool):
        return value
    if not math.isfinite(value):
        return None
    return int(value) if value == int(value) else round(float(value), 4)
