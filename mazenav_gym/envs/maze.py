"""The maze environments."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from mazenav_gym.envs.base import RobotEnv, deviation
from mazenav_gym.mazes.checks import (
    MAX_STEPS,
    MazeError,
    Point,
    choice,
    is_list,
    number,
    whole_number,
)
from mazenav_gym.mazes.formats.draft import Draft, Hints
from mazenav_gym.mazes.maze import Maze
from mazenav_gym.tasks.navigation import PAPERS_RANGEFINDERS, Navigation
from mazenav_gym.tasks.noise import MOST_READINGS

MazeSource = Maze | Mapping[str, Any] | str | os.PathLike[str]
MAX_MAZES = 10_000
NO_HINTS = Hints.checked(None, None, None, None)


class MazeRobotEnv(RobotEnv):
    """The settings of the maze robot, in whatever maze."""

    drive: str
    rangefinders: Sequence[float]
    start_noise: float
    _unstated: ClassVar = RobotEnv._unstated | {
        "start_noise": 0,
        "rangefinders": PAPERS_RANGEFINDERS,
    }

    def _settings(self) -> dict[str, Any]:
        return super()._settings() | {
            "drive": choice(self.drive, "drive", ("force", "velocity")),
            "rangefinders": _angles(self.rangefinders),
            "start_noise": deviation(self.start_noise, "start_noise", Navigation.reach.sight),
        }


class MazeEnv(MazeRobotEnv):
    """A disc of radius 8 must reach its goals among walls (Lehman and Stanley 2010).

    Action: (turn, propel) in [-1, 1].

    Observation, in [0, 1]: the rangefinders (distance / 100), then four radar slices for each
    goal. With several goals, a "reached" flag for each follows.

    Reward: the step's gain in fitness, so that the return is the fitness. That is 300 less the
    final distance to a lone goal, or 500 less the closest approach, summed over several.

    Start: the maze's own. The reset seed fixes all noise, and which maze of a list is used.
    `reset(options=...)` takes `maze` (a place in the list), `start`, `heading` and `goals`, for
    that episode alone.

    End: terminated once every goal has been reached; truncated at `max_steps`.

    Info: `final_position`, `sampled_trajectory`, `behaviour` (the first for one goal, the second
    for several), `viable` (within the maze's bounds; with several goals, reached the first),
    `is_success`, `closest_approach` (to each goal), and with a list `maze` (the place in it).

    Args:
        maze: a `Maze`, a maze file or a built-in maze's name; or a list of them, all with the
            same number of goals, from which each episode draws one.
        max_steps: the default is the maze's own, or the longest of a list's.
        samples: how many positions `sampled_trajectory` holds.
        contact: a wall makes the robot "stop", "freeze" for good or "slide". The default is the
            maze's own.
        drive: the action changes speed and spin ("force") or sets them ("velocity").
        render_mode: "human" or "rgb_array".
        deadline: with several goals, a robot is `viable` only if it reached the first by this
            step. Nothing else depends on it.
        rangefinders: their angles, in degrees from the heading toward the robot's right.
        sensor_noise: the standard deviation of the noise in each rangefinder's reading.
        motor_noise: the standard deviation of the noise in each number of the action.
        start_noise: the standard deviation of the start's x and y, at most 100. A robot never
            starts in a wall, or out of sight of the maze's own start.
        start: (x, y), in place of the maze's own.
        goals: points, in place of the maze's own.
        legend: what a grid file's symbols mean, as in `Maze.load`.
        cell: the width of a grid file's cell, as in `Maze.load`.
    """

    search_facts = RobotEnv.search_facts  # a search trusts only a class that says so itself

    def __init__(
        self,
        maze: MazeSource | Sequence[MazeSource] | None = None,
        max_steps: int | None = None,
        samples: int = 3,
        contact: str | None = None,
        drive: str = "force",
        render_mode: str | None = None,
        deadline: int | None = None,
        *,
        rangefinders: Sequence[float] = PAPERS_RANGEFINDERS,
        sensor_noise: float = 0.0,
        motor_noise: float = 0.0,
        start_noise: float = 0.0,
        start: Point | None = None,
        goals: Sequence[Point] | Point | None = None,
        legend: Mapping[str, str] | None = None,
        cell: float | None = None,
    ) -> None:
        self.maze = maze
        mazes = self._load(Hints.checked(start, goals, legend, cell))
        self.drive, self.deadline = drive, deadline
        self.rangefinders, self.start_noise = rangefinders, start_noise
        if max_steps is None:
            max_steps = max(each.max_steps for each in mazes)
        if contact is None:
            contact = mazes[0].contact
            if any(each.contact != contact for each in mazes):
                raise MazeError("these mazes differ in their contact: choose one with contact=")
        super().__init__(max_steps, samples, contact, render_mode, sensor_noise, motor_noise)

    def _load(self, hints: Hints = NO_HINTS) -> tuple[Maze, ...]:
        """Turn `maze` into a `Maze` or a list of them, and return them all."""
        if not isinstance(self.maze, list | tuple):
            self.maze = _as_maze(self.maze, hints)
            return (self.maze,)
        whole_number(len(self.maze), "the number of mazes", 1, MAX_MAZES)
        mazes = tuple(_as_maze(source, hints) for source in self.maze)
        if len({len(each.goals) for each in mazes}) > 1:
            raise MazeError("the mazes of a list must all have the same number of goals", "maze")
        self.maze = list(mazes)
        return mazes

    def _settings(self) -> dict[str, Any]:
        mazes, deadline = self._load(), self.deadline
        if deadline is not None:
            deadline = whole_number(deadline, "deadline", 1, MAX_STEPS)
            if len(mazes[0].goals) == 1:
                raise MazeError("a deadline needs a maze with two goals or more")
        return super()._settings() | {
            "maze": self.maze if isinstance(self.maze, Maze) else mazes,
            "deadline": deadline,
        }

    def _build(self, settings: dict[str, Any]) -> Navigation:
        return Navigation(**settings)


def _as_maze(source: object, hints: Hints) -> Maze:
    if isinstance(source, str | os.PathLike):
        return Maze.load(source, **hints._asdict())
    if isinstance(source, Maze):
        return source if hints == NO_HINTS else _as_maze(source.to_dict(), hints)
    if isinstance(source, Mapping):
        return Maze.from_dict(Draft(dict(source), {}).moved(hints).table)
    raise MazeError(f"maze must be a Maze, a file's path or a list of them, not {source!r:.60}")


def _angles(angles: Sequence[float]) -> tuple[float, ...]:
    if not is_list(angles) or len(angles) > MOST_READINGS:
        wanted = f"a list of up to {MOST_READINGS:,} angles in degrees"
        raise MazeError(f"rangefinders must be {wanted}, not {angles!r:.60}", "rangefinders")
    return tuple(number(angle, "rangefinders", "rangefinders") for angle in angles)
