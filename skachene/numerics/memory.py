"""Sparing the allocator and the garbage collector needless work."""

import atexit
import functools
import gc

_LARGEST_REUSED = 32_000_000  # Bytes: just under glibc's limit.
_OBJECTS_BETWEEN_COLLECTIONS = 2_000_000


@functools.cache
def keep_freed_memory() -> None:
    """Let the allocator keep about 64 MB that is freed, or page faults take a fifth of a count.

    glibc returns blocks to the system unless it has seen a larger one freed: see M_MMAP_THRESHOLD
    in mallopt(3). Elsewhere this does nothing.
    """
    bytes(_LARGEST_REUSED)


def defer_garbage_collection() -> None:
    """For a process that does one job: do not sweep the libraries' objects as they load or exit.

    The job collects what each sample leaves.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
