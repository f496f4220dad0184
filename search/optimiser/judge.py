"""A strategy at work: its verdicts are checked, and restarts are added to them."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from search.errors import SearchError
from search.genomes.batch import Genomes
from search.optimiser.restarts import GROWTH, Attempt, Restarts
from search.parts import is_ours
from search.pool import Pool, Restart, Strategy, Verdict


@runtime_checkable
class HasCriterion(Protocol):
    @property
    def criterion(self) -> str | Callable[[Any], Any]: ...


@runtime_checkable
class Reporting(Protocol):
    def report(self) -> dict[str, Any]: ...


@runtime_checkable
class Forgetting(Protocol):
    def forget(self) -> None: ...


class Judgement(NamedTuple):
    """A verdict with its blanks filled."""

    score: np.ndarray
    viable: np.ndarray
    restart: Restart | None


class Judge:
    def __init__(self, strategy: Strategy, patience: int, growth: float = GROWTH) -> None:
        self.strategy = check_strategy(strategy)
        self.state = Restarts(patience, Attempt(), growth=growth)
        self._ours = is_ours(strategy)
        self._report = strategy.report if isinstance(strategy, Reporting) else dict

    def __call__(self, pool: Pool) -> Judgement:
        score, viable, restart = self._verdict(pool)
        if restart is not None:
            self.state.attempt = Attempt()
        elif self.state.due(pool, score, viable):
            restart = Restart()
            if isinstance(self.strategy, Forgetting):
                self.strategy.forget()
        return Judgement(score, viable, restart)

    def report(self) -> dict[str, Any]:
        return {"restarts": self.state.count, **self._report()}

    def _verdict(self, pool: Pool) -> Judgement:
        if not self._ours:  # a copy, in case it writes to the columns
            pool = pool.take(np.arange(len(pool)))
        verdict, name = self.strategy.judge(pool), type(self.strategy).__name__
        if not isinstance(verdict, Verdict):
            raise SearchError(f"{name}.judge must return a Verdict, not {type(verdict).__name__}")
        size = len(pool.born)
        score = np.ascontiguousarray(verdict.score, float)
        viable = np.ones(size, bool) if verdict.viable is None else np.array(verdict.viable, bool)
        if not score.shape == viable.shape == (size,):
            raise SearchError(f"{name}.judge must give one score for each of {size} members")
        if not np.isfinite(score).all():
            raise SearchError(f"{name}.judge gave a score that is not finite")
        if isinstance(verdict.restart, Genomes):
            return Judgement(score, viable, Restart(verdict.restart))
        return Judgement(score, viable, verdict.restart)


def check_strategy(strategy: Strategy) -> Strategy:
    if isinstance(strategy, type) or not isinstance(strategy, Strategy):
        raise SearchError(f"strategy must be an object with a judge method, not {strategy!r}")
    return strategy


def criterion_of(strategy: Strategy) -> str | Callable[[Any], Any] | None:
    return strategy.criterion if isinstance(strategy, HasCriterion) else None
