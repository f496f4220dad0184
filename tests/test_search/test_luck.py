"""Chance never makes a solver, a champion's recorded fitness, or a refusal.

The suite tries a few seeds. Set LUCK_SEEDS=2000:2200 in the environment for others.
"""

import math
import os

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.spaces import Box, Discrete

from search import EvolutionStrategy, Fitness, Novelty, Search, SteadyState

SEEDS = range(*map(int, os.environ.get("LUCK_SEEDS", "0:12").split(":")))
PRIZE = 0.9  # an episode that pays this much is a success


class Lottery(gym.Env):
    """One choice among lotteries, each with a few prizes. Their means are known exactly."""

    observation_space, action_space = Box(-np.inf, np.inf, (2,), np.float64), Discrete(3)

    def __init__(self, prizes, odds, seeded, glitches):
        self.prizes, self.odds, self.glitches = prizes, odds, glitches
        self.seeded = seeded

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.ones(2), {}

    def step(self, action):
        draw, glitch = (self.np_random if self.seeded else np.random).random(2)
        prize = float(self.prizes[action, self.odds[action].cumsum()[:-1].searchsorted(draw)])
        reading = 1e9 if glitch < self.glitches else action
        return np.array([1.0, reading]), prize, True, False, {"is_success": prize >= PRIZE}


class Tally(gym.Wrapper):
    def __init__(self, env, wins=0):
        super().__init__(env)
        self.wins = wins

    def step(self, action):
        result = self.env.step(action)
        self.wins += result[1] >= PRIZE
        return result


def lottery(rng):
    """A sure prize, a coin toss, and one that is nearly sure but for a rare outlier."""
    heads, rare = rng.choice([0.2, 0.5, 0.75]), rng.choice([0.02, 0.05, 0.2])
    sure, usual = rng.choice([0.6, 0.8, 0.95]), rng.choice([0.3, 0.85])
    prizes = np.array([[sure, sure], [1, 0], [usual, rng.choice([-10, 10])]])
    odds = np.array([[1, 0], [heads, 1 - heads], [1 - rare, rare]])
    order = rng.permutation(3)
    return Lottery(prizes[order], odds[order], rng.random() < 0.6, rng.choice([0, 0.02]))


@pytest.mark.parametrize("seed", SEEDS)
def test_luck(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(np.random, "random", np.random.RandomState(seed).random)
    env = task = lottery(rng)
    for kind in (Tally, wrappers.RecordEpisodeStatistics, wrappers.FlattenObservation):
        env = kind(env) if rng.random() < 0.5 else env
    engine = [SteadyState(population=16, batch=8), EvolutionStrategy()][rng.integers(2)]
    strategy = Novelty() if rng.random() < 0.25 else Fitness()

    def search():
        return Search(env, strategy, engine=engine, seed=seed, out="run")

    search().run(40)  # a refusal, on resuming or on going on, fails the test
    resumed = search()
    resumed.run(100)
    result = resumed.run(2000)

    choice = result.champion.policy(env)(np.ones(2))
    prizes, odds = task.prizes[choice], task.odds[choice]
    mean, spread = odds @ prizes, math.sqrt(odds @ np.square(prizes - odds @ prizes))
    assert not result.solved or odds @ (prizes >= PRIZE) >= 0.95
    # One lucky episode is a spread or more from the mean. A mean of 32 is within half of one.
    for recorded in (result.fitness, result.history["champion_fitness"][-1]):
        assert recorded <= mean + spread / 2 + 1e-9
