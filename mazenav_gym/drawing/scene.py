"""A picture of a task, with robots and their trails and senses, or with clouds of points."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pygame

from mazenav_gym.arithmetic import State
from mazenav_gym.drawing.canvas import INK, LINE_HEIGHT, MARGIN, PAPER, Canvas, tint
from mazenav_gym.tasks import light_eating as lights
from mazenav_gym.tasks import navigation
from mazenav_gym.tasks.robot import COS, FITNESS, SIN, SUCCESS, Task, X, Y

SIDE = 480
ROBOTS = ((0, 114, 178), (213, 94, 0), (170, 90, 160), (86, 180, 233), (150, 120, 40))
GOAL, LIGHT, SENSOR, FAINT = (0, 158, 115), (240, 180, 20), (220, 90, 90), (130, 134, 142)


class Robot(NamedTuple):
    state: State
    trail: Sequence[tuple[float, float]] | np.ndarray
    """Its position after the reset and after every step since."""
    name: str = ""


def natural_size(task: Task, caption_lines: int = 1) -> tuple[int, int]:
    left, top, right, bottom = task.extent
    shape = min(max((bottom - top) / (right - left), 0.5), 1.0)
    width = round(SIDE / math.sqrt(shape) / 2) * 2
    height = (width - 2 * MARGIN) * shape + 2 * MARGIN + caption_lines * LINE_HEIGHT
    return width, round(height / 2) * 2


def draw_robots(
    task: Task, robots: Sequence[Robot], size: tuple[int, int], notes: Sequence[str] = ()
) -> pygame.Surface:
    """The camera widens to hold every trail. With several robots, the lights are the first's."""
    canvas = _canvas(
        task, size, np.concatenate([r.trail for r in robots]), len(robots) + len(notes)
    )
    in_maze = isinstance(task.rules, navigation.Rules)
    captions = []
    for robot in robots if in_maze else ():
        _radar(canvas, task, robot.state)
    _world(canvas, task, robots[0].state)
    for number, robot in enumerate(robots):
        colour, state = ROBOTS[number % len(ROBOTS)], robot.state
        canvas.disc(robot.trail[0], task.radius, FAINT, outline=1)
        canvas.line(robot.trail, tint(colour, 0.7), 2)
        caption = (
            f"{robot.name}   step {len(robot.trail) - 1}   fitness {state[FITNESS]:.4g}".strip()
        )
        if in_maze:
            _rangefinders(canvas, state)
        else:
            _sonars(canvas, state)
            canvas.gauge(number, state[lights.ENERGY] / (2 * lights.START_ENERGY), LIGHT)
            caption += (
                f"   ate {state[lights.EATEN]:.0f}   energy {max(state[lights.ENERGY], 0) / 10:.0f}"
            )
        canvas.disc((state[X], state[Y]), task.radius, colour)
        canvas.bar((state[X], state[Y]), _ahead(state, 0.8 * task.radius, 0), PAPER, 2.5)
        captions.append(
            (caption + ("   solved" if state[SUCCESS] else ""), colour if len(robots) > 1 else INK)
        )
    return canvas.finish([*captions, *((note, FAINT) for note in notes)])


def draw_search(
    task: Task,
    population: np.ndarray,
    archive: np.ndarray,
    size: tuple[int, int],
    notes: Sequence[str],
) -> pygame.Surface:
    """Where the population and the archive ended: each has shape (points, 2)."""
    canvas = _canvas(task, size, np.concatenate([population, archive]), len(notes))
    canvas.dots(archive, tint(ROBOTS[1], 0.55), 1.5)
    _world(canvas, task, None)
    canvas.dots(population, ROBOTS[0], 2.5)
    return canvas.finish([(note, FAINT if line else INK) for line, note in enumerate(notes)])


def _canvas(task: Task, size: tuple[int, int], points: np.ndarray, caption_lines: int) -> Canvas:
    low = np.minimum(task.extent[:2], points.min(0) - task.radius)
    high = np.maximum(task.extent[2:], points.max(0) + task.radius)
    # In the light room y points up, so that the left wheel is on the left.
    return Canvas(size, (*low, *high), isinstance(task.rules, lights.Rules), caption_lines)


def _world(canvas: Canvas, task: Task, state: State | None) -> None:
    if isinstance(rules := task.rules, navigation.Rules):
        for number, goal in enumerate(rules.goals[: rules.goal_count]):
            reached = state is not None and state[rules.reached + number]
            canvas.disc(goal, rules.goal_radius, tint(GOAL, 1 if reached else 0.4))
            canvas.disc(goal, rules.goal_radius, GOAL, outline=2)
    elif state is not None:
        for light in range(lights.LIGHTS, lights.TRAJECTORY, 3):
            place = state[light], state[light + 1]
            if state[light + 2]:
                canvas.disc(place, lights.BITE, tint(LIGHT, 0.2))
            canvas.disc(
                place, 0.1, LIGHT if state[light + 2] else FAINT, 0 if state[light + 2] else 1
            )
    for wall in task.walls:
        canvas.bar(wall[:2], wall[2:], INK, min(max(canvas.scale * task.radius / 8, 1), 3))


def _heading(state: State) -> float:
    return math.atan2(state[SIN], state[COS])


def _ahead(state: State, distance: float, degrees: float) -> tuple[float, float]:
    angle = _heading(state) + math.radians(degrees)
    return state[X] + distance * math.cos(angle), state[Y] + distance * math.sin(angle)


def _radar(canvas: Canvas, task: Task, state: State) -> None:
    for goal in range(task.rules.goal_count):
        for part in range(navigation.RADAR_SLICES):
            if state[navigation.RADARS + navigation.RADAR_SLICES * goal + part]:
                angles = _heading(state) + np.radians(np.linspace(-45, 45, 12) + 90 * part)
                radius, colour = (2.6 - 0.7 * goal) * task.radius, tint(GOAL, 0.25 + 0.25 * goal)
                canvas.wedge((state[X], state[Y]), radius, angles, colour)


def _rangefinders(canvas: Canvas, state: State) -> None:
    for number, degrees in enumerate(navigation.RANGE_ANGLES):
        reading = state[navigation.RANGES + number]
        _ray(
            canvas,
            (state[X], state[Y]),
            _ahead(state, reading * navigation.RANGE, degrees),
            reading,
        )


def _sonars(canvas: Canvas, state: State) -> None:
    for sensor, side in enumerate((1, -1)):
        facing, reading = complex(state[COS], state[SIN]), state[lights.SONARS + sensor]
        start = complex(state[X], state[Y]) + facing * complex(
            lights.NOSE, side * lights.SONAR_OFFSET
        )
        end = (
            start
            + facing
            * complex(lights.SONAR_COS, side * lights.SONAR_SIN)
            * reading
            * lights.SONAR_RANGE
        )
        _ray(canvas, (start.real, start.imag), (end.real, end.imag), reading)


def _ray(
    canvas: Canvas, start: tuple[float, float], end: tuple[float, float], reading: float
) -> None:
    canvas.line([start, end], tint(SENSOR, 0.6), 1)
    if reading < 1:
        canvas.dots([end], SENSOR, 2.5)
