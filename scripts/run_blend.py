"""A weighted sum of fitness and novelty on the hard maze."""

import gymnasium as gym

import mazenav_gym  # noqa: F401
from search import Blend, Search

env = gym.make("HardMaze-v0")
result = Search(env, Blend(), seed=0).run(100_000)
print(result)
result.champion.save("blend_champion.json")
