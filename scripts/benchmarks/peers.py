"""Evolution strategies to compare with, untuned: CMA-ES, and augmented random search."""

import importlib
import math
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium as gym
import numpy as np

Policy = Callable[[np.ndarray], Any]
Guesses = Iterator[Callable[[gym.Env], Policy]]
"""After each batch, a function that makes the best guess's policy for one episode."""


def play(env: gym.Env, policy: Policy, seed: int) -> float:
    observation, _ = env.reset(seed=seed)
    total, ended = 0.0, False
    while not ended:
        observation, reward, terminated, truncated, _ = env.step(policy(observation))
        total, ended = total + float(reward), terminated or truncated
    return total


class Networks:
    """Policies on observations that are scaled by their running mean and deviation.

    Without hidden nodes they are linear. With some, they have biases and tanh throughout.
    """

    def __init__(self, env: gym.Env, hidden: int = 0) -> None:
        self.env, self.hidden = env, hidden
        inputs = gym.spaces.flatdim(env.observation_space)
        outputs = gym.spaces.flatdim(env.action_space)
        width = inputs + bool(hidden)
        self.shapes = [(outputs, width), (hidden, width), (outputs, hidden)]
        self.ends = np.cumsum([math.prod(shape) for shape in self.shapes])
        self.size = int(self.ends[-1])
        self.count, self.sums, self.squares = 0, np.zeros(inputs), np.zeros(inputs)
        self.mean, self.deviation = np.zeros(inputs), np.ones(inputs)

    def policy(self, weights: np.ndarray, seen: list[np.ndarray]) -> Policy:
        direct, inner, outer = map(
            np.reshape, np.split(weights, self.ends[:2]), self.shapes, strict=True
        )
        space = self.env.action_space

        def act(observation: np.ndarray) -> Any:
            seen.append(observation)
            scaled = (observation - self.mean) / self.deviation
            if self.hidden:
                scaled = np.append(scaled, 1)
                output = np.asarray(direct @ scaled + outer @ np.tanh(3 * inner @ scaled))
            else:
                output = direct @ scaled
            if not isinstance(space, gym.spaces.Box):
                return int(output.argmax())
            if self.hidden:
                return np.tanh(3 * output) * space.high
            return output.clip(space.low, space.high)

        return act

    def guess(self, weights: np.ndarray) -> Callable[[gym.Env], Policy]:
        return lambda _: self.policy(weights, [])

    def returns(self, batch: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
        """One episode each, from the same seed. What they observe updates the scaling."""
        seed = int(rng.integers(2**31))
        seen: list[np.ndarray] = []
        returns = [play(self.env, self.policy(weights, seen), seed) for weights in batch]
        rows = np.array(seen, float)
        self.count += len(rows)
        self.sums, self.squares = self.sums + rows.sum(0), self.squares + (rows**2).sum(0)
        self.mean = self.sums / self.count
        self.deviation = np.sqrt(np.maximum(self.squares / self.count - self.mean**2, 1e-8))
        return np.array(returns)


def cma_es(env: gym.Env, seed: int, hidden: int = 0) -> Guesses:
    """With pycma's default population. Only this peer needs that package."""
    networks, rng = Networks(env, hidden), np.random.default_rng(seed)
    cma = importlib.import_module("cma")
    strategy = cma.CMAEvolutionStrategy(np.zeros(networks.size), 0.1, {"seed": seed, "verbose": -9})
    while True:
        batch = strategy.ask()
        strategy.tell(batch, list(-networks.returns(batch, rng)))
        yield networks.guess(strategy.mean)


def ars(env: gym.Env, seed: int) -> Guesses:
    """ARS V2-t (Mania et al. 2018), with their settings for Hopper."""
    directions, kept, deviation, rate = 8, 4, 0.025, 0.01
    networks, rng = Networks(env), np.random.default_rng(seed)
    weights = np.zeros(networks.size)
    while True:
        noise = rng.standard_normal((directions, networks.size))
        batch = [*(weights + deviation * noise), *(weights - deviation * noise)]
        returns = networks.returns(batch, rng).reshape(2, directions)
        best = returns.max(0).argsort()[-kept:]
        gain = (returns[0, best] - returns[1, best]) / (returns[:, best].std() + 1e-9)
        weights += rate * gain @ noise[best] / kept
        yield networks.guess(weights)
