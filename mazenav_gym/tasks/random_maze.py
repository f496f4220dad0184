"""The task of finding the goal in a maze of cells, which may be another in every episode."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mazenav_gym.arithmetic import State
from mazenav_gym.mazes.checks import whole_number
from mazenav_gym.mazes.generator import Layout, centre
from mazenav_gym.mazes.grid import CELL
from mazenav_gym.mazes.maze import Maze
from mazenav_gym.physics import cells
from mazenav_gym.physics.space import Space
from mazenav_gym.tasks import random_rules
from mazenav_gym.tasks.navigation import Navigation
from mazenav_gym.tasks.random_rules import MOVES_A_WORD, Exploring
from mazenav_gym.tasks.robot import MAZE, POSITION
from mazenav_gym.tasks.task import Options

PATIENCE = 120  # steps; a robot on the right way enters a new cell every 40 or sooner


class CellMazes(Navigation):
    """`layout_of` gives each of `count` mazes by its number. All are `size` cells wide."""

    step = staticmethod(random_rules.step)
    sense = staticmethod(random_rules.sense)
    describe = staticmethod(random_rules.describe)
    reset_options = ("maze",)

    def __init__(
        self,
        layout_of: Callable[[int], Layout],
        count: int,
        size: int,
        patience: int,
        longest_tour: int,
        **robot: Any,
    ) -> None:
        self.layout_of, self.size = layout_of, size
        self.mazes = _OnDemand(self._maze, count)
        self.walls = _OnDemand(self._walls, count)
        words = cells.words(size)
        own = dict.fromkeys(Exploring._fields[2:], 1)
        own |= {"behaviour": 2, "tour": math.ceil(longest_tour / MOVES_A_WORD), "visited": words}
        self._equip(1, own | {"walls": 2 * words}, deadline=None, **robot)
        at = Exploring(size, patience, *(self.fields[name].start for name in own))
        self.rules = self.rules._replace(exploring=at)

    def compiled_world(self) -> cells.Cells:
        north = self.fields["walls"].start
        return cells.Cells(self.size, north, north + cells.words(self.size), self.reach.radius)

    def place(self, world: Space, rng: np.random.Generator, options: Options) -> State:
        drawn = options.get("maze", rng.integers(self.maze_count))
        number = whole_number(drawn, "the option maze", 0, self.maze_count - 1)
        layout, side = self.layout_of(number), CELL * self.size
        start, goals = centre(layout.start), [centre(layout.goal)]
        state = self._placed(
            world, rng, number, start, Maze.heading, goals, Maze.goal_radius, (0, 0, side, side)
        )
        at = self.rules.exploring
        state[at.cell] = -1.0  # so that the first cell is entered like any other
        state[self.fields["walls"]] = cells.pack(layout)
        if at.visited > at.tour:
            for made, way in enumerate(layout.right_hand_tour()):
                state[at.tour + made // MOVES_A_WORD] += way << 2 * (made % MOVES_A_WORD)
                state[at.tour_length] += 1
        return state

    def _maze(self, number: int) -> Maze:
        return Maze.from_dict(self.layout_of(number).table())

    def _walls(self, number: int) -> Any:
        return self.mazes[number].walls


class RandomMazes(CellMazes):
    """Many mazes, in which only what does not depend on the maze can describe a robot."""

    def __init__(
        self, layout_of: Callable[[int], Layout], count: int, size: int, **robot: Any
    ) -> None:
        super().__init__(layout_of, count, size, robot["max_steps"], 2 * size * size, **robot)
        explored = self.fields["explored"].start
        self.info |= {
            "behaviour": self.fields["behaviour"],
            "cells_visited": explored,
            "maze": MAZE,
        }
        self.behaviour_bounds = [(0, 1), (0, 1)]
        # The radar sees through walls. On so wide a scale, a search gives it little say at first.
        rays = len(self.rangefinders)
        self.input_scale = [1 / 3] * rays + [1 / 4] * 4, [0.4] * rays + [5.0] * 4


class OneLayout(CellMazes):
    """One maze with no tour to keep to. A robot that has lost its way is stopped, to save time."""

    def __init__(self, layout: Layout, **robot: Any) -> None:
        super().__init__([layout].__getitem__, 1, layout.size, PATIENCE, 0, **robot)
        self.info["behaviour"] = POSITION
        self.behaviour_bounds = [(0, CELL * layout.size)] * 2


class _OnDemand(Sequence[Any]):
    """A list whose items are made when they are read. It keeps the last one."""

    def __init__(self, make: Callable[[int], Any], count: int) -> None:
        self._make, self._count = make, count
        self._last: tuple[int, Any] = -1, None

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, number: Any) -> Any:
        if not 0 <= number < self._count:
            raise IndexError(number)
        if self._last[0] != number:
            self._last = number, self._make(number)
        return self._last[1]
