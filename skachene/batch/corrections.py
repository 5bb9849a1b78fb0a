"""The labels that take the place of a batch's points."""

import os
import warnings
from collections import defaultdict
from pathlib import Path

from skachene.batch.marks import MarkedFiles
from skachene.batch.points import PointFiles
from skachene.errors import InputError
from skachene.io.labels.names import NothingPairedError
from skachene.io.labels.pairing import pair_labels
from skachene.keypoints import Corrections


def load_corrections(
    names: dict[Path, str], folder: str | os.PathLike[str], kind: str
) -> dict[Path, Corrections]:
    """The labels in ``folder`` of each scan that has any. One warning tells of the others.

    In an earlier run's points, only what somebody has edited is a correction.
    """
    if not os.path.exists(folder):
        raise InputError(f"{folder}: no such file or folder.")
    unused: list[str] = []
    corrections: dict[Path, Corrections] = defaultdict(dict)
    files = PointFiles if kind == "scans" else MarkedFiles
    try:
        for scan, points in pair_labels(names, folder, kind=kind, report=unused.append).items():
            path, fruit = Path(scan), getattr(scan, "fruit", 0)
            if not files(Path(folder), names[path], path).is_unedited(fruit):
                corrections[path][fruit] = points
    except NothingPairedError:
        unused = unused or [f"{folder}: it holds no labels."]
    if unused:
        more = f" So are {len(unused) - 1} more label files." if len(unused) > 1 else ""
        warnings.warn(f"Not used: {unused[0]}{more}", stacklevel=3)
    return dict(corrections)
