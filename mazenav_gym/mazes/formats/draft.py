"""What a reader is given, and what it gives back."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from mazenav_gym.mazes.checks import MAX_GOALS, MazeError, choice, is_list, number, numbers, rows

MAX_BYTES = 16 * 2**20
ROLES = WALL, FREE, START, GOAL = ("wall", "free", "start", "goal")
# Possessive, so that a long row of digits is read once.
NUMBER = re.compile(r"[+-]?(\d++\.?\d*+|\.\d++)([eE][+-]?\d++)?", re.ASCII)


class Hints(NamedTuple):
    """The keywords of `Maze.load`."""

    start: Any
    goals: Any
    legend: Mapping[str, str]
    cell: float | None

    @classmethod
    def checked(cls, start: Any, goals: Any, legend: Any, cell: Any) -> Hints:
        if start is not None:
            start = numbers(start, 2, "start", "start")
        if goals is not None:
            is_one_point = is_list(goals) and len(goals) == 2 and not any(map(is_list, goals))
            goals = rows([goals] if is_one_point else goals, "goals", 2, 1, MAX_GOALS)
        if not isinstance(legend, Mapping | None):
            raise MazeError(f"legend must be a table such as {{'1': 'wall'}}, not {legend!r:.60}")
        roles = {
            str(symbol): choice(role, f"the legend's {symbol!r}", ROLES)
            for symbol, role in (legend or {}).items()
        }
        if cell is not None and number(cell, "cell", "cell") <= 0:
            raise MazeError(f"cell must be above 0, not {cell!r}")
        return cls(start, goals, roles, cell)


class Draft(NamedTuple):
    """The fields of a `Maze`, unchecked, and the line of each (under None, the last line)."""

    table: dict[str, Any]
    lines: Mapping[Any, int]

    def moved(self, hints: Hints) -> Draft:
        """For a maze that is given as walls: the same, with the start and goals of the hints."""
        if hints.legend or hints.cell is not None:
            raise MazeError("legend= and cell= are for grids and images, and this is neither")
        ends = {"start": hints.start, "goals": hints.goals}
        given = {key: value for key, value in ends.items() if value is not None}
        lines = {key: line for key, line in self.lines.items() if key not in given}
        return Draft(self.table | given, lines)

    @contextlib.contextmanager
    def naming_lines(self) -> Iterator[None]:
        """Give an error about a field the line on which that field stands."""
        try:
            yield
        except MazeError as error:
            if error.key not in self.lines:
                raise
            raise MazeError(f"line {self.lines[error.key]}: {error}", error.key) from None


def contents(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise MazeError(str(error.strerror)) from None
    if len(data) > MAX_BYTES:
        raise MazeError(f"larger than the limit of {MAX_BYTES // 2**20} MB")
    return data
