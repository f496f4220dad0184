"""Pareto ranks over two objectives."""

import numpy as np

from search.compiled.jit import compiled


def pareto_score(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """1 for the front that nobody dominates, 1/2 for the next, then 1/3 and so on."""
    return 1 / (1 + _fronts(first, second, np.lexsort((-second, -first))))


@compiled
def _fronts(first: np.ndarray, second: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Taken by falling `first`, a point joins the first front whose best `second` it beats."""
    fronts, best = np.empty(len(order), np.int64), np.empty(len(order))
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
