"""Find scans in nested folders, and give each a name that no other has."""

import os
import re
import warnings
from pathlib import Path

from skachene.errors import InputError
from skachene.io.files.folders import Paths, walk
from skachene.io.labels.write import read_comments
from skachene.io.scan import FruitPath
from skachene.io.scan.read import SCAN_SUFFIXES


def find_scans(paths: Paths) -> list[Path]:
    """List the scans among files and nested folders, each once.

    Folders are searched in name order, leaving out hidden files and the points that skachene
    wrote. A path that is not a folder is listed as it is, so that reading it reports any fault.
    """
    return list(name_scans(paths))


def name_scans(paths: Paths) -> dict[Path, str]:
    """Name each scan by its path from the deepest folder that holds all of ``paths``."""
    given = [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(p) for p in paths]
    found: dict[str, Path] = {}
    empty = []
    for path in given:
        scans = [path]
        if path.is_dir():
            scans = [file for file in walk(path, SCAN_SUFFIXES) if not _is_our_points(file)]
        if not scans:
            empty.append(os.fspath(path))
        for scan in scans:
            found.setdefault(os.path.abspath(scan), scan)
    message = f"{', '.join(empty) or 'The list'}: it holds no scans ({', '.join(SCAN_SUFFIXES)})."
    if not found:
        raise InputError(message)
    if empty:
        warnings.warn(message, stacklevel=2)
    root = os.path.commonpath([os.path.abspath(p if p.is_dir() else p.parent) for p in given])
    return {scan: Path(os.path.relpath(full, root)).as_posix() for full, scan in found.items()}


def fruit_name(names: dict[Path, str], scan: Path | FruitPath) -> str:
    """The name of one of the scans in ``names``, or of one of its fruit."""
    return f"{names[scan.path]}#{scan.fruit}" if isinstance(scan, FruitPath) else names[scan]


def split_number(name: str) -> tuple[str, int | None]:
    """Split ``tray.ply#3`` into the file's name and the fruit's number, if it has one."""
    match = re.fullmatch(r"(.+)#([1-9][0-9]?)", name)
    return (match[1], int(match[2])) if match else (name, None)


def _is_our_points(path: Path) -> bool:
    """Whether this is the ``fruit.stl.ply`` that holds the achenes of ``fruit.stl``."""
    if Path(split_number(path.stem)[0]).suffix.lower() not in SCAN_SUFFIXES or not path.is_file():
        return False
    return read_comments(path) is not None
