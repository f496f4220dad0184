"""Calling a strategy, which may be the user's own, and checking what it returns."""

from collections.abc import Callable
from typing import Any

import numpy as np

from search.errors import SearchError, all_finite, as_flags, as_numbers
from search.genomes.batch import Genomes
from search.parts import is_ours
from search.pool import Pool, Restart, Strategy, Verdict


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
