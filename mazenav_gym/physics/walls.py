"""The compiled physics: the queries of `space.Space` as branch-free arithmetic over every wall."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload_method

from mazenav_gym.arithmetic import INLINED, Function, where
from mazenav_gym.mazes.maze import Wall

SEGMENT = np.dtype([(name, float) for name in ("x", "y", "dx", "dy", "inverse_square")])
DIAGONAL = math.sqrt(2)


class Walls(NamedTuple):
    segments: np.ndarray
    radius: float


def tabulate(walls: Sequence[Wall], radius: float) -> Walls:
    rows = []
    for x1, y1, x2, y2 in walls:
        square = (x2 - x1) ** 2 + (y2 - y1) ** 2
        rows.append((x1, y1, x2 - x1, y2 - y1, 1 / square if square > 1e-300 else 0.0))
    return Walls(np.array(rows, SEGMENT), float(radius))


def query(function: Function) -> Function:
    """Make `function` a method of `Walls` in compiled code, where it may fuse multiply and add."""
    options = {**INLINED, "fastmath": {"contract"}}

    @overload_method(types.BaseNamedTuple, function.__name__, jit_options=options, strict=False)
    def choose(world: Any, x: Any, y: Any, dx: Any, dy: Any) -> Any:
        return function if world.instance_class is Walls else None

    return function


@query
def move(world: Walls, x: float, y: float, dx: float, dy: float) -> tuple[float, float, bool]:
    to_x, to_y = x + dx, y + dy
    nearest = math.inf
    for index in range(len(world.segments)):
        wall = world.segments[index]
        off_x, off_y = to_x - wall.x, to_y - wall.y
        along = min(max((off_x * wall.dx + off_y * wall.dy) * wall.inverse_square, 0.0), 1.0)
        off_x, off_y = off_x - along * wall.dx, off_y - along * wall.dy
        nearest = min(nearest, off_x * off_x + off_y * off_y)
    touched = nearest < world.radius * world.radius
    return where(touched, x, to_x), where(touched, y, to_y), touched


@query
def cast(world: Walls, x: float, y: float, dx: float, dy: float) -> float:
    closeness = 1.0  # the inverse of the share, so that a wall behind the ray is merely negative
    for index in range(len(world.segments)):
        wall = world.segments[index]
        off_x, off_y = wall.x - x, wall.y - y
        side, turn = dx * off_y - dy * off_x, dx * wall.dy - dy * wall.dx
        hit = turn / (off_x * wall.dy - off_y * wall.dx)
        closeness = max(closeness, where(side * (side + turn) <= 0.0, hit, 0.0))
    return 1.0 / closeness


@query
def hides(world: Walls, x: float, y: float, dx: float, dy: float) -> bool:
    hidden = x < x
    for index in range(len(world.segments)):
        wall = world.segments[index]
        off_x, off_y = wall.x - x, wall.y - y
        side, turn = dx * off_y - dy * off_x, dx * wall.dy - dy * wall.dx
        height = off_x * wall.dy - off_y * wall.dx
        hidden = hidden | ((side * (side + turn) <= 0.0) & (height * (height - turn) < 0.0))
    return hidden


@query
def fan(world: Walls, x: float, y: float, dx: float, dy: float) -> tuple[float, ...]:
    """Six casts for one division a wall.

    In the frame of (dx, dy) the rays are the axes and diagonals, and opposite rays share a test:
    the largest closeness belongs to one and the smallest to the other.
    """
    front = left = 1.0
    back = right = -1.0
    front_left = front_right = DIAGONAL
    for index in range(len(world.segments)):
        wall = world.segments[index]
        off_x, off_y = wall.x - x, wall.y - y
        u, v = dx * off_x + dy * off_y, dx * off_y - dy * off_x
        du, dv = dx * wall.dx + dy * wall.dy, dx * wall.dy - dy * wall.dx
        end_u, end_v = u + du, v + dv
        inverse = 1.0 / (off_x * wall.dy - off_y * wall.dx)
        ahead, aside = dv * inverse, du * inverse
        # A wall in line with the robot gives NaN, which `max` and `min` pass over in second place.
        across_u, across_v = u * end_u, v * end_v
        hit = where(across_v <= 0.0, ahead, 0.0)
        front, back = max(front, hit), min(back, hit)
        hit = where(across_u <= 0.0, aside, 0.0)
        left, right = max(left, hit), min(right, hit)
        # (v ± u) * (end_v ± end_u) <= 0, multiplied out.
        even, odd = across_u + across_v, u * end_v + v * end_u
        front_right = max(front_right, where(even <= odd, ahead - aside, 0.0))
        front_left = max(front_left, where(even <= -odd, ahead + aside, 0.0))
    return (
        1.0 / left,
        DIAGONAL / front_left,
        1.0 / front,
        DIAGONAL / front_right,
        -1.0 / right,
        -1.0 / back,
    )
