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


def against_published(
    runs: Sequence[Run], solved: int, of: int, mean: float | None = None, sd: float | None = None
) -> tuple[float, float | None]:
    """p-values: Fisher's for the solved counts, and Welch's for the solved runs' evaluations."""
    times = [run["solved_at"] for run in runs if run["solved"]]
    table = [[len(times), len(runs) - len(times)], [solved, of - solved]]
    welch = None
    if mean is not None and len(times) > 1:
        ours = np.mean(times), np.std(times, ddof=1), len(times)
        welch = float(stats.ttest_ind_from_stats(*ours, mean, sd, solved, equal_var=False).pvalue)
    return float(stats.fisher_exact(table).pvalue), welch


def mean_interval(values: Sequence[float]) -> tuple[float, float]:
    """The mean, and half the width of its 95% interval by Student's t."""
    sample = np.array(values, float)
    half = stats.t.ppf(0.975, len(sample) - 1) * stats.sem(sample) if len(sample) > 1 else np.inf
    return float(sample.mean()), float(half)


def ratio_interval(first: Sequence[Run], second: Sequence[Run]) -> tuple[float, float, float]:
    """The ratio of restricted mean evaluations, and its 95% percentile bootstrap interval."""
    samples = [
        np.array([run["solved_at"] or run["evaluations"] for run in runs])
        for runs in (first, second)
    ]
    rng = np.random.default_rng(0)
    ours, theirs = (rng.choice(sample, (10_000, len(sample))).mean(1) for sample in samples)
    low, high = np.percentile(ours / theirs, [2.5, 97.5])
    return float(samples[0].mean() / samples[1].mean()), float(low), float(high)


def _times(runs: Sequence[Run]) -> Any:
    return stats.CensoredData(
        uncensored=[run["solved_at"] for run in runs if run["solved"]],
        right=[run["evaluations"] for run in runs if not run["solved"]],
    )
