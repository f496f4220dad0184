"""Which walls cannot be seen from anywhere in a square, because another wall is in the way."""

import numpy as np

SCREENS = 4  # a square's nearest walls, which may hide the others
CLEARLY = 1e-3  # behind a screen, so that two walls in one place never hide each other


def visible(
    walls: np.ndarray, square: np.ndarray, distance: np.ndarray, half_side: float
) -> np.ndarray:
    """For each wall: false only if it is hidden from all of its `square`, which is a number.

    `walls` has shape (4, n): both ends of each, from the centre of its square.
    """
    order = np.lexsort((distance, square))
    walls, square = walls.take(order, 1), square[order]
    ranks, seen = np.arange(len(order)) - square.searchsorted(square), np.ones(len(order), bool)
    for screen in range(SCREENS):
        rows = np.flatnonzero(seen & (ranks > screen))
        screens = walls.take(rows - ranks[rows] + screen, 1)
        seen[rows] = ~_hidden(walls.take(rows, 1), screens, half_side)
    return seen[order.argsort()]


def _hidden(walls: np.ndarray, screens: np.ndarray, half_side: float) -> np.ndarray:
    """A wall is hidden if both its ends are: behind the screen, and within its two edges."""
    start, end = screens[:2], screens[2:]
    facing, along = _side_of_square(start, end, half_side), end - start
    depths = [-facing * _cross(along, point - start) for point in (walls[:2], walls[2:])]
    hidden = (np.minimum(*depths) >= 0) & (np.maximum(*depths) > CLEARLY * abs(along).sum(0))
    behind = np.flatnonzero(hidden)
    start, end, facing = start.take(behind, 1), end.take(behind, 1), facing[behind]
    for point in (walls[:2].take(behind, 1), walls[2:].take(behind, 1)):
        for first, second in ((start, point), (point, end)):
            joined = (first == second).all(0)
            hidden[behind] &= joined | (_side_of_square(first, second, half_side) == facing)
    return hidden


def _side_of_square(first: np.ndarray, second: np.ndarray, half_side: float) -> np.ndarray:
    """1 or -1 for the side of the line through two points on which all of the square is, or 0."""
    cross = _cross(first, second)
    return np.sign(cross) * (abs(cross) > half_side * abs(second - first).sum(0))


def _cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first[0] * second[1] - first[1] * second[0]
