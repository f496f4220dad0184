"""The rules of Lehman and Stanley's maze robot: drive, rangefinders, goal radar and fitness."""

import math
from typing import Any, NamedTuple

import numpy as np

from mazenav_gym.arithmetic import State, clamp, rule, where
from mazenav_gym.tasks import noise, robot
from mazenav_gym.tasks.robot import COS, DONE, FITNESS, MAZE, SIN, SUCCESS, VIABLE, X, Y

RANGE = 100.0
RADAR_SLICES = 4
TOP_SPEED = 3.0  # units a step
TOP_SPIN = 3.0  # degrees a step
RADIANS = math.pi / 180
ONE_GOAL_BIAS = 300.0
EACH_GOAL_BIAS = 500.0


class Places(NamedTuple):
    """Where each field begins. The goals and bounds are state, since each episode has its own."""

    speed: int
    spin: int
    rangefinders: int
    radars: int
    flags: int
    closest_squares: int
    closest: int
    goals: int
    goal_square: int
    bounds: int
    trajectory: int


class Rules(NamedTuple):
    at: Places
    sampling: robot.Sampling
    goal_count: int
    deadline: int
    forces: bool
    freezes: bool
    rays: np.ndarray | None
    """(ahead, aside, length) for each rangefinder, or None for the papers' six."""
    sensor_noise: noise.Noise
    motor_noise: noise.Noise
    exploring: Any = None
    """What `random_rules` needs besides."""


@rule
def step(rules: Rules, world: Any, state: State, action: State, steps: int) -> None:
    near = world.around(state[MAZE], state[X], state[Y], state)
    drive(rules, near, state, action)
    sense(rules, near, state, steps)


@rule
def drive(rules: Rules, near: Any, state: State, action: State) -> None:
    turn, propel = noise.motors(rules.motor_noise, state, action)
    at = rules.at
    if rules.forces:
        spin = clamp(state[at.spin] + turn * 0.5, TOP_SPIN)
        speed = clamp(state[at.speed] + propel * 0.5, TOP_SPEED)
    else:
        spin, speed = TOP_SPIN * turn, TOP_SPEED / 2 * (propel + 1.0)
    state[at.spin], state[at.speed] = spin, speed
    robot.advance(near, state, speed, spin * RADIANS, rules.freezes)


@rule
def sense(rules: Rules, near: Any, state: State, steps: int) -> None:
    at = rules.at
    find_ranges(rules.rays, near, state, at.rangefinders)
    noise.blur(rules.sensor_noise, state, at.rangefinders, at.radars)
    done = 1.0
    for goal in range(rules.goal_count):
        done = done * track_goal(at, state, goal)
    state[DONE] = done
    if steps <= rules.deadline:  # with a lone goal, `describe` decides instead
        state[VIABLE] = state[at.flags]
    robot.sample_position(rules.sampling, state, steps, steps + 1)


@rule
def describe(rules: Rules, state: State, steps: int) -> None:
    at = rules.at
    state[FITNESS] = rules.goal_count * EACH_GOAL_BIAS
    for goal in range(rules.goal_count):
        state[at.closest + goal] = math.sqrt(state[at.closest_squares + goal])
        state[FITNESS] = state[FITNESS] - state[at.closest + goal]
    if rules.goal_count == 1:
        x, y = state[X], state[Y]
        dx, dy = state[at.goals] - x, state[at.goals + 1] - y
        left, top = state[at.bounds], state[at.bounds + 1]
        right, bottom = state[at.bounds + 2], state[at.bounds + 3]
        state[FITNESS] = ONE_GOAL_BIAS - math.sqrt(dx * dx + dy * dy)
        state[VIABLE] = (x >= left) & (x <= right) & (y >= top) & (y <= bottom)
    state[SUCCESS] = state[DONE]
    robot.sample_position(rules.sampling, state, steps, rules.sampling.max_steps + 1)


@rule
def find_ranges(rays: np.ndarray | None, near: Any, state: State, first: int) -> None:
    x, y = state[X], state[Y]
    dx, dy = RANGE * state[COS], RANGE * state[SIN]
    if rays is None:
        (
            state[first],
            state[first + 1],
            state[first + 2],
            state[first + 3],
            state[first + 4],
            state[first + 5],
        ) = near.fan(x, y, dx, dy)
    else:
        for ray in range(len(rays)):
            ahead, aside, length = rays[ray, 0], rays[ray, 1], rays[ray, 2]
            share = near.cast(x, y, ahead * dx - aside * dy, ahead * dy + aside * dx)
            state[first + ray] = min(share * length, 1.0)


@rule
def track_goal(at: Places, state: State, goal: int) -> float:
    """Update one goal's radar, closest approach and flag, and return the flag."""
    dx, dy = state[at.goals + 2 * goal] - state[X], state[at.goals + 2 * goal + 1] - state[Y]
    ahead, aside = dx * state[COS] + dy * state[SIN], dy * state[COS] - dx * state[SIN]
    # The slices' borders are the diagonals, so two signs tell the slice.
    falling, rising = ahead - aside, ahead + aside
    radar = at.radars + RADAR_SLICES * goal
    state[radar] = (falling > 0.0) & (rising >= 0.0)
    state[radar + 1] = (falling <= 0.0) & (rising > 0.0)
    state[radar + 2] = (falling < 0.0) & (rising <= 0.0)
    state[radar + 3] = (falling >= 0.0) & (rising < 0.0)
    square = min(state[at.closest_squares + goal], dx * dx + dy * dy)
    reached = where(square < state[at.goal_square], 1.0, 0.0)
    state[at.closest_squares + goal], state[at.flags + goal] = square, reached
    return reached
