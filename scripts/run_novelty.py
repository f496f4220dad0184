"""Novelty search on the hard maze."""

import gymnasium as gym

import mazenav_gym  # noqa: F401
from search import Novelty, Search

env = gym.make("HardMaze-v0")
result = Search(env, Novelty(), seed=0).run(100_000)
print(result)
result.champion.save("novelty_champion.json")
