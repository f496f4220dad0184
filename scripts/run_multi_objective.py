"""Pareto selection on fitness and novelty, on the hard maze."""

import gymnasium as gym

import mazenav_gym  # noqa: F401
from search import MultiObjective, Search

env = gym.make("HardMaze-v0")
result = Search(env, MultiObjective(), seed=0).run(100_000)
print(result)
result.champion.save("multi_objective_champion.json")
