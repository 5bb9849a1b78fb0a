"""Checks of estimator parameters, with messages that say what is allowed."""

import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any


def check_choice(name: str, value: Any, choices: Iterable[Any]) -> None:
    """Raise ValueError unless ``value`` is one of ``choices``."""
    if value not in list(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, got {value!r}.")


def check_flags(estimator: Any, *names: str) -> None:
    """Raise ValueError unless the parameters ``names`` are True or False: ``"no"`` is true."""
    for name in names:
        check_choice(name, getattr(estimator, name), (True, False))


def check_number(
    name: str,
    value: Any,
    low: float,
    high: float = math.inf,
    *,
    integer: bool = False,
    also: tuple[Any, ...] = (),
) -> None:
    """Raise ValueError unless ``value`` is from ``low`` to ``high``, or is one of ``also``."""
    if isinstance(value, Integral if integer else Real):
        if low <= float(value) <= high:
            return
    elif isinstance(value, str | None) and value in also:
        return
    span = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
    allowed = [f"{'an integer' if integer else 'a number'} {span}", *map(repr, also)]
    raise ValueError(f"{name} must be {' or '.join(allowed)}, got {value!r}.")
