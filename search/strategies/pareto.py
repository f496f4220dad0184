"""Pareto ranks over two objectives."""

import numpy as np

from search.compiled.arrays import empty, zeros
from search.compiled.jit import compiled
from search.robust import without_outliers


def pareto_score(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """1 / (1 + front + crowding), where the front that nobody dominates is 0.

    As in NSGA-II, a front's less crowded points come first. Crowding is 0 at the front's two ends,
    and rises to 1/2 for a point whose neighbours on the front coincide.
    """
    order = np.lexsort((-second, -first))
    fronts = _fronts(first, second, order)
    return 1 / (1 + fronts + _crowding(without_outliers(first), second, order, fronts))


@compiled
def _fronts(first: np.ndarray, second: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Taken by falling `first`, a point joins the first front whose best `second` it beats."""
    fronts, best = empty(len(order), np.int64), empty(len(order), np.float64)
    count, previous = 0, -1
    for row in order:
        if previous >= 0 and first[row] == first[previous] and second[row] == second[previous]:
            fronts[row] = fronts[previous]
            continue
        low, high = 0, count
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if best[middle] >= second[row] else (low, middle)
        fronts[row], best[low] = low, second[row]
        count, previous = max(count, low + 1), row
    return fronts


@compiled
def _crowding(
    first: np.ndarray, second: np.ndarray, order: np.ndarray, fronts: np.ndarray
) -> np.ndarray:
    before, after = empty(len(order), np.int64), empty(len(order), np.int64)
    starts, ends = empty(len(order), np.int64), empty(len(order), np.int64)
    ends.fill(-1)
    for row in order:
        front = fronts[row]
        before[row], after[row] = ends[front], -1
        if ends[front] < 0:
            starts[front] = row
        else:
            after[ends[front]] = row
        ends[front] = row
    crowding = zeros(len(order), np.float64)
    for row in order:
        if before[row] >= 0 and after[row] >= 0:
            crowding[row] = 0.5
            for values in (first, second):
                span = values[starts[fronts[row]]] - values[ends[fronts[row]]]
                if span:
                    crowding[row] -= (values[before[row]] - values[after[row]]) / span / 5
    return crowding
