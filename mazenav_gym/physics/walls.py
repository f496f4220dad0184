"""The compiled physics: the queries of `space.Near`, branch-free, over the nearby walls."""

import functools
import math
from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import overload_method, register_jitable

from mazenav_gym.arithmetic import OPTIONS, where
from mazenav_gym.mazes.checks import Wall
from mazenav_gym.physics.grid import Few, Many, Reach, index
from mazenav_gym.physics.near import Near, pop

DIAGONAL = math.sqrt(2)


@functools.lru_cache(1)  # a study searches one maze many times
def tabulate(mazes: tuple[tuple[Wall, ...], ...], reach: Reach) -> Few | Many:
    """A world for compiled rules, as `space.Space` is for plain ones."""
    return index(mazes, reach)


def query[Function: Callable[..., Any]](function: Function) -> Function:
    """Make `function` a method of `Near` in compiled code, where it may fuse multiply and add."""
    options = {**OPTIONS, "fastmath": {"contract"}}

    @overload_method(types.BaseNamedTuple, function.__name__, jit_options=options, strict=False)
    def choose(near: Any, x: Any, y: Any, dx: Any, dy: Any) -> Any:
        return function if near.instance_class is Near else None

    return function


@register_jitable(**OPTIONS, fastmath=False)
def _unfused(a: float, b: float) -> float:
    """a * b, rounded. Of two products in a sum, LLVM would fuse one or the other by the index."""
    return a * b


@query
def move(near: Near, x: float, y: float, dx: float, dy: float) -> tuple[float, float, bool]:
    to_x, to_y = x + dx, y + dy
    nearest = math.inf
    untested = near.touchable
    while untested:
        (wall_x, wall_y, wall_dx, wall_dy, inverse_square), untested = pop(near, untested)
        off_x, off_y = to_x - wall_x, to_y - wall_y
        along = min(max((off_x * wall_dx + off_y * wall_dy) * inverse_square, 0.0), 1.0)
        off_x, off_y = off_x - along * wall_dx, off_y - along * wall_dy
        nearest = min(nearest, off_x * off_x + off_y * off_y)
    touched = nearest < near.radius * near.radius
    return where(touched, x, to_x), where(touched, y, to_y), touched


@query
def cast(near: Near, x: float, y: float, dx: float, dy: float) -> float:
    closeness = 1.0  # the inverse of the share, so that a wall behind the ray is merely negative
    untested = near.visible
    while untested:
        (wall_x, wall_y, wall_dx, wall_dy, _), untested = pop(near, untested)
        off_x, off_y = wall_x - x, wall_y - y
        side, turn = dx * off_y - dy * off_x, dx * wall_dy - dy * wall_dx
        hit = turn / (off_x * wall_dy - off_y * wall_dx)
        closeness = max(closeness, where(side * (side + turn) <= 0.0, hit, 0.0))
    return 1.0 / closeness


@query
def hides(near: Near, x: float, y: float, dx: float, dy: float) -> bool:
    hidden = x < x
    untested = near.visible
    while untested:
        (wall_x, wall_y, wall_dx, wall_dy, _), untested = pop(near, untested)
        off_x, off_y = wall_x - x, wall_y - y
        side, turn = dx * off_y - dy * off_x, dx * wall_dy - dy * wall_dx
        height = off_x * wall_dy - off_y * wall_dx
        hidden = hidden | ((side * (side + turn) <= 0.0) & (height * (height - turn) < 0.0))
    return hidden


@query
def fan(near: Near, x: float, y: float, dx: float, dy: float) -> tuple[float, ...]:
    """Six casts for one division a wall.

    In the frame of (dx, dy) the rays are the axes and diagonals, and opposite rays share a test:
    the largest closeness belongs to one and the smallest to the other.
    """
    front = left = 1.0
    back = right = -1.0
    front_left = front_right = DIAGONAL
    untested = near.visible
    while untested:
        (wall_x, wall_y, wall_dx, wall_dy, _), untested = pop(near, untested)
        off_x, off_y = wall_x - x, wall_y - y
        u, v = dx * off_x + dy * off_y, dx * off_y - dy * off_x
        du, dv = dx * wall_dx + _unfused(dy, wall_dy), dx * wall_dy - dy * wall_dx
        end_u, end_v = u + du, v + dv
        inverse = 1.0 / (off_x * wall_dy - off_y * wall_dx)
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
