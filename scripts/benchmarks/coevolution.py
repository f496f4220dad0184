"""One robot for any maze, and the coevolution of mazes and robots. Times are CPU seconds.

    PYTHONPATH=scripts python -m benchmarks.coevolution KIND SEED [SEED ...]

Each run is added to assets/results/coevolution/runs.jsonl, and one that is there is not made again.
"""

import argparse
import functools
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from benchmarks.yardstick import Rows
from mazenav_gym.cli.coevolution import MazeCoevolution
from mazenav_gym.envs import MazeEnv, RandomMazeEnv
from mazenav_gym.mazes.generator import Layout, carve
from mazenav_gym.tasks.random_maze import RandomMazes
from search import Genome, Genomes, Search
from search.environments.environment import Environment
from search.evaluation.evaluator import Evaluator
from search.evaluation.measures import Measures
from search.films import play

RUNS = Path(__file__).parents[2] / "assets/results/coevolution/runs.jsonl"
FIRST_SEED, SEEDS = 2000, 10
UNSEEN = 10**9  # the first seed of the test episodes
BATCHES = (0, 200, 500, 1000, 2000)
FIGURES = ("mean_size", "mean_path", "mean_turns")
TRAINING_STEPS = 300_000_000

Run = dict[str, Any]


def rates(genomes: Genomes, size: int, mazes: int, first: int = UNSEEN, **robot: Any) -> np.ndarray:
    """The share of random mazes that each genome solves."""
    environment = Environment(gym.make("RandomMaze-v0", size=size, **robot))
    backend = Evaluator(environment, Measures(), None, "compiled", 1).backend
    return backend.run(genomes, range(first, first + mazes)).success.reshape(-1, mazes).mean(1)


def tested(genome: Genome, **robot: Any) -> Run:
    alone = Genomes.of([genome.genes], genome.shape)
    return {f"{size}": float(rates(alone, size, 500, **robot)[0]) for size in (5, 12)}


def robot(seed: int, steps: int | None = None, **settings: Any) -> Run:
    """The default search, for five minutes at most."""
    env = gym.make("RandomMaze-v0", **settings)
    Search(env, seed=0).run(20)  # compiling is not timed
    began = time.process_time()
    search = Search(env, seed=seed)
    result = search.run(steps=steps or 10**6)
    while not (steps or result.solved) and time.process_time() - began < 290:
        result = search.run(steps=result.steps + 2 * 10**8)
    spent = {"seconds": time.process_time() - began, "steps": result.steps}
    return spent | {"solved": result.solved} | tested(result.champion, **settings)


def coevolved(seed: int, **settings: Any) -> Run:
    """A run at the authors' scale, whose files are then checked on pymunk."""
    import resource  # not on Windows

    MazeCoevolution(3, seed=0, founders=1, tasks=1).run(batches=1)  # compiling is not timed
    run: Run = {"megabytes": []}
    with tempfile.TemporaryDirectory() as out:
        began, coevolution = time.process_time(), MazeCoevolution(seed=seed, out=out, **settings)
        for batches in (BATCHES[1], BATCHES[-1]):
            result = coevolution.run(batches=batches)
            run["megabytes"].append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
        run |= {"seconds": time.process_time() - began, "evaluations": result.evaluations}
        files = sorted(Path(out, "mazes").iterdir())
        run |= {"stored": len(files), "confirmed": sum(map(_is_solved, files))}
    rows = np.searchsorted(result.history["batches"], BATCHES)
    run |= {name: [result.history[name][row] for row in rows] for name in FIGURES}
    run["paths"] = len({tuple(pair.task.path) for pair in result.pairs})
    best = result.agents[int(rates(result.agents, 5, 32, first=0, drive="force").argmax())]
    return run | tested(best, drive="force")


def _is_solved(maze: Path) -> bool:
    env = MazeEnv(maze=maze)
    solver = Genome.load(maze.parents[1] / "solvers" / f"{maze.stem}.json")
    for _ in play(env, solver.policy(env), seed=0):
        pass
    return bool(env.state[env.task.info["is_success"]])


class Listed(RandomMazeEnv):
    """`RandomMaze-v0` with mazes from a list."""

    search_facts = RandomMazeEnv.search_facts

    def __init__(self, layouts: list[Layout]) -> None:
        self._layouts = layouts
        super().__init__(layouts[0].size)

    def _build(self, settings: dict[str, Any]) -> RandomMazes:
        return RandomMazes(self._layouts.__getitem__, len(self._layouts), **settings)


