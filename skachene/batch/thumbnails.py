"""A small marked picture of each counted fruit, kept in the user's cache for the report."""

import contextlib
import os
from pathlib import Path

import platformdirs
import xxhash

from skachene.results.record import Record

_MOST_KEPT = 20_000  # About 200 MB.


def store_thumbnail(record: Record, jpeg: bytes | None) -> None:
    """Keep the picture of a row. A cache that cannot be written costs only time."""
    if jpeg is None:
        return
    with contextlib.suppress(OSError):
        _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        _file(record).write_bytes(jpeg)


def load_thumbnail(record: Record) -> bytes | None:
    """The picture of a row, if it was kept whole."""
    with contextlib.suppress(OSError):
        jpeg = _file(record).read_bytes()
        return jpeg if jpeg.endswith(b"\xff\xd9") else None
    return None


def prune_thumbnails() -> None:
    """Remove the oldest pictures beyond the limit."""
    with contextlib.suppress(OSError), os.scandir(_folder()) as entries:
        if len(files := list(entries)) > _MOST_KEPT:
            for file in sorted(files, key=lambda file: file.stat().st_mtime)[:-_MOST_KEPT]:
                os.unlink(file)


def _folder() -> Path:
    return platformdirs.user_cache_path("skachene", appauthor=False) / "thumbnails"


def _file(record: Record) -> Path:
    key = record.checksum, record.fruit, record.label_checksum, record.model.split()[:1]
    return _folder() / f"{xxhash.xxh3_128_hexdigest(ascii(key).encode())}.jpg"
