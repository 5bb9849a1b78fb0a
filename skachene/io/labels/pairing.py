"""Pair scans with their labels, or with the rows of a table, by name."""

import os
import posixpath
import unicodedata
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from skachene.errors import InputError
from skachene.io.files.delimited import Table, is_number, parse_table
from skachene.io.files.folders import Paths, as_paths, walk
from skachene.io.files.reading import reading
from skachene.io.files.text import read_text
from skachene.io.find import fruit_name, guess_kind, name_scans, sample_version, split_number
from skachene.io.labels.maps import GEOMETRY_SUFFIX, lift_points
from skachene.io.labels.pictures import to_upright_pixels
from skachene.io.labels.read import IMAGE_SUFFIX, LABEL_SUFFIXES, read_labels, read_points
from skachene.io.labels.receipts import Receipts
from skachene.io.scan import FruitPath
from skachene.keypoints import KeypointList

_NAME_COLUMNS = ("file", "name", "scan", "filename", "file name", "sample", "fruit", "id")
_COUNT_COLUMNS = ("count", "achenes", "manual count", "manual_count", "achene count", "seeds")


class NothingPairedError(InputError):
    """No label belongs to any of the scans."""


class UnpairedWarning(UserWarning):
    """A scan has no labels, or labels have no scan."""


@dataclass(frozen=True)
class _Entry:
    """Something that names a scan: ``source`` is what messages call it."""

    name: str
    source: str
    value: Any
    file: Path = Path()
    scan: Any = None  # If that is known, whatever the name.


def load_labels(
    scans: Paths,
    labels: str | os.PathLike[str],
    *,
    maps: str | os.PathLike[str] | None = None,
    kind: str | None = None,
) -> tuple[list[Any], KeypointList]:
    """Pair scans with label files by name.

    The labels of ``a/b.stl`` are ``a/b.stl.csv`` or ``a/b.csv``, or ``b.csv`` anywhere if only
    one scan has that name. Each scan and each label left over gets an ``UnpairedWarning``.
    What the review page saved goes to the scan that it was made on, in whichever folder.
    Those of one of several fruit are ``a/b.stl#3.csv``, and its path is then a `FruitPath`.

    Parameters
    ----------
    scans : path or list of paths
        Files and nested folders.
    labels : path
        A folder of label files, or one file, in any format that :func:`read_labels` reads.
    maps : path, optional
        The folder that ``skachene project`` wrote, for labels made on its images. The default is
        the labels' folder.
    kind : {"scans", "photos", "stacks"}, optional
        What ``scans`` holds. The default is scans if there are any, and otherwise photos.

    Returns
    -------
    paths : list of Path
        The scans that have labels.
    keypoints : KeypointList
        One ``(n, 3)`` array each, in the scan's coordinates, or ``(n, 2)`` rows and columns.
    """
    scans = as_paths(scans)
    kind = kind or guess_kind(scans)
    names = name_scans(scans, kind)
    paired = pair_labels(names, labels, maps=maps, kind=kind, report=_report)
    _report_missing(names, paired, "labels")
    return list(paired), KeypointList(paired.values())


def pair_labels(
    names: dict[Path, str],
    labels: str | os.PathLike[str],
    *,
    maps: str | os.PathLike[str] | None = None,
    kind: str,
    report: Callable[[str], None],
    with_ours: bool = True,
) -> dict[Any, np.ndarray]:
    """`load_labels` for the result of `name_scans`. Each unused label is told to ``report``.

    The files of the review page are left out unless ``with_ours``.
    """
    index, source = _Index(names), Path(labels)
    folder = source if source.is_dir() else source.parent
    receipts, files = (
        Receipts(folder),
        walk(source, LABEL_SUFFIXES) if source.is_dir() else [source],
    )
    entries, ours = [], []
    for file in files:
        if source.is_dir() and receipts.is_ours(file):
            ours.append(file)
        else:
            entries += _read_entries(file, folder, index, report, must_read=file == source)
    entries += _own_entries(names, receipts, ours, report) if with_ours else []
    paired = _pair(index, entries, source, report)
    if kind != "scans":
        return {
            sample: to_upright_pixels(entry.value, entry.file, Path(sample), kind == "stacks")
            for sample, entry in paired.items()
        }
    flat = {scan: entry for scan, entry in paired.items() if entry.value.shape[1] == 2}
    lifted = _lift(flat, names, Path(maps or folder)) if flat else {}
    return {scan: lifted.get(scan, entry.value) for scan, entry in paired.items()}


