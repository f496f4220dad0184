"""A maze as something that evolves."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from mazenav_gym.mazes.checks import MazeError, whole_number
from mazenav_gym.mazes.generator import Cell, Layout
from mazenav_gym.mazes.maze import Maze

MOVES = {">": (1, 0), "v": (0, 1), "<": (-1, 0), "^": (0, -1)}
STEPS = np.array([MOVES.get(chr(code), (0, 0)) for code in range(128)])
GOAL = "G"
FIRST_SIZE, MAX_SIZE = 10, 300  # a larger maze would have more walls than a `Maze` may
GROWTH = 0.05
CELLS_PER_TURN = 50  # a mutation turns one arrow on the path, and one in so many anywhere


@dataclass(frozen=True, repr=False)
class MazeGenome:
    """A square maze, as an arrow in each cell that points to the next on the way to the goal.

    The start is at the top left, and the goal at the bottom right. Two cells are joined where an
    arrow leads from one to the other, so there is always exactly one way between any two.

    Attributes:
        arrows: a row of `>`, `v`, `<` and `^` for each row of cells, with `G` at the goal.
    """

    arrows: tuple[str, ...]

    def __post_init__(self) -> None:
        text, size = "".join(self.arrows), len(self.arrows)
        if not (
            {len(row) for row in self.arrows} == {size}
            and text[:-1].strip("".join(MOVES)) + text[-1] == GOAL
            and size > 1
        ):
            raise MazeError("the arrows must be a square of >, v, < and ^ that ends with G")
        # Follow 1, 2, 4... arrows from every cell at once. One that leaves the maze stays put.
        cell, codes = np.arange(size * size), np.frombuffer(text.encode(), np.uint8)
        x, y = cell % size + STEPS[codes, 0], cell // size + STEPS[codes, 1]
        onward = np.where((np.minimum(x, y) >= 0) & (np.maximum(x, y) < size), y * size + x, cell)
        for _ in range(len(cell).bit_length()):
            onward = onward[onward]
        if (onward != cell[-1]).any():
            raise MazeError("the arrows must lead from every cell to the goal")

    @classmethod
    def simple(cls, rng: np.random.Generator, size: int = FIRST_SIZE) -> MazeGenome:
        """A random maze whose path has two turns at most."""
        last = whole_number(size, "size", 2, MAX_SIZE) - 1
        arrows, bend = rng.choice([">", "v"], (size, size)), rng.integers(size)
        arrows[0, :bend] = ">"
        arrows[:, bend] = arrows[:, last] = "v"
        arrows[last] = ">"
        arrows[last, last] = GOAL
        rows = tuple(map("".join, arrows))
        if rng.random() < 0.5:  # mirrored in the diagonal
            swapped = str.maketrans(">v", "v>")
            rows = tuple("".join(column).translate(swapped) for column in arrows.T)
        return cls(rows)

    def mutated(self, rng: np.random.Generator, growth: float = GROWTH) -> MazeGenome:
        """With the chance `growth`, a row and a column larger; or else with a few walls moved."""
        if rng.random() < growth and self.size < MAX_SIZE:
            return self._grown(rng)
        arrows, path = list(self.arrows), self.path
        anywhere = rng.integers(self.size, size=(1 + self.size**2 // CELLS_PER_TURN, 2)).tolist()
        cells = [path[rng.integers(len(path) - 1)], *anywhere]
        for (x, y), way in zip(cells, rng.integers(4, size=len(cells)).tolist(), strict=True):
            _turn(arrows, x, y, ">v<^"[way])
        return MazeGenome(tuple(arrows))

    @property
    def size(self) -> int:
        """The cells along one side."""
        return len(self.arrows)

    @property
    def path(self) -> list[Cell]:
        """The (column, row) of each cell from the start to the goal."""
        x = y = 0
        path = [(x, y)]
        while (arrow := self.arrows[y][x]) != GOAL:
            x, y = x + MOVES[arrow][0], y + MOVES[arrow][1]
            path.append((x, y))
        return path

    def figures(self) -> dict[str, float]:
        """Its `size`, the moves on its `path`, and the `turns` among them."""
        arrows = [self.arrows[y][x] for x, y in self.path[:-1]]
        turns = sum(first != second for first, second in pairwise(arrows))
        return {"size": self.size, "path": len(arrows), "turns": turns}

    def maze(self) -> Maze:
        """The maze, with a step limit that allows for its path."""
        return Maze.from_dict(self.layout().table())

    def layout(self) -> Layout:
        arrows = np.frombuffer("".join(self.arrows).encode(), "S1").reshape(self.size, self.size)
        north, west = arrows != b"^", arrows != b"<"
        north[1:] &= arrows[:-1] != b"v"
        west[:, 1:] &= arrows[:, :-1] != b">"
        return Layout(north, west, self.path[0], self.path[-1], len(self.path) - 1)

    def _grown(self, rng: np.random.Generator) -> MazeGenome:
        """The old path goes on to the new corner. Other new cells lead inward, or toward it."""
        inner, (*column, onward), row = self.size - 1, *rng.integers(2, size=(2, self.size))
        rows = [old + "<v"[way] for old, way in zip(self.arrows, column, strict=False)]
        rows.append(self.arrows[inner][:inner] + ">v"[onward] + "v")
        rows.append("".join("^>"[way] for way in row[:inner]) + ">" + GOAL)
        return MazeGenome(tuple(rows))

    def __repr__(self) -> str:
        text = "<MazeGenome: {size} × {size} cells, a path of {path} with {turns} turns>"
        return text.format(**self.figures())


def _turn(arrows: list[str], x: int, y: int, arrow: str) -> None:
    """Give a cell another arrow, unless that would lead out of the maze or round in a circle."""
    to_x, to_y = x + MOVES[arrow][0], y + MOVES[arrow][1]
    if not (0 <= to_x < len(arrows) and 0 <= to_y < len(arrows)):
        return
    while (to_x, to_y) != (x, y):
        if (onward := arrows[to_y][to_x]) == GOAL:
            arrows[y] = arrows[y][:x] + arrow + arrows[y][x + 1 :]
            return
        to_x, to_y = to_x + MOVES[onward][0], to_y + MOVES[onward][1]
