"""Bytes to text, in the encodings that programs and spreadsheets write."""

from codecs import BOM_UTF8
from pathlib import Path
from typing import TextIO

from charset_normalizer import from_bytes

from skachene.errors import InputError
from skachene.io.files.limits import MAX_LABEL_BYTES

HEAD_SIZE = 1 << 16  # Any header fits in this many bytes.
# Each with the codec that drops its byte-order mark. Numbers give the detector no language to go
# by, so the first encoding that fits is taken.
_CODECS = {"utf_8": "utf-8-sig", "utf_16": "utf-16", "cp1252": "cp1252", "latin_1": "latin-1"}


def find_codec(sample: bytes) -> str:
    """The encoding of some text."""
    matches = from_bytes(sample, cp_isolation=list(_CODECS), threshold=1e9)
    fitting = {name for match in matches for name in match.could_be_from_charset}
    fitting |= {"utf_8"} if sample.startswith(BOM_UTF8) else set()
    return next(codec for name, codec in _CODECS.items() if name in fitting)


def open_text(path: Path, sample: int = HEAD_SIZE, newline: str | None = None) -> TextIO:
    """Open a file in the encoding of its first ``sample`` bytes."""
    with open(path, "rb") as file:
        codec = find_codec(file.read(sample))
    return open(path, encoding=codec, errors="replace", newline=newline)


def read_text(path: Path) -> str:
    """Read a label file or a table."""
    size = path.stat().st_size
    if size > MAX_LABEL_BYTES:
        raise InputError(f"the file is larger than the limit of {MAX_LABEL_BYTES // 10**6} MB")
    with open_text(path, size, newline="") as file:
        text = file.read()
    if "\0" in text:
        raise InputError("it is not text; save a workbook as CSV")
    if not text.strip():
        raise InputError("the file is empty")
    return text
