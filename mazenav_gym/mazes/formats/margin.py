"""The blank margin around a drawn maze, which must not be a way round the outside."""

from collections.abc import Sequence

import numpy as np
import scipy  # its parts load on first use
from PIL import Image, ImageDraw

from mazenav_gym.mazes.checks import MazeError
from mazenav_gym.mazes.grid import SQUARE

WALLED = 0.7  # the share of its outline that must be wall, for a maze to have an outside
ROOMY = 0.1  # the share of a maze that a passage must cover, to count as the way through it


def closed_margin(
    walls: np.ndarray, blank: np.ndarray, ends: Sequence[tuple[int, int]]
) -> np.ndarray:
    """`walls`, and the margin too if one could leave the maze by it but need not.

    Args:
        walls, blank: (rows, columns) the cells that are wall, and those with nothing drawn.
        ends: the start's cell and then the goals', as (row, column).
    """
    inside = _hull(walls)
    outline = inside & ~scipy.ndimage.binary_erosion(inside)
    if inside.all() or not inside.any() or walls[outline].mean() < WALLED:
        return walls
    if blank[~inside].mean() < 0.5:  # it was drawn as floor
        return walls
    areas, _ = scipy.ndimage.label(inside & ~walls)
    start, *goals = (areas[end] if inside[end] else None for end in ends)
    doors = outline & ~walls
    if start and all(goal == start for goal in goals) and (doors & (areas == start)).any():
        return walls | ~inside
    if start is None and None in goals:
        largest = areas == np.bincount(areas.ravel(), minlength=2)[1:].argmax() + 1
        free, _ = scipy.ndimage.label(~inside & ~walls)
        joined = any(free[end] == free[ends[0]] for end in ends[1:])
        _, count = scipy.ndimage.label(doors & largest, SQUARE)
        if joined and count > 1 and largest.sum() > ROOMY * inside.sum():
            raise MazeError(
                "the start and a goal are both in the margin, so the way goes round the outside: "
                "move them into the maze, or draw a wall round the margin if it is floor"
            )
    return walls


def _hull(walls: np.ndarray) -> np.ndarray:
    """The cells within the walls' convex hull."""
    rows = np.flatnonzero(walls.any(1))
    if len(rows) < 2:
        return np.zeros_like(walls)
    left, right = walls[rows].argmax(1), walls.shape[1] - 1 - walls[rows, ::-1].argmax(1)
    points = np.column_stack([np.concatenate([left, right]), np.tile(rows, 2)])
    corners = points[scipy.spatial.ConvexHull(points, qhull_options="QJ").vertices]
    image = Image.new("1", walls.shape[::-1])
    ImageDraw.Draw(image).polygon(corners.ravel().tolist(), fill=1)
    return np.asarray(image) | walls
