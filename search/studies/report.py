"""A study's tables as text."""

import itertools
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from search.display import Table
from search.studies.statistics import Runs, against_published, mean_interval, ratio_interval

Rows = Sequence[Mapping[str, Any]]
FITNESS = "fitness ± 95%"


def solving_table(summary: Rows, clock: str) -> str:
    return Table(
        [
            {
                "strategy": row["strategy"],
                "solved": f"{row['solved']}/{row['runs']}",
                "95% interval": f"{row['solved_low']:.0%} to {row['solved_high']:.0%}",
                f"median {clock}": _number(row[f"median_{clock}"], ",.0f"),
                "restricted mean": _number(row[f"restricted_mean_{clock}"], ",.0f"),
                "mean of solved": _number(row["mean_of_solved"], ",.0f"),
                "fitness": f"{row['mean_fitness']:.4g}",
            }
            for row in summary
        ]
    )


def fitness_table(summary: Rows) -> str:
    return Table(
        [
            {
                "strategy": row["strategy"],
                "runs": str(row["runs"]),
                "median fitness": f"{row['median_fitness']:.4g}",
                "quartiles": f"{row['fitness_q1']:.4g} to {row['fitness_q3']:.4g}",
                "mean": f"{row['mean_fitness']:.4g}",
            }
            for row in summary
        ]
    )


def pairs_table(pairs: Rows, ever_solved: bool) -> tuple[str, str]:
    """The tests between arms, and the table's legend."""
    tests = {"Fisher p": "fisher", "log-rank p": "logrank"} if ever_solved else {}
    tests["fitness p"] = "fitness"

    def p_value(pair: Mapping[str, Any], test: str) -> str:
        plain, corrected = pair[f"{test}_p"], pair[f"{test}_holm_p"]
        if plain is None or len(pairs) == 1:
            return _number(plain, ".2g")
        return f"{plain:.2g} ({corrected:.2g})"

    table = Table(
        [
            {
                "pair": f"{pair['first']} / {pair['second']}",
                **{heading: p_value(pair, test) for heading, test in tests.items()},
                "A": f"{pair['fitness_effect']:.2f}",
            }
            for pair in pairs
        ]
    )
    legend = "A is the chance that a run of the first ends fitter than one of the second."
    if len(pairs) > 1:
        legend += f"\nIn brackets: p with Holm's correction for {len(pairs)} pairs."
    return table, legend


def engine_lines(runs: Rows) -> list[str]:
    """Which arms ran on which engine, unless all had the same."""
    arms: dict[str, dict[str, None]] = {}
    for run in runs:
        if run["engine"]:
            arms.setdefault(run["engine"], {})[run["strategy"]] = None
    uses = "; ".join(f"{engine} for {', '.join(names)}" for engine, names in arms.items())
    return [f"The arms differ in their engines too: {uses}."] if len(arms) > 1 else []


def published_table(groups: Mapping[str, Runs], published: Mapping[str, Mapping[str, Any]]) -> str:
    """Each arm against a paper's `solved`, `of`, `mean` and `sd`, found by its first word."""
    rows = []
    for name, runs in groups.items():
        if theirs := published.get(name.split()[0]):
            fisher, welch = against_published(runs, **theirs)
            rows.append(
                {
                    "against the paper": name,
                    "solved": f"{theirs['solved']}/{theirs['of']}",
                    "Fisher p": f"{fisher:.2g}",
                    "mean of solved": _number(theirs.get("mean"), ","),
                    "Welch p": _number(welch, ".2g"),
                }
            )
    return Table(rows) if rows else ""


def details_table(groups: Mapping[str, Runs], details: Sequence[str]) -> str:
    return Table(
        [
            {
                "mean ± 95%": name,
                "fitness": mean_cell([run["fitness"] for run in runs]),
                **{key: mean_cell([run["details"].get(key) for run in runs]) for key in details},
            }
            for name, runs in groups.items()
        ]
    )


def transfer_table(rows: Rows) -> str:
    """For each `champion` and `environment`, the means over the seeds."""
    lines = []
    for name, own in itertools.groupby(rows, lambda row: row["champion"]):
        by_environment = itertools.groupby(own, lambda row: row["environment"])
        tests = {label: list(scores) for label, scores in by_environment}
        lines += [_transfer_line(name, label, scores) for label, scores in tests.items()]
        if len(tests) > 1:
            scores = [score for scores in tests.values() for score in scores]
            mean = f"{fmean(score['fitness'] for score in scores):.4g}"
            lines.append(_transfer_line(name, f"mean of {len(tests)}", scores) | {FITNESS: mean})
    return Table(lines, labels=2)


def _transfer_line(name: str, environment: str, scores: Rows) -> dict[str, str]:
    """The interval is over the runs; for a lone champion, over its episodes."""
    fitness = mean_cell([score["fitness"] for score in scores])
    if len(scores) == 1 and scores[0]["fitness_error"]:
        fitness += f" ± {1.96 * scores[0]['fitness_error']:.2g}"
    success = fmean(score["success_rate"] for score in scores)
    return {
        "champion": name,
        "environment": environment,
        FITNESS: fitness,
        "success": f"{success:.0%}",
    }


def ratio_line(groups: Mapping[str, Runs], first: str, second: str) -> str:
    ratio, low, high = ratio_interval(groups[first], groups[second])
    return f"Mean evaluations, {first} / {second}: {ratio:.2f} (95%: {low:.2f} to {high:.2f})"


def mean_cell(values: Sequence[Any]) -> str:
    if None in values:
        return "-"
    mean, half = mean_interval(values)
    return f"{mean:.4g} ± {half:.2g}" if len(values) > 1 else f"{mean:.4g}"


def _number(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)
