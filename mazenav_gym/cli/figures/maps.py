"""A task's map, as the plane on which a figure is drawn."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import gymnasium
import numpy as np
import scipy
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from PIL import Image, ImageDraw

import mazenav_gym
from mazenav_gym.arithmetic import State
from mazenav_gym.mazes.checks import Box, Point
from mazenav_gym.tasks.navigation import Navigation
from mazenav_gym.tasks.sights import Scenery
from mazenav_gym.tasks.task import Task
from search.figures.style import INK, Size, new_figure

GOAL, LIGHT, FLOOR = "#009E73", "#F0B414", "#EEEEE8"
MARGIN = 0.03  # of the longer side
FARTHEST = 0.25  # the view widens by at most this many sides, to take in points beyond the map
FLOOR_PIXELS = 1200


def task_of(description: Mapping[str, Any] | None) -> Task | None:
    """The task of a stored environment, if it is one of ours. Its wrappers do not matter."""
    if not description or description["id"] not in mazenav_gym.IDS:
        return None
    return gymnasium.make(description["id"], **description["kwargs"]).get_wrapper_attr("task")


@dataclass(frozen=True)
class Map:
    """With a `state`, it shows that episode's maze and lights."""

    task: Task
    state: State | None = None
    farthest: float = FARTHEST

    @classmethod
    def of(cls, description: Mapping[str, Any]) -> Map | None:
        """None unless all of an environment's episodes have one map."""
        task = task_of(description)
        return cls(task) if task and task.maze_count == 1 else None

    @cached_property
    def scenery(self) -> Scenery:
        return self.task.scenery(self.state)

    @property
    def aspect(self) -> float:
        left, top, right, bottom = self.scenery.extent
        return min(max((bottom - top) / (right - left), 0.4), 1.5)

    @property
    def viable_box(self) -> Box | None:
        """Where a robot must end to be viable, if that is what decides."""
        if not isinstance(self.task, Navigation) or len(self.scenery.spots) > 1:
            return None
        box = self.task.mazes[0].viable_box
        return box if np.isfinite(box).all() else None

    def place(self, behaviour: np.ndarray, fitness: np.ndarray) -> np.ndarray:
        """A behaviour made of positions ends with the final one."""
        return behaviour[:, -2:]

    def view(self, points: np.ndarray) -> np.ndarray:
        """The lowest and the highest corner of what is shown."""
        corners = np.reshape(self.scenery.extent, (2, 2))
        side = np.ptp(corners, axis=0).max()
        near = points.clip(corners[0] - self.farthest * side, corners[1] + self.farthest * side)
        shown = np.concatenate([corners, near])
        return np.array([shown.min(0) - MARGIN * side, shown.max(0) + MARGIN * side])

    def draw_background(self, axes: Axes, points: np.ndarray) -> None:
        """The floor and the walls, the start as a ring, goals as stars and lights as discs."""
        scenery, (low, high) = self.scenery, self.view(points)
        if scenery.start and (floor := _floor(scenery, scenery.start)):
            axes.contourf(*floor, [0.5, 1.5], colors=FLOOR, zorder=0)
        robots_across = (high - low).max() / self.task.reach.radius
        width = min(max(120 / robots_across, 0.2), 1.2)
        walls = list(np.reshape(scenery.walls, (-1, 2, 2)))
        axes.add_collection(LineCollection(walls, colors=INK, linewidths=width, capstyle="round"))
        if scenery.start:
            axes.plot(*scenery.start, "o", ms=8, mfc="white", mec=INK, mew=1.3, zorder=3)
        for spot in scenery.spots:
            colour = GOAL if spot.kind == "goal" else LIGHT
            axes.add_patch(Circle(spot.centre, spot.radius, color=colour, alpha=0.2, linewidth=0))
            if spot.kind == "goal":
                axes.plot(*spot.centre, "*", ms=12, mfc=colour, mec=INK, mew=0.6, zorder=3)
            else:
                axes.plot(*spot.centre, "o", mfc="white" if spot.taken else colour, mec=colour)
        bottom, top = (low[1], high[1]) if scenery.y_up else (high[1], low[1])
        axes.set(xlim=(low[0], high[0]), ylim=(bottom, top), aspect="equal")
        axes.set_axis_off()

    def figure(self, size: Size = None) -> Figure:
        """The map alone."""
        figure, (axes,) = new_figure(size, (4.5, 4.5 * self.aspect))
        self.draw_background(axes, np.empty((0, 2)))
        return figure


def _floor(scenery: Scenery, start: Point) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """(x, y, whether walls leave it open to the start). None if they do not close the start in.

    A grid's blocks are only outlines, which without this look the same as its corridors.
    """
    corners = np.reshape(scenery.extent, (2, 2))
    pixel = np.ptp(corners, axis=0).max() / FLOOR_PIXELS
    origin = corners[0] - 3 * pixel
    width, height = ((corners[1] - origin) / pixel).astype(int) + 4
    image = Image.new("1", (width, height), 1)
    pen = ImageDraw.Draw(image)
    for wall in (np.reshape(scenery.walls, (-1, 2, 2)) - origin) / pixel:
        pen.line(wall.round().ravel().tolist(), 0)
    regions, _ = scipy.ndimage.label(np.asarray(image))
    column, row = ((start - origin) / pixel).round().astype(int)
    if regions[row, column] in (0, regions[0, 0]):
        return None
    x, y = origin[0] + pixel * np.arange(width), origin[1] + pixel * np.arange(height)
    return x, y, regions == regions[row, column]
