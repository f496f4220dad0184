"""Playing agents on tasks, until enough of them have solved each."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from search.environments.environment import Environment, Live
from search.evaluation.backend import Backend
from search.evaluation.evaluator import Evaluator
from search.evaluation.fused import Fused
from search.evaluation.measures import Measure, Measures
from search.genomes.batch import Genomes
from search.genomes.genome import Genome
from search.interrupts import worker_pool

MakeEnv = Callable[[Any], Live]


class Arena:
    """One task's environment, made when it is first played.

    A task is always played on the same seeds, so that "solves" has one answer.
    """

    def __init__(self, task: Any, make_env: MakeEnv, solved: Measure | None):
        self.task, self.make_env, self.solved = task, make_env, solved
        self._evaluator: Evaluator | None = None

    @property
    def evaluator(self) -> Evaluator:
        if self._evaluator is None:
            environment = Environment(functools.partial(self.make_env, self.task))
            self._evaluator = Evaluator(environment, Measures(solved=self.solved), None, "auto", 1)
            if isinstance(backend := self._evaluator.backend, Fused):
                backend.skip_first_checks()  # the founders' searches made them
        return self._evaluator

    def play(self, agents: Genomes, backend: Backend | None = None) -> tuple[np.ndarray, int]:
        """Whether each agent solves the task, and the steps that they took."""
        evaluator = self.evaluator
        evaluator.policies.check(agents.shape)
        rows = (backend or evaluator.backend).run_whole(agents, range(evaluator.episodes))
        return rows.averaged(evaluator.episodes, evaluator.threshold).solved, rows.cost

    def confirmed_solver(self, solver: Genomes, others: Genomes) -> Genome | None:
        """An agent that solves the task through the environment's own `step`: `solver` first."""
        reference = self.evaluator.reference
        if self.play(solver, reference)[0][0]:
            return solver[0]
        for row in np.flatnonzero(self.play(others)[0]).tolist():
            if self.play(others[[row]], reference)[0][0]:
                return others[row]
        return None

    def close(self) -> None:
        if self._evaluator is not None:
            self._evaluator.close()
            self._evaluator = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Arena, (self.task, self.make_env, self.solved)


class Trial(NamedTuple):
    """Agents go through the tasks in turn. Each leaves at the first that accepts it as a solver."""

    agents: Genomes
    arenas: Sequence[Arena]
    places: Sequence[int]
    """How many solvers each task accepts."""


class Accepted(NamedTuple):
    """What a trial found."""

    rows: list[list[int]]
    """For each task, those of the agents that it accepted."""
    evaluations: int
    steps: int


def hold(trial: Trial) -> Accepted:
    """Play a few agents at a time, so as to stop early. Where calls are dear, ever more."""
    waiting, found, evaluations, steps = np.arange(len(trial.agents)), [], 0, 0
    for arena, places in zip(trial.arenas, trial.places, strict=True):
        accepted: list[int] = []
        played = 0
        while played < len(waiting) and len(accepted) < places:
            width = arena.evaluator.backend.width
            rows = waiting[played : played + (width + played if width > 1 else 1)]
            solved, cost = arena.play(trial.agents[rows])
            accepted += rows[solved].tolist()
            played, steps = played + len(rows), steps + cost
        found.append(accepted[:places])
        waiting, evaluations = (
            np.delete(waiting, waiting.searchsorted(found[-1])),
            evaluations + played,
        )
    return Accepted(found, evaluations, steps)


Holder = Callable[[Sequence[Trial]], list[Accepted]]


@contextlib.contextmanager
def holding(workers: int, compiled: bool) -> Iterator[Holder]:
    """Yields what holds trials that share no task: threads if compiled, and else processes."""
    if workers == 1:
        yield lambda trials: list(map(hold, trials))
        return
    pool: Executor = ThreadPoolExecutor(workers) if compiled else worker_pool(workers)
    try:
        yield lambda trials: list(pool.map(hold if compiled else _hold_and_close, trials))
    finally:
        pool.shutdown(**{"cancel_futures" if compiled else "kill_workers": True})


def _hold_and_close(trial: Trial) -> Accepted:
    try:
        return hold(trial)
    finally:
        for arena in trial.arenas:
            arena.close()
