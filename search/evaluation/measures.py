"""Reading finished episodes: fitness, behaviour, criterion and solved, by key or by function."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from search.errors import SearchError, all_finite, as_numbers
from search.evaluation.episodes import UNSTATED, Episode, Episodes, recording_of

Measure = str | Callable[[Episode], Any]
Values = Sequence[Any] | np.ndarray

USUAL_KEYS = {
    "behaviour": ("behaviour", "behavior"),
    "criterion": ("viable",),
    "solved": ("is_success", "success"),
}
OBSERVATIONS = "observations"
"""As a behaviour, asks for the one that is drawn from them, whatever else `info` has."""
UNSAID = object()


@dataclass(frozen=True)
class Measures:
    behaviour: Measure | None = None
    criterion: Measure | None = None
    solved: Measure | None = None
    fitness: Measure | None = None

    def __post_init__(self) -> None:
        for name, measure in vars(self).items():
            if not (measure is None or isinstance(measure, str) or callable(measure)):
                raise SearchError(f"{name} must be an info key or a function, not {measure!r}")

    def read(
        self,
        info: dict[str, np.ndarray],
        returns: np.ndarray,
        steps: np.ndarray,
        final_observations: Callable[[], Any],
        episodes: Callable[[], Sequence[Episode]],
        complete: bool = False,
    ) -> Episodes:
        """`info` has the numeric entries as columns; if it is `complete`, there are no others.

        The two functions are called only if they must be.
        """
        if not all_finite(returns):
            raise SearchError("the environment gave a reward that is NaN or infinite")
        count, source = len(returns), (info, episodes, complete)
        observed = self.behaviour == OBSERVATIONS and OBSERVATIONS not in info
        behaviour = None if observed else _stated("behaviour", self.behaviour, *source)
        if isinstance(behaviour, list) and any(value is UNSAID for value in behaviour):
            pairs = zip(behaviour, final_observations(), strict=True)
            behaviour = [last if value is UNSAID else value for value, last in pairs]
        behaviours = as_numbers(
            final_observations() if behaviour is None else behaviour, "behaviour"
        )
        fitness = returns
        if self.fitness is not None:
            stated = _stated("fitness", self.fitness, *source)
            fitness = _one_each("fitness", stated, count, np.nan).astype(float)
        success = _one_each("solved", _stated("solved", self.solved, *source), count, UNSTATED)
        viable = _one_each("criterion", _stated("criterion", self.criterion, *source), count, 1.0)
        return Episodes(
            fitness=fitness,
            behaviour=behaviours.reshape(count, -1),
            success=success,
            viable=viable.astype(bool),
            steps=steps,
            info=info,
            returns=returns,
            behaviour_is_observation=behaviour is None,
            each=episodes,
            recording=lambda row: recording_of(episodes()[row]),
        )


def _stated(
    name: str,
    measure: Measure | None,
    info: dict[str, np.ndarray],
    episodes: Callable[[], Sequence[Episode]],
    complete: bool,
) -> Values | None:
    if callable(measure):
        return [measure(episode) for episode in episodes()]
    keys = (measure,) if measure else USUAL_KEYS[name]
    for key in keys:
        if key in info:
            return info[key]
    if measure:
        return [_entry(episode.info, measure, name) for episode in episodes()]
    return None if complete else _mentions([episode.info for episode in episodes()], keys)


def _one_each(name: str, values: Values | None, count: int, otherwise: float) -> np.ndarray:
    if values is None:
        return np.full(count, otherwise)
    if isinstance(values, np.ndarray) and values.dtype == bool and values.ndim == 1:
        return values
    said = [row for row, value in enumerate(values) if value is not UNSAID]
    numbers = as_numbers([values[row] for row in said], name).reshape(len(said), -1)
    wrong = np.full(len(said), numbers.shape[1] != 1)
    if name != "fitness":  # a count will do, but a distance is a mistake
        wrong |= ((numbers < 0) | (numbers % 1 != 0)).any(1)
    if wrong.any():
        wanted = "one number" if name == "fitness" else "true or false"
        raise SearchError(f"the {name} must be {wanted}, not {values[said[wrong.argmax()]]!r:.60}")
    column = np.full(count, otherwise)
    column[said] = numbers[:, 0]
    return column


def _mentions(infos: list[dict[str, Any]], keys: Sequence[str]) -> list[Any] | None:
    """Some environments mention only a success. None if no episode has any of the keys."""
    values = [next((info[key] for key in keys if key in info), UNSAID) for info in infos]
    return None if all(value is UNSAID for value in values) else values


def _entry(info: Mapping[str, Any], key: str, name: str) -> Any:
    if key not in info:
        known = ", ".join(map(repr, info)) or "nothing"
        raise SearchError(
            f"the {name} is info[{key!r}], but the environment's info has {known}; "
            f"pass {name}= another key or a function of the episode"
        )
    return info[key]
