"""A picture of a task, with robots and their trails and senses, or with clouds of points."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pygame

from mazenav_gym.arithmetic import State
from mazenav_gym.drawing.canvas import INK, LINE_HEIGHT, MARGIN, PAPER, Canvas, Colour, tint
from mazenav_gym.tasks.robot import COS, FITNESS, SIN, SUCCESS, X, Y
from mazenav_gym.tasks.sights import Scenery, Senses, Spot
from mazenav_gym.tasks.task import Task

SIDE = 480
ROBOTS = ((0, 114, 178), (213, 94, 0), (170, 90, 160), (86, 180, 233), (150, 120, 40))
GOAL, LIGHT, SENSOR, FAINT = (0, 158, 115), (240, 180, 20), (220, 90, 90), (130, 134, 142)
QUARTER = np.linspace(-math.pi / 4, math.pi / 4, 12)


class Robot(NamedTuple):
    state: State
    trail: Sequence[tuple[float, float]] | np.ndarray
    """Its position after the reset and after every step since."""
    name: str = ""


def natural_size(task: Task, caption_lines: int = 1) -> tuple[int, int]:
    left, top, right, bottom = task.scenery().extent
    shape = min(max((bottom - top) / (right - left), 0.5), 1.0)
    width = round(SIDE / math.sqrt(shape) / 2) * 2
    height = (width - 2 * MARGIN) * shape + 2 * MARGIN + caption_lines * LINE_HEIGHT
    return width, round(height / 2) * 2


def draw_robots(
    task: Task, robots: Sequence[Robot], size: tuple[int, int], notes: Sequence[str] = ()
) -> pygame.Surface:
    """The camera widens to hold every trail. With several robots, the scenery is the first's."""
    scenery, trails = task.scenery(robots[0].state), np.concatenate([r.trail for r in robots])
    canvas = _canvas(scenery, task.reach.radius, size, trails, len(robots) + len(notes))
    senses = [task.senses(robot.state) for robot in robots]
    for robot, sensed in zip(robots, senses, strict=True):
        _radar(canvas, robot.state, sensed.bearings, task.reach.radius)
    _scenery(canvas, scenery, task.reach.radius)
    captions = []
    for number, (robot, sensed) in enumerate(zip(robots, senses, strict=True)):
        colour = ROBOTS[number % len(ROBOTS)]
        _robot(canvas, robot, sensed, task.reach.radius, colour)
        if sensed.gauge is not None:
            canvas.gauge(number, sensed.gauge, LIGHT)
        captions.append((_caption(robot, sensed), colour if len(robots) > 1 else INK))
    return canvas.finish([*captions, *((note, FAINT) for note in notes)])


def draw_search(
    task: Task,
    population: np.ndarray,
    archive: np.ndarray,
    size: tuple[int, int],
    notes: Sequence[str],
) -> pygame.Surface:
    """Where the population and the archive ended: each has shape (points, 2)."""
    scenery = task.scenery()
    canvas = _canvas(
        scenery, task.reach.radius, size, np.concatenate([population, archive]), len(notes)
    )
    canvas.dots(archive, tint(ROBOTS[1], 0.55), 1.5)
    if task.maze_count == 1:  # the points of a list's episodes belong to no one maze
        _scenery(canvas, scenery, task.reach.radius)
    canvas.dots(population, ROBOTS[0], 2.5)
    return canvas.finish([(note, FAINT if line else INK) for line, note in enumerate(notes)])


def _canvas(
    scenery: Scenery, radius: float, size: tuple[int, int], points: np.ndarray, caption_lines: int
) -> Canvas:
    points = np.array([*points, *(spot.centre for spot in scenery.spots)])
    low = np.minimum(scenery.extent[:2], points.min(0) - radius)
    high = np.maximum(scenery.extent[2:], points.max(0) + radius)
    return Canvas(size, (*low, *high), scenery.y_up, caption_lines)


def _scenery(canvas: Canvas, scenery: Scenery, radius: float) -> None:
    for spot in scenery.spots:
        SPOTS[spot.kind](canvas, spot)
    canvas.bars(scenery.walls, INK, min(max(canvas.scale * radius / 8, 0.5), 3))


def _goal(canvas: Canvas, spot: Spot) -> None:
    canvas.disc(spot.centre, spot.radius, tint(GOAL, 1 if spot.taken else 0.4))
    canvas.disc(spot.centre, spot.radius, GOAL, outline=2)


def _light(canvas: Canvas, spot: Spot) -> None:
    if spot.taken:
        canvas.disc(spot.centre, spot.radius / 4, FAINT, outline=1)
    else:
        canvas.disc(spot.centre, spot.radius, tint(LIGHT, 0.2))
        canvas.disc(spot.centre, spot.radius / 4, LIGHT)


SPOTS = {"goal": _goal, "light": _light}


def _radar(canvas: Canvas, state: State, bearings: Sequence[float], radius: float) -> None:
    """A wedge for each goal. Later ones are smaller and darker, so that none hides another."""
    for lateness, bearing in zip(np.linspace(0, 1, len(bearings)), bearings, strict=True):
        reach, colour = (2.6 - 0.7 * lateness) * radius, tint(GOAL, 0.25 + 0.25 * lateness)
        canvas.wedge((state[X], state[Y]), reach, bearing + QUARTER, colour)


def _robot(canvas: Canvas, robot: Robot, senses: Senses, radius: float, colour: Colour) -> None:
    canvas.disc(robot.trail[0], radius, FAINT, outline=1)
    canvas.line(robot.trail, tint(colour, 0.7), 2)
    for ray in senses.rays:
        canvas.line([ray.start, ray.end], tint(SENSOR, 0.6), 1)
        if ray.hit:
            canvas.dots([ray.end], SENSOR, 2.5)
    x, y, nose = robot.state[X], robot.state[Y], 0.8 * radius
    canvas.disc((x, y), radius, colour)
    canvas.bars([(x, y, x + nose * robot.state[COS], y + nose * robot.state[SIN])], PAPER, 2.5)


def _caption(robot: Robot, senses: Senses) -> str:
    parts = (
        robot.name,
        f"step {len(robot.trail) - 1}",
        f"fitness {robot.state[FITNESS]:.4g}",
        senses.note,
        "solved" if robot.state[SUCCESS] else "",
    )
    return "   ".join(filter(None, parts))