def load_counts(
    scans: Paths, table: str | os.PathLike[str], *, kind: str | None = None
) -> tuple[list[Any], np.ndarray]:
    """Pair scans with a table of manual counts, which has the columns ``file`` and ``count``.

    Returns the scans that have a count, and those counts. Whatever is left over on either side
    gets an ``UnpairedWarning``. The column ``fruit`` tells apart the rows of one file.
    ``kind`` is as for `load_labels`.
    """
    with reading(os.fspath(table), "a table"):
        rows, column = _read_named_rows(table, _COUNT_COLUMNS)
        counts = rows.numbers([column], counts=True)[:, 0]
        if (counts < 0).any():
            raise InputError(f"line {rows.lines[counts.argmin()]}: a count is negative")
    scans = as_paths(scans)
    index = _Index(name_scans(scans, kind or guess_kind(scans)))
    paired = _pair(index, _entries(table, rows, counts), table, _report)
    _report_missing(index.names, paired, "count")
    return list(paired), np.array([entry.value for entry in paired.values()])


def load_groups(scans: Sequence[Any], table: str | os.PathLike[str], column: str) -> list[str]:
    """Look up each scan's group, such as its cultivar, in a table that has a ``file`` column.

    Groups that differ only in letter case are one group. A scan without a group is an error.
    """
    with reading(os.fspath(table), "a table"):
        rows, at = _read_named_rows(table, [column.strip().lower()])
    groups = unify_spellings(rows.texts(at))
    # Of samples that are listed one by one, only a stack is a folder.
    index = _Index(name_scans(scans, "stacks" if any(map(os.path.isdir, scans)) else "scans"))
    paired = _pair(index, _entries(table, rows, groups), table, lambda unused: None)
    by_file = defaultdict(list)
    for key, entry in paired.items():
        by_file[Path(key)].append((key, entry))
    found: list[str] = []
    for scan in scans:
        own = {entry.value for key, entry in by_file[Path(scan)] if key == scan}
        values = own or {entry.value for _, entry in by_file[Path(scan)]}
        if len(values) != 1 or "" in values:
            raise InputError(f"{table}: it gives no {column} for {scan}, or several.")
        found += values
    return found


def unify_spellings(groups: list[str]) -> list[str]:
    """Spell names that differ only in letter case as the first of them."""
    spellings: dict[str, str] = {}
    return [spellings.setdefault(group.casefold(), group) for group in groups]


def is_count_table(path: str | os.PathLike[str]) -> bool:
    """Whether ``path`` is a table of counts, not a file or folder of points."""
    if Path(path).suffix.lower() not in (".csv", ".tsv", ".txt") or Path(path).is_dir():
        return False
    try:
        parse_table(read_text(Path(path)), [(name,) for name in _COUNT_COLUMNS])
    except InputError:
        return False
    return True


class _Index:
    """Finds the file that a name means, by the longest run of trailing folders that they share."""

    def __init__(self, names: dict[Path, str]) -> None:
        self.names = names
        self._folders = {folder for name in names.values() for folder in _parts(name)[:-1]}
        self._tails: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        for path in names:
            parts = _parts(os.path.abspath(path))
            for last in {parts[-1], posixpath.splitext(parts[-1])[0]}:
                for start in range(len(parts)):
                    self._tails[(*parts[start:-1], last)].append(path)

    def match(self, name: str) -> tuple[int, list[Path]]:
        """How many parts of ``name`` matched, and the files that match that well."""
        parts = _parts(IMAGE_SUFFIX.sub("", name))
        for start in range(len(parts)):
            if found := self._tails.get(parts[start:]):
                # "b" means b.stl rather than a/b.stl, if both exist.
                whole = [p for p in found if len(_parts(self.names[p])) == len(parts)]
                exact = [p for p in whole if Path(name).name in (p.name, p.stem)]
                return len(parts) - start + bool(whole), exact or whole or found
            if parts[start] in self._folders:  # 2023/b is not 2024/b just because it is missing.
                break
        return 0, []

    def match_fruit(self, name: str) -> tuple[int, list[Any]]:
        """Like `match`, but ``name`` may also be that of a file's fruit."""
        file, number = split_number(name)
        if (found := self.match(name))[1] or number is None:
            return found
        quality, scans = self.match(file)
        return quality, [FruitPath(scan, number) for scan in scans]


def _parts(name: str) -> tuple[str, ...]:
    folded = unicodedata.normalize("NFC", name.replace("\\", "/")).casefold()
    return tuple(part for part in folded.split("/") if part not in ("", "."))


def _read_entries(
    file: Path, folder: Path, index: _Index, report: Callable[[str], None], must_read: bool
) -> list[_Entry]:
    """The labels in a file from any tool. One that is named after no scan need not be labels."""
    own = file.relative_to(folder).with_suffix("").as_posix().removesuffix(".mrk")
    try:
        found = read_labels(file)
    except InputError as error:
        if must_read or index.match_fruit(own)[1]:
            raise
        report(str(error))
        return []
    if not found:
        report(f"{file}: it marks no points.")
    return [
        _Entry(posixpath.join(posixpath.dirname(own), sample), f"{file} ({sample})", points, file)
        if sample
        else _Entry(own, str(file), points, file)
        for sample, points in found.items()
    ]


