"""Pair scans with their label files."""

import os
import posixpath
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from skachene.errors import InputError
from skachene.io.files.folders import Paths, as_paths, walk
from skachene.io.find import fruit_name, guess_kind, name_scans, sample_version, split_number
from skachene.io.labels.maps import GEOMETRY_SUFFIX, lift_points
from skachene.io.labels.names import (
    Entry,
    NameIndex,
    pair_entries,
    warn_of_missing,
    warn_unused,
)
from skachene.io.labels.pictures import to_upright_pixels
from skachene.io.labels.read import LABEL_SUFFIXES, read_labels, read_points
from skachene.io.labels.receipts import Receipts
from skachene.io.scan import FruitPath
from skachene.keypoints import KeypointList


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
    paired = pair_labels(names, labels, maps=maps, kind=kind, report=warn_unused)
    warn_of_missing(names, paired, "labels")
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
    index, source = NameIndex(names), Path(labels)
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
    paired = pair_entries(index, entries, source, report)
    if kind != "scans":
        return {
            sample: to_upright_pixels(entry.value, entry.file, Path(sample), kind == "stacks")
            for sample, entry in paired.items()
        }
    flat = {scan: entry for scan, entry in paired.items() if entry.value.shape[1] == 2}
    lifted = _lift(flat, names, Path(maps or folder)) if flat else {}
    return {scan: lifted.get(scan, entry.value) for scan, entry in paired.items()}


def _read_entries(
    file: Path, folder: Path, index: NameIndex, report: Callable[[str], None], must_read: bool
) -> list[Entry]:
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
        Entry(posixpath.join(posixpath.dirname(own), sample), f"{file} ({sample})", points, file)
        if sample
        else Entry(own, str(file), points, file)
        for sample, points in found.items()
    ]


def _own_entries(
    names: dict[Path, str], receipts: Receipts, files: list[Path], report: Callable[[str], None]
) -> list[Entry]:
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
        Entry(fruit_name(names, scan), str(file), read_points(file), file, scan)
        for scan, file in owned.items()
    ]


def _lift(flat: dict[Path, Entry], names: dict[Path, str], folder: Path) -> dict[Path, np.ndarray]:
    files = [file for file in walk(folder, [".npz"]) if file.name.endswith(GEOMETRY_SUFFIX)]
    images = [Path(str(file).removesuffix(GEOMETRY_SUFFIX) + ".png") for file in files]
    index = NameIndex({image: image.relative_to(folder).as_posix() for image in images})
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
