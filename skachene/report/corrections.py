"""The folder of label files, in which the page may replace only what it wrote itself."""

import threading
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from skachene.errors import InputError
from skachene.io.files.checksums import file_version
from skachene.io.files.folders import Paths, walk
from skachene.io.find import fruit_name, sample_version
from skachene.io.labels.pairing import NothingPairedError, UnpairedWarning, load_labels
from skachene.io.labels.read import LABEL_SUFFIXES, read_points
from skachene.io.labels.write import is_replaceable, points_version, write_points
from skachene.io.scan import FruitPath

Fruit = Path | FruitPath

STATE_FOLDER = ".review"


@dataclass(frozen=True)
class Labels:
    """What the folder holds for one scan.

    ``scan`` and ``version`` change with the content of the scan and of its label file.
    ``obstacle`` says why corrections cannot be saved, and is empty if they can.
    """

    scan: str
    points: np.ndarray | None = None
    version: str | None = None
    obstacle: str = ""


class NewerLabelsError(InputError):
    """The label file was saved from elsewhere since the edits began."""

    def __init__(self, labels: Labels) -> None:
        super().__init__("Another window has saved it since. Save again to replace that.")
        self.labels = labels


class Corrections:
    """The labels of scan ``a/b.stl`` go to ``a/b.stl.csv`` in ``folder``, as plain CSV.

    Each file that is written leaves a receipt, named after its content and its scan's. A file
    without one came from another tool or was edited by hand.
    """

    def __init__(
        self, folder: Path, paths: Paths, names: dict[Path, str], kind: str = "scans"
    ) -> None:
        self.folder = folder
        self.ndim = 3 if kind == "scans" else 2
        self._kind = kind
        self._paths = paths
        self._names = names
        self._moved: dict[Fruit, Path] = {}
        self._receipts = folder / STATE_FOLDER / "written"
        self._receipts.mkdir(parents=True, exist_ok=True)
        self._lock = threading.Lock()
        self._foreign = self._find_other_names()

    def exist(self, scan: Fruit) -> bool:
        """Whether any file is named after ``scan``. This reads nothing."""
        return scan in self._foreign or self._file(scan).exists()

    def read(self, scan: Fruit) -> Labels:
        """The labels of ``scan``, as they are now."""
        content, file = sample_version(Path(scan)), self._file(scan)
        if isinstance(scan, FruitPath) and self.exist(scan.path):
            return Labels(
                content, obstacle=_in_the_way("Its scan has one label file for all fruit")
            )
        if not file.exists():
            if scan not in self._foreign:
                return Labels(content)
            where = f"Its labels in {self.folder} come from another tool"
            return Labels(content, self._foreign[scan], None, _in_the_way(where))
        version = file_version(file)
        if is_replaceable(file, lambda known: (self._receipts / known / content).exists()):
            return Labels(content, read_points(file), version)
        if (self._receipts / version).exists():
            where = f"{file} was made for another scan of this name, or this scan has changed"
            return Labels(content, None, version, _in_the_way(where))
        where = f"{file} was written or edited by another program"
        try:
            points = read_points(file)
        except InputError as error:
            return Labels(content, None, version, _in_the_way(str(error).rstrip(".")))
        shown = points if points.shape[1] == self.ndim else self._foreign.get(scan)
        return Labels(content, shown, version, _in_the_way(where))

    def write(self, scan: Fruit, points: np.ndarray, content: str, version: str | None) -> str:
        """Save points that were edited from ``Labels(content, ..., version)``.

        Returns the new version. If it raises, the label file is as it was.
        """
        with self._lock:
            if {
                scan,
                Path(scan),
            } & self._foreign.keys():  # The user may have moved the file away by now.
                self._foreign = self._find_other_names()
            labels = self.read(scan)
            if labels.scan != content:
                raise InputError("The scan has changed since it was opened.")
            if labels.obstacle:
                raise InputError(labels.obstacle)
            new = points_version(points)
            if labels.version not in (None, version, new):
                raise NewerLabelsError(labels)
            # The receipt comes first, so that a kill in between cannot disown the file.
            (self._receipts / new).mkdir(parents=True, exist_ok=True)
            (self._receipts / new / content).touch()
            write_points(self._file(scan), points)
            return new

    def _file(self, scan: Fruit) -> Path:
        return self._moved.get(scan) or self.folder / f"{fruit_name(self._names, scan)}.csv"

    def _find_other_names(self) -> dict[Fruit, np.ndarray]:
        """The labels that training would take from files that the page did not write."""
        files = {file: file_version(file) for file in walk(self.folder, LABEL_SUFFIXES)}
        ours = {file for file, version in files.items() if (self._receipts / version).exists()}
        if files.keys() <= ours & set(map(self._file, self._names)):
            return {}
        try:
            with warnings.catch_warnings(action="ignore", category=UnpairedWarning):
                scans, keypoints = load_labels(self._paths, self.folder, kind=self._kind)
        except NothingPairedError:
            return {}
        by_version = {files[file]: file for file in ours}
        foreign = {}
        for scan, points in zip(scans, keypoints, strict=True):
            if self._file(scan) in ours:
                continue
            if file := by_version.get(points_version(points)):
                self._moved[scan] = file  # From a review that started in another folder.
            else:
                foreign[scan] = points
        return foreign


def _in_the_way(cause: str) -> str:
    return f"{cause}. To save corrections, move that file out of the labels folder."
