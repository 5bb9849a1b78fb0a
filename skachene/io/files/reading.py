"""Whatever goes wrong in reading a file becomes one line that names the file."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from skachene.errors import InputError, describe_error


@contextmanager
def reading(name: str, kind: str) -> Iterator[None]:
    """Put ``name`` before the cause of any failure to read it as ``kind``."""
    try:
        with np.errstate(all="ignore"):  # Damaged numbers are refused, not warned of.
            yield
    except Exception as error:  # The libraries raise whatever damaged bytes happen to cause.
        raise InputError(f"{name}: {describe_error(error, name, kind)}.") from error
