"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any

import numba


def kernel(function: Callable[..., Any], **more: Any) -> Callable[..., Any]:
    """Compile ``function`` on first use, and keep the machine code wherever numba can write."""
    # NaN marks missing pixels, so the fast-math flags that assume finite values stay off.
    options: dict[str, Any] = {
        "nogil": True,
        "error_model": "numpy",
        "fastmath": {"contract", "reassoc", "arcp", "nsz"},
        **more,
    }
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # Neither the installation nor the home folder is writable.
        return numba.njit(**options)(function)


def bare_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A `kernel` that makes no arrays, and so need not count references to those it passes on."""
    return kernel(function, _nrt=False, forceinline=True)
