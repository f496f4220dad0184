"""Measure the defaults on generated mazes that took no part in tuning them.

python scripts/measure_defaults.py generated-8 generated-12

Each writes a row for every run to assets/results/defaults/NAME/runs.csv.
"""

import csv
import functools
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import gymnasium as gym

from mazenav_gym import Maze
from search import Novelty, Search

RESULTS = Path(__file__).parents[1] / "assets/results/defaults"
FIRST_SEED, FIRST_MAZE = 1000, 2000

Row = dict[str, object]


def generated(size: int, mazes: int, evaluations: int) -> Iterator[Row]:
    """One search in each maze."""
    for run in range(mazes):
        env = gym.make("Maze-v0", maze=Maze.generate(FIRST_MAZE + run, size))
        result = Search(env, Novelty(), seed=FIRST_SEED + run).run(evaluations)
        yield {
            "maze": FIRST_MAZE + run,
            "seed": result.seed,
            "solved": result.solved,
            "solved_at": result.solved_at,
            "restarts": result.details["restarts"],
        }


MEASUREMENTS: dict[str, Callable[[], Iterator[Row]]] = {
    "generated-8": functools.partial(generated, 8, mazes=100, evaluations=100_000),
    "generated-12": functools.partial(generated, 12, mazes=30, evaluations=500_000),
}

for name in sys.argv[1:] or MEASUREMENTS:
    rows = []
    for row in MEASUREMENTS[name]():
        print(name, row, flush=True)
        rows.append(row)
    (RESULTS / name).mkdir(exist_ok=True)
    with open(RESULTS / name / "runs.csv", "w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
