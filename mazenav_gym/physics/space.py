"""The reference physics: a pymunk space that holds the walls, finds contacts and casts rays."""

import math
from collections.abc import Sequence

import pymunk

from mazenav_gym.mazes.maze import Wall

ROBOT = pymunk.ShapeFilter(group=1)  # queries with this filter pass through the robot itself
DIAGONAL = math.sqrt(2)

# Sliding. Short substeps keep the fastest robot from sinking half a unit into a wall.
SUBSTEPS = 10
FRICTION = 0.3
MOTOR_FORCE = 6.0  # on unit mass: full speed to full reverse in one step


class Space:
    """A world in which a move that would end inside a wall is cancelled."""

    def __init__(self, walls: Sequence[Wall], radius: float) -> None:
        self.radius = radius
        self.space = pymunk.Space()
        for x1, y1, x2, y2 in walls:
            segment = pymunk.Segment(self.space.static_body, (x1, y1), (x2, y2), 0)
            segment.friction = 1.0
            self.space.add(segment)

    def move(self, x: float, y: float, dx: float, dy: float) -> tuple[float, float, bool]:
        """The new position, and whether a wall cancelled the move."""
        if self.space.point_query_nearest((x + dx, y + dy), self.radius, ROBOT):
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
        cast = self.cast
        # Diagonals are cast over-long and scaled back: then one aimed exactly at a corner hits it.
        return (
            cast(x, y, dy, -dx),
            min(cast(x, y, dx + dy, dy - dx) * DIAGONAL, 1.0),
            cast(x, y, dx, dy),
            min(cast(x, y, dx - dy, dy + dx) * DIAGONAL, 1.0),
            cast(x, y, -dy, dx),
            cast(x, y, -dx, -dy),
        )


class SlidingSpace(Space):
    """A world in which the robot is a dynamic body that slides along walls, with friction."""

    def __init__(self, walls: Sequence[Wall], radius: float, start: tuple[float, float]) -> None:
        super().__init__(walls, radius)
        self.space.iterations = 20
        self.space.collision_slop = radius / 400
        self.body = pymunk.Body(mass=1, moment=math.inf)
        self.body.position = start
        disc = pymunk.Circle(self.body, radius)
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
