"""The labels that take the place of a batch's points."""

import os
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
import xxhash

from skachene.errors import InputError
from skachene.io.labels.names import NothingPairedError
from skachene.io.labels.pairing import pair_labels
from skachene.io.labels.write import points_version

Corrections = dict[int, np.ndarray]  # As `skachene.counting.correction` takes them.


def load_corrections(
    names: dict[Path, str], folder: str | os.PathLike[str], kind: str
) -> dict[Path, Corrections]:
    """The labels in ``folder`` of each scan that has any. One warning tells of the others."""
    if not os.path.exists(folder):
        raise InputError(f"{folder}: no such file or folder.")
    unused: list[str] = []
    corrections: dict[Path, Corrections] = defaultdict(dict)
    try:
        for scan, points in pair_labels(names, folder, kind=kind, report=unused.append).items():
            corrections[Path(scan)][getattr(scan, "fruit", 0)] = points
    except NothingPairedError:
        unused = unused or [f"{folder}: it holds no labels."]
    if unused:
        more = f" So are {len(unused) - 1} more label files." if len(unused) > 1 else ""
        warnings.warn(f"Not used: {unused[0]}{more}", stacklevel=3)
    return dict(corrections)


def label_checksum(labels: Corrections) -> str:
    """Changes with any of one scan's labels. It is empty if there are none."""
    versions = [(number, points_version(labels[number])) for number in sorted(labels)]
    return f"xxh-{xxhash.xxh3_64_hexdigest(repr(versions).encode())}" if versions else ""
