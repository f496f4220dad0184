"""Two workers over one, with the time that starting them takes."""

import functools
from argparse import Namespace
from collections.abc import Callable
from importlib.util import find_spec

import gymnasium as gym

from benchmarks.yardstick import Rows, timed
from mazenav_gym import Maze
from search import MCNS, Fitness, Search

SEEDS = range(2000, 2003)


def workers(options: Namespace) -> Rows:
    def whole(env: str, budget: int, workers: int) -> None:
        evaluations = max(int(budget * options.scale), 1)
        Search(env, MCNS(), seed=SEEDS[0], workers=workers).run(evaluations, False)

    def generated(workers: int) -> None:
        for seed in SEEDS:
            env = gym.make("Maze-v0", maze=Maze.generate(seed, 12))
            Search(env, MCNS(), seed=seed, workers=workers).run(max(int(1e6 * options.scale), 1))

    def hopper(workers: int) -> None:
        search = Search("Hopper-v5", Fitness(), seed=SEEDS[0], workers=workers)
        search.run(steps=max(int(300_000 * options.scale), 1))

    cases: dict[str, Callable[[int], None]] = {
        "open maze, a million evaluations": functools.partial(whole, "HardMazeOpen-v0", 10**6),
        "two-point maze, a million evaluations": functools.partial(whole, "TwoPointMaze-v0", 10**6),
        "three 12 × 12 mazes, to their solutions": generated,
        "open maze, 10,000 evaluations": functools.partial(whole, "HardMazeOpen-v0", 10_000),
    }
    if find_spec("mujoco"):
        cases["Hopper, 300,000 steps"] = hopper
    for warm_up in ("HardMazeOpen-v0", gym.make("Maze-v0", maze=Maze.generate(0, 12))):
        Search(warm_up, MCNS()).run(3000)  # so that no compiling is timed
    for label, work in cases.items():
        one, two = (timed(functools.partial(work, count))[0] for count in (1, 2))
        serial = min(max(2 * two / one - 1, 0), 1)  # by Amdahl's law
        more = ", ".join(f"{1 / (serial + (1 - serial) / n):.1f} on {n}" for n in (16, 64))
        yield (
            label,
            f"{one / two:6.2f} × the speed ({one:.1f} s alone); {serial:.0%} serial: {more}",
        )
