"""A task on the compiled physics, in the form that a search and the vector environment run."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mazenav_gym.physics.cells import ROOM, Cells
from mazenav_gym.physics.near import room_for
from mazenav_gym.tasks import random_rules
from mazenav_gym.tasks.robot import DONE, FITNESS, MAZE, X, Y
from mazenav_gym.tasks.task import FLAGS, Options, Task


class Kernel:
    """`step(*parameters, state, action, step number)` advances one robot's row of numbers."""

    fitness, done = FITNESS, DONE
    branch_free = True

    def __init__(self, task: Task) -> None:
        self.task = task
        self.step, self.describe = task.step, task.describe
        self.max_steps = task.max_steps
        self.observation = task.observation
        self._space = task.new_space()
        self._info = [
            (key, place, float if isinstance(place, slice) else bool if key in FLAGS else int)
            for key, place in task.info.items()
        ]

    @functools.cached_property
    def parameters(self) -> tuple:
        return self.task.rules, self.task.compiled_world()

    @property
    def room(self) -> int:
        return room_for(self.parameters[1])

    def start(
        self, generators: Sequence[np.random.Generator], options: Options | None = None
    ) -> np.ndarray:
        """The state after a reset with each generator: shape (robots, fields)."""
        if self.task.deterministic:
            state = self.task.start(self._space, generators[0], options)
            return np.array([state], float).repeat(len(generators), 0)
        return np.array([self.task.start(self._space, rng, options) for rng in generators], float)

    def info(self, states: np.ndarray) -> dict[str, np.ndarray]:
        """The environment's `info` for each state, as columns."""
        return {key: states[:, place].astype(kind) for key, place, kind in self._info}


class CellKernel(Kernel):
    """For mazes of cells. Their walls are in the state, and not even a reset needs pymunk."""

    room = 0

    def start(
        self, generators: Sequence[np.random.Generator], options: Options | None = None
    ) -> np.ndarray:
        placed = [self.task.before_sensing(self._space, rng, options) for rng in generators]
        states = np.full((len(placed), len(placed[0]) + ROOM), np.nan)
        states[:, :-ROOM] = placed
        _first_sensing()(*self.parameters, states)
        return states


@functools.cache
def _first_sensing() -> Callable[..., None]:
    from search.compiled.jit import compiled, inlined  # an environment on pymunk does without it

    @inlined
    def sense_one(rules: Any, world: Any, state: Any) -> None:
        near = world.around(state[MAZE], state[X], state[Y], state)
        random_rules.sense(rules, near, state, 0)
        random_rules.describe(rules, state, 0)

    def sense_all(rules: Any, world: Cells, states: np.ndarray) -> None:
        for robot in range(len(states)):
            sense_one(rules, world, states[robot])

    return compiled(sense_all)
