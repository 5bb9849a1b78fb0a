"""The table of counts: written row by row, and read back by a later run."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from skachene.batch.rows import Cells, Rows, read_rows
from skachene.errors import InputError
from skachene.io.files.atomic import atomic_path
from skachene.io.files.folders import relative_path
from skachene.results.record import HEADER, Record, file_cell, format_cells, format_rows


class TableFile:
    """A table on disk. ``records`` maps each scan's absolute path to the rows of its fruit.

    Rows that somebody typed are kept as they are, below the others.
    """

    def __init__(self, path: Path) -> None:
        self.path, self._home = path, path.resolve().parent
        self.records: dict[str, list[Record]] = {}
        records, _, self._typed, is_cut = self._read()
        # A last row that breaks off was typed, unless a scan's row turns out to begin like it.
        self._cut = self._typed[-1] if is_cut else None
        for record in records:
            if self._cut and record.file == self._cut.get("file"):  # Its other fruit are missing.
                record = replace(record, checksum="")
            key = scan_path(self._home, record)
            others = [other for other in self.records.get(key, []) if other.fruit != record.fruit]
            self.records[key] = [*others, record]
        self._is_saved = False

    def locate(self, scan: Path, records: list[Record]) -> list[Record]:
        """Give a scan's rows its path as given, and the folder from which that leads to it."""
        folder = Path(relative_path(Path.cwd(), self._home))
        cell = "" if scan.is_absolute() or folder == Path() else file_cell(folder)
        return [replace(record, file=file_cell(scan), folder=cell) for record in records]

    def add(self, scan: Path, records: list[Record]) -> None:
        """Put one scan's rows on disk at once.

        The file is untouched until the first new row, so a run that cannot start costs nothing.
        """
        if self._cut and any(_begins(self._cut, record.as_cells()) for record in records):
            self._typed, self._cut, self._is_saved = self._typed[:-1], None, False
        if not self._is_saved:
            self.save()
        size = self.path.stat().st_size
        try:
            with open(self.path, "ab") as file:
                file.write(_encode(format_rows(records)))
        except OSError as error:
            os.truncate(self.path, size)  # A full disk leaves no half row.
            raise OSError(error.errno, error.strerror, os.fspath(self.path)) from error
        self.records[os.path.abspath(scan)] = records

    def save(self) -> None:
        """Write the whole table, in the order of the scans' paths."""
        rows = (record for key in sorted(self.records, key=Path) for record in self.records[key])
        with atomic_path(self.path) as temporary:
            temporary.write_bytes(_encode(HEADER + format_rows(rows) + format_cells(self._typed)))
        self._is_saved = True

    def _read(self) -> Rows:
        if not self.path.exists():
            return Rows([], [], [])
        try:
            if not self.path.is_file():
                raise InputError("it is not a file")
            return read_rows(self.path)
        except InputError as error:
            raise InputError(
                f"{self.path}: {error}. It is left as it is; mend that, or name another file."
            ) from error


def scan_path(home: Path, record: Record) -> str:
    """The absolute path of a row's scan, in a table that lies in the folder ``home``."""
    return os.path.abspath(home / record.folder / record.file)


def _begins(cut: Cells, whole: Cells) -> bool:
    *known, last = cut
    return all(cut[name] == whole[name] for name in known) and whole[last].startswith(cut[last])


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
