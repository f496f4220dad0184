"""Running statistics of what the networks observe, by which their inputs are scaled."""

from collections.abc import Sequence

import numpy as np

from search.genomes.scaling import Scaling
from search.parts import State
from search.robust import without_outliers

RECORDED = 16  # genomes of a batch that updates them
GROWTH = 1.03  # in steps, from one such batch to the next
KEPT = 0.95  # of the past at each update, since better networks see other things
MOST_ROWS = 4096  # of an update's observations, evenly spaced
UNITS_IN_RANGE = 100  # at most, so that an input which seldom moves is not blown up
ROUNDING_ERRORS = 8  # an input that moves by no more than so many is constant
TINY = 1e-280  # a smaller unit would need weights that overflow


class RunningStatistics(State):
    """Each array has a number for each input."""

    count: float
    mean: np.ndarray
    deviation: np.ndarray
    low: np.ndarray
    high: np.ndarray
    precision: np.ndarray
    """The relative rounding error of its readings: float32's, if they all fit one."""
    steps: float = 0.0
    due: float = 0.0
    """The steps so far, and those at which the next update is due."""

    @staticmethod
    def blank(inputs: int) -> RunningStatistics:
        zeros, endless = np.zeros(inputs), np.full(inputs, np.inf)
        return RunningStatistics(0.0, zeros, zeros, endless, -endless, zeros)

    def update(self, episodes: Sequence[np.ndarray]) -> None:
        """Add observations, of shape (steps, inputs) for each episode, by Chan's formula."""
        rows = np.concatenate(episodes, dtype=float)
        count = len(rows)
        rows = rows[np.linspace(0, count - 1, min(count, MOST_ROWS), dtype=int)]
        precision = _precision(rows)
        self.precision = np.where(self.count * self.precision > 0, self.precision, precision)
        rows = without_outliers(rows, np.maximum(self.high / 2 - self.low / 2, 0))
        self.low, self.high = np.minimum(self.low, rows.min(0)), np.maximum(self.high, rows.max(0))
        size = np.maximum(np.maximum(-self.low, self.high), TINY)  # so that no square overflows
        rows, share = rows / size, count / (self.count + count)
        gap = rows.mean(0) - self.mean / size
        past = np.square(self.deviation / size) + share * np.square(gap)
        self.deviation = size * np.sqrt((1 - share) * past + share * rows.var(0))
        self.mean = size * (self.mean / size + share * gap)
        self.count, self.due = KEPT * (self.count + count), GROWTH * self.steps

    def scaling(self) -> Scaling:
        half_range = self.high / 2 - self.low / 2
        unit = np.maximum(self.deviation, half_range / (UNITS_IN_RANGE / 2))
        constant = half_range <= np.maximum(ROUNDING_ERRORS * self.precision * abs(self.mean), TINY)
        return Scaling(self.mean, np.where(constant, np.maximum(1e6 * half_range, 1), unit))


def _precision(rows: np.ndarray) -> np.ndarray:
    """Small whole numbers are exact."""
    with np.errstate(over="ignore"):
        single = (rows.astype(np.float32) == rows).all(0)
    exact = ((rows % 1 == 0) & (abs(rows) < 2**23)).all(0)
    return np.where(exact, 0, np.where(single, np.finfo(np.float32).eps, np.finfo(float).eps))
