"""The label files that the review page wrote, which belong to a scan's content and not its name."""

import json
import os
import unicodedata
from collections import defaultdict
from itertools import takewhile
from operator import eq
from pathlib import Path

from skachene.io.files.atomic import atomic_path
from skachene.io.files.checksums import file_version
from skachene.io.files.folders import relative_path, walk
from skachene.io.scan import FruitPath

STATE_FOLDER = ".review"
_CONFIRMED = "confirmed"
Fruit = Path | FruitPath


class Receipts:
    """What the page wrote in a labels ``folder``.

    A receipt is the file ``written/<version of the labels>/<version of the scan>``. It maps each
    label file with that content to its scan's path, and is empty if release 0.1.0 wrote it. A label
    file without one came from another tool, or was edited by hand.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self._written = folder, folder / STATE_FOLDER / "written"
        self._by_name: dict[str, set[Path]] = defaultdict(set)
        for file in walk(folder, [".csv"]) if self._written.is_dir() else ():
            self._by_name[_fold(file.stem)].add(file)

    def is_ours(self, file: Path) -> bool:
        """Whether the page wrote ``file`` as it is now, for any scan."""
        return file.is_file() and (self._written / file_version(file)).is_dir()

    def namesakes(self, scan: Fruit) -> list[Path]:
        """The files that are named after ``scan``, in any folder. This reads nothing."""
        return sorted(self._by_name.get(_fold(_own_name(scan)), ()))

    def find(self, scan: Fruit, content: str, *, of_copies: bool = False) -> Path | None:
        """The page's file for a scan with this ``content``, wherever the review began.

        That of an identical scan in a folder of another name is taken only ``of_copies``.
        """
        path, ranks = Path(os.path.abspath(scan)), {}
        for file in filter(Path.is_file, self.namesakes(scan)):
            receipt = self._written / file_version(file) / content
            if not receipt.exists():
                continue
            name = file.relative_to(self.folder)
            recorded = _read(receipt).get(name.as_posix())
            source = Path(os.path.abspath(self.folder.resolve() / (recorded or path)))
            if of_copies or source.parent.name == path.parent.name or not source.exists():
                shared = [*takewhile(bool, map(eq, name.parts[-2::-1], path.parts[-2::-1]))]
                ranks[file] = bool(recorded) and source == path, len(shared), -len(name.parts)
        return max(ranks, key=ranks.__getitem__, default=None)

    def is_confirmed(self, version: str) -> bool:
        """Whether labels of this ``version`` are a model's points, saved without edits."""
        return (self._written / version / _CONFIRMED).exists()

    def record(
        self, file: Path, version: str, scan: Fruit, content: str, is_confirmed: bool
    ) -> None:
        """Note that ``file`` is about to hold labels of this ``version``."""
        receipt = self._written / version / content
        sources = _read(receipt) if receipt.exists() else {}
        source = relative_path(scan, self.folder.resolve())
        sources[file.relative_to(self.folder).as_posix()] = Path(source).as_posix()
        with atomic_path(receipt) as temporary:
            temporary.write_text(json.dumps(sources))
        if is_confirmed:
            receipt.with_name(_CONFIRMED).touch()
        self.watch(file)

    def watch(self, file: Path) -> None:
        """Also look at ``file``, which may have been written since the folder was listed."""
        self._by_name[_fold(file.stem)].add(file)


def _read(receipt: Path) -> dict[str, str]:
    return json.loads(receipt.read_text() or "{}")


def _own_name(scan: Fruit) -> str:
    name = os.path.basename(os.path.abspath(scan))
    return f"{name}#{scan.fruit}" if isinstance(scan, FruitPath) else name


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
