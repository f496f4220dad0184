"""From finished episodes to `Outcomes`: behaviour, criterion and solved, by key or by function."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from search.errors import SearchError
from search.pool import Outcomes

Measure = str | Callable[["Episode"], Any]
UNSTATED = -1.0
"""In place of a success flag that nothing gave, so that the reward threshold must decide."""


class PathNeeded(BaseException):
    """A function read `observations`, so the episodes must be run again and recorded."""


class Episode:
    """One finished episode: its last `info`, last `observation`, `fitness` and `steps`."""

    __slots__ = ("_path", "fitness", "info", "observation", "steps")

    def __init__(self, info: Any, observation: Any, fitness: float, steps: int, path: Any) -> None:
        self.info, self.observation, self.fitness, self.steps = info, observation, fitness, steps
        self._path = path

    @property
    def observations(self) -> Any:
        """Every observation, the reset's first."""
        if self._path is None:
            raise PathNeeded
        return self._path


@dataclass(frozen=True)
class Measures:
    behaviour: Measure | None = None
    criterion: Measure | None = None
    solved: Measure | None = None

    def __post_init__(self) -> None:
        for name, measure in vars(self).items():
            if not (measure is None or isinstance(measure, str) or callable(measure)):
                raise SearchError(f"{name} must be an info key or a function, not {measure!r}")

    def read(
        self,
        info: Mapping[str, np.ndarray],
        fitness: np.ndarray,
        steps: np.ndarray,
        flat_observation: Callable[[int], Any],
        episodes: Callable[[], Sequence[Episode]],
    ) -> Outcomes:
        """A row for each episode. `solved` is a number here, which may be `UNSTATED`."""
        count = len(fitness)
        if not np.isfinite(fitness).all():
            raise SearchError("the environment gave a reward that is NaN or infinite")

        def column(name: str, usual_key: str, otherwise: Callable[[int], Any]) -> np.ndarray:
            measure = getattr(self, name)
            if callable(measure):
                values: Any = [measure(episode) for episode in episodes()]
            elif (measure or usual_key) in info:
                values = info[measure or usual_key]
            elif measure:
                values = [_entry(episode.info, measure, name) for episode in episodes()]
            else:  # episode by episode, since some environments mention only a success
                values = [
                    episode.info[usual_key] if usual_key in episode.info else otherwise(row)
                    for row, episode in enumerate(episodes())
                ]
            numbers = as_numbers(values, name).reshape(count, -1)
            if name != "behaviour" and numbers.size != count:
                raise SearchError(f"the {name} must be true or false, not {values[0]!r:.60}")
            return numbers

        behaviour = column("behaviour", "behaviour", flat_observation)
        viable = column("criterion", "viable", lambda row: True)[:, 0] != 0
        solved = column("solved", "is_success", lambda row: UNSTATED)[:, 0]
        return Outcomes(fitness, behaviour, solved, viable, steps, dict(info))


def _entry(info: Mapping[str, Any], key: str, name: str) -> Any:
    if key not in info:
        keys = ", ".join(map(repr, info)) or "nothing"
        raise SearchError(
            f"the {name} is info[{key!r}], but the environment's info has {keys}; "
            f"pass {name}= another key or a function of the episode"
        )
    return info[key]


def as_numbers(values: Any, name: str) -> np.ndarray:
    try:
        numbers = np.asarray(values, float)
    except (TypeError, ValueError):
        raise SearchError(f"the {name} must be numbers, of one shape in every episode") from None
    if not numbers.size or not np.isfinite(numbers).all():
        raise SearchError(f"the {name} is empty, None or not finite (NaN or infinite)")
    return numbers


def average(rows: Outcomes, episodes: int, reward_threshold: float | None) -> Outcomes:
    """A row for each individual: numbers are means, and flags must hold in every episode."""

    def merge(column: np.ndarray) -> Any:
        if episodes == 1:
            return column
        grouped = column.reshape(-1, episodes, *column.shape[1:])
        return grouped.all(1) if column.dtype == bool else grouped.mean(1)

    fitness, solved = merge(rows.fitness), merge(rows.solved > 0)
    if reward_threshold is not None:
        solved = solved | (merge(rows.solved == UNSTATED) & (fitness >= reward_threshold))
    info = {key: merge(column) for key, column in rows.info.items()}
    return Outcomes(
        fitness, merge(rows.behaviour), solved, merge(rows.viable), merge(rows.steps), info
    )
