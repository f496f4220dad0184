"""The `Maze` record."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from mazenav_gym.files import PathLike
from mazenav_gym.mazes import formats, generator
from mazenav_gym.mazes.checks import (
    MAX_GOALS,
    MAX_STEPS,
    MAX_WALLS,
    ROBOT_RADIUS,
    Box,
    MazeError,
    Point,
    Wall,
    choice,
    number,
    numbers,
    rows,
    whole_number,
)
from mazenav_gym.mazes.formats.draft import Hints

CONTACTS = ("stop", "freeze", "slide")


@dataclass(frozen=True)
class Maze:
    """A navigation task. y points down, and angles are degrees from +x toward +y.

    Attributes:
        walls: segments (x1, y1, x2, y2).
        start: where the robot's centre begins, at least 8 from every wall.
        goals: one point or more.
        heading: the direction that the robot first faces.
        goal_radius: how near a goal the robot's centre must come.
        max_steps: the episode's length, unless the environment is given another.
        contact: "stop", "freeze" or "slide", unless the environment is given another.
        bounds: (left, top, right, bottom), in which a robot must end to be viable when there is
            one goal. The default is the walls' bounding box.
    """

    walls: tuple[Wall, ...]
    start: Point
    goals: tuple[Point, ...]
    heading: float = 0.0
    goal_radius: float = 5.0
    max_steps: int = 400
    contact: str = "stop"
    bounds: Box | None = None

    def __post_init__(self) -> None:
        cleaned = {
            "walls": rows(self.walls, "walls", 4, 0, MAX_WALLS),
            "start": numbers(self.start, 2, "start", "start"),
            "goals": rows(self.goals, "goals", 2, 1, MAX_GOALS),
            "heading": number(self.heading, "heading", "heading"),
            "goal_radius": number(self.goal_radius, "goal_radius", "goal_radius"),
            "max_steps": whole_number(self.max_steps, "max_steps", 1, MAX_STEPS),
            "contact": choice(self.contact, "contact", CONTACTS),
            "bounds": None if self.bounds is None else numbers(self.bounds, 4, "bounds", "bounds"),
        }
        for name, value in cleaned.items():
            object.__setattr__(self, name, value)
        if self.goal_radius <= 0:
            raise MazeError(f"goal_radius must be above 0, not {self.goal_radius:g}", "goal_radius")
        if self.bounds and (self.bounds[0] >= self.bounds[2] or self.bounds[1] >= self.bounds[3]):
            raise MazeError("bounds must be left, top, right, bottom, in that order", "bounds")
        for count, wall in enumerate(self.walls, 1):
            if (gap := distance_to_wall(self.start, wall)) < ROBOT_RADIUS:
                raise MazeError(
                    f"the start is inside wall {count}: {gap:.3g} from it, "
                    f"and the robot's radius is {ROBOT_RADIUS:g}",
                    "start",
                )

    def __repr__(self) -> str:
        sizes = f"{len(self.walls):,} walls, {len(self.goals)} goal{'s' * (len(self.goals) > 1)}"
        return f"<Maze: {sizes}, start at {self.start}, {self.max_steps:,} steps>"

    @cached_property
    def viable_box(self) -> Box:
        """The `bounds`, or else the walls' bounding box."""
        if self.bounds:
            return self.bounds
        if not self.walls:
            return -math.inf, -math.inf, math.inf, math.inf
        return _box_around(self._corners)

    @cached_property
    def extent(self) -> Box:
        """The box around the walls, the bounds, the goals and the robot at its start."""
        x, y = self.start
        body = [(x - ROBOT_RADIUS, y - ROBOT_RADIUS), (x + ROBOT_RADIUS, y + ROBOT_RADIUS)]
        bounds = [self.bounds[:2], self.bounds[2:]] if self.bounds else []
        return _box_around([*self._corners, *self.goals, *body, *bounds])

    @property
    def steps_to_explore(self) -> int:
        """A step limit for a robot that does not know the way: along both sides of every wall."""
        length = sum(math.dist(wall[:2], wall[2:]) for wall in self.walls)
        return min(max(math.ceil(2 * length), self.max_steps), MAX_STEPS)

    @property
    def _corners(self) -> list[Point]:
        return [end for wall in self.walls for end in (wall[:2], wall[2:])]

    def to_dict(self) -> dict[str, Any]:
        """The keys of its TOML file."""
        table = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in table.items() if value is not None}

    @classmethod
    def from_dict(cls, table: Mapping[str, Any]) -> Maze:
        """The inverse of `to_dict`. An unknown key is refused."""
        known = [field.name for field in fields(cls)]
        for key in table:
            if key not in known:
                raise MazeError(f"unknown key {key!r}; the keys are {', '.join(known)}", key)
        for key in ("walls", "start", "goals"):
            if key not in table:
                raise MazeError(f"the key {key!r} is missing")
        return cls(**table)

    @classmethod
    def load(
        cls,
        path: PathLike,
        start: Point | None = None,
        goals: Sequence[Point] | Point | None = None,
        *,
        legend: Mapping[str, str] | Mapping[int, str] | None = None,
        cell: float | None = None,
    ) -> Maze:
        """Read a maze file, a built-in maze by name, or "random-SEED[-SIZE]".

        The file may be TOML, Lehman's text, a grid of characters or digits, a drawing with thin
        walls, a MovingAI map, a black-and-white image or fastsim's XML.

        Args:
            path: the file or the name.
            start: (x, y), in place of the file's own. In a grid, the centre of (row, column) is
                (40 * column + 20, 40 * row + 20).
            goals: one such point or a list of them, in place of the file's own.
            legend: what a grid's symbols or an image's colours mean, where that is not plain:
                "wall", "free", "start" or "goal", as in {"0": "wall", "2": "start"}.
            cell: the width of a grid's cell or an image's pixel, in place of 40.
        """
        try:
            draft = formats.read(path, Hints.checked(start, goals, legend, cell))
            with draft.naming_lines():
                return cls.from_dict(draft.table)
        except MazeError as error:
            joint = "," if str(error).startswith(("line ", "byte ", "row ")) else ":"
            raise MazeError(f"{path}{joint} {error}", error.key) from None

    def save(self, path: PathLike) -> None:
        """Write the maze as TOML. If that fails, a file that was there is left as it was."""
        formats.write(self.to_dict(), path)

    @classmethod
    def generate(cls, seed: int, size: int = generator.DEFAULT_SIZE) -> Maze:
        """A random maze of `size` × `size` cells that can be solved within its step limit."""
        return cls.from_dict(generator.generate(seed, size))


def distance_to_wall(point: Point, wall: Wall) -> float:
    start = complex(*wall[:2])
    offset, span = complex(*point) - start, complex(*wall[2:]) - start
    along = min(max((offset / span).real, 0), 1) if abs(span) > 1e-150 else 0
    return abs(offset - along * span)


def _box_around(points: list[Point]) -> Box:
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)
