"""Checking what users give an optimiser: a strategy, its verdicts, and what they tell."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from search.engines.engine import Engine
from search.errors import SearchError, all_finite, as_flags, as_numbers
from search.genomes.batch import Genomes
from search.parts import is_ours
from search.pool import Outcomes, Pool, Restart, Strategy, Trajectory, Verdict


def check_strategy(strategy: Strategy) -> Strategy:
    if isinstance(strategy, type) or not isinstance(strategy, Strategy):
        raise SearchError(f"strategy must be an object with a judge method, not {strategy!r}")
    return strategy


def criterion_of(strategy: Strategy) -> str | Callable[[Any], Any] | None:
    return getattr(strategy, "criterion", None)


def verdict_on(pool: Pool, strategy: Strategy) -> Verdict:
    """The strategy's verdict, with `viable` filled in and any restart as a `Restart`."""
    size, name = len(pool.born), f"{type(strategy).__name__}.judge"
    if is_ours(strategy):
        verdict = strategy.judge(pool)
    else:  # it gets a copy, in case it writes to the columns
        verdict = _checked(strategy.judge(pool.take(np.arange(size))), name, size)
    if not all_finite(verdict.score):
        raise SearchError(f"{name} gave a score that is not finite")
    return verdict._replace(viable=np.ones(size, bool)) if verdict.viable is None else verdict


def _checked(verdict: object, name: str, size: int) -> Verdict:
    if not isinstance(verdict, Verdict):
        raise SearchError(f"{name} must return a Verdict, not {type(verdict).__name__}")
    score = np.array(as_numbers(verdict.score, f"score from {name}"))
    viable = None if verdict.viable is None else as_flags(verdict.viable, f"viable from {name}")
    if score.shape != (size,) or (viable is not None and viable.shape != (size,)):
        raise SearchError(f"{name} must give one score for each of {size} members")
    restart = Restart(verdict.restart) if isinstance(verdict.restart, Genomes) else verdict.restart
    if restart is not None and not (isinstance(restart, Restart) and _has_seeds_or_none(restart)):
        raise SearchError(f"{name} must restart from one or more genomes, not {restart!r:.60}")
    if not isinstance(verdict.follows_fitness, bool | np.bool_):
        raise SearchError(f"{name} must give follows_fitness as true or false")
    return Verdict(score, viable, restart, bool(verdict.follows_fitness))


def _has_seeds_or_none(restart: Restart) -> bool:
    seeds = restart.genomes
    return seeds is None or (isinstance(seeds, Genomes) and len(seeds) > 0)


def checked_observations(
    episodes: Sequence[ArrayLike | Trajectory], inputs: int
) -> list[np.ndarray]:
    arrays = [
        each.observations if isinstance(each, Trajectory) else as_numbers(each, "observations")
        for each in episodes
    ]
    if any(array.shape[1:] != (inputs,) for array in arrays):
        raise SearchError(f"each episode's observations must be (steps, {inputs})")
    return arrays


def checked_outcomes(
    fitness: ArrayLike | Outcomes,
    behaviour: ArrayLike | None,
    viable: ArrayLike | None,
    size: int,
    strategy: Strategy,
    engine: Engine,
) -> Outcomes:
    """The columns of `tell`, for a batch of this size."""
    if isinstance(fitness, Outcomes):
        _check_rows("outcomes", len(fitness), size)
        return fitness
    for part, needs in ((strategy, strategy), (engine, engine.rule)):
        if behaviour is None and getattr(needs, "needs_behaviour", False):
            raise SearchError(f"{type(part).__name__} needs a behaviour for each genome")
    if viable is None and criterion_of(strategy) is not None:
        raise SearchError(f"{type(strategy).__name__} needs viable for each genome")
    return Outcomes.bare(
        _column("fitness", fitness, size),
        np.empty((size, 0)) if behaviour is None else _rows("behaviour", behaviour, size),
        None if viable is None else as_flags(_column("viable", viable, size), "viable"),
    )


def _check_rows(name: str, rows: int, size: int) -> None:
    if rows != size:
        raise SearchError(f"the {name} has {rows} rows, but the batch has {size} genomes")


def _rows(name: str, values: ArrayLike, size: int) -> np.ndarray:
    numbers = np.atleast_1d(as_numbers(values, name))
    _check_rows(name, len(numbers), size)
    return numbers.reshape(size, -1).copy()  # the caller may reuse its array


def _column(name: str, values: ArrayLike, size: int) -> np.ndarray:
    rows = _rows(name, values, size)
    if rows.shape[1] != 1:
        raise SearchError(f"the {name} must be one value for each genome, not {rows.shape[1]}")
    return rows.ravel()