def taught(seed: int, coevolve: bool) -> Run:
    """The default search on 50 mazes of 10 × 10: coevolved for 200 batches, or random."""
    if coevolve:
        pairs = MazeCoevolution(drive="velocity", growth=0, seed=seed).run(batches=200).pairs
        layouts = [pair.task.layout() for pair in pairs]
    else:
        layouts = [carve(50 * seed + number, 10) for number in range(50)]
    return tested(Search(Listed(layouts), seed=seed).run(steps=TRAINING_STEPS).champion)


KINDS: dict[str, Callable[[int], Run]] = {
    "robot": robot,
    "force": functools.partial(robot, steps=TRAINING_STEPS, drive="force"),
    "limit": coevolved,
    "control": functools.partial(coevolved, resource_limit=None),
    "on-coevolved": functools.partial(taught, coevolve=True),
    "on-random": functools.partial(taught, coevolve=False),
}


def run_of(kind: str, seed: int) -> Run:
    """From the file if it is there, and else made in a process of its own."""
    RUNS.parent.mkdir(parents=True, exist_ok=True)
    RUNS.touch()
    for row in map(json.loads, RUNS.read_text().splitlines()):
        if row[:2] == [kind, seed]:
            return row[2]
    with ProcessPoolExecutor(1) as process:
        run = process.submit(KINDS[kind], seed).result()
    with RUNS.open("a") as file:
        file.write(json.dumps([kind, seed, run]) + "\n")
    return run


def _runs(kind: str, options: argparse.Namespace, count: int = SEEDS) -> list[Run]:
    seeds = range(FIRST_SEED, FIRST_SEED + max(round(count * options.scale), 1))
    return [run_of(kind, seed) for seed in seeds]


def _spread(runs: list[Run], key: str, style: str = ".0%") -> str:
    values = [run[key] for run in runs]
    return f"{statistics.median(values):{style}} ({min(values):{style}} to {max(values):{style}})"


def _unseen(runs: list[Run]) -> str:
    return f"5 × 5: {_spread(runs, '5')}, 12 × 12: {_spread(runs, '12')}"


def general_robot(options: argparse.Namespace) -> Rows:
    runs = _runs("robot", options)
    good = sum(run["5"] >= 0.9 and run["12"] >= 0.8 for run in runs)
    yield "runs that solve 90% of 5 × 5 and 80% of 12 × 12", f"{good} of {len(runs)}"
    yield "unseen mazes solved", _unseen(runs)
    yield "seconds", _spread(runs, "seconds", ".0f")
    for kind in ("force", "on-coevolved", "on-random"):
        yield kind, _unseen(_runs(kind, options, 3))
    champion = Genome.load(Path(__file__).parents[2] / "mazenav_gym/champions/RandomMaze-v0.json")
    for size in (5, 12, 25, 50):
        began, mazes = time.process_time(), 1000 if size < 50 else 100
        rate = rates(Genomes.of([champion.genes], champion.shape), size, mazes)[0]
        each = 1000 * (time.process_time() - began) / mazes
        yield f"the bundled robot, {size} × {size}", f"{rate:.1%} of {mazes}, {each:.2f} ms each"


def coevolution(options: argparse.Namespace) -> Rows:
    for kind in ("limit", "control"):
        runs = _runs(kind, options)
        yield f"{kind}: seconds", _spread(runs, "seconds", ".0f")
        yield "evaluations", _spread(runs, "evaluations", ",.0f")
        for name in FIGURES:
            medians = np.median([run[name] for run in runs], 0)
            yield f"{name} at batches {BATCHES}", " ".join(f"{value:.1f}" for value in medians)
        yield "different paths among the living mazes", _spread(runs, "paths", ".0f")
        confirmed, stored = (sum(run[key] for run in runs) for key in ("confirmed", "stored"))
        yield "stored mazes solved on pymunk", f"{confirmed} of {stored}"
        early, late = np.median([run["megabytes"] for run in runs], 0)
        yield "peak megabytes at 200 and 2,000 batches", f"{early:.0f}, {late:.0f}"
        yield "the best living robot in unseen mazes", _unseen(runs)


if __name__ == "__main__":
    for number in sys.argv[2:]:
        print(sys.argv[1], number, run_of(sys.argv[1], int(number)), flush=True)
