"""Walking nested folders."""

import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def as_paths(paths: Paths) -> list[Path]:
    """One path or several, as a list."""
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(p) for p in paths]


def walk(folder: Path, suffixes: Collection[str], _above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """The visible files under ``folder`` that have one of ``suffixes``, in any letter case."""
    here = folder.resolve()
    if here in _above:  # A link that leads back up.
        return
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name in ("lost+found", "System Volume Information"):
            continue
        if path.is_dir():
            yield from walk(path, suffixes, (*_above, here))
        elif path.suffix.lower() in suffixes:
            yield path
