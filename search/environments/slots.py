"""A vector environment, seen as one environment: enough to describe it and to survey it."""

import dataclasses
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import (
    AsyncVectorEnv,
    AutoresetMode,
    SyncVectorEnv,
    VectorActionWrapper,
    VectorEnv,
    VectorObservationWrapper,
    VectorWrapper,
)
from gymnasium.vector.utils import iterate

from search.environments.layers import Layers
from search.environments.threshold import Threshold, threshold_of
from search.errors import SearchError
from search.genomes.spaces import spaces_of

VECTOR_KEYWORDS = ("num_envs", "vectorization_mode", "vector_kwargs", "autoreset_mode")


class Slots(gymnasium.Env):
    """Every slot gets the action, and the first one answers."""

    def __init__(self, envs: VectorEnv) -> None:
        self.envs, self.count = envs, envs.num_envs
        self.observation_space, self.action_space = spaces_of(envs)
        self.mode = AutoresetMode(envs.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))
        self.vector_wrappers: list[VectorWrapper] = []
        while isinstance(envs, VectorWrapper):
            self.vector_wrappers.append(envs)
            envs = envs.env
        self.single = _one_slot(envs)
        """One slot's own environment, where there is such a thing."""
        if self.single is None and isinstance(envs.spec, EnvSpec):
            kwargs = {k: v for k, v in envs.spec.kwargs.items() if k not in VECTOR_KEYWORDS}
            limit = kwargs.pop("max_episode_steps", envs.spec.max_episode_steps)
            self.spec = dataclasses.replace(envs.spec, kwargs=kwargs, max_episode_steps=limit)

    @property
    def threshold(self) -> Threshold | None:
        """Only if nothing stands between the registered task's rewards and ours."""
        threshold = threshold_of(self.single or Layers(self))
        harmless = (VectorObservationWrapper, VectorActionWrapper)
        if threshold is None or not all(isinstance(w, harmless) for w in self.vector_wrappers):
            return None
        changed = (
            threshold.tapped
            if self.spec is None
            else threshold.steps != self.spec.max_episode_steps
        )
        return None if changed else threshold

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        observations, _ = self.envs.reset(seed=seed)
        return self._first(observations), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observations, rewards, terminated, truncated, _ = self.envs.step(
            np.stack([action] * self.count)
        )
        ended = terminated | truncated
        if self.mode == AutoresetMode.DISABLED and ended.any():
            observations, _ = self.envs.reset(options={"reset_mask": ended})
        return self._first(observations), rewards[0], terminated[0], truncated[0], {}

    def close(self) -> None:
        self.envs.close()

    def _first(self, observations: Any) -> Any:
        if isinstance(observations, np.ndarray):
            if len(observations) != self.count:
                raise SearchError("a vector environment must step all of its slots at once")
            return observations[0]
        return next(iterate(self.envs.observation_space, observations))


def _one_slot(envs: VectorEnv) -> Layers | None:
    if isinstance(envs, SyncVectorEnv):
        return Layers(envs.envs[0])
    if isinstance(envs, AsyncVectorEnv):
        with envs.env_fns[0]() as env:
            return Layers(env)
    return None
