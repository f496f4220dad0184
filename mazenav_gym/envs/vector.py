"""Many robots on the compiled kernel, as a Gymnasium vector environment."""

import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from mazenav_gym.envs.base import RobotEnv
from mazenav_gym.envs.light_eating import LightEatingEnv
from mazenav_gym.envs.maze import MazeEnv
from mazenav_gym.envs.random_maze import RandomMazeEnv
from mazenav_gym.mazes.checks import MazeError, whole_number
from mazenav_gym.tasks.task import Options
from search.compiled.jit import compiled, inlined, specialised

MAX_ROBOTS = 1_000_000
NO_LIMIT = -1  # as `gym.make` reads max_episode_steps


class VectorRobotEnv(VectorEnv):
    """Steps as `SyncVectorEnv` does over the single environment, in all three autoreset modes."""

    single_class: Callable[..., RobotEnv]

    def __init__(
        self,
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **settings: Any,
    ) -> None:
        self.num_envs = whole_number(num_envs, "num_envs", 1, MAX_ROBOTS)
        single = self.single_class(**settings)
        if single.contact == "slide" or single.render_mode:
            raise MazeError('sliding and rendering need pymunk: pass vectorization_mode="sync"')
        self.kernel = single.kernel
        self.max_steps = self.kernel.max_steps
        if max_episode_steps not in (None, NO_LIMIT):
            limit = whole_number(max_episode_steps, "max_episode_steps", 1, sys.maxsize)
            self.max_steps = min(self.max_steps, limit)
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {"autoreset_mode": self.autoreset_mode, "render_modes": []}
        self.single_observation_space = single.observation_space
        self.single_action_space = single.action_space
        self.observation_space = batch_space(single.observation_space, num_envs)
        self.action_space = batch_space(single.action_space, num_envs)
        self._generators: dict[int, np.random.Generator] = {}
        self._step_all: Callable[..., None] | None = None
        self._states = np.empty((0, 0))
        self._steps = np.zeros(num_envs, np.int64)
        self._rewarded = np.zeros(num_envs)
        self._ended = np.zeros(num_envs, bool)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[np.ndarray, dict[str, Any]]:
        count = self.num_envs
        seeds = range(seed, seed + count) if isinstance(seed, int) else seed or [None] * count
        options = dict(options or {})
        chosen = np.asarray(options.pop("reset_mask", np.ones(count, bool)), bool)
        if len(seeds) != count or chosen.shape != (count,):
            raise ValueError(f"a list of seeds, or a reset_mask, must have length {count}")
        if not len(self._states):
            chosen = np.ones(count, bool)
        for robot in np.flatnonzero(chosen).tolist():
            if seeds[robot] is not None or robot not in self._generators:
                self._generators[robot], _ = seeding.np_random(seeds[robot])
        self._restart(chosen, options)
        return self._observations(), self._info(chosen)

    def step(
        self, actions: ArrayLike
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        if not len(self._states):
            raise gymnasium.error.ResetNeeded("call reset() before step()")
        actions = np.asarray(actions, np.float32).astype(float, order="C")
        if actions.shape != (self.num_envs, 2):
            raise ValueError(f"the actions have shape ({self.num_envs}, 2), not {actions.shape}")
        if not np.isfinite(actions).all():
            raise ValueError("an action must be finite, with no NaN")
        kernel, resting = self.kernel, self._ended
        if self.autoreset_mode == AutoresetMode.DISABLED and resting.any():
            raise gymnasium.error.ResetNeeded("an episode has ended: reset it with a reset_mask")
        arguments = *kernel.parameters, self._states, actions, self._steps
        if self._step_all is None:
            self._step_all = specialised(_stepper(kernel.step, kernel.describe), *arguments)
        self._step_all(*arguments)
        fitness = self._states[:, kernel.fitness].copy()
        rewards, self._rewarded = fitness - self._rewarded, fitness
        if resting.any():
            self._restart(resting)
            rewards[resting] = 0.0
        terminated = (self._states[:, kernel.done] > 0) & (self._steps > 0)
        truncated = self._steps >= self.max_steps
        self._ended = terminated | truncated
        final = {}
        if self.autoreset_mode == AutoresetMode.SAME_STEP and self._ended.any():
            final = self._final(self._ended)
            self._restart(self._ended)
        return self._observations(), rewards, terminated, truncated, self._info() | final

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_step_all": None}

    def _final(self, ended: np.ndarray) -> dict[str, Any]:
        """What `info` keeps of the episodes that end and restart in one step."""
        observations, last = self._observations(), np.full(self.num_envs, None, object)
        for robot in np.flatnonzero(ended):
            last[robot] = observations[robot]
        final = {"final_obs": last, "final_info": self._info(ended)}
        return final | {f"_{key}": ended.copy() for key in final}

    def _restart(self, chosen: np.ndarray, options: Options | None = None) -> None:
        generators = [self._generators[robot] for robot in np.flatnonzero(chosen).tolist()]
        if generators:
            starts = self.kernel.start(generators, options)
            if not len(self._states):
                self._states = np.empty((self.num_envs, starts.shape[1]))
            self._states[chosen] = starts
        self._steps[chosen], self._rewarded[chosen] = 0, 0.0
        self._ended = self._ended & ~chosen

    def _observations(self) -> np.ndarray:
        return self._states[:, self.kernel.observation].astype(np.float32)

    def _info(self, chosen: np.ndarray | None = None) -> dict[str, Any]:
        info = self.kernel.info(self._states)
        if chosen is None:
            chosen = np.ones(self.num_envs, bool)
        else:
            for column in info.values():
                column[~chosen] = 0
        return info | {f"_{key}": chosen.copy() for key in info}


class VectorMazeEnv(VectorRobotEnv):
    single_class = MazeEnv


class VectorRandomMazeEnv(VectorRobotEnv):
    single_class = RandomMazeEnv


class VectorLightEatingEnv(VectorRobotEnv):
    single_class = LightEatingEnv


@functools.cache
def _stepper(step: Callable[..., None], describe: Callable[..., None]) -> Callable[..., None]:
    @inlined
    def step_one(rules: Any, world: Any, state: np.ndarray, action: np.ndarray, steps: int) -> None:
        step(rules, world, state, action, steps)
        describe(rules, state, steps)

    def step_all(
        rules: Any, world: Any, states: np.ndarray, actions: np.ndarray, steps: np.ndarray
    ) -> None:
        for robot in range(len(states)):
            steps[robot] += 1
            step_one(rules, world, states[robot], actions[robot], steps[robot])

    return compiled(step_all)
