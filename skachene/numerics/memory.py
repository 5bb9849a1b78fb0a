"""Reusing memory from one sample to the next."""

import functools

import numpy as np

_LARGEST_REUSED = 32_000_000  # Bytes: just under glibc's limit.


@functools.cache
def keep_freed_memory() -> None:
    """Let the allocator keep about 64 MB that is freed, or page faults take a fifth of a count.

    glibc returns blocks to the system unless it has seen a larger one freed: see M_MMAP_THRESHOLD
    in mallopt(3). Elsewhere this does nothing.
    """
    np.empty(_LARGEST_REUSED, np.uint8)
