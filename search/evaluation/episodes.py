"""Finished episodes: one as the user's functions see it, and many as columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from search.display import short_repr
from search.pool import Outcomes

UNSTATED = -1.0
"""In place of a success flag that nothing gave, so that the reward threshold must decide."""


class PathNeeded(BaseException):
    """A function read an episode step by step, so the episodes must be run again and recorded."""


class Recording(NamedTuple):
    """An episode step by step, in the forms of the environment's spaces."""

    observations: Any
    actions: np.ndarray
    rewards: np.ndarray
    terminated: bool


@dataclass(slots=True, eq=False)
class Episode:
    """One finished episode, as a function for `behaviour`, `fitness` or `solved` gets it.

    Attributes:
        info, observation: the last ones.
        fitness: the return.
        steps: the episode's length.
    """

    info: dict[str, Any]
    observation: Any
    fitness: float
    steps: int
    _recording: Recording | None

    @property
    def observations(self) -> Any:
        """Every observation, the reset's first."""
        return recording_of(self).observations

    @property
    def actions(self) -> np.ndarray:
        """The action of each step."""
        return recording_of(self).actions

    @property
    def rewards(self) -> np.ndarray:
        """The reward of each step."""
        return recording_of(self).rewards

    def __repr__(self) -> str:
        return short_repr(self, ("fitness", "steps", "observation", "info"))


def recording_of(episode: Episode) -> Recording:
    if episode._recording is None:
        raise PathNeeded
    return episode._recording


@dataclass(slots=True, eq=False)
class Episodes:
    """Columns with a row for each episode."""

    fitness: np.ndarray
    behaviour: np.ndarray
    success: np.ndarray
    """1, 0 or `UNSTATED`."""
    viable: np.ndarray
    steps: np.ndarray
    info: dict[str, np.ndarray]
    returns: np.ndarray
    """What the reward threshold applies to; NaN where it cannot."""
    behaviour_is_observation: bool
    each: Callable[[], Sequence[Episode]]
    recording: Callable[[int], Recording]
    """Gives that of any row, if they were recorded."""
    idle_steps: int = 0
    """Steps that belong to no episode, as those of a vector environment's spare slots."""

    @property
    def cost(self) -> int:
        return int(self.steps.sum()) + self.idle_steps

    def __len__(self) -> int:
        return len(self.fitness)

    def averaged(self, each: int, reward_threshold: float | None) -> Outcomes:
        """A row for every `each` episodes: numbers are means, and flags must hold in all."""
        solved = self.success.copy() if self.success.dtype == bool else self.success > 0
        columns, info = (self.fitness, self.behaviour, solved, self.viable, self.steps), self.info
        if each > 1:
            columns = tuple(_merged(column, each) for column in columns)
            info = {key: _merged(column, each) for key, column in info.items()}
        outcomes = Outcomes(*columns, info)
        if reward_threshold is not None:
            unstated = _merged(self.success == UNSTATED, each)
            outcomes.solved |= unstated & (_merged(self.returns, each) >= reward_threshold)
        return outcomes


def _merged(column: np.ndarray, each: int) -> Any:
    individuals = len(column) // each
    grouped = column[: individuals * each].reshape(individuals, each, *column.shape[1:])
    return grouped.all(1) if column.dtype == bool else grouped.mean(1)
