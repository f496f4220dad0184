"""The maze environments."""

import os
from collections.abc import Mapping
from typing import Any

from mazenav_gym.envs.base import RobotEnv
from mazenav_gym.mazes.maze import MAX_STEPS, Maze, MazeError, choice, whole_number
from mazenav_gym.tasks import navigation
from mazenav_gym.tasks.robot import Task

MazeSource = Maze | Mapping[str, Any] | str | os.PathLike[str]


class MazeEnv(RobotEnv):
    """A disc of radius 8 must reach one goal, or two, among walls (Lehman and Stanley 2010).

    Action: (turn, propel) in [-1, 1].

    Observation, in [0, 1]: six rangefinders at -90, -45, 0, 45, 90 and 180 degrees, then four
    radar slices for each goal. With two goals, a "reached" flag for each follows.

    Reward: the step's gain in fitness, so that the return is the fitness. That is 300 less the
    final distance to a lone goal, or 500 less the closest approach, summed over two.

    End: terminated once every goal has been reached; truncated at `max_steps`.

    Info: `final_position`, `sampled_trajectory`, `behaviour` (the first for one goal, the second
    for two), `viable` (within the maze's bounds; with two goals, reached the first), `is_success`,
    `closest_approach` (to each goal).

    Args:
        maze: a `Maze`, a maze file or a built-in maze's name.
        max_steps: the default is the maze's own.
        samples: how many positions `sampled_trajectory` holds.
        contact: a wall makes the robot "stop", "freeze" for good or "slide". The default is the
            maze's own.
        drive: the action changes speed and spin ("force") or sets them ("velocity").
        render_mode: "human" or "rgb_array".
        deadline: with two goals, a robot is `viable` only if it reached the first by this step.
            Nothing else depends on it.
    """

    search_facts = RobotEnv.search_facts  # a search trusts only a class that says so itself

    def __init__(
        self,
        maze: MazeSource | None = None,
        max_steps: int | None = None,
        samples: int = 3,
        contact: str | None = None,
        drive: str = "force",
        render_mode: str | None = None,
        deadline: int | None = None,
    ) -> None:
        self.maze = _as_maze(maze)
        self.drive, self.deadline = drive, deadline
        super().__init__(
            self.maze.max_steps if max_steps is None else max_steps,
            samples,
            self.maze.contact if contact is None else contact,
            render_mode,
        )

    def _settings(self) -> dict[str, Any]:
        self.maze = _as_maze(self.maze)
        drive = choice(self.drive, "drive", ("force", "velocity"))
        deadline = self.deadline
        if deadline is not None:
            deadline = whole_number(deadline, "deadline", 1, MAX_STEPS)
            if len(self.maze.goals) == 1:
                raise MazeError("a deadline needs a maze with two goals")
        return {**super()._settings(), "maze": self.maze, "drive": drive, "deadline": deadline}

    def _build(self, **settings: Any) -> Task:
        return navigation.build(**settings)


def _as_maze(source: MazeSource | None) -> Maze:
    if isinstance(source, Maze):
        return source
    if isinstance(source, Mapping):
        return Maze.from_dict(source)
    if isinstance(source, str | os.PathLike):
        return Maze.load(source)
    raise MazeError(f"maze must be a Maze or the path of a maze file, not {source!r}")
