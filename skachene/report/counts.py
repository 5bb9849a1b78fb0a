"""The rows of each scan: from the user's table where it holds, or else from a batch."""

import contextlib
import os
import threading
import warnings
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from skachene.batch import count_scans
from skachene.batch.corrections import load_corrections
from skachene.batch.job import Job, label_checksum
from skachene.batch.table import TableFile
from skachene.batch.thumbnails import store_thumbnail
from skachene.batch.workers import run_locally
from skachene.errors import InputError
from skachene.results.record import Record
from skachene.results.units import MILLIMETRES

Rows = dict[str, list[Record]]  # By each scan's absolute path.


class Counts:
    """The rows of ``scans``, which are absolute paths. ``given`` is read, and ``own`` written.

    ``job`` is the one that was asked for, with the units of ``given`` if it had none.
    """

    def __init__(self, scans: Collection[str], job: Job, given: Path | None, own: Path) -> None:
        if given is not None and not given.is_file():
            raise InputError(f"{given}: there is no such file.")
        self._scans, self.job, self._own = scans, job, own
        self._reviewed: Rows = {}
        self.given = {} if given is None else self._read(given)
        if job.units is None:
            self.job = _with_units_of(self.given, job)

    def complete(self, n_jobs: int | None, progress: bool) -> None:
        """Count every scan that has no row, or has changed since its row was written."""
        given, job = self.given.items(), self.job
        self.given = {s: records for s, records in given if job.is_current(records, Path(s))}
        if rest := [scan for scan in self._scans if scan not in self.given]:
            options: dict[str, Any] = {"kind": job.kind, "model": job.model_path}
            options |= {"units": job.units, "n_jobs": n_jobs, "progress": progress}
            count_scans(rest, output=self._own, **options)

    def so_far(self) -> Rows:
        """The rows that there are, which another thread may ask for during :meth:`complete`."""
        with contextlib.suppress(InputError, OSError):  # The batch reports the same fault.
            return self._read(self._own) | self.given
        return self.given

    def with_labels(self, rows: Rows, names: dict[Path, str], folder: Path) -> Rows:
        """What ``skachene count --labels`` gives in place of ``rows``. Stale ones are left out."""
        with warnings.catch_warnings(action="ignore"):
            corrections = load_corrections(names, folder, self.job.kind)
        current, tasks = {}, []
        for scan in names:
            path, labels = os.path.abspath(scan), corrections.get(scan, {})
            known = [own for own in (self._reviewed.get(path), rows.get(path)) if own]
            checksum = label_checksum(labels)
            fitting = [own for own in known if own[0].label_checksum == checksum]
            if fitting and (fitting[0][0].failed or self.job.is_current(fitting[0], scan)):
                current[path] = fitting[0]
            elif labels or known:
                tasks.append((path, labels))
        with contextlib.closing(run_locally(self.job, tasks, None)) as results:
            for index, fruit in results:
                if not threading.main_thread().is_alive():  # The command was stopped.
                    break
                for result in fruit:
                    store_thumbnail(result.record, result.thumbnail)
                path = tasks[index][0]
                self._reviewed[path] = current[path] = [result.record for result in fruit]
        return current

    def _read(self, table: Path) -> Rows:
        return {
            scan: records
            for scan, records in TableFile(table).records.items()
            if scan in self._scans and all(map(self.job.made, records))
        }


def _with_units_of(rows: Rows, job: Job) -> Job:
    """Only its checksum tells a row's units, so each name is tried on the first few."""
    scaled = [(scan, records) for scan, records in rows.items() if records[0].units == "mm"]
    jobs = [replace(job, units=units) for units in MILLIMETRES]
    matches = (j for scan, own in scaled[:3] for j in jobs if j.is_current(own, Path(scan)))
    return next(matches, job)
