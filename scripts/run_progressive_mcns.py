"""MCNS whose criterion is a rising bar on fitness, on the hard maze."""

import gymnasium as gym

import mazenav_gym  # noqa: F401
from search import ProgressiveMCNS, Search

env = gym.make("HardMaze-v0")
result = Search(env, ProgressiveMCNS(), seed=0).run(100_000)
print(result)
result.champion.save("progressive_mcns_champion.json")
