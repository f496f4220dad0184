"""Sparse and deceptive tasks: the steps until a champion succeeds reliably.

    PYTHONPATH=scripts python -m benchmarks.exploration [TASK ...] [--learner Auto] [--seeds 10]

Each run is added to assets/results/exploration/runs.jsonl, and one that is there is not made again.
Needs `minigrid` and `gymnasium-robotics`.
"""

import argparse
import contextlib
import functools
import importlib
import math
import statistics
from collections.abc import Callable
from typing import Any, NamedTuple
from unittest import mock

import gymnasium as gym
import numpy as np

from benchmarks import stored
from benchmarks.blind_maze import BlindMaze
from benchmarks.yardstick import Rows, time_ratio
from search import Auto, Fitness, Novelty, Search
from search.engines.proposers import planner
from search.optimiser import optimiser
from search.strategies import visits

FIRST_TEST, GROWTH = 2000, 1.25  # in steps
TEST_SEEDS = range(10**6, 10**6 + 40)


class Task(NamedTuple):
    make: Callable[[], gym.Env]
    budget: int
    target: float = 0.9


class OnlySuccess(gym.Wrapper):
    """Hides `info`, but for a success: an end that is not the time limit, nor unpaid if `paid`."""

    def __init__(self, env: gym.Env, paid: bool = False, options: Any = None) -> None:
        super().__init__(env)
        self._least_reward, self._options = 0 if paid else -math.inf, options

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        observation, _ = self.env.reset(seed=seed, options=self._options)
        return observation, {"is_success": False}

    def step(self, action: Any) -> Any:
        *outcome, _ = self.env.step(action)
        _, reward, terminated, _ = outcome
        return *outcome, {"is_success": bool(terminated and float(reward) > self._least_reward)}


def _plain(name: str, paid: bool = False, **kwargs: Any) -> Callable[[], gym.Env]:
    return lambda: OnlySuccess(gym.make(name, **kwargs), paid)


def _minigrid(name: str) -> gym.Env:
    image_only = importlib.import_module("minigrid.wrappers").ImgObsWrapper
    return OnlySuccess(image_only(gym.make(f"MiniGrid-{name}-v0")), paid=True)


def _point_maze(name: str, start: list[int], goal: list[int]) -> gym.Env:
    env = gym.make(f"gymnasium_robotics:PointMaze_{name}-v3", continuing_task=False)
    cells = {"reset_cell": np.array(start), "goal_cell": np.array(goal)}
    return OnlySuccess(gym.wrappers.FlattenObservation(env), options=cells)


YARDSTICK = {
    "car": Task(_plain("MountainCarContinuous-v0"), 300_000),
    "cliff": Task(_plain("CliffWalking-v1", max_episode_steps=100), 300_000),
    "lake": Task(_plain("FrozenLake8x8-v1", paid=True), 2_000_000, 0.7),
    "empty-room": Task(lambda: _minigrid("Empty-8x8"), 200_000),
    "door-key": Task(lambda: _minigrid("DoorKey-5x5"), 500_000),
    "u-maze": Task(lambda: _point_maze("UMaze", [3, 1], [1, 1]), 500_000),
    "point-maze": Task(lambda: _point_maze("Medium", [1, 1], [6, 6]), 2_000_000),
    "hard-maze": Task(BlindMaze, 4_000_000),
}
TASKS = YARDSTICK | {  # these played no part in choosing any setting
    "lava-gap": Task(lambda: _minigrid("LavaGapS5"), 200_000),
    "large-room": Task(lambda: _minigrid("Empty-16x16"), 200_000),
    "key-corridor": Task(lambda: _minigrid("KeyCorridorS3R1"), 200_000),
    "medium-maze": Task(lambda: BlindMaze("mazenav_gym:MediumMaze-v0"), 4_000_000),
}
PEERS = ("Fitness, 0.2.0", "Novelty, 0.2.0", "PPO")  # only stored


class Learner(NamedTuple):
    """A strategy, and any constant or function to replace while it runs."""

    strategy: Any
    patch: tuple[Any, str, Any] | None = None


def _timeless(cells: np.ndarray, visited: np.ndarray, rows: np.ndarray) -> np.ndarray:
    cells["earliest"] = 1
    return RARITY(cells, visited, rows)


RARITY = visits._rarity
LEARNERS = {
    "Auto": Learner(Auto()),
    "Fitness": Learner(Fitness()),
    "Novelty": Learner(Novelty()),
    "no plan": Learner(Auto(phases=("climb", "explore"))),
    "no explore": Learner(Auto(phases=("climb", "plan"))),
    "optimism for untried actions only": Learner(Auto(), (planner, "OPTIMISM", (1e-9, 1e-9))),
    "no random actions": Learner(Auto(), (planner, "CHANCE", (1e-9, 1e-9))),
    "no polish": Learner(Novelty(polish=False)),
    "no lateness": Learner(Novelty(), (visits, "_rarity", _timeless)),
    "no first inputs": Learner(Novelty(), (optimiser, "smooth_inputs", lambda episodes: [])),
    "no deafness": Learner(Novelty(), (optimiser, "DEAFNESS", 1)),
}
MAZES: dict[str, tuple[Callable[[], gym.Env], int]] = {  # with budgets in evaluations
    "blind hard maze": (BlindMaze, 30_000),
    "blind hard maze, 20 inputs of noise": (lambda: BlindMaze(noise=20), 30_000),
    "noisy medium maze": (
        lambda: gym.make("mazenav_gym:MediumMaze-v0", sensor_noise=0.02, motor_noise=0.05),
        500_000,
    ),
}
SOLVERS = [
    *((maze, "Novelty") for maze in MAZES),
    ("noisy medium maze", "Auto"),
]
ABLATIONS = [
    ("cliff", "no plan"),
    ("lake", "optimism for untried actions only"),
    ("u-maze", "optimism for untried actions only"),
    ("lake", "no random actions"),
    ("u-maze", "no random actions"),
    ("hard-maze", "no explore"),
    ("blind hard maze", "no lateness"),
    ("blind hard maze", "no first inputs"),
    ("blind hard maze, 20 inputs of noise", "no deafness"),
    ("noisy medium maze", "no polish"),
]


