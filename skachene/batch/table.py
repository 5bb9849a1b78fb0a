"""The table of counts: written row by row, and read back by a later run."""

import contextlib
import csv
import os
from collections.abc import Iterator
from pathlib import Path

from skachene.errors import InputError
from skachene.io.files.atomic import atomic_path
from skachene.results.record import COLUMNS, HEADER, Record, format_rows

_VERSION_1_COLUMNS = (
    *("file", "count", "status", "coverage", "agreement", "density", "spacing_mean", "spacing_std"),
    *("length", "width", "area", "volume", "units", "model", "version", "checksum"),
)


class TableFile:
    """A table on disk. ``records`` maps each scan's absolute path to the rows of its fruit."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.records: dict[str, list[Record]] = {}
        for record in self._read():
            key = os.path.abspath(record.file)
            others = [other for other in self.records.get(key, []) if other.fruit != record.fruit]
            self.records[key] = [*others, record]
        self._is_saved = False

    def add(self, records: list[Record]) -> None:
        """Put one scan's rows on disk at once.

        The file is untouched until the first new row, so a run that cannot start costs nothing.
        """
        if not self._is_saved:
            self.save()
        size = self.path.stat().st_size
        try:
            with open(self.path, "ab") as file:
                file.write(_encode(format_rows(records)))
        except OSError as error:
            os.truncate(self.path, size)  # A full disk leaves no half row.
            raise OSError(error.errno, error.strerror, os.fspath(self.path)) from error
        self.records[os.path.abspath(records[0].file)] = records

    def save(self) -> None:
        """Write the whole table, in the order of the scans' paths."""
        rows = (record for key in sorted(self.records, key=Path) for record in self.records[key])
        with atomic_path(self.path) as temporary:
            temporary.write_bytes(_encode(HEADER + format_rows(rows)))
        self._is_saved = True

    def _read(self) -> list[Record]:
        if not self.path.exists():
            return []
        refusal = f"{self.path}: it is not a table that skachene wrote, so it is left as it is"
        if not self.path.is_file():
            raise InputError(f"{refusal}; name a file.")
        with open(self.path, encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
            first = file.readline(len(HEADER) + 1)
            names = tuple(first.rstrip().split(","))
            if first and names not in (COLUMNS, _VERSION_1_COLUMNS):
                raise InputError(f"{refusal}; name another file.")
            try:
                rows = [cells for cells in csv.reader(file) if any(cells)]
                if rows and len(rows[-1]) < len(names):
                    cut = rows.pop()  # A run was killed in the middle of this scan's rows.
                    rows = [cells for cells in rows if cells[0] != cut[0]]
                if odd := next((cells for cells in rows if len(cells) != len(names)), None):
                    raise ValueError(f"it has {len(odd)} cells, not {len(names)}")
                return [Record.from_cells(dict(zip(names, cells, strict=True))) for cells in rows]
            except (ValueError, csv.Error) as error:
                raise InputError(f"{refusal}: a row was edited ({error}).") from error


@contextlib.contextmanager
def open_table(path: Path) -> Iterator[TableFile]:
    """Open a table for one run at a time, since two would drop each other's rows."""
    import filelock

    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(target.with_name(f".{target.name}.lock"))
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout as error:
        raise InputError(f"{path}: another run is writing to it.") from error
    try:
        yield TableFile(path)
    finally:
        with contextlib.suppress(OSError):  # Windows cannot remove a file that is open.
            os.unlink(lock.lock_file)
        lock.release()


def _encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
