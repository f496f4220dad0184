"""Control tasks, and the steps that a learner takes until its best guess reaches a target."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box
from gymnasium.wrappers import TransformObservation

from benchmarks.peers import Guesses, ars, cma_es, play
from search import Search

FIRST_TEST, GROWTH = 1000, 1.25  # in steps
TEST_SEEDS = range(10**6, 10**6 + 20)
FEWEST_TESTED, HOPELESS = 4, 4  # a test ends early if it is so many standard errors short


class Task(NamedTuple):
    target: float
    budget: int
    make: Callable[[], gym.Env] | None = None
    """By default, the task's name is its id."""


def _cart_pole(change: Callable[[np.ndarray], np.ndarray], size: int) -> gym.Env:
    space = Box(-np.inf, np.inf, (size,), np.float64)
    return TransformObservation(gym.make("CartPole-v1"), change, space)


def _rescaled(observation: np.ndarray) -> np.ndarray:
    return observation * np.array([1000, 0.001, 30, 0.05]) + np.array([-5000, 7, 100, 0.3])


STANDARD = {
    "CartPole-v1": Task(475, 100_000),
    "Acrobot-v1": Task(-100, 200_000),
    "MountainCar-v0": Task(-120, 500_000),
    "InvertedDoublePendulum-v5": Task(9100, 300_000),
    "LunarLander-v3": Task(200, 500_000),
    "Swimmer-v5": Task(300, 400_000),
    "Hopper-v5": Task(2000, 600_000),
    "Pendulum-v1": Task(-300, 500_000),
}
TASKS = STANDARD | {
    "CartPole rescaled": Task(475, 100_000, lambda: _cart_pole(_rescaled, 4)),
    "CartPole without velocities": Task(
        475, 500_000, lambda: _cart_pole(lambda observation: observation[::2].astype(float), 2)
    ),
}


def ours(env: gym.Env, seed: int) -> Guesses:
    """The defaults, without confirming solvers, since the peers confirm none."""
    search = Search(env, solved=lambda _: False, seed=seed)
    for snapshot in search.steps(10**9):
        yield snapshot.champion.policy


LEARNERS: dict[str, Callable[[gym.Env, int], Guesses]] = {
    "ours": ours,
    "linear CMA-ES": cma_es,
    "CMA-ES, 4 hidden nodes": functools.partial(cma_es, hidden=4),
    "ARS": ars,
}


class Counted(gym.Wrapper):
    steps = 0  # on the class, so that copies of the environment count too

    def step(self, action: Any) -> Any:
        Counted.steps += 1
        return self.env.step(action)


def learning_curve(name: str, learner: str, seed: int) -> list[tuple[int, float]]:
    """(steps, the best guess's mean return) at each test, up to the target or the budget."""
    task = TASKS[name]
    make = task.make or functools.partial(gym.make, name)
    Counted.steps, due, tester, curve = 0, float(FIRST_TEST), make(), []
    for guess in LEARNERS[learner](Counted(make()), seed):
        if Counted.steps >= due:
            due = min(GROWTH * Counted.steps, task.budget)
            mean = _test(tester, guess, task.target)
            curve.append((Counted.steps, mean))
            if mean >= task.target or Counted.steps >= task.budget:
                break
    return curve


def _test(env: gym.Env, guess: Callable[[gym.Env], Any], target: float) -> float:
    """These episodes are not counted. Only a test of all 20 can reach the target."""
    returns = []
    for seed in TEST_SEEDS:
        returns.append(play(env, guess(env), seed))
        error = np.std(returns) / math.sqrt(len(returns))
        if len(returns) >= FEWEST_TESTED and np.mean(returns) + HOPELESS * error < target:
            break
    return float(np.mean(returns))
