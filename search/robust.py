"""Keeping one odd number, such as a sentinel or a glitch, from setting a scale."""

import numpy as np

# An outlier lies beyond a gap: so many times as far from the median as the value before it.
LEAST_GAP = 50
GAP_BY_SHARE = 10_000  # times the share of values beyond it: common values need a wider gap


def without_outliers(values: np.ndarray, usual_reach: np.ndarray | float = 0.0) -> np.ndarray:
    """`values` with the outliers of each column drawn in, to under twice the others' reach.

    The order is kept, and other values are unchanged. Where all others are equal, a rare value is
    the signal, and stays. Whatever is within `usual_reach` of the median is no outlier.
    """
    count = len(values)
    middle = np.sort(values, 0)[count // 2]
    distance = np.abs(values / 2 - middle / 2)  # halves cannot overflow
    reach = np.maximum(np.sort(distance, 0)[count // 2 :], usual_reach / 2)
    inner, outer = reach[:-1], reach[1:]
    gaps = np.maximum(GAP_BY_SHARE / count * np.arange(len(inner), 0, -1), LEAST_GAP)
    is_gap = (inner < (outer.T / gaps).T) & (inner > 0)
    if not is_gap.any():
        return values
    limit = np.where(is_gap, inner, np.inf).min(0)
    with np.errstate(all="ignore"):
        drawn_in = middle + np.copysign(2 * limit * (2 - limit / distance), values - middle)
    return np.where(distance > limit, drawn_in, values)
