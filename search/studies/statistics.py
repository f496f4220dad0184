"""Comparing runs, with SciPy. An unsolved run is censored where it stopped, not dropped."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import scipy  # which loads scipy.stats, a slow import, on first use

Run = Mapping[str, Any]
"""Has `solved`, `fitness`, `evaluations` and `solved_at`; or `steps` and `solved_at_step`."""
Runs = Sequence[Run]

SOLVED_AT = {"evaluations": "solved_at", "steps": "solved_at_step"}
TESTS = ("fisher", "logrank", "fitness")
SMALL = 30
"""With fewer runs than this on either side, a test permutes them rather than trust a limit."""
MOST_EXACT, PERMUTATIONS = 1_000_000, 9999


def solved_interval(solved: int, runs: int) -> tuple[float, float]:
    """Wilson's 95% interval for the probability of solving."""
    low, high = scipy.stats.binomtest(solved, runs).proportion_ci(method="wilson")
    return float(low), float(high)


def success_curve(runs: Runs, clock: str = "evaluations") -> tuple[np.ndarray, np.ndarray]:
    """The Kaplan-Meier probability of having solved, from each time onward."""
    curve = scipy.stats.ecdf(_censored(runs, clock)).cdf
    return np.r_[0, curve.quantiles], np.r_[0, curve.probabilities]


def summarise(runs: Runs, budget: int, clock: str = "evaluations") -> dict[str, Any]:
    times, solved = _times(runs, clock)
    times = times[solved]
    steps, probability = success_curve(runs, clock)
    past_half = steps[probability >= 0.5 - 1e-12]
    widths = np.diff(np.r_[steps, budget].clip(max=budget))
    low, high = solved_interval(len(times), len(runs))
    fitness = _fitness(runs)
    lower, median, upper = np.percentile(fitness, [25, 50, 75]).tolist()
    return {
        "runs": len(runs),
        "solved": len(times),
        "solved_low": low,
        "solved_high": high,
        f"median_{clock}": int(past_half[0]) if len(past_half) else None,
        f"restricted_mean_{clock}": float(widths @ (1 - probability)),
        "mean_of_solved": float(times.mean()) if len(times) else None,
        "sd_of_solved": float(times.std(ddof=1)) if len(times) > 1 else None,
        "mean_fitness": float(fitness.mean()),
        "median_fitness": median,
        "fitness_q1": lower,
        "fitness_q3": upper,
    }


def compare_pairs(
    groups: Mapping[str, Runs], pairs: Sequence[tuple[str, str]], clock: str = "evaluations"
) -> list[dict[str, Any]]:
    """Two-sided p-values for each pair, plain and with Holm's correction for the number of pairs.

    Fisher's exact test is on the solved counts, the log-rank test on the times to solve, and
    Mann and Whitney's on the champions' fitness. `fitness_effect` is Vargha and Delaney's A: the
    chance that a run of the first ends fitter than one of the second, with ties as a half.
    """
    rows: list[dict[str, Any]] = []
    for first, second in pairs:
        ours, theirs = groups[first], groups[second]
        effect, fitness_p = _mann_whitney(_fitness(ours), _fitness(theirs))
        rows.append(
            {
                "first": first,
                "second": second,
                "fisher_p": _fisher(_solved(ours), len(ours), _solved(theirs), len(theirs)),
                "logrank_p": _logrank(ours, theirs, clock),
                "fitness_p": fitness_p,
                "fitness_effect": effect,
            }
        )
    for test in TESTS:
        corrected = holm([row[f"{test}_p"] for row in rows])
        for row, value in zip(rows, corrected, strict=True):
            row[f"{test}_holm_p"] = value
    return rows


def holm(values: Sequence[float | None]) -> list[float | None]:
    """Holm's (1979) step-down correction. None stands for a test that could not be made."""
    rising = sorted((value, row) for row, value in enumerate(values) if value is not None)
    corrected: list[float | None] = [None] * len(values)
    floor = 0.0
    for rank, (value, row) in enumerate(rising):
        floor = max(floor, (len(rising) - rank) * value)
        corrected[row] = min(floor, 1.0)
    return corrected


def against_published(
    runs: Runs, solved: int, of: int, mean: float | None = None, sd: float | None = None
) -> tuple[float, float | None]:
    """p-values: Fisher's for the solved counts, and Welch's for the solved runs' evaluations."""
    times = [run["solved_at"] for run in runs if run["solved"]]
    welch = None
    if mean is not None and len(times) > 1:
        ours, theirs = (np.mean(times), np.std(times, ddof=1), len(times)), (mean, sd, solved)
        welch = float(scipy.stats.ttest_ind_from_stats(*ours, *theirs, equal_var=False).pvalue)
    return _fisher(len(times), len(runs), solved, of), welch


