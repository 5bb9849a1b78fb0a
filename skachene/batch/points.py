"""Each scan's achenes as CSV and PLY, written only over files that an earlier run wrote."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from skachene.batch.job import PICTURE_SIGNATURE, Result
from skachene.batch.receipts import (
    NotOursError,
    check_source,
    describe_source,
    located,
    stamp,
    unwritten,
)
from skachene.errors import InputError, describe_error
from skachene.io.files.atomic import atomic_path
from skachene.io.files.checksums import file_version
from skachene.io.files.ply import read_elements
from skachene.io.files.reading import reading
from skachene.io.files.text import HEAD_SIZE
from skachene.io.labels.write import is_replaceable, points_version, read_comments, write_points
from skachene.results.record import Record

_COLUMNS = "confidence", "size", "height", "position"


@dataclass(frozen=True)
class PointFiles:
    """The two files of one fruit. The PLY's header says which scan and run they came from."""

    folder: Path
    name: str
    scan: Path

    @property
    def csv(self) -> Path:
        return self.folder / f"{self.name}.csv"

    @property
    def ply(self) -> Path:
        return self.folder / f"{self.name}.ply"

    @property
    def picture(self) -> Path:
        return self.folder / f"{self.name}.fruit.png"

    def of_fruit(self, number: int, among: int) -> "PointFiles":
        """Those of one of a scan's fruit. Only several need numbers."""
        return replace(self, name=f"{self.name}#{number}") if among > 1 else self

    def are_current(self, records: list[Record]) -> bool:
        """Whether all of a scan's files exist, and came from the count in ``records``."""
        files = [self.of_fruit(record.fruit, len(records)) for record in records]
        is_drawn = len(records) == 1 or self.picture.exists()
        return is_drawn and all(
            f.csv.is_file() and stamp(records[0]) in f._comments() for f in files
        )

    def is_unedited(self, fruit: int) -> bool:
        """Whether the CSV of a fruit, or of the only one if 0, is as a run wrote it."""
        own = self.of_fruit(fruit, 2 if fruit else 1)
        try:
            return own.csv.is_file() and file_version(own.csv) == own._earlier_version()
        except NotOursError:
            return False

    def write_all(self, fruit: list[Result]) -> list[Record]:
        """Write each fruit's files. The record of one that could not be is an error."""
        records = []
        for result in fruit:
            try:
                self.of_fruit(result.record.fruit, len(fruit)).write(result)
                if result.picture and result.record.fruit == 1:
                    self.write_picture(result.picture)
                records.append(result.record)
            except NotOursError as error:
                records.append(unwritten(result.record, error))
        return records

    def write_picture(self, content: bytes) -> None:
        """Write the picture of a scan's fruit, or raise ``NotOursError``."""
        if self.picture.exists():
            with open(self.picture, "rb") as file:
                if PICTURE_SIGNATURE.encode() not in file.read(HEAD_SIZE):
                    raise NotOursError(f"{self.picture} is not a file that skachene wrote")
        with atomic_path(self.picture) as temporary:
            temporary.write_bytes(content)

    def write(self, result: Result) -> None:
        """Write both, or raise ``NotOursError`` and write neither."""
        points = located(result)
        known = {points_version(points, result.columns), self._earlier_version()}
        if not is_replaceable(self.csv, known.__contains__):
            raise NotOursError(f"{self.csv} was written or edited outside this command")
        # Without the CSV, a kill between the two writes cannot make it look edited.
        self.csv.unlink(missing_ok=True)
        comments = describe_source(self.scan, self.ply, result.record)
        write_points(self.ply, points, result.columns, comments=comments)
        write_points(self.csv, points, result.columns)

    def _earlier_version(self) -> str | None:
        """The version of the CSV that was written with the PLY, if there is a PLY."""
        if not self.ply.exists():
            return None
        check_source(self.scan, self.ply, self._comments())
        try:
            with reading(os.fspath(self.ply), "PLY"):
                empty = dict.fromkeys([*"xyz", *_COLUMNS], np.zeros(0))
                rows = read_elements(self.ply).get("vertex", empty)
                columns = {name: rows[name] for name in _COLUMNS if name in rows}
                return points_version(np.column_stack([rows[a] for a in "xyz"]), columns)
        except InputError as error:
            raise NotOursError(describe_error(error)) from error

    def _comments(self) -> list[str]:
        return (self.ply.is_file() and read_comments(self.ply)) or []
