"""A maze that tells a search nothing but observations, rewards and success, at compiled speed."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from search.compiled.jit import inlined

MODULUS, MULTIPLIER = 2**31 - 1, 48271  # of the generator of noise


class BlindMaze(gym.Env):
    """As the maze under a wrapper that hides its `info`, and adds `noise` inputs of pure noise."""

    def __init__(self, name: str = "mazenav_gym:HardMaze-v0", noise: int = 0) -> None:
        maze: Any = gym.make(name).unwrapped
        self.maze = maze
        self.noise, self.max_steps = noise, maze.task.max_steps
        self.action_space = self.maze.action_space
        self.observation_space = gym.spaces.Box(0, 1, (maze.observation_space.shape[0] + noise,))
        self._kernel = Kernel(maze.search_facts()["kernel"], noise)

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        super().reset(seed=seed)
        self._steps = 0
        return self._noisy(self.maze.reset(seed=seed)[0]), {"is_success": False}

    def step(self, action: Any) -> Any:
        observation, reward, terminated, truncated, _ = self.maze.step(action)
        self._steps += 1
        truncated = truncated or self._steps >= self.max_steps
        return self._noisy(observation), reward, terminated, truncated, {"is_success": terminated}

    def search_facts(self) -> dict[str, Any]:
        return {"kernel": self._kernel}

    def _noisy(self, observation: np.ndarray) -> np.ndarray:
        return np.append(observation, self.np_random.random(self.noise)).astype(np.float32)


class Kernel:
    """The maze's kernel. With noise, a state ends with a generator and the longer observation."""

    def __init__(self, inner: Any, noise: int) -> None:
        self.inner, self.noise = inner, noise
        shared = "step describe parameters max_steps branch_free room observation fitness done"
        vars(self).update({name: getattr(inner, name) for name in shared.split()})
        if noise:
            size, seen = inner.start([np.random.default_rng(0)]).shape[1], inner.observation
            self.observation = slice(size + 1, size + 1 + seen.stop - seen.start + noise)
            self.step, self.branch_free = (
                _with_noise(inner.step, size, seen.start, seen.stop),
                False,
            )

    def start(self, generators: Sequence[np.random.Generator]) -> np.ndarray:
        states = self.inner.start(generators)
        if not self.noise:
            return states
        seeds = [rng.integers(1, MODULUS) for rng in generators]
        noise = [rng.random(self.noise) for rng in generators]
        return np.column_stack((states, seeds, states[:, self.inner.observation], noise))

    def info(self, states: np.ndarray) -> dict[str, np.ndarray]:
        return {"is_success": self.inner.info(states)["is_success"]}


def _with_noise(inner: Any, size: int, first: int, last: int) -> Any:
    @inlined
    def step(rules: Any, world: Any, state: np.ndarray, action: np.ndarray, steps: int) -> None:
        inner(rules, world, state, action, steps)
        for place in range(first, last):
            state[size + 1 + place - first] = state[place]
        bits = int(state[size])
        for place in range(size + 1 + last - first, len(state)):
            bits = bits * MULTIPLIER % MODULUS
            state[place] = bits / MODULUS
        state[size] = bits

    return step
