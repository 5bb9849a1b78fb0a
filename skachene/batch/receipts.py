"""Telling the point files of an earlier run from any other file."""

import os
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np

from skachene.batch.job import Result
from skachene.errors import InputError
from skachene.io.files.folders import relative_path
from skachene.results.record import Record
from skachene.results.status import Status


class NotOursError(Exception):
    """A file is in the way that no earlier run on this sample left as it is."""


def stamp(record: Record) -> str:
    """The comment that says which count a file came from."""
    sources = record.version, record.model.split()[0], record.checksum, record.label_checksum
    return f"count {' '.join(sources)}".rstrip()


def describe_source(sample: Path, file: Path, record: Record) -> list[str]:
    """The comments that say which sample and count ``file`` came from."""
    return [f"scan {quote(os.fsencode(relative_path(sample, file.parent)))}", stamp(record)]


def check_source(sample: Path, file: Path, comments: list[str]) -> None:
    """Refuse a ``file`` whose comments are not those of `describe_source` for this sample."""
    if not comments or not comments[0].startswith("scan "):
        raise NotOursError(f"{file} is not a file that skachene wrote")
    source = unquote(comments[0].removeprefix("scan "), errors="surrogateescape")
    other = Path(os.path.abspath(file.parent / source))
    if other.exists() and not other.samefile(sample):
        raise NotOursError(f"{file} belongs to another scan, {other}")


def located(result: Result) -> np.ndarray:
    """A fruit's points, which it must have."""
    if result.points is None:
        raise InputError("The model gives counts but no points, so it cannot write any.")
    return result.points


def unwritten(record: Record, error: NotOursError) -> Record:
    """The row of a fruit whose points could not be written."""
    return replace(record, status=Status.of_failure(f"points not written, since {error}"))
