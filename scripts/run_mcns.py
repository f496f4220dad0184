"""Minimal criteria novelty search on the open maze: a robot must end inside it to breed."""

import gymnasium as gym

import mazenav_gym  # noqa: F401
from search import MCNS, Search

env = gym.make("HardMazeOpen-v0")
result = Search(env, MCNS(), seed=0).run(100_000)
print(result)
result.champion.save("mcns_champion.json")
