"""Normal noise that is the same in Python, in compiled code and in lanes.

Lanes have no integers and no logarithm. So a linear congruential generator, whose products are
exact in floats, picks rows from a shuffled table of the normal distribution's quantiles.
"""

import functools
import random
import statistics

import numpy as np

from mazenav_gym.arithmetic import State, clamp, floor, look_up, pairs, rule
from mazenav_gym.tasks.robot import DICE

MULTIPLIER, INCREMENT, MODULUS = 1664525.0, 1013904223.0, 2.0**32  # from Numerical Recipes
ROWS = 2**13
MOST_READINGS = 1000

Noise = np.ndarray | None
"""A table of pairs. With None, numba leaves the noise out of the compiled code."""


def table(deviation: float) -> Noise:
    return pairs(deviation * _standard_pairs()) if deviation else None


@functools.cache
def _standard_pairs() -> np.ndarray:
    normal, rng = statistics.NormalDist(), random.Random(0)  # `random()` is the same everywhere
    quantiles = [normal.inv_cdf((row + 0.5) / ROWS) for row in range(ROWS)]
    rows = np.column_stack([sorted(quantiles, key=lambda _: rng.random()) for _ in range(2)])
    return np.concatenate([rows, rows[: MOST_READINGS // 2]])  # `blur` reads on past the end


def seed(state: State, rng: np.random.Generator) -> None:
    state[DICE] = float(rng.integers(int(MODULUS)))


@rule
def draw_row(state: State) -> float:
    product = state[DICE] * MULTIPLIER + INCREMENT
    state[DICE] = product - MODULUS * floor(product * (1 / MODULUS))
    return state[DICE] * (ROWS / MODULUS)


@rule
def motors(noise: Noise, state: State, action: State) -> tuple[float, float]:
    """What the two motors make of an action: each within [-1, 1]."""
    first, second = clamp(action[0], 1.0), clamp(action[1], 1.0)
    if noise is not None:
        errors = look_up(noise, draw_row(state))
        return clamp(first + errors[0], 1.0), clamp(second + errors[1], 1.0)
    return first, second


@rule
def blur(noise: Noise, state: State, start: int, stop: int) -> None:
    """Add noise to the readings in fields `start` to before `stop`, and keep them within [0, 1]."""
    if noise is not None:
        row = draw_row(state)
        for pair, field in enumerate(range(start, stop, 2)):
            errors = look_up(noise[pair:], row)  # rows that adjoin are quick to read
            state[field] = min(max(state[field] + errors[0], 0.0), 1.0)
            if field + 1 < stop:
                state[field + 1] = min(max(state[field + 1] + errors[1], 0.0), 1.0)
