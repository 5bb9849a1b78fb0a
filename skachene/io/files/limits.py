"""How large scans and label files may be. Readers check these before they allocate anything."""

from pathlib import Path

from skachene.errors import InputError

MAX_FACES = 25_000_000
MAX_POINTS = 25_000_000
MAX_FILE_BYTES = 4 * 10**9
MAX_LABEL_BYTES = 100 * 10**6
MAX_TEXTURE_PIXELS = 2 * 16384 * 16384
KEPT_TEXTURE_PIXELS = 8192 * 8192
MAX_ARCHIVE_FILES = 10_000


def check_size(*, points: int = 0, faces: int = 0) -> None:
    """Refuse a scan that has, or claims to have, too many points or faces."""
    for number, limit, noun in ((faces, MAX_FACES, "faces"), (points, MAX_POINTS, "points")):
        if number > limit:
            raise InputError(f"{number:,} {noun} are more than the limit of {limit:,}")


def count_in_file(path: Path, marker: bytes) -> int:
    """Count ``marker`` in a text format that states no size, without holding the file."""
    with open(path, "rb") as file:
        return sum(block.count(marker) for block in iter(lambda: file.read(1 << 20), b""))
