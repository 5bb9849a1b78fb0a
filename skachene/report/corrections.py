"""The folder of label files, in which the page may replace only what it wrote itself."""

import os
import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from skachene.errors import InputError
from skachene.io.files.checksums import file_version
from skachene.io.find import fruit_name, sample_version
from skachene.io.labels.names import NothingPairedError
from skachene.io.labels.pairing import pair_labels
from skachene.io.labels.read import read_points
from skachene.io.labels.receipts import Fruit, Receipts
from skachene.io.labels.write import points_version, write_points
from skachene.io.scan import FruitPath


@dataclass(frozen=True)
class Labels:
    """What the folder holds for one scan.

    ``scan`` and ``version`` change with the content of the scan and of its label file.
    ``obstacle`` says why corrections cannot be saved, and is empty if they can. ``file`` is where
    they would go. ``is_confirmed`` says that the model's points were saved without edits.
    """

    scan: str
    file: Path
    points: np.ndarray | None = None
    version: str | None = None
    obstacle: str = ""
    is_confirmed: bool = False


class NewerLabelsError(InputError):
    """The label file was saved from elsewhere since the edits began."""

    def __init__(self, labels: Labels) -> None:
        super().__init__("Another window has saved it since.")
        self.labels = labels


class Corrections:
    """The labels of scan ``a/b.stl`` go to ``a/b.stl.csv`` in ``folder``, as plain CSV.

    If that holds the page's labels of another scan, they go one folder deeper. ``problem`` says why
    the files of other tools could not be paired with scans, if they could not.
    """

    def __init__(self, folder: Path, names: dict[Path, str], kind: str = "scans") -> None:
        self.folder, self.problem = folder, ""
        self.ndim = 3 if kind == "scans" else 2
        self._kind, self._names = kind, names
        folder.mkdir(parents=True, exist_ok=True)
        self._receipts = Receipts(folder)
        self._lock = threading.Lock()
        self._foreign = self._find_foreign()

    def may_exist(self, scan: Fruit) -> bool:
        """Whether any file is named after ``scan``. This reads nothing."""
        return scan in self._foreign or bool(self._receipts.namesakes(scan))

    def read(self, scan: Fruit) -> Labels:
        """The labels of ``scan``, as they are now."""
        content = sample_version(Path(scan))
        places = self._places(scan, content)
        for place in filter(Path.exists, places):  # Another review may have written it.
            self._receipts.watch(place)
        if isinstance(scan, FruitPath) and (
            scan.path in self._foreign or self._receipts.find(scan.path, content)
        ):
            where = "Its scan has one label file for all fruit"
            return Labels(content, places[0], obstacle=_in_the_way(where))
        if file := self._receipts.find(scan, content):
            version = file_version(file)
            is_confirmed = self._receipts.is_confirmed(version)
            return Labels(content, file, read_points(file), version, is_confirmed=is_confirmed)
        file = next((place for place in places if not self._receipts.is_ours(place)), places[-1])
        if file.exists():
            return self._read_foreign(scan, content, file)
        if scan in self._foreign:
            where = f"Its labels in {self.folder} come from another tool"
            return Labels(content, file, self._foreign[scan], None, _in_the_way(where))
        return Labels(content, file)

    def write(
        self,
        scan: Fruit,
        points: np.ndarray,
        content: str,
        version: str | None,
        is_confirmed: bool = False,
    ) -> str:
        """Save points that were edited from the `Labels` with this ``content`` and ``version``.

        Returns the new version. If it raises, the label file is as it was.
        """
        new = points_version(points)
        with self._lock:
            file = self._claim(scan, content, version, new)
            # The receipt comes first, so that a kill in between cannot disown the file.
            self._receipts.record(file, new, scan, content, is_confirmed)
            write_points(file, points)
        return new

    def remove(self, scan: Fruit, content: str, version: str | None) -> None:
        """Take back what `write` saved, so that the scan is no longer reviewed."""
        with self._lock:
            self._claim(scan, content, version).unlink(missing_ok=True)

    def _claim(self, scan: Fruit, content: str, *versions: str | None) -> Path:
        """The file of ``scan``, if it is the page's own and has none but these ``versions``."""
        if {scan, Path(scan)} & self._foreign.keys():  # The user may have moved the file by now.
            self._foreign = self._find_foreign()
        labels = self.read(scan)
        if labels.scan != content:
            raise InputError("The scan has changed since it was opened.")
        if labels.obstacle:
            raise InputError(labels.obstacle)
        if labels.version not in (None, *versions):
            raise NewerLabelsError(labels)
        return labels.file

    def _places(self, scan: Fruit, content: str) -> list[Path]:
        """Where the labels of ``scan`` may go, in order of preference."""
        name = Path(f"{fruit_name(self._names, scan)}.csv")
        above = Path(os.path.abspath(scan)).parents[len(name.parts) - 1].name
        return [self.folder / folder / name for folder in ("", above, content)]

    def _read_foreign(self, scan: Fruit, content: str, file: Path) -> Labels:
        version = file_version(file)
        try:
            points = read_points(file)
        except InputError as error:
            return Labels(content, file, None, version, _in_the_way(str(error).rstrip(".")))
        shown = points if points.shape[1] == self.ndim else self._foreign.get(scan)
        where = f"{file} was written or edited by another program"
        return Labels(content, file, shown, version, _in_the_way(where))

    def _find_foreign(self) -> dict[Fruit, np.ndarray]:
        """The labels that training would take from files that the page did not write."""
        self.problem = ""
        try:
            return pair_labels(
                self._names, self.folder, kind=self._kind, report=lambda _: None, with_ours=False
            )
        except InputError as error:
            if not isinstance(error, NothingPairedError):
                self.problem = f"Labels from other tools are not shown. {error}"
            return {}


def _in_the_way(cause: str) -> str:
    return f"{cause}. To save corrections, move that file out of the labels folder."
