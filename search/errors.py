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


def as_numbers(values: Any, name: str) -> np.ndarray:
    try:
        numbers = np.asarray(values, float)
    except (TypeError, ValueError):
        raise SearchError(f"the {name} must be numbers, of one shape every time") from None
    if not numbers.size or not np.isfinite(numbers).all():
        raise SearchError(f"the {name} is empty, None or not finite (NaN or infinite)")
    return numbers
