"""How one sample's work uses the cores."""

import functools
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ContextDecorator
from typing import Any, TypeVar

import numba
from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")


def map_threads(function: Callable[..., Result], *iterables: Iterable[Any]) -> list[Result]:
    """`map`, on up to ``NUMBA_NUM_THREADS`` threads, which joblib lowers in its workers.

    It helps where ``function`` spends its time in kernels, NumPy or OpenCV.
    """
    first, *rest = zip(*iterables, strict=True)
    helpers = min(numba.config.NUMBA_NUM_THREADS - 1, len(rest))  # type: ignore[attr-defined]
    if not helpers:
        return [function(*arguments) for arguments in (first, *rest)]
    with ThreadPoolExecutor(helpers) as pool:
        futures = [pool.submit(function, *arguments) for arguments in rest]
        results = [function(*first)]
        # This thread takes what is left, from the end.
        own = {i: function(*rest[i]) for i in reversed(range(len(rest))) if futures[i].cancel()}
        return results + [own[i] if i in own else futures[i].result() for i in range(len(rest))]


class _SerialBlas(ContextDecorator):
    """Keeps BLAS to one thread while any of our threads is inside.

    Our products are small, and after each one its idle threads spin on the cores that torch needs.
    """

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limits = _libraries().limit(limits=1, user_api="blas")
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limits.restore_original_limits()


@functools.cache
def _libraries() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  It brings a BLAS of its own.

    return ThreadpoolController().select(user_api="blas")


serial_blas = _SerialBlas()
