"""A task on pymunk, as a Gymnasium environment."""

import math
from abc import ABC, abstractmethod
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike

from mazenav_gym.arithmetic import State
from mazenav_gym.envs.kernel import Kernel
from mazenav_gym.mazes.checks import (
    MAX_COORDINATE,
    MAX_STEPS,
    MazeError,
    choice,
    number,
    whole_number,
)
from mazenav_gym.mazes.maze import CONTACTS, Maze
from mazenav_gym.tasks.robot import DONE, FITNESS, MAZE, X, Y
from mazenav_gym.tasks.task import FLAGS, Task
lazy from mazenav_gym.drawing.renderer import Renderer

MAX_SAMPLES = 10_000


class RobotEnv(gymnasium.Env[np.ndarray, np.ndarray], ABC):
    """The settings are plain attributes. A change to one takes effect at the next `reset`."""

    metadata: dict[str, Any] = {"render_modes": ["human", "rgb_array"], "render_fps": 30}  # noqa: RUF012
    _unstated: ClassVar[dict[str, object]] = {"sensor_noise": 0, "motor_noise": 0}
    """Settings that `search_facts` leaves out while they have these values."""
    _kernel_class: ClassVar[type[Kernel]] = Kernel

    def __init__(
        self,
        max_steps: int,
        samples: int,
        contact: str,
        render_mode: str | None,
        sensor_noise: float,
        motor_noise: float,
    ) -> None:
        self.max_steps, self.samples, self.contact = max_steps, samples, contact
        self.sensor_noise, self.motor_noise = sensor_noise, motor_noise
        if render_mode is not None:
            choice(render_mode, "render_mode", tuple(self.metadata["render_modes"]))
        self.render_mode = render_mode
        self.action_space = Box(-1, 1, (2,), np.float32)
        self.state: State = []
        self.steps = 0
        self.trail: list[tuple[float, float]] = []
        self._built_from: dict[str, Any] = {}
        self._renderer: Renderer | None = None
        self._refresh()

    def _settings(self) -> dict[str, Any]:
        """The checked keywords that would make this environment again."""
        return {
            "max_steps": whole_number(self.max_steps, "max_steps", 1, MAX_STEPS),
            "samples": whole_number(self.samples, "samples", 1, MAX_SAMPLES),
            "contact": choice(self.contact, "contact", CONTACTS),
            "sensor_noise": deviation(self.sensor_noise, "sensor_noise"),
            "motor_noise": deviation(self.motor_noise, "motor_noise"),
        }

    @abstractmethod
    def _build(self, settings: dict[str, Any]) -> Task: ...

    def _refresh(self) -> None:
        settings = self._settings()
        if settings != self._built_from:
            self.task = self._build(settings)
            self.kernel = self._kernel_class(self.task)
            self.world = self.task.new_space()
            self.observation_space = Box(0, 1, (len(self.task.input_names),), np.float32)
            self.state = []  # an episode of the old task cannot go on in the new
            self._built_from = settings

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._refresh()
        task, slides = self.task, self.contact == "slide"
        world = task.new_space() if slides else self.world  # the solver remembers past contacts
        self.state = state = task.start(world, self.np_random, options)
        if slides:
            self.world = world.sliding(state[MAZE], state[X], state[Y])
        self.steps, self._rewarded, self.trail = 0, 0.0, []
        return self._report()

    def step(self, action: ArrayLike) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        task, state = self.task, self.state
        if not state:
            raise gymnasium.error.ResetNeeded("call reset() before step()")
        motors = _checked(action)
        self.steps += 1
        task.step(task.rules, self.world, state, motors, self.steps)
        task.describe(task.rules, state, self.steps)
        observation, info = self._report()
        reward, self._rewarded = state[FITNESS] - self._rewarded, state[FITNESS]
        terminated = bool(state[DONE])
        return observation, reward, terminated, self.steps >= task.max_steps, info

    def _report(self) -> tuple[np.ndarray, dict[str, Any]]:
        state = self.state
        info: dict[str, Any] = {}
        for key, place in self.task.info.items():
            if isinstance(place, slice):
                info[key] = np.array(state[place])
            else:
                info[key] = bool(state[place]) if key in FLAGS else int(state[place])
        self.trail.append((state[X], state[Y]))
        if self.render_mode == "human":
            self.render()
        return np.array(state[self.kernel.observation], np.float32), info

    def render(self) -> np.ndarray | None:
        if self.render_mode is None:
            return None
        if not self.state:
            raise gymnasium.error.ResetNeeded("call reset() before render()")
        if self._renderer is None:
            self._renderer = Renderer()
        picture = self.task, self.state, self.trail
        if self.render_mode == "rgb_array":
            return self._renderer.frame(*picture)
        self._renderer.show(*picture, self.metadata["render_fps"])
        return None

    def close(self) -> None:
        if self._renderer is not None:
            self._renderer.close()
            self._renderer = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_renderer": None}

    def search_facts(self) -> dict[str, Any]:
        """What a search may assume about this environment while nothing wraps or overrides it."""
        self._refresh()
        settings = {
            key: _as_data(value)
            for key, value in self._built_from.items()
            if key not in self._unstated or value != self._unstated[key]
        }
        return {
            "settings": settings,
            "deterministic": self.task.deterministic,
            "good_fitness": self.task.good_fitness,
            "behaviour_bounds": self.task.behaviour_bounds,
            "input_scale": self.task.input_scale,
            "first_inputs": list(self.task.first_inputs),
            "kernel": None if self.contact == "slide" else self.kernel,
        }


def deviation(value: object, key: str, most: float = MAX_COORDINATE) -> float:
    checked = number(value, key, key)
    if not 0 <= checked <= most:
        raise MazeError(f"{key} is a standard deviation, from 0 to {most:g}, not {value!r}", key)
    return checked


def _checked(action: ArrayLike) -> list[float]:
    array = np.asarray(action, np.float32)
    if array.shape != (2,):
        raise ValueError(f"an action has shape (2,), not {array.shape}")
    motors = array.tolist()
    if not math.isfinite(sum(motors)):
        raise ValueError(f"an action must be finite, with no NaN, not {motors}")
    return motors


def _as_data(value: object) -> object:
    if isinstance(value, tuple):
        return [_as_data(part) for part in value]
    return value.to_dict() if isinstance(value, Maze) else value
