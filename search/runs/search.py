"""`Search`: the loop, set up from the user's arguments and tied to a run directory."""

import contextlib
import copy
import functools
from collections.abc import Iterator
from typing import Any, Self

from search.engines.engine import Engine, check_engine
from search.environments.environment import Environment, Source
from search.errors import SearchError, check_count
from search.evaluation.evaluator import MAX_EPISODES, Evaluator, refuse_images
from search.evaluation.measures import Measure, Measures
from search.files import PathLike
from search.genomes.genome import Genome
from search.interrupts import deferred_signals
from search.optimiser.checks import check_strategy, criterion_of
from search.optimiser.founders import Seeds, load_seeds
from search.optimiser.optimiser import draw_seed
from search.parts import checked
from search.pool import Strategy
from search.runs.attempts import are_independent
from search.runs.budget import Budget, Spent
from search.runs.directory import RunDirectory
from search.runs.elites import Elites, Retest, retest
from search.runs.loop import Loop
from search.runs.progress import Progress, Show, recoverable, reporting, showing
from search.runs.result import Result, Snapshot, conclusion, snapshot_of, title
from search.runs.setup import Setup
from search.runs.side_by_side import SideBySide
from search.runs.writer import RunWriter
from search.storage.catalogue import as_begun
from search.strategies import Auto, Fitness