def mean_interval(values: Sequence[float]) -> tuple[float, float]:
    """The mean, and half the width of its 95% interval by Student's t."""
    sample = np.array(values, float)
    if len(sample) == 1:
        return float(sample[0]), np.inf
    half = scipy.stats.t.ppf(0.975, len(sample) - 1) * scipy.stats.sem(sample)
    return float(sample.mean()), float(half)


def ratio_interval(first: Runs, second: Runs) -> tuple[float, float, float]:
    """The ratio of restricted mean evaluations, and its 95% percentile bootstrap interval."""
    samples = [_times(runs, "evaluations")[0] for runs in (first, second)]
    rng = np.random.default_rng(0)
    ours, theirs = (rng.choice(sample, (10_000, len(sample))).mean(1) for sample in samples)
    low, high = np.percentile(ours / theirs, [2.5, 97.5])
    return float(samples[0].mean() / samples[1].mean()), float(low), float(high)


def _fisher(solved: int, runs: int, other_solved: int, other_runs: int) -> float:
    table = [[solved, runs - solved], [other_solved, other_runs - other_solved]]
    return float(scipy.stats.fisher_exact(table).pvalue)


def _logrank(ours: Runs, theirs: Runs, clock: str) -> float | None:
    times, solved = _times([*ours, *theirs], clock)
    if not solved.any():
        return None
    if min(len(ours), len(theirs)) >= SMALL:
        with np.errstate(all="ignore"):
            test = scipy.stats.logrank(_censored(ours, clock), _censored(theirs, clock))
        return 1.0 if np.isnan(test.pvalue) else float(test.pvalue)  # NaN: all at the same time
    # A run's score is its observed less its expected solutions (Peto and Peto 1972).
    events = np.sort(times[solved])
    at_risk = len(times) - np.searchsorted(np.sort(times), events)
    hazard = np.r_[0, np.cumsum(1 / at_risk)]
    scores = solved - hazard[np.searchsorted(events, times, side="right")]
    return _permutation_p(scores, len(ours))


def _mann_whitney(ours: np.ndarray, theirs: np.ndarray) -> tuple[float, float]:
    """(A, p)."""
    ranks = scipy.stats.rankdata(np.r_[ours, theirs])
    if np.ptp(ranks) == 0:
        return 0.5, 1.0
    test = scipy.stats.mannwhitneyu(ours, theirs, method="asymptotic")
    effect = float(test.statistic) / (len(ours) * len(theirs))
    if min(len(ours), len(theirs)) >= SMALL:
        return effect, float(test.pvalue)
    return effect, _permutation_p(ranks - ranks.mean(), len(ours))


def _permutation_p(scores: np.ndarray, first: int) -> float:
    """How often a regrouping gives the `first` runs a sum as far from 0. All of them sum to 0."""
    observed = abs(scores[:first].sum()) - 1e-9  # so that rounding breaks no tie
    size = min(first, len(scores) - first)
    if math.comb(len(scores), size) <= MOST_EXACT:
        return float(np.mean(np.abs(_subset_sums(scores, size)) >= observed))
    rng = np.random.default_rng(0)
    sums = [rng.choice(scores, size, replace=False).sum() for _ in range(PERMUTATIONS)]
    return (1 + int(np.sum(np.abs(sums) >= observed))) / (1 + PERMUTATIONS)


def _subset_sums(scores: np.ndarray, size: int) -> np.ndarray:
    """Of every subset of this size. SciPy's exact test is too slow for ten runs a side."""
    by_size = [np.zeros(1)] + [np.empty(0)] * size
    for score in scores:
        for count in range(size, 0, -1):
            by_size[count] = np.r_[by_size[count], by_size[count - 1] + score]
    return by_size[size]


def _times(runs: Runs, clock: str) -> tuple[np.ndarray, np.ndarray]:
    """When each run solved or else stopped, and whether it solved."""
    times = [run[SOLVED_AT[clock]] if run["solved"] else run[clock] for run in runs]
    return np.array(times), np.array([run["solved"] for run in runs], bool)


def _censored(runs: Runs, clock: str) -> scipy.stats.CensoredData:
    times, solved = _times(runs, clock)
    return scipy.stats.CensoredData.right_censored(times, ~solved)


def _solved(runs: Runs) -> int:
    return sum(run["solved"] for run in runs)


def _fitness(runs: Runs) -> np.ndarray:
    return np.array([run["fitness"] for run in runs], float)
