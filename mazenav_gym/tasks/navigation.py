"""The maze task: how an episode starts, and what there is to see."""

import cmath
import dataclasses
import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from mazenav_gym.arithmetic import State, clamp
from mazenav_gym.mazes.checks import ROBOT_RADIUS, Box, Point, whole_number
from mazenav_gym.mazes.maze import Maze
from mazenav_gym.physics.grid import Reach
from mazenav_gym.physics.space import Space
from mazenav_gym.tasks import navigation_rules, noise, robot
from mazenav_gym.tasks.navigation_rules import (
    RADAR_SLICES,
    RANGE,
    TOP_SPEED,
    TOP_SPIN,
    Places,
    Rules,
)
from mazenav_gym.tasks.robot import COS, MAZE, POSITION, SIN, X, Y
from mazenav_gym.tasks.sights import Ray, Scenery, Senses, Spot
from mazenav_gym.tasks.task import COMMON_INFO, Options, Task

PAPERS_RANGEFINDERS = (-90.0, -45.0, 0.0, 45.0, 90.0, 180.0)
SLICE_NAMES = ("ahead", "right", "behind", "left")
START_DRAWS = 1000


class Navigation(Task):
    step = staticmethod(navigation_rules.step)
    sense = staticmethod(navigation_rules.sense)
    describe = staticmethod(navigation_rules.describe)
    reach = Reach(ROBOT_RADIUS, sight=RANGE, stride=TOP_SPEED)
    output_names = "turn", "propel"
    good_fitness = None  # in a maze, being near the goal says little of how good a robot is
    input_scale: tuple[Any, Any] = 1 / 3, 1 / 3  # the walls that matter are a few radii away
    reset_options: Collection[str] = "maze", "start", "heading", "goals"

    def __init__(self, maze: Maze | Sequence[Maze], **robot: Any) -> None:
        self.mazes = [maze] if isinstance(maze, Maze) else maze
        self.walls = [each.walls for each in self.mazes]
        goals = len(self.mazes[0].goals)
        self._equip(goals, {}, **robot)
        self.info["behaviour"] = POSITION if goals == 1 else self.fields["trajectory"]
        if not isinstance(maze, Maze):
            self.info["maze"] = MAZE
        lefts, tops, rights, bottoms = zip(*(each.extent for each in self.mazes), strict=True)
        position_bounds = [(min(lefts), max(rights)), (min(tops), max(bottoms))]
        self.behaviour_bounds = position_bounds * (1 if goals == 1 else robot["samples"])

    def _equip(
        self,
        goals: int,
        more_fields: dict[str, int],
        max_steps: int,
        samples: int,
        contact: str,
        drive: str,
        deadline: int | None,
        rangefinders: tuple[float, ...],
        sensor_noise: float,
        motor_noise: float,
        start_noise: float,
    ) -> None:
        """Set up all that does not depend on the walls."""
        self.max_steps, self.rangefinders, self.start_noise = max_steps, rangefinders, start_noise
        self.fields = fields = robot.lay_out(
            speed=1,
            spin=1,
            rangefinders=len(rangefinders),
            radars=RADAR_SLICES * goals,
            flags=goals,
            closest_squares=goals,
            closest=goals,
            goals=2 * goals,
            goal_square=1,
            bounds=4,
            trajectory=2 * samples,
            **more_fields,
        )
        self.rules = Rules(
            at=Places(*(fields[name].start for name in Places._fields)),
            sampling=robot.Sampling(fields["trajectory"].start, samples, max_steps),
            goal_count=goals,
            deadline=deadline or max_steps,
            forces=drive == "force",
            freezes=contact == "freeze",
            rays=None if rangefinders == PAPERS_RANGEFINDERS else _rays(rangefinders),
            sensor_noise=noise.table(sensor_noise),
            motor_noise=noise.table(motor_noise),
        )
        self.sensors = _sensor_names(rangefinders, goals)
        self.first_inputs = range(len(rangefinders))  # a radar sees through walls, and misleads
        self.info = COMMON_INFO | {
            "sampled_trajectory": fields["trajectory"],
            "closest_approach": fields["closest"],
        }
        self.deterministic = len(self.mazes) == 1 and not sensor_noise + motor_noise + start_noise

    def place(self, world: Space, rng: np.random.Generator, options: Options) -> State:
        changes = dict(options)
        drawn = changes.pop("maze", rng.integers(len(self.mazes)))
        number = whole_number(drawn, "the option maze", 0, len(self.mazes) - 1)
        maze = self.mazes[number]
        if changes:
            maze = dataclasses.replace(maze, **changes)
            goals = self.rules.goal_count
            whole_number(len(maze.goals), "the number of goals", goals, goals)
        box = self.mazes[number].viable_box
        return self._placed(
            world, rng, number, maze.start, maze.heading, maze.goals, maze.goal_radius, box
        )

    def _placed(
        self,
        world: Space,
        rng: np.random.Generator,
        number: int,
        start: Point,
        heading: float,
        goals: Sequence[Point],
        goal_radius: float,
        viable_box: Box,
    ) -> State:
        start = self._scatter(world, rng, number, start) if self.start_noise else start
        state, fields = self.new_state(start, math.radians(heading)), self.fields
        state[MAZE] = float(number)
        state[fields["closest_squares"]] = [math.inf] * len(goals)
        state[fields["goals"]] = [value for goal in goals for value in goal]
        state[fields["goal_square"]] = [goal_radius * goal_radius]
        state[fields["bounds"]] = viable_box
        return state

    def _scatter(self, world: Space, rng: np.random.Generator, maze: int, start: Point) -> Point:
        """A draw in a wall or out of sight is made again. With no room at all, the start stands."""
        near = world.around(maze, *start)
        for _ in range(START_DRAWS):
            dx, dy = rng.normal(0, self.start_noise, 2).tolist()
            x, y, touched = near.move(*start, dx, dy)
            if not (touched or math.hypot(dx, dy) > RANGE or near.hides(*start, dx, dy)):
                return x, y
        return start

    def scenery(self, state: State | None = None) -> Scenery:
        number = 0 if state is None else int(state[MAZE])
        maze = self.mazes[number]
        goals, flags = list(maze.goals), [0.0] * len(maze.goals)
        if state is not None:
            places = state[self.fields["goals"]]
            goals = list(zip(places[::2], places[1::2], strict=True))
            flags = list(state[self.fields["flags"]])
        spots = [
            Spot(goal, maze.goal_radius, "goal", bool(flag))
            for goal, flag in zip(goals, flags, strict=True)
        ]
        return Scenery(maze.walls, maze.extent, False, maze.start, spots)

    def senses(self, state: State) -> Senses:
        x, y, heading = state[X], state[Y], math.atan2(state[SIN], state[COS])
        rays = []
        readings = state[self.fields["rangefinders"]]
        for degrees, reading in zip(self.rangefinders, readings, strict=True):
            beam = cmath.rect(reading * RANGE, heading + math.radians(degrees))
            rays.append(Ray((x, y), (x + beam.real, y + beam.imag), reading < 1))
        slices = np.flatnonzero(state[self.fields["radars"]]) % RADAR_SLICES
        return Senses(rays, (heading + slices * math.tau / RADAR_SLICES).tolist())

    def steer(self, state: State, forward: int, right: int) -> list[float]:
        if not self.rules.forces:
            return [right, 0 if forward > 0 else -1]
        spin, speed, at = TOP_SPIN * right, TOP_SPEED / 2 * forward, self.rules.at
        return [clamp(2 * (spin - state[at.spin]), 1), clamp(2 * (speed - state[at.speed]), 1)]


def _rays(angles: Sequence[float]) -> np.ndarray:
    """Each is stretched until its longer side is 1: then a diagonal aimed at a corner hits it."""
    rays = np.zeros((len(angles), 3))
    for ray, degrees in zip(rays, angles, strict=True):
        cos, sin = robot.direction(math.radians(degrees))
        side = max(abs(cos), abs(sin))
        ray[:] = cos / side, sin / side, 1 / side
    return rays


def _sensor_names(rangefinders: Sequence[float], goals: int) -> dict[str, list[str]]:
    """A lone goal has no number, and no flag, since reaching it ends the episode."""
    numbers = [f" {goal + 1}" for goal in range(goals)] if goals > 1 else [""]
    return {
        "rangefinders": [f"range {degrees:g}°" for degrees in rangefinders],
        "radars": [f"goal{number} {side}" for number in numbers for side in SLICE_NAMES],
        "flags": [f"reached{number}" for number in numbers if goals > 1],
    }
