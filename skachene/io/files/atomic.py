"""Files that appear whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def is_device(path: Path) -> bool:
    """Whether ``path`` is a device or a pipe, which can be written to but not replaced."""
    return path.is_char_device() or path.is_fifo()


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path to write to, which replaces ``path`` when the block succeeds.

    The temporary file is hidden, lies beside ``path`` and keeps its suffix. Missing folders are
    made. If the block fails, ``path`` stays as it was and nothing else is left.
    """
    target = Path(path)
    if is_device(target):
        yield target
        return
    target = target.resolve()  # Write through a symbolic link, not over it.
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".{secrets.token_hex(6)}{target.suffix}")
    try:
        yield temporary
        with open(temporary, "ab") as file:
            os.fsync(file.fileno())
        os.replace(temporary, target)
    except OSError as error:
        if error.errno is None or str(error.filename or temporary) != str(temporary):
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        temporary.unlink(missing_ok=True)
