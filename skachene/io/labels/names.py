"""Which scan a label file or a table's row is named after."""

import os
import posixpath
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skachene.errors import InputError
from skachene.io.find import split_number
from skachene.io.labels.read import IMAGE_SUFFIX
from skachene.io.scan import FruitPath


class NothingPairedError(InputError):
    """No label belongs to any of the scans."""


class UnpairedWarning(UserWarning):
    """A scan has no labels, or labels have no scan."""


@dataclass(frozen=True)
class Entry:
    """Something that names a scan: ``source`` is what messages call it."""

    name: str
    source: str
    value: Any
    file: Path = Path()
    scan: Any = None  # If that is known, whatever the name.


class NameIndex:
    """Finds the file that a name means, by the longest run of trailing folders that they share."""

    def __init__(self, names: dict[Path, str]) -> None:
        self.names = names
        self._folders = {folder for name in names.values() for folder in name_parts(name)[:-1]}
        self._tails: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        for path in names:
            parts = name_parts(os.path.abspath(path))
            for last in {parts[-1], posixpath.splitext(parts[-1])[0]}:
                for start in range(len(parts)):
                    self._tails[(*parts[start:-1], last)].append(path)

    def match(self, name: str) -> tuple[int, list[Path]]:
        """How many parts of ``name`` matched, and the files that match that well."""
        parts = name_parts(IMAGE_SUFFIX.sub("", name))
        for start in range(len(parts)):
            if found := self._tails.get(parts[start:]):
                # "b" means b.stl rather than a/b.stl, if both exist.
                whole = [p for p in found if len(name_parts(self.names[p])) == len(parts)]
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


def name_parts(name: str) -> tuple[str, ...]:
    """The folders and the last part of a name, whatever its slashes and letter case."""
    folded = unicodedata.normalize("NFC", name.replace("\\", "/")).casefold()
    return tuple(part for part in folded.split("/") if part not in ("", "."))


def pair_entries(
    index: NameIndex, entries: Iterable[Entry], source: Any, report: Callable[[str], None]
) -> dict[Any, Entry]:
    """Each scan's entry, in the scans' order. Two that fit one equally well are an error."""
    claims: dict[Any, list[tuple[int, Entry]]] = defaultdict(list)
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


def warn_of_missing(names: dict[Path, str], paired: Iterable[Any], noun: str) -> None:
    """Warn of each scan that is not ``paired`` with its ``noun``."""
    claimed = set(map(Path, paired))
    for path in names:
        if path not in claimed:
            warn_unused(f"{path}: it has no {noun}.")


def warn_unused(message: str) -> None:
    """Emit an `UnpairedWarning`."""
    warnings.warn(f"Not used: {message}", UnpairedWarning, stacklevel=3)