def _own_entries(
    names: dict[Path, str], receipts: Receipts, files: list[Path], report: Callable[[str], None]
) -> list[_Entry]:
    """The labels in the review page's ``files``, each with the scan that it was made on."""
    numbers = {split_number(file.stem)[1] for file in files}
    fruit = [FruitPath(path, n) if n else path for path in names for n in numbers]
    fruit = [scan for scan in fruit if receipts.namesakes(scan) and os.path.exists(scan)]
    contents = {path: sample_version(path) for path in set(map(Path, fruit))}
    owned: dict[Any, Path] = {}
    for of_copies in False, True:
        taken = set(owned.values())
        for scan in (scan for scan in fruit if scan not in owned):
            file = receipts.find(scan, contents[Path(scan)], of_copies=of_copies)
            owned |= {scan: file} if file and file not in taken else {}
    for file in sorted(set(files) - set(owned.values())):
        report(f"{file}: it was made on another scan, or its scan has changed since.")
    return [
        _Entry(fruit_name(names, scan), str(file), read_points(file), file, scan)
        for scan, file in owned.items()
    ]


def _pair(
    index: _Index, entries: Iterable[_Entry], source: Any, report: Callable[[str], None]
) -> dict[Any, _Entry]:
    claims: dict[Any, list[tuple[int, _Entry]]] = defaultdict(list)
    for entry in entries:
        quality, scans = index.match_fruit(entry.name)
        scans = scans if entry.scan is None else [entry.scan]
        if len(scans) > 1:
            raise InputError(
                f"{entry.source}: it could mean {scans[0]} or {scans[1]}; "
                "name it with the scan's folder and extension."
            )
        if scans:
            claims[scans[0]].append((quality, entry))
        else:
            report(f"{entry.source}: no scan has that name.")
    if not claims:
        example = next(iter(index.names.values()))
        raise NothingPairedError(
            f"{source}: nothing in it is named after a scan, such as {example}."
        )
    paired = {}
    places = {path: place for place, path in enumerate(index.names)}
    for scan in sorted(claims, key=lambda scan: (places[Path(scan)], getattr(scan, "fruit", 0))):
        if isinstance(scan, FruitPath) and scan.path in claims:
            whole, part = (claims[key][0][1].source for key in (scan.path, scan))
            raise InputError(f"{scan}: both {whole} and {part} name it.")
        (best, entry), *others = sorted(claims[scan], key=lambda claim: -claim[0])
        for quality, other in others:
            if quality == best:
                raise InputError(f"{scan}: both {entry.source} and {other.source} name it.")
            report(f"{other.source}: {entry.source} is closer to the name of {scan}.")
        paired[scan] = entry
    return paired


def _lift(flat: dict[Path, _Entry], names: dict[Path, str], folder: Path) -> dict[Path, np.ndarray]:
    files = [file for file in walk(folder, [".npz"]) if file.name.endswith(GEOMETRY_SUFFIX)]
    images = [Path(str(file).removesuffix(GEOMETRY_SUFFIX) + ".png") for file in files]
    index = _Index({image: image.relative_to(folder).as_posix() for image in images})
    lifted = {}
    for scan, entry in flat.items():
        _, found = index.match(name := names.get(scan, str(scan)))
        if len(found) != 1:
            raise InputError(
                f"{entry.source}: its points have two coordinates, and {folder} does not hold "
                f"their map, {name}{GEOMETRY_SUFFIX}; add the z column, or give the "
                "folder that `skachene project` wrote (--maps)."
            )
        lifted[scan] = lift_points(found[0], entry.value)
    return lifted


def _read_named_rows(path: Any, columns: Sequence[str]) -> tuple[Table, int]:
    headers = [(name, column) for column in columns for name in _NAME_COLUMNS]
    table = parse_table(read_text(Path(path)), headers)
    return table, table.find(*columns) or 0


def _entries(path: Any, table: Table, values: Any) -> list[_Entry]:
    names = table.texts(table.find(*_NAME_COLUMNS) or 0)
    if (column := table.find("fruit")) not in (None, table.find(*_NAME_COLUMNS)):
        rows = Counter(map(_parts, names))
        for row, cell in enumerate(table.texts(column or 0)):
            if rows[_parts(names[row])] > 1 and is_number(cell):
                names[row] += f"#{float(cell.replace(',', '.')):g}"
    return [
        _Entry(name, f"{path}, line {line} ({name})", value)
        for name, line, value in zip(names, table.lines, values, strict=True)
    ]


def _report_missing(names: dict[Path, str], paired: Iterable[Any], noun: str) -> None:
    claimed = set(map(Path, paired))
    for path in names:
        if path not in claimed:
            _report(f"{path}: it has no {noun}.")


def _report(message: str) -> None:
    warnings.warn(f"Not used: {message}", UnpairedWarning, stacklevel=3)
