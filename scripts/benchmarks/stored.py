"""Runs that are counted in steps, and so are the same on any machine. Each is made only once."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from statistics import median

ASSETS = Path(__file__).parents[2] / "assets"
FIRST_SEED, SEEDS = 2000, 10

Curve = list[tuple[int, float]]
"""(steps, score) at each test of a run."""


def curves(
    section: str, task: str, learner: str, seeds: int, target: float, run: Callable[[int], Curve]
) -> list[Curve]:
    """A curve for each seed, from the section's file if it is there.

    It stops early once most of the seeds have missed the target, since the median then has.
    """
    path = ASSETS / "results" / section / "runs.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    stored = {tuple(row[:3]): row[3] for row in map(json.loads, path.read_text().splitlines())}
    found: list[Curve] = []
    for seed in range(FIRST_SEED, FIRST_SEED + seeds):
        if (key := (task, learner, seed)) not in stored:
            if costs(found, target).count(math.inf) > seeds / 2:
                break
            stored[key] = [(steps, round(score, 3)) for steps, score in run(seed)]
            with path.open("a") as file:
                print(json.dumps([*key, stored[key]]), file=file)
        found.append(stored[key])
    return found


def costs(runs: list[Curve], target: float) -> list[float]:
    """The steps to the target; infinite where the budget ran out first."""
    return [curve[-1][0] if curve[-1][1] >= target else math.inf for curve in runs]


def summary(steps: list[float], unit: str = "steps") -> str:
    reached = sum(map(math.isfinite, steps))
    return f"{median(steps):11,.0f} {unit}; {reached} of {len(steps)} reach the target"


def seeds_for(scale: float) -> int:
    return max(round(SEEDS * scale), 1)
