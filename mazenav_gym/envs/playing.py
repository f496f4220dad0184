"""Watching an episode go by."""

from collections.abc import Callable, Iterator
from typing import Any

import gymnasium


def play(env: gymnasium.Env, policy: Callable[[Any], Any], seed: int) -> Iterator[float]:
    """Step through an episode, yielding 0 after the reset and then each reward."""
    observation, _ = env.reset(seed=seed)
    yield 0.0
    ended = False
    while not ended:
        observation, reward, terminated, truncated, _ = env.step(policy(observation))
        ended = terminated or truncated
        yield float(reward)
