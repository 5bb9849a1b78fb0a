"""Walking nested folders."""

import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def as_paths(paths: Paths) -> list[Path]:
    """One path or several, as a list."""
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(p) for p in paths]


def walk(
    folder: Path, suffixes: Collection[str] | None, _above: tuple[Path, ...] = ()
) -> Iterator[Path]:
    """The visible files under ``folder`` that have one of ``suffixes``, if given, in any case."""
    here = folder.resolve()
    if here in _above:  # A link that leads back up.
        return
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name in ("lost+found", "System Volume Information"):
            continue
        if path.is_dir():
            yield from walk(path, suffixes, (*_above, here))
        elif suffixes is None or path.suffix.lower() in suffixes:
            yield path


def relative_path(path: str | os.PathLike[str], start: str | os.PathLike[str]) -> str:
    """The way from ``start`` to ``path``, or ``path`` in full if it is on another drive."""
    try:
        return os.path.relpath(path, start)
    except ValueError:
        return os.path.abspath(path)


def names_below(paths: Iterable[str], folders: list[str]) -> list[str]:
    """Name absolute paths from the deepest folder that holds ``folders``, or by drive."""
    try:
        root = os.path.commonpath(folders)
    except ValueError:
        names = (path.replace(":", "").lstrip(os.sep) for path in paths)
    else:
        names = (os.path.relpath(path, root) for path in paths)
    return [name.replace(os.sep, "/") for name in names]
