"""The achenes of a photograph or a stack as CSV, with the picture on which they are marked."""

from dataclasses import dataclass
from pathlib import Path

from skachene.batch.job import Result
from skachene.batch.receipts import (
    NotOursError,
    check_source,
    describe_source,
    located,
    stamp,
    unwritten,
)
from skachene.errors import InputError
from skachene.io.files.atomic import atomic_path
from skachene.io.files.checksums import file_version
from skachene.io.images.marked import MARKED_SUFFIX, read_marked, sign_marked
from skachene.io.labels.write import is_replaceable, points_version, write_points
from skachene.results.record import Record


@dataclass(frozen=True)
class MarkedFiles:
    """One sample's files. The picture's comments give its source and the version of each CSV."""

    folder: Path
    name: str
    sample: Path

    @property
    def picture(self) -> Path:
        return self.folder / f"{self.name}{MARKED_SUFFIX}"

    def tables(self, n_fruit: int) -> list[Path]:
        """Each fruit's CSV. Only several need numbers."""
        numbers = [f"#{n + 1}" if n_fruit > 1 else "" for n in range(n_fruit)]
        return [self.folder / f"{self.name}{number}.csv" for number in numbers]

    def are_current(self, records: list[Record]) -> bool:
        """Whether all of them exist, and came from the count in ``records``."""
        is_drawn = stamp(records[0]) in (read_marked(self.picture) or [])
        return is_drawn and all(table.is_file() for table in self.tables(len(records)))

    def is_unedited(self, fruit: int) -> bool:
        """Whether the CSV of a fruit, or of the only one if 0, is as a run wrote it."""
        table = self.tables(fruit + 1)[fruit - 1]
        return table.is_file() and file_version(table) in (read_marked(self.picture) or [])

    def write_all(self, fruit: list[Result]) -> list[Record]:
        """Write all of them, or none and give each fruit an error."""
        try:
            self._write(fruit)
        except NotOursError as error:
            return [unwritten(result.record, error) for result in fruit]
        return [result.record for result in fruit]

    def _write(self, fruit: list[Result]) -> None:
        versions = [points_version(located(result), result.columns) for result in fruit]
        if fruit[0].picture is None:
            raise InputError("The model has no FruitFinder, so it cannot mark pictures.")
        comments = read_marked(self.picture) or []
        if self.picture.exists():
            check_source(self.sample, self.picture, comments)
        tables, earlier = self.tables(len(fruit)), comments[2:]
        for table in tables:
            if not is_replaceable(table, [*versions, *earlier].__contains__):
                raise NotOursError(f"{table} was written or edited outside this command")
        # Without the old tables, a kill between the writes cannot make them look edited.
        for table in self.tables(len(earlier)):
            if is_replaceable(table, earlier.__contains__):
                table.unlink(missing_ok=True)
        source = describe_source(self.sample, self.picture, fruit[0].record)
        with atomic_path(self.picture) as temporary:
            temporary.write_bytes(sign_marked(fruit[0].picture, [*source, *versions]))
        for table, result in zip(tables, fruit, strict=True):
            write_points(table, located(result), result.columns)
