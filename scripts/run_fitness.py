"""Objective-based NEAT: the hard maze usually traps it in the dead end nearest the goal."""

import gymnasium as gym

import mazenav_gym  # noqa: F401
from search import Fitness, Search

env = gym.make("HardMaze-v0")
result = Search(env, Fitness(), seed=0).run(100_000)
print(result)
result.champion.save("fitness_champion.json")
