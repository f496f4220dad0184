"""Random selection, the control, on the medium maze."""

import gymnasium as gym

import mazenav_gym  # noqa: F401
from search import RandomSearch, Search

env = gym.make("MediumMaze-v0")
result = Search(env, RandomSearch(), seed=0).run(100_000)
print(result)
result.champion.save("random_champion.json")
