"""The rules of the NOVELEAT paper's task: stay alive by eating lights. Lengths are metres."""

import math
from typing import Any, NamedTuple

from mazenav_gym.arithmetic import State, anywhere, clamp, rule, where
from mazenav_gym.tasks import noise, robot
from mazenav_gym.tasks.robot import COS, DONE, FITNESS, MAZE, SIN, SUCCESS, VIABLE, X, Y

SIDE = 7.0
MOST_CHAMBERS = 3
STEP_SECONDS = 0.1
LIGHT_COUNT = 10
BITE = 0.4
BRIGHTNESS = 0.3
NOSE, SONAR_OFFSET, EYE_OFFSET = 0.225, 0.05, 0.175
SONAR_RANGE = 8.0
SONAR_COS, SONAR_SIN = math.cos(math.radians(15)), math.sin(math.radians(15))

# Energy is counted in tenths, so that rounding never decides the last step.
START_ENERGY, STEP_ENERGY, LIGHT_ENERGY, LOW_ENERGY = 200.0, 3.0, 100.0, 100.0
LONGEST_LIFE = int((START_ENERGY + LIGHT_COUNT * LIGHT_ENERGY) / STEP_ENERGY)


class Places(NamedTuple):
    """Where each field begins."""

    age: int
    travelled: int
    energy: int
    eaten: int
    chambers: int
    sonars: int
    eyes: int
    warning: int
    visited: int
    light_x: int
    light_y: int
    lit: int


SIZES = dict.fromkeys(Places._fields, 1) | {
    "sonars": 2,
    "eyes": 2,
    "visited": MOST_CHAMBERS,
    "light_x": LIGHT_COUNT,
    "light_y": LIGHT_COUNT,
    "lit": LIGHT_COUNT,
}
AT = Places(**robot.starts(robot.lay_out(**SIZES)))


class Rules(NamedTuple):
    sampling: robot.Sampling
    chambers: int
    freezes: bool
    sensor_noise: noise.Noise
    motor_noise: noise.Noise


@rule
def step(rules: Rules, world: Any, state: State, action: State, steps: int) -> None:
    left, right = noise.motors(rules.motor_noise, state, action)
    x, y = state[X], state[Y]
    near = world.around(state[MAZE], x, y, state)
    speed, spin = (left + right) * (STEP_SECONDS / 2), (right - left) * (STEP_SECONDS / 2)
    robot.advance(near, state, speed, spin, rules.freezes)
    dx, dy = state[X] - x, state[Y] - y
    state[AT.travelled] = state[AT.travelled] + math.sqrt(dx * dx + dy * dy)
    state[AT.age] = state[AT.age] + 1.0
    meal = eat(state)
    state[AT.eaten] = state[AT.eaten] + meal
    state[AT.energy] = state[AT.energy] + meal * LIGHT_ENERGY - STEP_ENERGY
    sense(rules, near, state, steps)


@rule
def eat(state: State) -> float:
    """Put out the first lit light within reach, and return how many that was."""
    meal = 0.0
    for light in range(LIGHT_COUNT):
        dx, dy = state[AT.light_x + light] - state[X], state[AT.light_y + light] - state[Y]
        bite = where(dx * dx + dy * dy <= BITE * BITE, state[AT.lit + light] * (1.0 - meal), 0.0)
        state[AT.lit + light] = state[AT.lit + light] - bite
        meal = meal + bite
    return meal


@rule
def sense(rules: Rules, near: Any, state: State, steps: int) -> None:
    for sensor in range(2):
        x, y, dx, dy = sonar(state, sensor)
        state[AT.sonars + sensor] = near.cast(x, y, dx, dy)
        x, y, _, _ = mount(state, sensor, EYE_OFFSET)
        state[AT.eyes + sensor] = light_at(near, state, x, y)
    noise.blur(rules.sensor_noise, state, AT.sonars, AT.warning)
    state[AT.warning] = clamp(max(1.0 - state[AT.energy] / LOW_ENERGY, 0.0), 1.0)
    state[DONE] = state[AT.energy] <= 0.0
    count_chambers(state, rules.chambers)
    robot.sample_position(rules.sampling, state, steps, steps + 1)


@rule
def describe(rules: Rules, state: State, steps: int) -> None:
    state[FITNESS] = state[AT.age] / LONGEST_LIFE
    state[VIABLE] = state[AT.eaten] > 0.0
    state[SUCCESS] = state[AT.eaten] >= LIGHT_COUNT
    robot.sample_position(rules.sampling, state, steps, rules.sampling.max_steps + 1)


@rule
def mount(state: State, sensor: int, offset: float) -> tuple[float, float, float, float]:
    """The place of the left sensor (0) or the right (1) on the nose, and the way outward."""
    cos, sin = state[COS], state[SIN]
    side = 1.0 - 2.0 * sensor
    out_x, out_y = -side * sin, side * cos
    nose_x, nose_y = state[X] + NOSE * cos, state[Y] + NOSE * sin
    return nose_x + offset * out_x, nose_y + offset * out_y, out_x, out_y


@rule
def sonar(state: State, sensor: int) -> tuple[float, float, float, float]:
    """The whole beam, as (x, y, dx, dy)."""
    x, y, out_x, out_y = mount(state, sensor, SONAR_OFFSET)
    dx = SONAR_RANGE * (SONAR_COS * state[COS] + SONAR_SIN * out_x)
    dy = SONAR_RANGE * (SONAR_COS * state[SIN] + SONAR_SIN * out_y)
    return x, y, dx, dy


@rule
def light_at(near: Any, state: State, x: float, y: float) -> float:
    total = 0.0
    for light in range(LIGHT_COUNT):
        if anywhere(state[AT.lit + light] > 0.0):
            dx, dy = state[AT.light_x + light] - x, state[AT.light_y + light] - y
            shine = BRIGHTNESS * state[AT.lit + light] / max(dx * dx + dy * dy, 1.0)
            total = total + where(near.hides(x, y, dx, dy), 0.0, shine)
    return min(total, 1.0)


@rule
def count_chambers(state: State, chambers: int) -> None:
    """The chambers are the equal strips between the lines of the inner walls."""
    strip = state[X] * (chambers / SIDE)
    visited = 0.0
    for chamber in range(chambers):
        inside = (strip >= chamber) & (strip < chamber + 1)
        state[AT.visited + chamber] = where(inside, 1.0, state[AT.visited + chamber])
        visited = visited + state[AT.visited + chamber]
    state[AT.chambers] = visited
