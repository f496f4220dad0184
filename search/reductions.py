"""Figures of a short array, for the code that runs once a batch.

NumPy's own `sum`, `max`, `any` and `all` take several times as long to get started.
"""

import math

import numpy as np


def count(flags: np.ndarray) -> int:
    return len(flags.nonzero()[0])


def total(whole_numbers: np.ndarray) -> int:
    return int(np.add.reduce(whole_numbers))


def largest(numbers: np.ndarray) -> float:
    return numbers.item(numbers.argmax())


def all_finite(numbers: np.ndarray) -> bool:
    """`argmax` finds a NaN too. There must be at least one number."""
    return math.isfinite(largest(numbers)) and math.isfinite(numbers.item(numbers.argmin()))
