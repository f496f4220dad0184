"""Sharing a search's attempts among workers. They are counted in order, whoever ran them."""

import contextlib
import functools
import math
import threading
import time
from concurrent.futures import Executor, Future, wait
from typing import Any

import cloudpickle

from search.environments.environment import Environment
from search.evaluation.evaluator import Evaluator
from search.evaluation.fused import Fused
from search.interrupts import cluster_client, worker_pool
from search.runs.attempts import Attempt, Job, Report, take_over
from search.runs.budget import Budget, Spent
from search.runs.loop import Loop
from search.runs.setup import Setup

WAIT_SECONDS = 0.2  # before workers start, so that a short search never pays for them
MARGIN = 1.3  # times the expected length of an earlier attempt, when the budget is shared out
LOOKAHEAD = 4  # attempts for each worker
MOST_POOLS = 3  # after so many have lost a worker, the search goes on alone


class SideBySide:
    """Takes the place of `Loop.advance`. This process is one of the workers."""

    def __init__(self, setup: Setup, loop: Loop, workers: int, scheduler: Any = None) -> None:
        self.setup, self.loop, self.others, self.scheduler = setup, loop, workers - 1, scheduler
        self._start_at = time.perf_counter() + (0 if scheduler else WAIT_SECONDS)
        self._executor: Executor | None = None
        self._pools, self._closing = 0, contextlib.ExitStack()
        self._busy: list[Future] = []
        self._ahead: dict[int, Future] = {}
        self._own: Attempt | None = None
        self._solved = False

    def advance(self, budget: Budget) -> None:
        loop, began = self.loop, time.perf_counter()
        if self._executor is None and self._pools < MOST_POOLS and began >= self._start_at:
            self._start_workers()
        if not self._solved and loop.referee.state.solved_at is not None:
            self._solved, self._ahead, self._own = True, {}, None  # they chose by other rules
        self._keep_workers_busy(budget)
        number = loop.optimiser.state.restarts
        if number not in self._ahead:
            loop.advance(budget)
            return
        if self._own is not None and self._own.job.number == number:
            self._finish_own()
        if self._ahead[number].done():
            self._take_over(self._ahead.pop(number), budget)
        else:
            self._work_ahead(self._ahead[number], budget)
        loop.state.seconds += time.perf_counter() - began

    def close(self) -> None:
        self._closing.close()
        self._executor, self._busy, self._ahead, self._own = None, [], {}, None

    def _start_workers(self) -> None:
        backend = self.setup.evaluator.backend
        assert isinstance(backend, Fused)
        self._closing.callback(setattr, backend, "workers", backend.workers)
        backend.workers, self._pools = 1, self._pools + 1
        if self.scheduler:
            client = self._closing.enter_context(cluster_client(self.scheduler))
            self._executor = client.get_executor(pure=False)
            self._closing.callback(self._executor.shutdown, wait=False)
            self.others = max(sum(client.nthreads().values()), 1)
        else:
            self._executor = pool = worker_pool(self.others)
            self._closing.callback(pool.shutdown, kill_workers=True)
        # Nothing waits for a worker that is still loading.
        warm_up = Job(1, True, 0)
        self._busy = [
            self._executor.submit(_run, self._recipe, warm_up) for _ in range(self.others)
        ]

    def _keep_workers_busy(self, budget: Budget) -> None:
        done = [future for future in self._busy if future.done()]
        if any(future.cancelled() or future.exception() for future in done):
            self.close()  # this process runs what was lost, and so meets any error itself
            return
        self._busy = [future for future in self._busy if future not in done]
        while self._executor and len(self._busy) < self.others and (job := self._next_job(budget)):
            try:
                self._busy.append(self._executor.submit(_run, self._recipe, job))
            except RuntimeError:  # a worker died while it had no job
                self.close()
                return
            self._ahead[job.number] = self._busy[-1]

    def _next_job(self, budget: Budget) -> Job | None:
        """The first attempt that nobody has, with the evaluations that should be left for it."""
        loop, state = self.loop, self.loop.optimiser.state
        number = max(self._ahead, default=state.restarts) + 1
        if len(self._ahead) >= LOOKAHEAD * (self.others + 1) or not loop.evaluations:
            return None
        spent, growth = loop.spent, loop.optimiser.engine.patience_growth
        left = (budget.evaluations or math.inf) - spent.evaluations
        if budget.steps is not None:
            left = min(left, (budget.steps / spent.steps - 1) * spent.evaluations)
        past = spent.evaluations - state.progress.newcomers
        first_length = past / sum(growth**k for k in range(state.restarts)) if past else 0
        left += state.progress.newcomers
        for earlier in range(state.restarts, number):
            if (future := self._ahead.get(earlier)) and future.done() and not future.exception():
                left -= future.result().spent.evaluations
            else:
                left -= MARGIN * max(first_length, loop.optimiser.engine.patience) * growth**earlier
        return Job(number, self._solved, left) if left > loop.optimiser.population else None

    def _work_ahead(self, awaited: Future, budget: Budget) -> None:
        if self._own is None and (job := self._next_job(budget)):
            self._own, self._ahead[job.number] = Attempt(self._own_setup, job), Future()
        if self._own is None:
            wait([awaited], timeout=0.01)
        elif not self._own.advance():
            self._finish_own()

    def _finish_own(self) -> None:
        assert self._own is not None
        self._ahead[self._own.job.number].set_result(self._own.report())
        self._own = None

    def _take_over(self, future: Future, budget: Budget) -> None:
        """Unless it has gone past the budget, or failed. Then this process runs it again."""
        loop = self.loop
        if future.cancelled() or future.exception():
            return
        report: Report = future.result()
        spent, more = loop.spent, report.spent
        if budget.allows(Spent(spent.evaluations + more.evaluations, spent.steps + more.steps, 0)):
            take_over(loop, report)

    @functools.cached_property
    def _recipe(self) -> bytes:
        setup, evaluator = self.setup, self.setup.evaluator
        task = evaluator.environment.portable(), evaluator.measures, evaluator.episodes
        rest = setup.strategy, self.loop.optimiser.engine, setup.seeds, setup.record, setup.seed
        return cloudpickle.dumps((task, rest))

    @functools.cached_property
    def _own_setup(self) -> Setup:
        return _setup(self._recipe)


def _setup(recipe: bytes) -> Setup:
    (source, measures, episodes), rest = cloudpickle.loads(recipe)
    return Setup(Evaluator(Environment(source), measures, episodes, "compiled", 1), *rest)


_worker = threading.local()


def _run(recipe: bytes, job: Job) -> Report:
    if getattr(_worker, "recipe", None) != recipe:
        _worker.setup, _worker.recipe = _setup(recipe), recipe
    attempt = Attempt(_worker.setup, job)
    while attempt.advance():
        pass
    return attempt.report()
