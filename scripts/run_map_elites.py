"""MAP-Elites on the hard maze."""

import gymnasium as gym

import mazenav_gym  # noqa: F401
from search import Fitness, MapElites, Search

env = gym.make("HardMaze-v0")
result = Search(env, Fitness(), engine=MapElites(), seed=0).run(100_000)
print(result)
print(result.elites)
result.champion.save("map_elites_champion.json")
