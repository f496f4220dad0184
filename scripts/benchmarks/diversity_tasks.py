"""Tasks for quality diversity. The arm and the lander are those of pyribs's tutorials."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box
from two_joint_arm import TwoJointArm

from search import CompiledEnv

JOINTS = 12


def arm_outcomes(angles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The evenness of the bends, and where the hand is, for a row of angles or for many rows."""
    headings = angles.cumsum(-1)
    hand = np.array([np.cos(headings).sum(-1), np.sin(headings).sum(-1)]).T
    return 1 - angles.std(-1) / np.pi, hand


class Arm(gym.Env):
    """A single action bends all the joints. `noise` disturbs the reward, and a little the bends."""

    observation_space = Box(0, 1, (1,), np.float64)
    action_space = Box(-np.pi, np.pi, (JOINTS,), np.float64)

    def __init__(self, noise: float = 0.0) -> None:
        self.noise = noise

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple:
        super().reset(seed=seed)
        return np.ones(1), {}

    def step(self, action: np.ndarray) -> tuple:
        luck = 0.0
        if self.noise:
            action = action + self.np_random.normal(0, self.noise / 20, JOINTS)
            luck = self.np_random.normal(0, self.noise)
        evenness, hand = arm_outcomes(action)
        return np.ones(1), evenness + luck, True, False, {"behaviour": hand}


class CompiledArm(CompiledEnv):
    """The same arm, without noise. The state is the hand."""

    observation_space, action_space, max_steps = Arm.observation_space, Arm.action_space, 1

    def start(self, rng: np.random.Generator) -> list[float]:
        return [0, 0]

    @staticmethod
    def act(state: np.ndarray, action: np.ndarray) -> tuple[float, bool]:
        heading = squares = 0.0
        for joint in range(JOINTS):
            heading += action[joint]
            squares += action[joint] * action[joint]
            state[0] += math.cos(heading)
            state[1] += math.sin(heading)
        mean = heading / JOINTS
        return 1 - math.sqrt(max(squares / JOINTS - mean * mean, 0.0)) / math.pi, True

    @staticmethod
    def observe(state: np.ndarray, observation: np.ndarray) -> None:
        observation[0] = 1.0

    def describe(self, state: np.ndarray) -> dict[str, Any]:
        return {"behaviour": state}


class Touchdown(gym.Wrapper):
    """The lander over one ground. The behaviour is its place and vertical speed as a leg lands."""

    def __init__(self, ground: int | None = 52) -> None:
        super().__init__(gym.make("LunarLander-v3"))
        self.ground = ground

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple:
        self.landed, self.behaviour = False, (0.0, 0.0)
        return self.env.reset(seed=seed if self.ground is None else self.ground)

    def step(self, action: int) -> tuple:
        observation, *outcome, _ = self.env.step(action)
        if not self.landed:  # until then, the speed is that of the fastest fall
            x, _, _, speed, _, _, *legs = observation.tolist()
            self.landed = any(legs)
            self.behaviour = x, speed if self.landed else min(speed, self.behaviour[1])
        return observation, *outcome, {"behaviour": self.behaviour}


X, Y, TIME, MEAN_Y, TRAVEL = range(5)


class Gap(CompiledEnv):
    """Two lights swing to and fro. A robot is paid for keeping its x at the gap between them.

    The gap is the size of a difference, which no network computes without a hidden node. The
    behaviour is the robot's mean y and its mean speed along y.
    """

    observation_space, action_space, max_steps = Box(-2, 2, (5,)), Box(-1, 1, (2,)), 100

    def start(self, rng: np.random.Generator) -> list[float]:
        return [0, 0, 0, 0, 0]

    @staticmethod
    def act(state: np.ndarray, action: np.ndarray) -> tuple[float, bool]:
        y = min(max(state[Y] + 0.2 * action[1], -1.0), 1.0)
        state[TRAVEL] += abs(y - state[Y]) / 20
        state[X], state[Y] = min(max(state[X] + 0.3 * action[0], -2.0), 2.0), y
        state[MEAN_Y] += y / 100
        state[TIME] += 1
        gap = abs(math.sin(0.11 * state[TIME]) - math.sin(0.19 * state[TIME]))
        return 1 - abs(state[X] - gap), False

    @staticmethod
    def observe(state: np.ndarray, observation: np.ndarray) -> None:
        observation[0], observation[1] = state[X], state[Y]
        observation[2] = math.sin(0.11 * state[TIME])
        observation[3] = math.sin(0.19 * state[TIME])
        observation[4] = 1.0  # a bias for the peers' policies

    def describe(self, state: np.ndarray) -> dict[str, Any]:
        return {"behaviour": state[MEAN_Y:]}


class Task(NamedTuple):
    make: Callable[[], gym.Env]
    bounds: tuple[tuple[float, float], ...]
    bins: int
    floor: float
    episodes: int
    sigmas: tuple[float, ...]
    """The peers' first step sizes. The best one counts."""


# The defaults of MapElites were not tuned on the last two.
TASKS = {
    "arm": Task(Arm, ((-12, 12), (-12, 12)), 100, 0, 50_000, (0.1,)),
    "lander": Task(Touchdown, ((-1, 1), (-3, 0)), 50, -600, 10_000, (1.0,)),
    "swing": Task(TwoJointArm, ((-1.8, 1.8), (-1.8, 1.8)), 40, -600, 20_000, (0.1, 1.0)),
    "gap": Task(Gap, ((-1, 1), (0, 1)), 25, 0, 20_000, (0.1, 1.0)),
}
