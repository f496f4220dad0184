"""Repeat the first runs of the papers' stored experiments, and redraw the manual's pictures.

    python scripts/check_results.py DIRECTORY

The new runs go into DIRECTORY. Each must end as its row in assets/results does. A picture of
success is drawn from all the stored runs, and one of end points from the repeated ones.
"""

import csv
import dataclasses
import sys
from pathlib import Path
from typing import Any

from mazenav_gym.cli import figures
from mazenav_gym.cli.main import main
from search import Study

RESULTS = Path(__file__).parents[1] / "assets/results"
REPEATED_SEEDS = {
    "mcns/open-maze": 5,
    "mcns/two-point": 1,
    "mcns/two-point-force-direct": 1,
    "mcns/two-point-force-hidden": 1,
    "mcns/two-point-rangefinder-seed": 1,
    "novelty/medium": 3,
    "novelty/hard": 3,
    "defaults/batch": 1,
}
SUCCESS = "mcns/open-maze", "mcns/two-point", "mcns/two-point-force-direct"
END_POINTS = "mcns/open-maze"


def stored_runs(name: str) -> list[dict[str, Any]]:
    with open(RESULTS / name / "runs.csv", newline="") as file:
        return [
            {
                "strategy": row["strategy"],
                "seed": int(row["seed"]),
                "solved": row["solved"] == "True",
                "solved_at": int(row["solved_at"]) if row["solved_at"] else None,
                "evaluations": int(row["evaluations"]),
                "fitness": float(row["fitness"]),
            }
            for row in csv.DictReader(file)
        ]


def ending(run: dict[str, Any]) -> tuple[Any, ...]:
    return run["strategy"], run["seed"], run["solved_at"], round(run["fitness"], 6)


def check(name: str, out: Path) -> bool:
    """Repeat an experiment's first runs, draw its pictures, and say whether the runs agree."""
    paper, experiment = name.split("/")
    options = "--only", experiment, "--runs", REPEATED_SEEDS[name], "--workers", 1
    main(["reproduce", paper, *map(str, options), "--out", str(out / paper)])
    study, stored = Study.load(out / name), stored_runs(name)
    different = set(map(ending, study.runs)) - set(map(ending, stored))
    print(f"{name}: {len(different)} of {len(study.runs)} runs differ", *different, flush=True)
    if name in SUCCESS:
        whole = dataclasses.replace(study, runs=stored)
        figures.save(figures.success(whole), RESULTS / name / "success.png")
    if name == END_POINTS and (figure := figures.end_points(study)):
        figures.save(figure, RESULTS / name / "end_points.png")
    return not (different or study.failures)


if __name__ == "__main__":
    agreed = [check(name, Path(sys.argv[1])) for name in REPEATED_SEEDS]
    sys.exit(not all(agreed))
