"""The reference physics: a pymunk space that holds the walls, finds contacts and casts rays."""

import math
from collections.abc import Sequence

import numpy as np
import pymunk

from mazenav_gym.mazes.checks import Wall
from mazenav_gym.physics.grid import Reach

ROBOT = pymunk.ShapeFilter(group=1)  # queries with this filter pass through the robot itself
DIAGONAL = math.sqrt(2)
TILES_IN_REACH = 4  # from a tile's centre: past any ray, and all of a small maze at once

# Sliding. Short substeps keep the fastest robot from sinking half a unit into a wall.
SUBSTEPS = 10
FRICTION = 0.3
MOTOR_FORCE = 6.0  # on unit mass: full speed to full reverse in one step


class Near:
    """One maze's pymunk space, in which a move that would end inside a wall is cancelled."""

    def __init__(self, walls: Sequence[Wall], reach: Reach) -> None:
        self.walls, self.reach = walls, reach
        self.space = pymunk.Space()
        ends = np.array(walls, float).reshape(-1, 2, 2)
        self._low, self._high = ends.min(1), ends.max(1)
        self._waiting = np.ones(len(walls), bool)
        self._ready: set[tuple[float, float]] = set()

    def visit(self, x: float, y: float) -> None:
        """Adding a wall is slow, so each waits until a robot comes near."""
        sight = self.reach.sight
        tile = x // sight, y // sight
        if tile not in self._ready:
            centre, reach = (np.array(tile) + 0.5) * sight, TILES_IN_REACH * sight
            near = ((self._low <= centre + reach) & (self._high >= centre - reach)).all(1)
            for number in np.flatnonzero(near & self._waiting).tolist():
                x1, y1, x2, y2 = self.walls[number]
                segment = pymunk.Segment(self.space.static_body, (x1, y1), (x2, y2), 0)
                segment.friction = 1.0
                self.space.add(segment)
            self._waiting &= ~near
            self._ready.add(tile)

    def move(self, x: float, y: float, dx: float, dy: float) -> tuple[float, float, bool]:
        """The new position, and whether a wall cancelled the move."""
        if self.space.point_query_nearest((x + dx, y + dy), self.reach.radius, ROBOT):
            return x, y, True
        return x + dx, y + dy, False

    def cast(self, x: float, y: float, dx: float, dy: float) -> float:
        """The share of (dx, dy) that a ray covers before it meets a wall; 1 if it meets none."""
        hit = self.space.segment_query_first((x, y), (x + dx, y + dy), 0, ROBOT)
        return hit.alpha if hit else 1.0

    def hides(self, x: float, y: float, dx: float, dy: float) -> bool:
        return self.cast(x, y, dx, dy) < 1.0

    def fan(self, x: float, y: float, dx: float, dy: float) -> tuple[float, ...]:
        """`cast` at -90, -45, 0, 45, 90 and 180 degrees off (dx, dy)."""
        # Diagonals are cast over-long and scaled back: then one aimed exactly at a corner hits it.
        return (
            self.cast(x, y, dy, -dx),
            min(self.cast(x, y, dx + dy, dy - dx) * DIAGONAL, 1.0),
            self.cast(x, y, dx, dy),
            min(self.cast(x, y, dx - dy, dy + dx) * DIAGONAL, 1.0),
            self.cast(x, y, -dy, dx),
            self.cast(x, y, -dx, -dy),
        )


class Sliding(Near):
    """A maze in which the robot is a dynamic body that slides along walls, with friction."""

    def __init__(self, walls: Sequence[Wall], reach: Reach, x: float, y: float) -> None:
        super().__init__(walls, reach)
        self.visit(x, y)
        self.space.iterations = 20
        self.space.collision_slop = reach.radius / 400
        self.body = pymunk.Body(mass=1, moment=math.inf)
        self.body.position = x, y
        disc = pymunk.Circle(self.body, reach.radius)
        disc.filter, disc.friction = ROBOT, FRICTION
        # A velocity written straight into the body would drive it through walls. The motor
        # pulls it toward the wanted velocity with a bounded force instead.
        self.pace = pymunk.Body(body_type=pymunk.Body.KINEMATIC)
        motor = pymunk.PivotJoint(self.pace, self.body, (0, 0), (0, 0))
        motor.max_bias, motor.max_force = 0, MOTOR_FORCE
        self.space.add(self.body, disc, self.pace, motor)

    def move(self, x: float, y: float, dx: float, dy: float) -> tuple[float, float, bool]:
        self.pace.velocity = dx, dy
        for _ in range(SUBSTEPS):
            self.space.step(1 / SUBSTEPS)
        x, y = self.body.position
        return x, y, False


class Space:
    """The world of a task: its mazes."""

    def __init__(self, mazes: Sequence[Sequence[Wall]], reach: Reach) -> None:
        self.mazes, self.reach = mazes, reach
        self._visited: dict[float, Near] = {}
        self._kept = len(mazes) if isinstance(mazes, list) else 1  # others may be without number

    def around(self, maze: float, x: float, y: float, state: object = None) -> Near:
        """What answers the queries that begin within a stride of a point.

        Only a compiled world needs the robot's `state`, to keep notes past its end.
        """
        if maze not in self._visited:
            if len(self._visited) == self._kept:
                self._visited.clear()
            self._visited[maze] = Near(self.mazes[int(maze)], self.reach)
        near = self._visited[maze]
        near.visit(x, y)
        return near

    def sliding(self, maze: float, x: float, y: float) -> Space:
        """A new world, for one episode of a robot that slides from this start."""
        world = Space(self.mazes, self.reach)
        world._visited[maze] = Sliding(self.mazes[int(maze)], self.reach, x, y)
        return world
