"""NOVELEAT: novelty until a few robots are good at eating lights, then fitness."""

import gymnasium as gym

import mazenav_gym  # noqa: F401
from search import Noveleat, Search

env = gym.make("LightEatingOneWall-v0")
result = Search(env, Noveleat(), seed=0).run(30_000)
print(result)
result.champion.save("noveleat_champion.json")
