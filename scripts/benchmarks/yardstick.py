"""B: hard-maze episodes a second in a plain pymunk and neat-python loop, with no evolution."""

import math
import random
import time
from collections.abc import Callable, Iterator
from typing import Any

import neat
import pymunk

from mazenav_gym import Maze

Rows = Iterator[tuple[str, str]]
MAZE = Maze.load("hard")
ANYTHING = pymunk.ShapeFilter()
BEAMS = [math.radians(degrees) for degrees in (-90, -45, 0, 45, 90, 180)]


def plain_rate(rounds: int = 4, episodes: int = 10) -> float:
    """The best round counts, so that a busy machine cannot flatter a ratio."""
    space = pymunk.Space()
    space.add(*(pymunk.Segment(space.static_body, w[:2], w[2:], 0) for w in MAZE.walls))
    networks = [_network(random.Random(seed)) for seed in range(episodes)]
    return episodes / min(
        timed(lambda: [_episode(space, network) for network in networks])[0] for _ in range(rounds)
    )


def _network(rng: random.Random) -> Any:
    inputs, sigmoid = list(range(-10, 0)), neat.activations.sigmoid_activation
    links = [[(key, rng.uniform(-1, 1)) for key in inputs] for _ in range(2)]
    return neat.nn.RecurrentNetwork(
        inputs, [0, 1], [(n, sigmoid, sum, 0.1, 1.0, links[n]) for n in (0, 1)]
    )


def _episode(space: pymunk.Space, network: Any) -> tuple[float, float]:
    (x, y), (goal_x, goal_y) = MAZE.start, MAZE.goals[0]
    angle = speed = spin = 0.0
    for _ in range(MAZE.max_steps):
        readings = []
        for beam in BEAMS:
            end = x + 100 * math.cos(angle + beam), y + 100 * math.sin(angle + beam)
            found = space.segment_query_first((x, y), end, 0, ANYTHING)
            readings.append(found.alpha if found else 1.0)
        radar = [0.0] * 4
        radar[round((math.atan2(goal_y - y, goal_x - x) - angle) / (math.pi / 2)) % 4] = 1.0
        steer, throttle = network.activate(readings + radar)
        spin, speed = min(max(spin + steer - 0.5, -3), 3), min(max(speed + throttle - 0.5, -3), 3)
        ahead = x + speed * math.cos(angle), y + speed * math.sin(angle)
        x, y = (x, y) if space.point_query_nearest(ahead, 8, ANYTHING) else ahead
        angle += math.radians(spin)
    return x, y


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    began = time.perf_counter()
    value = work()
    return time.perf_counter() - began, value


def against_b(
    work: Callable[[], Any], episodes: float, repeats: int = 1
) -> tuple[float, float, Any]:
    """(× B, B, the work's value), from the repeat with the median ratio."""
    trials, before = [], plain_rate()
    for _ in range(repeats):
        seconds, value = timed(work)
        after = plain_rate()
        trials.append((episodes / seconds / ((before + after) / 2), (before + after) / 2, value))
        before = after
    return sorted(trials, key=lambda trial: trial[0])[repeats // 2]


def time_ratio(work: Callable[[], Any], reference: Callable[[], Any], repeats: int = 3) -> float:
    """The median of work's time over the reference's, taking turns."""
    return sorted(timed(work)[0] / timed(reference)[0] for _ in range(repeats))[repeats // 2]
