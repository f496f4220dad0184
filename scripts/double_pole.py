"""Balance two poles on one cart (Wieland 1991), and count the evaluations that it takes.

    python scripts/double_pole.py [--runs 20] [--engine NAME] [--evaluations 100000]

The constants are those of the C++ NEAT distribution.
"""

import argparse
import math
import statistics

import numpy as np
from gymnasium.spaces import Box

import search

GRAVITY = 9.8
CART_MASS = 1.0
LONG_POLE, SHORT_POLE = (0.1, 0.5), (0.01, 0.05)  # (mass, half the length)
HINGE_FRICTION = 2e-6
TICK = 0.01  # seconds; a step is two ticks
TRACK_END, FALLEN = 2.4, math.radians(36)
POSITION, SPEED, LONG_ANGLE, LONG_SPIN, SHORT_ANGLE, SHORT_SPIN, BALANCED = range(7)
SCALES = (4.8, 2.0, 0.52, 2.0, 0.52, 2.0)  # each observation is divided by its own

Motion = tuple[float, float, float, float, float, float]


def pole_terms(pole: tuple[float, float], angle: float, spin: float) -> tuple[float, ...]:
    """(the force on the cart, the mass that it adds to the cart, its own pull, the cosine)."""
    mass, half = pole
    sin, cos = math.sin(angle), math.cos(angle)
    pull = HINGE_FRICTION * spin / (mass * half) - GRAVITY * sin
    force = mass * (half * spin * spin * sin + 0.75 * cos * pull)
    return force, mass * (1 - 0.75 * cos * cos), pull, cos


def slope(motion: Motion, push: float) -> Motion:
    _, speed, long_angle, long_spin, short_angle, short_spin = motion
    long_force, long_mass, long_pull, long_cos = pole_terms(LONG_POLE, long_angle, long_spin)
    short_force, short_mass, short_pull, short_cos = pole_terms(SHORT_POLE, short_angle, short_spin)
    cart = (push + long_force + short_force) / (CART_MASS + long_mass + short_mass)
    long_turn = -0.75 * (cart * long_cos + long_pull) / LONG_POLE[1]
    short_turn = -0.75 * (cart * short_cos + short_pull) / SHORT_POLE[1]
    return speed, cart, long_spin, long_turn, short_spin, short_turn


def moved(motion: Motion, rate: Motion, seconds: float) -> Motion:
    """Tuples, because arrays would have to be allocated at every step."""
    return (
        motion[0] + seconds * rate[0],
        motion[1] + seconds * rate[1],
        motion[2] + seconds * rate[2],
        motion[3] + seconds * rate[3],
        motion[4] + seconds * rate[4],
        motion[5] + seconds * rate[5],
    )


def runge_kutta(motion: Motion, push: float) -> Motion:
    first = slope(motion, push)
    second = slope(moved(motion, first, TICK / 2), push)
    third = slope(moved(motion, second, TICK / 2), push)
    fourth = slope(moved(motion, third, TICK), push)
    halfway = moved(moved(motion, first, TICK / 6), second, TICK / 3)
    return moved(moved(halfway, third, TICK / 3), fourth, TICK / 6)


class DoublePole(search.CompiledEnv):
    """A reward of 1 for each step with both poles up and the cart on the track."""

    observation_space = Box(-100, 100, (6,))
    action_space = Box(-10, 10, (1,))  # newtons
    max_steps = 100_000

    def start(self, rng: np.random.Generator) -> np.ndarray:
        state = np.zeros(7)
        state[LONG_ANGLE] = 0.07
        return state

    @staticmethod
    def act(state: np.ndarray, action: np.ndarray) -> tuple[float, bool]:
        motion = state[0], state[1], state[2], state[3], state[4], state[5]
        for _ in range(2):
            motion = runge_kutta(motion, action[0])
        for index in range(6):
            state[index] = motion[index]
        tilt = max(abs(state[LONG_ANGLE]), abs(state[SHORT_ANGLE]))
        if tilt > FALLEN or abs(state[POSITION]) > TRACK_END:
            return 0.0, True
        state[BALANCED] += 1
        return 1.0, False

    @staticmethod
    def observe(state: np.ndarray, observation: np.ndarray) -> None:
        for index in range(6):
            observation[index] = state[index] / SCALES[index]

    def describe(self, state: np.ndarray) -> dict[str, object]:
        return {"behaviour": state[:BALANCED], "is_success": state[BALANCED] == self.max_steps}


class DoublePoleWithoutVelocities(DoublePole):
    """The network sees the position and the two angles, and must remember how they change."""

    observation_space = Box(-100, 100, (3,))

    @staticmethod
    def observe(state: np.ndarray, observation: np.ndarray) -> None:
        for index in range(3):
            observation[index] = state[2 * index] / SCALES[2 * index]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--engine", choices=search.ENGINES, help="by default, the search's own")
    parser.add_argument("--evaluations", type=int, default=100_000, help="the budget of a run")
    options = parser.parse_args()
    engine = search.ENGINES[options.engine]() if options.engine else None
    for task in (DoublePole(), DoublePoleWithoutVelocities()):
        results = [
            search.Search(task, search.Fitness(), engine=engine, seed=seed).run(options.evaluations)
            for seed in range(1000, 1000 + options.runs)
        ]
        counts = [result.solved_at for result in results if result.solved_at]
        print(f"{type(task).__name__}: {len(counts)} of {options.runs} runs solved it")
        if counts:
            mean, median = statistics.mean(counts), statistics.median(counts)
            print(f"  evaluations in those: mean {mean:,.0f}, median {median:,.0f}", flush=True)
