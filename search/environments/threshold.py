"""A spec's reward threshold, and the plain return that it applies to.

A threshold is stated for the registered environment's own rewards, over the registered time limit.
Where a wrapper or another limit may change the return, the plain one is added up beneath them.
"""

import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from search.environments.layers import Layers

CHANGES_RETURNS = re.compile("reward|cost|penalty|bonus|steps|frame_skip")
KEEP_REWARDS = (
    gymnasium.ObservationWrapper.step,
    gymnasium.ActionWrapper.step,
    gymnasium.wrappers.RecordEpisodeStatistics.step,
)


class Threshold(NamedTuple):
    value: float
    steps: int | None
    """The registered time limit."""
    indirect: bool
    """Whether the return that the search sees may differ from the plain one."""


def threshold_of(layers: Layers) -> Threshold | None:
    """None if the spec has none, or was made with a keyword that changes returns."""
    spec = layers.core.spec
    if spec is None or spec.reward_threshold is None:
        return None
    registered = gymnasium.registry.get(spec.id)
    steps = layers.time_limit if registered is None else registered.max_episode_steps
    for key, value in spec.kwargs.items():
        changed = registered is not None and repr(registered.kwargs.get(key)) != repr(value)
        if changed and CHANGES_RETURNS.search(key):
            return None
    wrapped = any(type(wrapper).step not in KEEP_REWARDS for wrapper in layers.added)
    return Threshold(spec.reward_threshold, steps, wrapped or steps != layers.time_limit)


class PlainReturn:
    """Stands in for an environment's `step`, and adds up the rewards of `limit` steps at most.

    `slot` is ignored here: it is for `PlainReturns`, which has the same methods.
    """

    def __init__(self, step: Callable[[Any], Any], limit: int | None) -> None:
        self._step, self._limit = step, limit or math.inf
        self._total, self._left = 0.0, self._limit

    def __call__(self, action: Any) -> Any:
        result = self._step(action)
        if self._left > 0:
            self._total += float(result[1])
            self._left = 0 if result[2] or result[3] else self._left - 1
        return result

    def restart(self, slot: int = 0) -> None:
        self._total, self._left = 0.0, self._limit

    def read(self, slot: int = 0) -> float:
        """NaN if the episode was cut before the registered task would have ended."""
        return self._total if self._left == 0 else math.nan


class PlainReturns:
    """As `PlainReturn`, for every slot of a vector environment that has this time limit."""

    def __init__(self, envs: Any, limit: int | None, own_limit: int | None) -> None:
        self._step, self._limit = envs.step, limit or math.inf
        self._cuts_short = (own_limit or math.inf) < self._limit
        self._totals, self._left = np.zeros((2, envs.num_envs))

    def __call__(self, actions: Any) -> Any:
        _, rewards, terminated, truncated, _ = result = self._step(actions)
        np.add(self._totals, rewards, self._totals, where=self._left > 0)
        self._left -= 1
        self._left[np.asarray(terminated if self._cuts_short else terminated | truncated, bool)] = 0
        return result

    def restart(self, slot: int) -> None:
        self._totals[slot], self._left[slot] = 0.0, self._limit

    def read(self, slot: int) -> float:
        return float(self._totals[slot]) if self._left[slot] <= 0 else math.nan
