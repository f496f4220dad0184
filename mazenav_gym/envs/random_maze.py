"""The environments whose mazes are made of cells: a new one in every episode, or a given one."""

import functools
from collections.abc import Sequence
from typing import Any

from mazenav_gym.envs.base import RobotEnv
from mazenav_gym.envs.kernel import CellKernel
from mazenav_gym.envs.maze import MazeRobotEnv
from mazenav_gym.mazes.checks import whole_number
from mazenav_gym.mazes.generator import DEFAULT_SIZE, MAX_SIZE, Layout, carve
from mazenav_gym.tasks.navigation import PAPERS_RANGEFINDERS
from mazenav_gym.tasks.random_maze import OneLayout, RandomMazes

STEPS_A_CELL = 80
MAZES = 2**31
EPISODES_PER_FAILURE = 1000  # a robot that fails one small maze in 25 fails half of the large ones


class RandomMazeEnv(MazeRobotEnv):
    """The robot of `Maze-v0` must find the goal of a maze that it has never seen.

    Action: (turn, propel) in [-1, 1].

    Observation, in [0, 1]: the rangefinders (distance / 100), then four radar slices for the goal.

    Reward: a robot that keeps to the right-hand wall passes every cell, and so comes to the goal.
    Each move from cell to cell of that tour pays an equal share of 1, until the robot first leaves
    the tour. A move pays less above a speed of 1.2, down to a tenth at top speed. The goal pays
    0.4, however it is reached.

    Start: the reset seed draws a number, and the maze is `Maze.generate(number, size)`.
    `reset(options={"maze": number})` chooses it.

    End: terminated at the goal; truncated at `max_steps`.

    Info: `maze` (the number), `cells_visited`, `behaviour` (the shares of the cells visited and of
    the tour kept to), and the rest as in `Maze-v0`.

    Args:
        size: the cells along one side, from 2 to 100.
        max_steps: the default is 80 for each cell, which allows for trying every wrong way.
        drive: here "velocity" is the default, since the robot cannot sense its speed.
        samples, contact, render_mode, rangefinders: as in `Maze-v0`.
        sensor_noise, motor_noise, start_noise: likewise.
    """

    metadata = RobotEnv.metadata | {"episodes": 8}  # how many a search averages
    _kernel_class = CellKernel

    def __init__(
        self,
        size: int = DEFAULT_SIZE,
        *,
        max_steps: int | None = None,
        samples: int = 3,
        contact: str = "stop",
        drive: str = "velocity",
        render_mode: str | None = None,
        rangefinders: Sequence[float] = PAPERS_RANGEFINDERS,
        sensor_noise: float = 0.0,
        motor_noise: float = 0.0,
        start_noise: float = 0.0,
    ) -> None:
        self.size, self.drive = whole_number(size, "size", 2, MAX_SIZE), drive
        self.rangefinders, self.start_noise = rangefinders, start_noise
        if max_steps is None:
            max_steps = STEPS_A_CELL * self.size**2
        super().__init__(max_steps, samples, contact, render_mode, sensor_noise, motor_noise)

    def search_facts(self) -> dict[str, Any]:
        """The usual step limit is left unsaid, so that it follows a champion to another size."""
        facts = super().search_facts()
        facts |= {"deceptive": False, "episodes_per_failure": EPISODES_PER_FAILURE}
        if self.max_steps == STEPS_A_CELL * self.size**2:
            del facts["settings"]["max_steps"]
        return facts

    def _settings(self) -> dict[str, Any]:
        size, before = whole_number(self.size, "size", 2, MAX_SIZE), self._built_from.get("size")
        if before and self.max_steps == STEPS_A_CELL * before**2:
            self.max_steps = STEPS_A_CELL * size**2
        return super()._settings() | {"size": size}

    def _build(self, settings: dict[str, Any]) -> RandomMazes:
        return RandomMazes(functools.partial(carve, size=settings["size"]), MAZES, **settings)


class LayoutEnv(MazeRobotEnv):
    """One maze of cells, with the step limit for its shortest way.

    The robot moves and senses as in `Maze-v0` with that maze, but this is far quicker to set up.
    It pays only for success, and ends the episode of a robot that has ceased to find new cells.
    """

    _kernel_class = CellKernel

    search_facts = RobotEnv.search_facts  # a search trusts only a class that says so itself

    def __init__(self, layout: Layout, drive: str) -> None:
        self._layout, self.drive = layout, drive
        self.rangefinders, self.start_noise = PAPERS_RANGEFINDERS, 0.0
        super().__init__(layout.max_steps, 1, "stop", None, 0.0, 0.0)

    def _build(self, settings: dict[str, Any]) -> OneLayout:
        return OneLayout(self._layout, **settings)
