"""Reading the grid in compiled code: `world.around(maze, x, y)`, and the walls that it lists."""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import overload, overload_method

from mazenav_gym.arithmetic import OPTIONS, floor, largest, look_up, rule, union
from mazenav_gym.physics.grid import FEW_WALLS, TINY, Few, Frame, Many


class Near(NamedTuple):
    """The walls that matter within a stride of a place. Take them with `pop`, until 0 is left."""

    walls: np.ndarray
    first: Any
    """Where each robot's list begins, with two counts below; under `Few`, None, with two sets."""
    touchable: int
    visible: int
    radius: float


@overload_method(types.BaseNamedTuple, "around", jit_options=OPTIONS, strict=False)
def _compile_around(world: Any, maze: Any, x: Any, y: Any) -> Any:
    readers: dict[type, Any] = {Few: _shared_sets, Many: _own_lists}
    return readers.get(world.instance_class)


def _shared_sets(world: Few, maze: float, x: float, y: float) -> Near:
    sets = union(world.cells, _cell(world.frame, 0.0, x, y))
    return Near(world.walls, None, sets % (1 << FEW_WALLS), sets >> FEW_WALLS, world.radius)


def _own_lists(world: Many, maze: float, x: float, y: float) -> Near:
    first, touchable, visible, _ = look_up(world.cells, _cell(world.frame, maze, x, y))
    return Near(world.walls, first, int(largest(touchable)), int(largest(visible)), world.radius)


@rule
def _cell(frame: Frame, maze: float, x: float, y: float) -> float:
    """Beyond the grid no wall is in sight, so any cell serves."""
    cells_a_unit = 1.0 / frame.side
    column = min(frame.columns - 1.0, max(0.0, (x - frame.left) * cells_a_unit))
    row = min(frame.rows - 1.0, max(0.0, (y - frame.top) * cells_a_unit))
    return (maze * frame.rows + floor(row)) * frame.columns + floor(column)


def pop(near: Near, left: int) -> tuple[tuple[float, ...], int]:
    """In compiled code: a wall as (x, y, dx, dy, 1 / length²), and what is left after it."""
    raise NotImplementedError


@overload(pop, jit_options=OPTIONS, strict=False)
def _compile_pop(near: Any, left: Any) -> Any:
    return _pop_shared if near.types[1] == types.none else _pop_own


def _pop_shared(near: Near, left: int) -> tuple[tuple[float, ...], int]:
    wall = near.walls[np.uintp(trailing_zeros(left))]
    return (wall[0], wall[1], wall[2], wall[3], wall[4]), left & (left - 1)


def _pop_own(near: Near, left: int) -> tuple[tuple[float, ...], int]:
    # Moving the table, not `first`, lets the robots' addresses be worked out once for all walls.
    x, y, dx, dy = look_up(near.walls[left - 1 :], near.first)
    return (x, y, dx, dy, 1.0 / max(dx * dx + dy * dy, TINY)), left - 1
