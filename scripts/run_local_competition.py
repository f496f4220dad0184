"""Novelty search with local competition on the hard maze."""

import gymnasium as gym

import mazenav_gym  # noqa: F401
from search import LocalCompetition, Search

env = gym.make("HardMaze-v0")
result = Search(env, LocalCompetition(), seed=0).run(100_000)
print(result)
result.champion.save("local_competition_champion.json")
