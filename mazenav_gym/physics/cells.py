"""A compiled world for mazes of square cells, whose walls are bits of the robot's own state.

Every episode can then have another maze, with no table to build. When a robot enters a cell, the
walls that it may see from there are listed at the end of its state, for `walls.py` to query.

The cells around a robot are a bitboard: 7 rows of 7 bits and a spare one, with its own in the
middle.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from mazenav_gym.arithmetic import State, differing, floor, largest, read, rule, write
from mazenav_gym.mazes.generator import Layout
from mazenav_gym.mazes.grid import CELL
from mazenav_gym.physics.grid import FIELDS

SIGHT = 3  # cells: a ray of 100 crosses at most this many lines each way
EAST, SOUTH = 1, 8  # bits from one cell of a bitboard to the next
ROW, COLUMN = 0x7F, 0x01_01_01_01_01_01_01
BOARD, MIDDLE = ROW * COLUMN, 1 << SIGHT * (EAST + SOUTH)
FARTHEST = 4  # moves to a cell whose far walls can be within 100
WORD, OVERLAP = 32, 8  # a number repeats the next one's first bits, so that one holds any row

# What a robot holds at the end of its state. Each of 12 lines has up to 4 unbroken walls.
HELD_CELL, TOUCHABLE, VISIBLE, WALLS = range(4)
ROOM = WALLS + FIELDS * 12 * 4


class Cells(NamedTuple):
    size: int
    north: int
    west: int
    """Where the bits of the walls on that side of each cell begin in a state."""
    radius: float


def words(size: int) -> int:
    """How many numbers hold a bit for each cell, with the border and the margin around it."""
    return (size + 2 * SIGHT + 1) * (size + 1) // WORD + 1


def pack(layout: Layout) -> list[float]:
    """The numbers that hold the north walls, and then those that hold the west walls."""
    size, count = layout.size, words(layout.size)
    bits = np.zeros((2, (count + 1) * WORD), bool)
    first = SIGHT * (size + 2)
    walls = bits[:, first : first + (size + 1) ** 2].reshape(2, size + 1, size + 1)
    walls[:] = True
    walls[:, :size, :size] = layout.north, layout.west
    whole = np.packbits(bits, 1, bitorder="little").view("<u4")
    return (whole[:, :-1] + whole[:, 1:] % (1 << OVERLAP) * float(1 << WORD)).ravel().tolist()


@rule
def cell_at(size: int, x: float, y: float) -> float:
    """The number of a point's cell. A row has one number to spare, for the east border."""
    column = min(size - 1.0, max(0.0, x / CELL))
    row = min(size - 1.0, max(0.0, y / CELL))
    return floor(row) * (size + 1.0) + floor(column)


@rule
def hold_walls(world: Cells, x: float, y: float, state: State) -> tuple[int, int, int]:
    """Bring the lists up to date. Returns where they begin, and the two counts of a `Near`.

    A list serves rays that begin in its cell, and moves that begin there.
    """
    room, cell = len(state) - ROOM, cell_at(world.size, x, y)
    moved = differing(cell, state[room + HELD_CELL])
    state[room + HELD_CELL] = cell
    while moved:
        _list_walls(world, state, room, trailing_zeros(moved))
        moved &= moved - 1
    touchable, visible = largest(state[room + TOUCHABLE]), largest(state[room + VISIBLE])
    return room + WALLS, int(touchable), int(visible)


@rule
def _list_walls(world: Cells, state: State, room: int, lane: int) -> None:
    cell, pitch = int(read(state, room + HELD_CELL, lane)), world.size + 1
    north = west = 0
    for row in range(2 * SIGHT + 1):
        word, bit = (cell + row * pitch) // WORD, (cell + row * pitch) % WORD
        north |= (int(read(state, world.north + word, lane)) >> bit & ROW) << SOUTH * row
        west |= (int(read(state, world.west + word, lane)) >> bit & ROW) << SOUTH * row
    north, west = _in_sight(north, west)
    # Only the four lines that bound the robot's own cell can be touched, so they come first.
    close_north, close_west = 0x101 * ROW << SIGHT * SOUTH, 0b11 * COLUMN << SIGHT
    corner = cell % pitch - SIGHT, cell // pitch - SIGHT
    end = room + WALLS
    for count, level, upright in (
        (TOUCHABLE, north & close_north, west & close_west),
        (VISIBLE, north & ~close_north, west & ~close_west),
    ):
        end = _write_walls(state, end, lane, corner, level, EAST)
        end = _write_walls(state, end, lane, corner, upright, SOUTH)
        write(state, room + count, lane, (end - room - WALLS) // FIELDS)


@rule
def _in_sight(north: int, west: int) -> tuple[int, int]:
    """The walls that a ray may meet. It passes from cell to cell within one quadrant."""
    south_east = south_west = north_east = north_west = MIDDLE
    for _ in range(FARTHEST):
        south_east |= (south_east << SOUTH & ~north | south_east << EAST & ~west) & BOARD
        south_west |= (south_west << SOUTH & ~north | (south_west & ~west) >> EAST) & BOARD
        north_east |= ((north_east & ~north) >> SOUTH | north_east << EAST & ~west) & BOARD
        north_west |= ((north_west & ~north) >> SOUTH | (north_west & ~west) >> EAST) & BOARD
    level = (south_east | south_west) << SOUTH | north_east | north_west
    upright = (south_east | north_east) << EAST | south_west | north_west
    return north & level & ~ROW, west & upright & ~COLUMN


@rule
def _write_walls(
    state: State, end: int, lane: int, corner: tuple[int, int], board: Any, along: int
) -> int:
    """Append a wall for each unbroken run of a bitboard's bits. Returns the list's new end."""
    line, starts = ROW if along == EAST else COLUMN, board & ~(board << along)
    while starts:
        first = trailing_zeros(starts)
        length = float(CELL * (trailing_zeros(~(board >> first) & (line | line << along)) // along))
        write(state, end, lane, CELL * (corner[0] + first % SOUTH))
        write(state, end + 1, lane, CELL * (corner[1] + first // SOUTH))
        write(state, end + 2, lane, length if along == EAST else 0.0)
        write(state, end + 3, lane, 0.0 if along == EAST else length)
        write(state, end + 4, lane, 1.0 / (length * length))
        starts, end = starts & starts - 1, end + FIELDS
    return end
