"""The rules that the tasks share: a disc with a heading, and the samples of its path."""

import math
from typing import Any, NamedTuple

from mazenav_gym.arithmetic import State, rule, where

# The fields with which every task's state begins. DICE is the state of the noise.
X, Y, COS, SIN, MAZE, DICE, FROZEN, FITNESS, DONE, VIABLE, SUCCESS, COMMON_FIELDS = range(12)
POSITION = slice(X, Y + 1)


class Sampling(NamedTuple):
    """Evenly timed positions, kept in the state from field `first` on."""

    first: int
    samples: int
    max_steps: int


def lay_out(**sizes: int) -> dict[str, slice]:
    """Where each of a task's own fields lies in the state, given how many numbers it holds."""
    fields, start = {}, COMMON_FIELDS
    for name, size in sizes.items():
        fields[name] = slice(start, start + size)
        start += size
    return fields


def starts(fields: dict[str, slice]) -> dict[str, int]:
    return {name: field.start for name, field in fields.items()}


def direction(radians: float) -> tuple[float, float]:
    """(cos, sin), rounded to make right angles exact, so that a ray along a wall stays along it."""
    return round(math.cos(radians), 15), round(math.sin(radians), 15)


@rule
def advance(near: Any, state: State, speed: float, spin: float, freezes: bool) -> None:
    """Move along the heading, then turn by `spin` radians (at most 0.1)."""
    if freezes:
        speed, spin = speed * (1.0 - state[FROZEN]), spin * (1.0 - state[FROZEN])
    cos, sin = state[COS], state[SIN]
    x, y, touched = near.move(state[X], state[Y], speed * cos, speed * sin)
    state[X], state[Y] = x, y
    if freezes:
        state[FROZEN] = where(touched, 1.0, state[FROZEN])
    # Series, exact to rounding for such angles, because library calls cannot be vectorised.
    q = spin * spin
    turn_cos = 1.0 + q * (-1 / 2 + q * (1 / 24 + q * (-1 / 720 + q * (1 / 40320))))
    turn_sin = spin * (1.0 + q * (-1 / 6 + q * (1 / 120 + q * (-1 / 5040 + q * (1 / 362880)))))
    state[COS] = cos * turn_cos - sin * turn_sin
    state[SIN] = sin * turn_cos + cos * turn_sin


@rule
def samples_before(sampling: Sampling, steps: int) -> int:
    """How many of the trajectory's samples were taken before this step."""
    return min(int(max(steps * sampling.samples - 1, 0) / sampling.max_steps), sampling.samples)


@rule
def sample_position(sampling: Sampling, state: State, steps: int, until: int) -> None:
    """Write the position into the samples that fall due from step `steps` to before `until`."""
    for sample in range(samples_before(sampling, steps), samples_before(sampling, until)):
        state[sampling.first + 2 * sample] = state[X]
        state[sampling.first + 2 * sample + 1] = state[Y]