def exploration(options: argparse.Namespace) -> Rows:
    seeds, ratios = stored.seeds_for(options.scale), []
    for task in TASKS:
        ours = costs(task, "Auto", seeds)
        yield task, stored.summary(ours)
        theirs = {peer: _peers_median(task, peer, seeds) for peer in PEERS}
        if math.isfinite(best := min(theirs.values())):
            ratios.append(best / statistics.median(ours))
            yield f"  the best peer: {min(theirs, key=theirs.__getitem__)}", f"{best:11,.0f} steps"
    mean = statistics.geometric_mean(ratios) if all(ratios) else 0
    yield "the best peer's steps over ours, geometric mean", f"{mean:.1f}"
    yield from _rows(SOLVERS, seeds)
    slowdown = time_ratio(lambda: _search_maze("observations"), lambda: _search_maze(None))
    yield "speed on observations, as a share of that on a behaviour", f"{1 / slowdown:.2f}"


def ablation(options: argparse.Namespace) -> Rows:
    yield from _rows(ABLATIONS, stored.seeds_for(options.scale))


def costs(task: str, learner: str, seeds: int) -> list[float]:
    """For each seed, the steps to the target; or in `MAZES`, the evaluations to a solver."""
    target = TASKS[task].target if task in TASKS else 1
    run = functools.partial(_run, task, learner)
    return stored.costs(stored.curves("exploration", task, learner, seeds, target, run), target)


def _rows(pairs: list[tuple[str, str]], seeds: int) -> Rows:
    for task, learner in pairs:
        unit = "steps" if task in TASKS else "evaluations"
        yield f"{task}: {learner}", stored.summary(costs(task, learner, seeds), unit)


def _search_maze(behaviour: str | None) -> None:
    search = Search("mazenav_gym:HardMaze-v0", Novelty(), behaviour=behaviour, seed=0)
    search.run(20_000, stop_when_solved=False)


def _peers_median(task: str, peer: str, seeds: int) -> float:
    try:
        return statistics.median(costs(task, peer, seeds))
    except KeyError:  # it was not run
        return math.inf


def _run(name: str, learner: str, seed: int) -> stored.Curve:
    strategy, patch = LEARNERS[learner]
    with mock.patch.object(*patch) if patch else contextlib.nullcontext():
        if name in TASKS:
            return _learning_curve(TASKS[name], Search(TASKS[name].make(), strategy, seed=seed))
        make, budget = MAZES[name]
        result = Search(make(), strategy, seed=seed).run(budget)
        return [(result.solved_at or budget, result.solved)]


def _learning_curve(task: Task, search: Search) -> stored.Curve:
    """Every step counts, the referee's too. A search that stops with a solver is tested then."""
    curve, due, tester = [], float(FIRST_TEST), task.make()
    for snapshot in search.steps(10**9):
        if snapshot.steps >= due or snapshot.solved:
            due = min(GROWTH * snapshot.steps, task.budget)
            curve.append((snapshot.steps, _success_rate(tester, snapshot.champion, task.target)))
            if curve[-1][1] >= task.target or snapshot.steps >= task.budget:
                break
    return curve


def _success_rate(env: gym.Env, champion: Any, target: float) -> float:
    """These episodes are not counted. The test ends once it cannot reach the target."""
    failures = 0
    for played, seed in enumerate(TEST_SEEDS, 1):
        policy, (observation, info), ended = champion.policy(env), env.reset(seed=seed), False
        while not ended:
            observation, _, terminated, truncated, info = env.step(policy(observation))
            ended = terminated or truncated
        failures += not info["is_success"]
        if (len(TEST_SEEDS) - failures) / len(TEST_SEEDS) < target:
            return 1 - failures / played
    return (len(TEST_SEEDS) - failures) / len(TEST_SEEDS)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    known = [*TASKS, *MAZES]
    parser.add_argument("tasks", nargs="*", metavar="TASK", default=TASKS, help="; ".join(known))
    parser.add_argument("--learner", choices=LEARNERS, default="Auto")
    parser.add_argument("--seeds", type=int, default=stored.SEEDS)
    given = parser.parse_args()
    if unknown := set(given.tasks) - set(known):
        parser.error(f"unknown task {unknown.pop()}")
    for label, figure in _rows([(task, given.learner) for task in given.tasks], given.seeds):
        print(f"{label:<48} {figure}", flush=True)
