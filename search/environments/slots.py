"""A vector environment: its slots, its autoreset mode and its reward threshold."""

import contextlib
import dataclasses
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv, VectorEnv

from search.environments.layers import Layers, patched, unwrap
from search.environments.threshold import PlainReturn, PlainReturns, Threshold, threshold_of
from search.errors import SearchError

VECTOR_KEYWORDS = ("num_envs", "vectorization_mode", "vector_kwargs", "autoreset_mode")


class Slots(gymnasium.Env):
    """A vector environment as a single one: every slot gets the action, and the first answers.

    Attributes:
        singles: the slots' own environments, where there are such things.
    """

    def __init__(self, envs: VectorEnv) -> None:
        self.envs, self.count = envs, envs.num_envs
        self.observation_space = envs.single_observation_space
        self.action_space = envs.single_action_space
        *self.vector_wrappers, core = unwrap(envs)
        self._core, self.singles = core, _singles(core)
        # The metadata may have been replaced, or be shared with another vector environment.
        stated = envs.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP)
        self.mode = AutoresetMode(getattr(core, "autoreset_mode", None) or stated)
        if not self.singles and isinstance(core.spec, EnvSpec):
            kwargs = {k: v for k, v in core.spec.kwargs.items() if k not in VECTOR_KEYWORDS}
            limit = kwargs.pop("max_episode_steps", core.spec.max_episode_steps)
            self.spec = dataclasses.replace(core.spec, kwargs=kwargs, max_episode_steps=limit)
        self.threshold = self._threshold()

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        observations, _ = self.envs.reset(seed=seed)
        return self.observation_of(observations, 0), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observations, rewards, terminated, truncated, _ = self.envs.step(
            np.stack([action] * self.count)
        )
        ended = terminated | truncated
        if self.mode == AutoresetMode.DISABLED and ended.any():
            observations, _ = self.envs.reset(options={"reset_mask": ended})
        return self.observation_of(observations, 0), rewards[0], terminated[0], truncated[0], {}

    def close(self) -> None:
        self.envs.close()

    def observation_of(self, batch: Any, slot: int, space: spaces.Space | None = None) -> Any:
        """A copy of one slot's part of a batch of observations."""
        space = self.observation_space if space is None else space
        if type(batch) is not np.ndarray:
            if isinstance(space, spaces.Dict):
                return {k: self.observation_of(batch[k], slot, part) for k, part in space.items()}
            if isinstance(space, spaces.Tuple):
                return tuple(
                    map(self.observation_of, batch, [slot] * len(space), space, strict=True)
                )
        if len(batch) != self.count:
            raise SearchError("a vector environment must step all of its slots at once")
        own = batch[slot]
        return own.copy() if isinstance(own, np.ndarray) else own

    @contextlib.contextmanager
    def playing(self) -> Iterator[list[PlainReturn] | list[PlainReturns]]:
        """Prepare for a batch. Yields each slot's plain return, if the threshold needs them."""
        core, threshold = self._core, self.threshold
        with contextlib.ExitStack() as stack:
            stack.enter_context(patched(core, "_add_info", self._add_info))
            if threshold is None or not threshold.indirect:
                yield []
            elif isinstance(core, SyncVectorEnv):
                inner = [single.registered for single in self.singles]
                each = [PlainReturn(env.step, threshold.steps) for env in inner]
                for env, plain in zip(inner, each, strict=True):
                    stack.enter_context(patched(env, "step", plain))
                yield each
            else:
                limit = self.spec.max_episode_steps if self.spec else threshold.steps
                together = PlainReturns(core, threshold.steps, limit)
                stack.enter_context(patched(core, "step", together))
                yield [together] * self.count

    def _add_info(self, infos: dict[str, Any], own: dict[str, Any], slot: int) -> dict[str, Any]:
        """Gymnasium gives a column the first slot's type, so that after a 0, 0.75 would be cut."""
        for key, value in own.items():
            column = infos.get(key)
            is_narrow = type(column) is np.ndarray and column.dtype.char not in "dO"
            if is_narrow and isinstance(value, int | float | np.number | np.ndarray):
                wider = np.promote_types(infos[key].dtype, np.asarray(value).dtype)
                infos[key] = infos[key].astype(wider, copy=False)
        return type(self._core)._add_info(self._core, infos, own, slot)

    def _threshold(self) -> Threshold | None:
        """The one that all slots share, if their plain returns are within reach."""
        each = list(map(threshold_of, self.singles or [Layers(self)]))
        first = each[0]
        if first is None or any(other is None or other[:2] != first[:2] for other in each):
            return None
        indirect = any(other and other.indirect for other in each)
        if self.spec is not None:
            indirect = first.steps != self.spec.max_episode_steps
        elif indirect and isinstance(self._core, AsyncVectorEnv):  # they are in other processes
            return None
        return first._replace(indirect=indirect or bool(self.vector_wrappers))


def _singles(envs: VectorEnv) -> list[Layers]:
    if isinstance(envs, SyncVectorEnv):
        return list(map(Layers, envs.envs))
    singles = []
    if isinstance(envs, AsyncVectorEnv):
        for make in {id(make): make for make in envs.env_fns}.values():
            with make() as env:
                singles.append(Layers(env))
    return singles
