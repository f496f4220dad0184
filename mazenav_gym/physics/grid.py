"""A grid whose cells list the walls that matter there, so that a step costs alike in any maze."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mazenav_gym.mazes.checks import Wall
from mazenav_gym.physics.shadows import visible

FIELDS = 5  # of a wall in a table: (x, y, dx, dy, 1 / length²)
CELL = np.dtype([(name, np.int64) for name in ("first", "touchable", "visible")])
FEW_WALLS = 31  # two sets of them fit in a number's bits
FEW_CELLS = 2**13  # so that the table of those sets stays in the processor's cache
MOST_ENTRIES = 800_000  # past this, smaller cells would take too much time and memory
MOST_SCREENED = 100_000  # entries; past this, finding the hidden ones costs more than it saves
TINY = 1e-300  # stands in for the squared length of a wall that has none
HALF_SIDE, HALF_DIAGONAL = 0.501, 0.71  # rounded up, which leaves a margin for rounding errors


class Reach(NamedTuple):
    """How far a robot extends, and sees; and how far from where it was a step's queries begin."""

    radius: float
    sight: float
    stride: float


class Frame(NamedTuple):
    """Where the cells lie. They are numbered by maze, row and column."""

    left: float
    top: float
    side: float
    columns: float
    rows: float


class Few(NamedTuple):
    """One small maze. All robots test any wall that one of them needs: that saves copying."""

    walls: np.ndarray
    cells: np.ndarray
    """A bit for each wall that can be touched, and above `FEW_WALLS` for each that can be seen."""
    frame: Frame
    radius: float


class Many(NamedTuple):
    """Each robot tests the walls of its own cell."""

    walls: np.ndarray
    """Each cell's, those to touch first, one cell after another."""
    cells: np.ndarray
    """Where each one's walls begin, and how many of them can be touched, and seen."""
    frame: Frame
    radius: float
    longest: int


class _Entries(NamedTuple):
    """Each says that a wall is within reach of a cell, and how far it is from the cell's centre."""

    wall: np.ndarray
    column: np.ndarray
    row: np.ndarray
    distance: np.ndarray

    def take(self, rows: np.ndarray) -> _Entries:
        return _Entries(*(column[rows] for column in self))


def index(mazes: Sequence[Sequence[Wall]], reach: Reach) -> Few | Many:
    ends = np.array([wall for walls in mazes for wall in walls], float).reshape(-1, 4)
    few = len(mazes) == 1 and len(ends) <= FEW_WALLS
    if few:
        frame, listed = _subdivide(ends, reach, reach.radius, FEW_CELLS)
    else:  # larger cells, since entering one costs a copy
        frame, listed = _subdivide(ends, reach, 4 * reach.radius, MOST_ENTRIES // len(mazes))
    maze = np.repeat(np.arange(len(mazes)), [len(own) for own in mazes])[listed.wall]
    cell = (maze * int(frame.rows) + listed.row) * int(frame.columns) + listed.column
    touchable = listed.distance <= reach.radius + reach.stride + HALF_DIAGONAL * frame.side
    if len(cell) <= MOST_SCREENED:
        kept = touchable | _visible(ends, listed, cell, frame, reach.stride)
        listed, cell, touchable = listed.take(kept), cell[kept], touchable[kept]
    spans, size = ends[:, 2:] - ends[:, :2], int(len(mazes) * frame.rows * frame.columns)
    walls = np.column_stack([ends[:, :2], spans, _inverse_squares(*spans.T)])
    if few:
        sets = np.zeros(size, np.int64)
        np.add.at(sets, cell, (touchable | np.int64(1 << FEW_WALLS)) << listed.wall)
        return Few(walls.ravel(), sets, frame, float(reach.radius))
    cells, counts = np.empty(size, CELL), np.bincount(cell, minlength=size)
    cells["first"], cells["visible"] = FIELDS * (counts.cumsum() - counts), counts
    cells["touchable"] = np.bincount(cell[touchable], minlength=size)
    walls = walls[listed.wall[np.argsort(2 * cell + ~touchable)]]
    return Many(walls.ravel(), cells, frame, float(reach.radius), int(counts.max()))


def _visible(
    ends: np.ndarray, listed: _Entries, cell: np.ndarray, frame: Frame, stride: float
) -> np.ndarray:
    x = frame.left + (listed.column + 0.5) * frame.side
    y = frame.top + (listed.row + 0.5) * frame.side
    walls = ends.T[:, listed.wall] - (x, y, x, y)
    return visible(walls, cell, listed.distance, stride + HALF_SIDE * frame.side)


def _subdivide(
    ends: np.ndarray, reach: Reach, widest: float, most_cells: int
) -> tuple[Frame, _Entries]:
    """Halve the cells until they are no wider than `widest`, or would be too many."""
    corners = ends.reshape(-1, 2) if len(ends) else np.zeros((1, 2))
    rim = reach.stride + reach.sight
    corner, span = corners.min(0) - rim, np.ptp(corners, axis=0) + 2 * rim
    side = 2.0 ** math.ceil(math.log2(span.max()))
    listed = _Entries(np.arange(len(ends)), *np.zeros((3, len(ends)), int))
    while side > widest:
        if np.ceil(2 * span / side).prod() > most_cells or len(listed.wall) > MOST_ENTRIES:
            break
        side /= 2
        listed = _split(listed, ends - np.tile(corner, 2), span, side, rim)
    return Frame(*map(float, (*corner, side, *np.ceil(span / side)))), listed


def _split(
    listed: _Entries, ends: np.ndarray, span: np.ndarray, side: float, reach: float
) -> _Entries:
    """Cut each cell into four of this `side`, which keep the walls that they can reach."""
    x, y, end_x, end_y = ends.T[:, listed.wall]
    dx, dy = end_x - x, end_y - y
    inverse_square = _inverse_squares(dx, dy)
    quarters = []
    for right, down in np.ndindex(2, 2):
        column, row = 2 * listed.column + right, 2 * listed.row + down
        off_x, off_y = (column + 0.5) * side - x, (row + 0.5) * side - y
        along = np.clip((off_x * dx + off_y * dy) * inverse_square, 0, 1)
        distance = np.sqrt((off_x - along * dx) ** 2 + (off_y - along * dy) ** 2)
        inside = (column * side < span[0]) & (row * side < span[1])
        kept = inside & (distance <= reach + HALF_DIAGONAL * side)
        quarters.append(_Entries(listed.wall, column, row, distance).take(kept))
    return _Entries(*map(np.concatenate, zip(*quarters, strict=True)))


def _inverse_squares(dx: np.ndarray, dy: np.ndarray) -> np.ndarray:
    return 1 / np.maximum(dx * dx + dy * dy, TINY)
