"""Find scans, photographs or stacks in nested folders, and give each a name that no other has."""

import os
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from skachene.errors import InputError
from skachene.estimators.parameters import check_choice
from skachene.io.files.checksums import file_version
from skachene.io.files.folders import Paths, as_paths, names_below, walk
from skachene.io.images.marked import DEPTH_FILES, read_marked
from skachene.io.images.numbering import MIN_FRAMES, list_images
from skachene.io.images.read import IMAGE_SUFFIXES, has_pages
from skachene.io.labels.maps import geometry_path
from skachene.io.labels.read import LABEL_SUFFIXES
from skachene.io.labels.write import read_comments
from skachene.io.scan import FruitPath
from skachene.io.scan.archives import holds_one_scan
from skachene.io.scan.read import SCAN_SUFFIXES

# Each kind of sample, and what a folder that has none lacks.
KINDS = {
    "scans": f"scans ({', '.join(SCAN_SUFFIXES)})",
    "photos": f"photographs ({', '.join(IMAGE_SUFFIXES)})",
    "stacks": f"stacks (folders of {MIN_FRAMES} or more images, or multi-page TIFFs)",
}
# What lies beside samples: textures, labels, tables, notes and models.
_NO_SAMPLES = {*IMAGE_SUFFIXES, *LABEL_SUFFIXES, ".mtl", ".bin", ".tga", ".exr", ".npz", ".npy"}
_NO_SAMPLES |= {".md", ".pdf", ".html", ".xlsx", ".ods", ".log", ".ini", ".db", ".safetensors"}


def find_scans(paths: Paths, kind: str = "scans") -> list[Path]:
    """List the scans, or the ``"photos"`` or ``"stacks"``, among files and nested folders.

    Folders are searched in name order, leaving out hidden files and the points and pictures that
    skachene wrote. A path that is not a folder is listed as it is, so that reading it reports any
    fault. Each is listed once.
    """
    return list(name_scans(paths, kind))


def name_scans(paths: Paths, kind: str = "scans") -> dict[Path, str]:
    """Name each of `find_scans` by its path from the deepest folder that holds all of ``paths``."""
    check_choice("kind", kind, KINDS)
    given = as_paths(paths)
    found: dict[str, Path] = {}
    empty = []
    for path in given:
        samples = _search(path, kind) if path.is_dir() else [path]
        if not samples:
            empty.append(os.fspath(path))
        for sample in samples:
            found.setdefault(os.path.abspath(sample), sample)
    message = f"{', '.join(empty) or 'The list'}: it holds no {KINDS[kind]}."
    if not found:
        raise InputError(message)
    if empty:
        warnings.warn(message, stacklevel=2)
    folders = [os.path.abspath(path) for path in given]
    names = names_below(found, [os.path.dirname(p) if p in found else p for p in folders])
    return dict(zip(found.values(), names, strict=True))


def find_skipped(paths: Paths, samples: Iterable[Path]) -> list[Path]:
    """The files in folders that are not among ``samples``, and may be ones of another format."""
    taken, folders = set(map(os.path.abspath, samples)), filter(Path.is_dir, as_paths(paths))
    files = dict.fromkeys(file for folder in folders for file in walk(folder, None))
    return [
        file
        for file in files
        if file.suffix.lower() not in _NO_SAMPLES
        and os.path.abspath(file) not in taken
        and not _is_our_points(file)
    ]


def guess_kind(paths: Paths) -> str:
    """``"photos"`` if there are some and no scans, whose textures they could be; else scans."""

    def holds(kind: str, suffixes: tuple[str, ...]) -> bool:
        return any(_search(p, kind) if p.is_dir() else p.suffix.lower() in suffixes for p in given)

    given = as_paths(paths)
    has_scans = holds("scans", tuple(SCAN_SUFFIXES))
    return "photos" if not has_scans and holds("photos", IMAGE_SUFFIXES) else "scans"


def sample_version(path: Path, *companions: Path, salt: str = "") -> str:
    """The `file_version` of a file, or of the names and contents of a stack's frames."""
    if not path.is_dir():
        return file_version(path, *companions, salt=salt)
    frames = [file for file in list_images(path) if file.is_file() and read_marked(file) is None]
    return file_version(*frames, salt=salt + ascii([frame.name for frame in frames]))


def _search(folder: Path, kind: str) -> list[Path]:
    if kind == "scans":
        files = [file for file in walk(folder, SCAN_SUFFIXES) if not _is_our_points(file)]
        return [f for f in files if f.suffix.lower() != ".zip" or holds_one_scan(f, SCAN_SUFFIXES)]
    images = [file for file in walk(folder, IMAGE_SUFFIXES) if not _is_our_picture(file, kind)]
    if kind == "photos":
        return images
    stacks: list[Path] = []
    frames: dict[Path, list[Path]] = defaultdict(list)
    for file in images:
        (stacks if has_pages(file) else frames[file.parent]).append(file)
    above = {parent for file in images for parent in file.parent.parents}
    above |= {file.parent for file in stacks}
    # A folder of too few frames is listed for its error, unless they only lie beside stacks.
    stacks += [key for key, own in frames.items() if len(own) >= MIN_FRAMES or key not in above]
    return sorted(stacks)


def _is_our_picture(path: Path, kind: str) -> bool:
    """Whether this is a marked photograph, a scan's numbered tray or map, or a stack's depth."""
    is_tray = Path(path.name.removesuffix(".fruit.png")).suffix.lower() in SCAN_SUFFIXES
    is_depth = path.name in DEPTH_FILES and path.with_name(DEPTH_FILES[1]).exists()
    is_depth &= path.name != DEPTH_FILES[2] or kind == "stacks"  # The sharp image can be counted.
    return is_tray or is_depth or geometry_path(path).exists() or read_marked(path) is not None


def fruit_name(names: dict[Path, str], scan: Path | FruitPath) -> str:
    """The name of one of the scans in ``names``, or of one of its fruit."""
    return f"{names[scan.path]}#{scan.fruit}" if isinstance(scan, FruitPath) else names[scan]


def split_number(name: str) -> tuple[str, int | None]:
    """Split ``tray.ply#3`` into the file's name and the fruit's number, if it has one."""
    match = re.fullmatch(r"(.+)#([1-9][0-9]?)", name)
    return (match[1], int(match[2])) if match else (name, None)


def _is_our_points(path: Path) -> bool:
    """Whether this is the ``fruit.stl.ply`` that holds the achenes of ``fruit.stl``."""
    if path.suffix.lower() != ".ply":
        return False
    if Path(split_number(path.stem)[0]).suffix.lower() not in SCAN_SUFFIXES or not path.is_file():
        return False
    return read_comments(path) is not None
