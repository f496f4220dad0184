"""The one exception for input that a search cannot use, and the checks that raise it."""

import math
from collections.abc import Collection
from numbers import Integral
from typing import Any

import numpy as np


class SearchError(ValueError):
    """A `ValueError` for input that a search cannot use. Its one line names the cause."""


def check_count(name: str, value: Any, low: int, high: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        span = f"{low} or more" if high == math.inf else f"from {low} to {high:,}"
        raise SearchError(f"{name} must be a whole number, {span}, not {value!r}")
    return int(value)


def check_choice(name: str, value: Any, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise SearchError(f"unknown {name} {value!r}: choose from {', '.join(options)}")
    return value


def all_finite(numbers: np.ndarray) -> bool:
    """Several times as quick as `np.isfinite(numbers).all()` on a batch. `argmax` finds NaN too."""
    return math.isfinite(numbers.item(numbers.argmax()) - 0 * numbers.item(numbers.argmin()))


def as_numbers(values: Any, name: str) -> np.ndarray:
    try:
        given = np.asarray(values)
        if given.dtype.kind not in "biufO":  # text and complex numbers would be cast silently
            raise TypeError
        numbers = given.astype(float, copy=False)
    except TypeError, ValueError, OverflowError:
        raise SearchError(f"the {name} must be numbers, of one shape every time") from None
    if not numbers.size or not all_finite(numbers):
        raise SearchError(f"the {name} is empty, None or not finite (NaN or infinite)")
    return numbers


def as_flags(values: Any, name: str) -> np.ndarray:
    """A count will do for true, but a distance is a mistake."""
    numbers = as_numbers(values, name)
    if (wrong := (numbers < 0) | (numbers % 1 != 0)).any():
        raise SearchError(f"the {name} must be true or false, not {numbers[wrong][0]:g}")
    return numbers != 0
