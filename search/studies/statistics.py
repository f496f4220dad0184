"""Comparing runs, with SciPy. An unsolved run is censored at its last evaluation, not dropped."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import stats

Run = Mapping[str, Any]
"""Has `solved`, `solved_at`, `evaluations` and `fitness`."""


def solved_interval(solved: int, runs: int) -> tuple[float, float]:
    """Wilson's 95% interval for the probability of solving."""
    low, high = stats.binomtest(solved, runs).proportion_ci(method="wilson")
    return float(low), float(high)


def success_curve(runs: Sequence[Run]) -> tuple[np.ndarray, np.ndarray]:
    """The Kaplan-Meier probability of having solved, from each number of evaluations onward."""
    curve = stats.ecdf(_times(runs)).cdf
    return np.r_[0, curve.quantiles], np.r_[0, curve.probabilities]


def summarise(runs: Sequence[Run], budget: int) -> dict[str, Any]:
    times = [run["solved_at"] for run in runs if run["solved"]]
    evaluations, probability = success_curve(runs)
    reached = evaluations[probability >= 0.5 - 1e-12]
    widths = np.diff(np.r_[evaluations, budget].clip(max=budget))
    low, high = solved_interval(len(times), len(runs))
    return {
        "runs": len(runs),
        "solved": len(times),
        "solved_low": low,
        "solved_high": high,
        "median_evaluations": int(reached[0]) if len(reached) else None,
        "restricted_mean_evaluations": float(widths @ (1 - probability)),
        "mean_of_solved": float(np.mean(times)) if times else None,
        "sd_of_solved": float(np.std(times, ddof=1)) if len(times) > 1 else None,
        "mean_fitness": float(np.mean([run["fitness"] for run in runs])),
    }


def compare_pairs(groups: Mapping[str, Sequence[Run]]) -> list[dict[str, Any]]:
    """Two-sided p-values: Fisher's exact test on solved counts, and the log-rank test on times."""
    pairs = []
    for (first, ours), (second, theirs) in itertools.combinations(groups.items(), 2):
        solved = [sum(run["solved"] for run in runs) for runs in (ours, theirs)]
        table = [[solved[0], len(ours) - solved[0]], [solved[1], len(theirs) - solved[1]]]
        with np.errstate(all="ignore"):
            logrank = stats.logrank(_times(ours), _times(theirs)).pvalue if any(solved) else np.nan
        pairs.append(
            {
                "first": first,
                "second": second,
                "fisher_p": float(stats.fisher_exact(table).pvalue),
                "logrank_p": None if np.isnan(logrank) else float(logrank),
            }
        )
    return pairs


def _times(runs: Sequence[Run]) -> Any:
    return stats.CensoredData(
        uncensored=[run["solved_at"] for run in runs if run["solved"]],
        right=[run["evaluations"] for run in runs if not run["solved"]],
    )
