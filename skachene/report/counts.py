"""The model's count of each scan: from the user's table where it holds, or else from a batch."""

import contextlib
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from skachene.batch import count_scans
from skachene.batch.job import Job
from skachene.batch.table import TableFile
from skachene.errors import InputError
from skachene.results.record import Record
from skachene.results.units import MILLIMETRES


class Counts:
    """The rows of ``scans``, which are absolute paths. ``given`` is read, and ``own`` written."""

    def __init__(self, scans: Collection[str], job: Job, given: Path | None, own: Path) -> None:
        if given is not None and not given.is_file():
            raise InputError(f"{given}: there is no such file.")
        self._scans, self._job, self._own = scans, job, own
        self._jobs = [replace(job, units=units) for units in (None, *MILLIMETRES)]
        self.given = {} if given is None else self._read(given)

    def complete(self, n_jobs: int | None, progress: bool) -> None:
        """Count every scan that has no row, or has changed since its row was written."""
        given = self.given.items()
        self.given = {s: records for s, records in given if self.find_job(s, records)}
        if rest := [scan for scan in self._scans if scan not in self.given]:
            options: dict[str, Any] = {"kind": self._job.kind, "model": self._job.model_path}
            count_scans(rest, output=self._own, n_jobs=n_jobs, progress=progress, **options)

    def find_job(self, scan: str, records: list[Record]) -> Job | None:
        """The job that would give ``records`` again. Only its checksum tells a table's units."""
        for job in self._jobs:
            if job.is_current(records, Path(scan)):
                self._jobs = sorted(self._jobs, key=lambda other: other != job)
                return job
        return None

    def so_far(self) -> dict[str, list[Record]]:
        """The rows that there are, which another thread may ask for during :meth:`complete`."""
        with contextlib.suppress(InputError, OSError):  # The batch reports the same fault.
            return self._read(self._own) | self.given
        return self.given

    def _read(self, table: Path) -> dict[str, list[Record]]:
        return {
            scan: records
            for scan, records in TableFile(table).records.items()
            if scan in self._scans and all(map(self._job.made, records))
        }
