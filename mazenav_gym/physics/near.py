"""Reading the grid in compiled code: `world.around(...)`, and the walls that it lists."""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import overload, overload_method

from mazenav_gym.arithmetic import OPTIONS, floor, rule, union
from mazenav_gym.physics.cells import Cells, hold_walls
from mazenav_gym.physics.grid import FEW_WALLS, FIELDS, Few, Frame, Many

# The room past the end of a state in lanes. `MOST` begins with the largest of each count.
CELL, TOUCHABLE, VISIBLE, MOST, WALLS = range(5)


class Near(NamedTuple):
    """The walls that matter within a stride of a place. Take them with `pop`, until 0 is left."""

    walls: Any
    first: Any
    """Where their list begins in `walls`, and the next two are counts; or None, and sets."""
    touchable: int
    visible: int
    radius: float


def room_for(world: Few | Many) -> int:
    return 0 if isinstance(world, Few) else _room(world)


@rule
def _room(world: Many) -> int:
    return WALLS + FIELDS * world.longest


@overload_method(types.BaseNamedTuple, "around", jit_options=OPTIONS, strict=False)
def _compile_around(world: Any, maze: Any, x: Any, y: Any, state: Any) -> Any:
    if world.instance_class is Few:
        return _shared_sets
    if world.instance_class is Cells:
        return _lists_from_bits
    return _own_list if isinstance(x, types.Number) else _held_lists


def _shared_sets(world: Few, maze: float, x: float, y: float, state: Any) -> Near:
    sets = union(world.cells, _cell(world.frame, 0.0, x, y))
    return Near(world.walls, None, sets % (1 << FEW_WALLS), sets >> FEW_WALLS, world.radius)


def _own_list(world: Many, maze: float, x: float, y: float, state: Any) -> Near:
    cell = world.cells[int(_cell(world.frame, maze, x, y))]
    return Near(world.walls, cell.first, cell.touchable, cell.visible, world.radius)


def _lists_from_bits(world: Cells, maze: Any, x: Any, y: Any, state: Any) -> Near:
    first, touchable, visible = hold_walls(world, x, y, state)
    return Near(state, first, touchable, visible, world.radius)


def _held_lists(world: Many, maze: Any, x: Any, y: Any, state: Any) -> Near:
    """Each lane holds a copy of its cell's list, since reading every list at each step is slow.

    A lane with a short list reads on, in walls that it held before or in NaN, and neither matters.
    """
    cell: Any = _cell(world.frame, maze, x, y)
    room = len(state) - _room(world)
    moved = cell.differs(state[room + CELL])
    if moved:
        state[room + CELL] = cell
        while moved:
            _hold(world, state, room, trailing_zeros(moved))
            moved &= moved - 1
        state[room + MOST, 0] = state[room + TOUCHABLE].max()
        state[room + MOST, 1] = state[room + VISIBLE].max()
    touchable, visible = int(state[room + MOST, 0]), int(state[room + MOST, 1])
    return Near(state, room + WALLS, touchable, visible, world.radius)


@rule
def _hold(world: Many, state: Any, room: int, lane: int) -> None:
    cell = world.cells[int(state[room + CELL, lane])]
    state[room + TOUCHABLE, lane], state[room + VISIBLE, lane] = cell.touchable, cell.visible
    for start in range(0, FIELDS * cell.visible, FIELDS):
        row = room + WALLS + start
        (
            state[row, lane],
            state[row + 1, lane],
            state[row + 2, lane],
            state[row + 3, lane],
            state[row + 4, lane],
        ) = _wall(world.walls, cell.first + start)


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
    return _pop_from_set if near.types[1] == types.none else _pop_from_list


def _pop_from_set(near: Near, left: int) -> tuple[tuple[float, ...], int]:
    return _wall(near.walls, FIELDS * trailing_zeros(left)), left & (left - 1)


def _pop_from_list(near: Near, left: int) -> tuple[tuple[float, ...], int]:
    return _wall(near.walls, near.first + FIELDS * (left - 1)), left - 1


@rule
def _wall(walls: Any, first: int) -> tuple[float, ...]:
    at = np.uint32(first)  # unsigned, so that numba need not test for an index from the end
    return walls[at], walls[at + 1], walls[at + 2], walls[at + 3], walls[at + 4]
