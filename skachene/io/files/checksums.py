"""Short names for the content of files."""

import hashlib
from pathlib import Path

import xxhash


def file_version(*paths: Path, salt: str = "") -> str:
    """A checksum that changes with the content of ``paths``, and with ``salt``."""
    digest = xxhash.xxh3_64(salt.encode())
    for path in paths:
        with open(path, "rb") as file:
            hashlib.file_digest(file, lambda: digest)  # type: ignore[arg-type,return-value]
    return digest.hexdigest()