class Search:
    """Evolve networks for a Gymnasium environment.

    Args:
        env: an environment, a vector environment, an id, or a function that makes either.
        strategy: how the population is scored. The search works on its own copy. The default is
            `Auto()`, which finds its own way; or under `MapElites`, `Fitness()`.
        engine: who breeds and who survives. Also copied. By default one is picked to suit the task.
        fitness: an `info` key or a function of an `Episode`. The default is the return.
        behaviour: likewise. The default is `info["behaviour"]`, or else "observations": novelty
            then goes by all that an episode observed, and a grid by its final observation.
        solved: likewise. The default is `info["is_success"]`, or else the reward threshold.
        episodes: how many each individual plays. The default is the environment's, or else 1.
        start_from: genomes, champion files or run directories that seed the first population.
        record: whether to keep a row for every evaluation, in `result.individuals`.
        seed: fixes the result on a given backend. The default is drawn at random.
        backend: "auto", "compiled", "gymnasium" or "vector".
        workers: how many cores it may use. The result is the same for any number.
        scheduler: a Dask client or its scheduler's address, whose workers then run the attempts.
        out: a run directory. If it holds this same search, the search continues.
    """

    def __init__(
        self,
        env: Source,
        strategy: Strategy | None = None,
        *,
        engine: Engine | None = None,
        fitness: Measure | None = None,
        behaviour: Measure | None = None,
        solved: Measure | None = None,
        episodes: int | None = None,
        start_from: Seeds | None = None,
        record: bool = False,
        seed: int | None = None,
        backend: str = "auto",
        workers: int = 1,
        scheduler: Any = None,
        out: PathLike | None = None,
    ) -> None:
        self._workers, self._scheduler = workers, scheduler
        self._writer = None if out is None else RunWriter(RunDirectory(out))
        stored = self._writer.stored_search() if self._writer else {}
        engine = as_begun(stored, "engine", None if engine is None else check_engine(engine))
        seed = stored.get("seed", draw_seed()) if seed is None else seed
        self.seed = check_count("seed", seed, 0)
        if strategy is None:
            strategy = Fitness() if engine and engine.rule.needs_behaviour else Auto()
        self.strategy = copy.deepcopy(as_begun(stored, "strategy", check_strategy(strategy)))
        environment = Environment(env)
        if not stored:
            refuse_images(environment.policies.observations)
        measures = Measures(behaviour, criterion_of(self.strategy), solved, fitness)
        self._setup = Setup(
            Evaluator(environment, measures, episodes, backend, workers),
            self.strategy,
            copy.deepcopy(engine),
            load_seeds(start_from),
            checked("record", record, bool),
            self.seed,
        )
        self.settings = self._setup.settings
        """All that decides the result, as plain data."""
        self.notes: dict[str, Any] = {}
        """Whatever is put here appears in the result's `details`."""
        if self._writer:
            self._writer.check(self.settings)
        self._setup.check_sizes()
        self._has_run = False

    @classmethod
    def load(cls, out: PathLike, workers: int = 1, scheduler: Any = None) -> Self:
        """The search in a run directory, as its checkpoint left it."""
        search = cls(
            **RunDirectory(out).search_arguments(), workers=workers, scheduler=scheduler, out=out
        )
        search._loop  # noqa: B018 (a damaged checkpoint is refused here)
        return search

    @property
    def engine(self) -> Engine:
        """The search's own copy of the engine that was given or picked."""
        return self._loop.optimiser.main_engine

    @property
    def champion(self) -> Genome | None:
        """The best so far, which is still here after an exception."""
        begun = "_loop" in vars(self) or (self._writer and self._writer.has_checkpoint)
        champion = self._loop.champion() if begun else None
        return (
            None
            if champion is None
            else self._setup.labelled(champion, self._loop.state.fingerprint)
        )

    @property
    def spent(self) -> Spent:
        """The evaluations, steps and seconds that count against a budget."""
        return self._loop.spent

    def snapshot(self) -> Snapshot:
        """The search as it stands."""
        return snapshot_of(self._loop, self._setup)

    def run(
        self,
        evaluations: int | None = None,
        stop_when_solved: bool = True,
        progress: Progress = None,
        *,
        steps: int | None = None,
        seconds: float | None = None,
        show: Show = None,
    ) -> Result:
        """Search until the first of the budgets is spent. Earlier calls count toward them.

        Args:
            evaluations: never exceeded.
            stop_when_solved: whether to end with the batch that holds a confirmed solver.
            progress: whether to show a bar; by default, only in a notebook. Or a function to call
                with the evaluations and the champion's fitness, after each batch or each attempt
                of another worker's.
            steps: environment steps. The last evaluation is finished, and the champion assessed.
            seconds: likewise. Where it ends then depends on the machine.
            show: a function of a `Snapshot`, such as `figures.history`. It is called for up to a
                fifth of the time, and a notebook shows what it last returned.
        """
        budget = Budget.of(evaluations, steps, seconds, stop_when_solved)
        while True:  # a signal handler of the program's own may let an interruption pass
            with recoverable(self), deferred_signals() as signals, self._session(budget) as loop:
                with (
                    self._runner(loop) as runner,
                    reporting(progress, loop, budget) as report,
                    showing(show, self.snapshot) as draw,
                ):
                    while loop.has_more(budget) and not signals:
                        before = loop.evaluations
                        self._advance(runner, budget)
                        at_a_stop = loop.between_batches or not loop.has_more(budget)
                        if loop.evaluations > before and at_a_stop:
                            report()
                            draw()
                if not signals:
                    return self._finish()

    def steps(
        self,
        evaluations: int | None = None,
        stop_when_solved: bool = True,
        *,
        steps: int | None = None,
        seconds: float | None = None,
    ) -> Iterator[Snapshot]:
        """The same search as `run`, with a snapshot after each batch."""
        return self._snapshots(Budget.of(evaluations, steps, seconds, stop_when_solved))

    def retest(self, elites: Elites | None = None, episodes: int = 16) -> Retest:
        """Play every elite again, for the corrected score of a noisy task.

        Args:
            elites: a map of this search's task. The default is its own.
            episodes: fresh ones for each elite. They count against no budget.
        """
        check_count("episodes", episodes, 1, MAX_EPISODES)
        elites = self.snapshot().elites if elites is None else elites
        if not isinstance(elites, Elites):
            raise SearchError("there is no map to retest: use MapElites, or pass result.map(grid)")
        with contextlib.closing(self._setup.evaluator) as evaluator:
            return retest(elites, evaluator, episodes, self.seed)

    def close(self) -> None:
        """Close an environment that the search made. The end of `run` does that too."""
        self._setup.evaluator.close()

    def __repr__(self) -> str:
        evaluations = self._loop.evaluations if "_loop" in vars(self) else 0
        return f"<Search: {title(self.settings)}, {evaluations:,} evaluations so far>"

    @functools.cached_property
    def _loop(self) -> Loop:
        """Made on first use, since beginning takes a few episodes."""
        setup, writer = self._setup, self._writer
        if not (writer and writer.has_checkpoint):
            return setup.fresh_loop()
        loop = setup.blank_loop(setup.engine or writer.directory.engine())
        writer.catch_up(loop)
        return loop

    def _snapshots(self, budget: Budget) -> Iterator[Snapshot]:
        with self._session(budget) as loop:
            while loop.has_more(budget):
                with deferred_signals():
                    self._advance(loop, budget)
                if loop.between_batches or not loop.has_more(budget):
                    yield self.snapshot()
            if self._writer:
                self._finish()

    def _runner(self, loop: Loop) -> contextlib.AbstractContextManager[Loop | SideBySide]:
        """Where attempts cannot run side by side, the workers share each batch's episodes."""
        if (self._workers > 1 or self._scheduler) and are_independent(self._setup, loop):
            return contextlib.closing(SideBySide(self._setup, loop, self._workers, self._scheduler))
        if self._scheduler:
            raise SearchError(
                "a scheduler runs attempts side by side, which needs SteadyState with restarts in "
                "a maze without noise, and a strategy that forgets all at a restart: use workers="
            )
        return contextlib.nullcontext(loop)

    def _advance(self, runner: Loop | SideBySide, budget: Budget) -> None:
        runner.advance(budget)
        if self._writer and self._writer.save_is_due:
            self._save()

    @contextlib.contextmanager
    def _session(self, budget: Budget) -> Iterator[Loop]:
        """However the search stops, what it has found is saved and its workers end."""
        with contextlib.ExitStack() as stack:
            stack.callback(self.close)
            if self._writer:
                stack.enter_context(self._writer.holding(self.settings))
            loop = self._loop
            if loop.torn:
                raise SearchError("this search failed in mid-step; make a new Search to go on")
            self._check_same_task(loop)
            if self._writer:
                self._writer.catch_up(loop)
                stack.enter_context(self._writer.begun(self.settings, budget, self._setup.seeds))
                stack.callback(self._save)
            yield loop

    def _check_same_task(self, loop: Loop) -> None:
        self._setup.check_unchanged()
        if self._has_run:
            environment = loop.evaluator.environment
            environment.check_is(loop.state.fingerprint, "has changed, so make a new Search for it")
        self._has_run = True

    def _save(self) -> None:
        if self._writer:
            self._writer.save(self._loop, self.champion)

    def _finish(self) -> Result:
        result = conclusion(self._loop, self._setup, self.notes)
        if self._writer:
            self._writer.finish(self._loop, result)
        return result


def resume(
    out: PathLike,
    evaluations: int | None = None,
    workers: int = 1,
    *,
    steps: int | None = None,
    seconds: float | None = None,
) -> Result:
    """Continue the run in a directory, to the budget that it was last given or to a new one.

    Args:
        out: a run directory that used none of your own code.
        evaluations, steps, seconds: totals, as for `Search.run`. Any of them replaces all the
            stored ones.
        workers: as for `Search`.
    """
    stored = RunDirectory(out).budget()
    if evaluations is None and steps is None and seconds is None:
        evaluations, steps, seconds = stored.evaluations, stored.steps, stored.seconds
    search = Search.load(out, workers)
    return search.run(evaluations, stored.stop_when_solved, steps=steps, seconds=seconds)
