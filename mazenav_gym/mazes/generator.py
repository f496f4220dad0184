"""Mazes of square cells with thin walls: their record, and random ones by depth-first search."""

import functools
import random
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from mazenav_gym.mazes.checks import Point, whole_number
from mazenav_gym.mazes.grid import CELL, step_limit

DEFAULT_SIZE, MAX_SIZE = 5, 100

Cell = tuple[int, int]
"""(column, row), from the top left."""


class Layout(NamedTuple):
    """A square of cells, closed in all round, with a start and a goal at the centres of two."""

    north: np.ndarray
    west: np.ndarray
    """(rows, columns): whether a cell has a wall on that side."""
    start: Cell
    goal: Cell
    moves: int
    """From cell to cell, on the shortest way between them."""

    def __repr__(self) -> str:
        return f"<layout of {self.size} × {self.size} cells, {self.moves} moves to the goal>"

    @property
    def size(self) -> int:
        return len(self.north)

    @property
    def max_steps(self) -> int:
        """A step limit that allows for the shortest way."""
        return step_limit(CELL * self.moves)

    def right_hand_tour(self) -> Iterator[int]:
        """The moves to the goal of a robot that begins facing east, and turns right where it can.

        East, south, west and north are 0 to 3.
        """
        north, west = self.north.tolist(), self.west.tolist()
        (x, y), way, last = self.start, 0, self.size - 1
        while (x, y) != self.goal:
            shut = (
                x == last or west[y][x + 1],
                y == last or north[y + 1][x],
                west[y][x],
                north[y][x],
            )
            way = (way + 1) % 4
            while shut[way]:
                way = (way - 1) % 4
            x, y = x + (1, 0, -1, 0)[way], y + (0, 1, 0, -1)[way]
            yield way

    def table(self) -> dict[str, Any]:
        """The fields of a `Maze`."""
        side = self.size
        border = [(0, 0, side, 0), (side, 0, side, side), (side, side, 0, side), (0, side, 0, 0)]
        inner = np.stack([self.west.T, self.north.T], 2)
        inner[0, :, 0] = inner[:, 0, 1] = False
        x, y, level = inner.nonzero()
        walls = np.concatenate([border, np.column_stack([x, y, x + level, y + 1 - level])])
        return {
            "walls": (CELL * walls).tolist(),
            "start": centre(self.start),
            "goals": [centre(self.goal)],
            "max_steps": self.max_steps,
        }


def centre(cell: Cell) -> Point:
    return CELL * (cell[0] + 0.5), CELL * (cell[1] + 0.5)


def generate(seed: int, size: int = DEFAULT_SIZE) -> dict[str, Any]:
    """The fields of a random `Maze`."""
    whole_number(size, "size", 2, MAX_SIZE)
    return carve(whole_number(seed, "seed", 0, 2**63), size).table()


def carve(seed: int, size: int) -> Layout:
    """A depth-first maze, from the bottom left cell to the cell that is farthest from it."""
    draw = random.Random(seed).random  # the same on every platform
    neighbours, cells = _neighbours(size), size * size
    walls, unseen = bytearray(b"\1" * 2 * cells), [True] * cells
    start = goal = cells - size
    path, moves, unseen[start] = [start], 0, False
    while path:
        fresh = [way for way in neighbours[path[-1]] if unseen[way[0]]]
        if fresh:
            cell, wall = fresh[int(draw() * len(fresh))]
            unseen[cell] = walls[wall] = False
            if len(path) > moves:
                goal, moves = cell, len(path)
            path.append(cell)
        else:
            path.pop()
    north, west = np.frombuffer(walls, bool).reshape(2, size, size)
    return Layout(north, west, (0, size - 1), (goal % size, goal // size), moves)


@functools.lru_cache(4)
def _neighbours(size: int) -> list[list[tuple[int, int]]]:
    """For each cell, those beside it and the wall between. North walls are numbered first."""
    cells, listed = size * size, []
    for cell in range(cells):
        row, column = divmod(cell, size)
        ways = (
            (column < size - 1, cell + 1, cells + cell + 1),
            (row < size - 1, cell + size, cell + size),
            (column > 0, cell - 1, cells + cell),
            (row > 0, cell - size, cell),
        )
        listed.append([(other, wall) for inside, other, wall in ways if inside])
    return listed
