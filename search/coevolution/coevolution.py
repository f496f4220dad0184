"""`Coevolution`: the queues, set up from the user's arguments and tied to a directory."""

import contextlib
import copy
import dataclasses
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from msgspec.structs import asdict

from search.coevolution.directory import (
    SETTINGS,
    SOLVERS,
    CoevolutionDirectory,
    Limits,
    check_storable,
)
from search.coevolution.queues import MCC, Describe, Mutate, Queues
from search.coevolution.trials import Arena, Holder, MakeEnv, holding
from search.errors import SearchError, check_count
from search.evaluation.evaluator import MAX_WORKERS
from search.evaluation.measures import Measure
from search.files import PathLike, locked
from search.genomes.batch import Genomes
from search.genomes.genome import Genome
from search.interrupts import deferred_signals
from search.optimiser.optimiser import draw_seed
from search.runs.budget import Budget, Spent
from search.runs.progress import share_bar
from search.runs.search import Search
from search.runs.writer import SaveTimer
from search.storage import catalogue

FOUNDERS = 5  # the stream of seeds for their searches


class Pair(NamedTuple):
    """A living task, and a genome that solves it. Its name is the number of its birth."""

    name: str
    task: Any
    solver: Genome


@dataclasses.dataclass(frozen=True, repr=False)
class Coevolved:
    """Where a `Coevolution` stands.

    Attributes:
        pairs: each living task with its solver, oldest first. The solver has been confirmed through
            the environment's own `step`; a task that no agent solves there is left out.
        agents: the living agents, oldest first.
        history: columns with up to 1,000 evenly spaced rows: the counts below, the sizes of the
            queues, the agents' mean `links`, and the `mean_` and `max_` of each figure of a task.
        batches, evaluations, steps, seconds: totals, without those that the founders took.
    """

    pairs: list[Pair]
    agents: Genomes
    history: dict[str, list[float]]
    batches: int
    evaluations: int
    steps: int
    seconds: float

    def __repr__(self) -> str:
        living = f"{len(self.pairs):,} tasks and {len(self.agents):,} agents"
        return f"<Coevolved: {living} after {self.batches:,} batches>"


class Coevolution:
    """Evolve tasks and their solvers together, by minimal criteria (Brant and Stanley 2017, 2020).

    An agent may breed if it solves a task, and a task may breed if an agent solves it. There is no
    fitness. The first agents come from a search of each first task.

    Args:
        first_tasks: they should be easy. With `out`, a task must be made of numbers,
            text, arrays, lists, tuples and dicts, or be a dataclass of those.
        mutate: (task, rng) -> a slightly different task. It gets a copy, and a NumPy generator.
        make_env: task -> an environment. All must have the same observations and actions.
        describe: task -> a dict of numbers, such as its size, for the history.
        solved: as for `Search`. A task is always played on the same seeds, from 0.
        seed: fixes the result, whatever the workers. The default is drawn at random.
        workers: threads for a compiled environment, and processes for any other.
        out: a directory. If it holds this same coevolution, that continues.
        settings: those of `MCC`.
    """

    folders: ClassVar[tuple[str, ...]] = (SOLVERS,)
    task_settings: Mapping[str, Any] = {}
    """What a subclass made its tasks and their environments from."""

    def __init__(
        self,
        first_tasks: Sequence[Any],
        mutate: Mutate,
        make_env: MakeEnv,
        *,
        describe: Describe | None = None,
        solved: Measure | None = None,
        seed: int | None = None,
        workers: int = 1,
        out: PathLike | None = None,
        **settings: Any,
    ) -> None:
        for name, function in (("mutate", mutate), ("make_env", make_env), ("describe", describe)):
            if not (callable(function) or (name == "describe" and function is None)):
                raise SearchError(f"{name} must be a function of a task, not {function!r:.60}")
        for name in settings.keys() - MCC.setting_types:
            known = ", ".join(MCC.setting_types)
            raise SearchError(f"a coevolution has no setting {name!r}; it has {known}")
        mcc, tasks = MCC(**settings), first_tasks
        if not isinstance(tasks, Sequence | np.ndarray) or isinstance(tasks, str) or not len(tasks):
            raise SearchError(f"first_tasks must be a list of one task or more, not {tasks!r:.60}")
        check_count("founders", mcc.founders, 1, mcc.agents)
        self.workers = check_count("workers", workers, 1, MAX_WORKERS)
        self.directory = None if out is None else CoevolutionDirectory(out)
        self.seed = seed_for(self.directory, seed)
        first = [Arena(copy.deepcopy(task), make_env, solved) for task in tasks]
        self._queues = Queues(mcc, first, mutate, describe, self.seed)
        given: dict[str, Any] = {"first_tasks": list(tasks), "solved": solved, "seed": self.seed}
        given["task_settings"] = self.task_settings
        self.settings = catalogue.describe(dataclasses.asdict(mcc) | given)
        """All that decides the result, as plain data, but for the functions."""
        if self.directory:
            check_storable(tasks)
            self.directory.check(self.settings, self.folders)

    def run(
        self,
        evaluations: int | None = None,
        *,
        batches: int | None = None,
        steps: int | None = None,
        seconds: float | None = None,
        progress: bool | None = None,
    ) -> Coevolved:
        """Go on until the first of the budgets is spent. Earlier calls count toward them.

        Args:
            evaluations: trials of one agent on one task. A batch that would exceed it is dropped.
            batches: the authors' runs had 2,000.
            steps, seconds: the last batch is finished.
            progress: whether to show a bar; by default, only in a notebook.
        """
        limits = _limits(evaluations, batches, steps, seconds)
        bar = share_bar(progress, lambda: self._share(limits), self._status)
        with self._session(limits) as hold, bar as report:
            if not self._queues.arenas:
                self._queues.begin(self._founders(), hold)
            while True:  # a signal handler of the program's own may let an interruption pass
                with deferred_signals() as signals:
                    timer = SaveTimer()
                    while not signals and self._advance(limits, hold):
                        report()
                        if timer.is_due:
                            with timer.saving():
                                self._save()
                    self._save()
                    result = self._conclude()
                    if not signals:
                        return result

    def write_pairs(self, directory: CoevolutionDirectory, pairs: list[Pair]) -> None:
        """Called whenever a run with a directory stops. A subclass may write its tasks as well."""
        directory.replace_files(SOLVERS, ".json", {pair.name: pair.solver.save for pair in pairs})

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: seed {self.seed}, {self._queues.state.batches:,} batches>"

    @contextlib.contextmanager
    def _session(self, limits: Limits) -> Iterator[Holder]:
        queues, directory = self._queues, self.directory
        with contextlib.ExitStack() as stack:
            stack.callback(queues.close)
            if directory:
                stack.enter_context(locked(directory.path))
                directory.check(self.settings, self.folders)
                directory.restore(queues)
                self._check_same_tasks()
                directory.begin(self.settings, limits)
            try:
                compiled = queues.first[0].evaluator.environment.kernel is not None
                yield stack.enter_context(holding(self.workers, compiled))
            except Exception:
                if directory and not queues.arenas:  # which leaves it free for another try
                    (directory.path / SETTINGS).unlink()
                raise

    def _check_same_tasks(self) -> None:
        """Most stored solvers must still solve. Another processor may round a few differently."""
        pairs = list(zip(self._queues.arenas, self._queues.state.living, strict=True))[-8:]
        if 2 * sum(arena.play(task.solver)[0][0] for arena, task in pairs) < len(pairs):
            raise SearchError(
                "the stored agents no longer solve their tasks, so make_env has changed: "
                "choose another directory"
            )

    def _founders(self) -> list[Genome]:
        queues, founders = self._queues, []
        rng = np.random.default_rng([self.seed, FOUNDERS])
        for number, seed in enumerate(rng.integers(2**31, size=queues.mcc.founders).tolist()):
            arena = queues.first[number % len(queues.first)]
            search = Search(arena.evaluator.environment.source, solved=arena.solved, seed=seed)
            founders.append(search.run(queues.mcc.founder_budget, progress=False).champion)
        return founders

    def _advance(self, limits: Limits, hold: Holder) -> bool:
        """Play a batch, if the budgets allow it."""
        state, began = self._queues.state, time.perf_counter()
        if self._share(limits) >= 1:
            return False
        try:
            played = self._queues.play(hold)
        except Exception:
            self._save()
            raise
        if limits.evaluations and state.evaluations + played.evaluations > limits.evaluations:
            for arena in played.children:
                arena.close()
            return False
        self._queues.admit(played)
        state.seconds += time.perf_counter() - began
        return True

    def _share(self, limits: Limits) -> float:
        state = self._queues.state
        spent = Spent(state.evaluations, state.steps, state.seconds)
        return max(limits.share(spent), min(state.batches / (limits.batches or np.inf), 1))

    def _status(self) -> str:
        row = self._queues.figures()
        means = [f"{key[5:]} {value:.3g}" for key, value in row.items() if key.startswith("mean_")]
        return ", ".join(
            [*means, f"{row['batches']:,} batches, {row['evaluations']:,} evaluations"]
        )

    def _history(self) -> dict[str, list[float]]:
        state, last = self._queues.state, self._queues.figures()
        rows = [*(row for row in state.history if row["batches"] < state.batches), last]
        return {name: [row.get(name, np.nan) for row in rows] for name in last}

    def _save(self) -> None:
        if self.directory:
            self.directory.save(self._queues, self._history())

    def _conclude(self) -> Coevolved:
        queues, state, pairs = self._queues, self._queues.state, []
        for arena, living in zip(queues.arenas, state.living, strict=True):
            if solver := arena.confirmed_solver(living.solver, queues.agents):
                pairs.append(Pair(f"{living.born:06}", copy.deepcopy(arena.task), solver))
            arena.close()  # playing it may have filled it, as with a physics engine's walls
        if self.directory:
            self.write_pairs(self.directory, pairs)
        totals = state.batches, state.evaluations, state.steps, state.seconds
        return Coevolved(pairs, queues.agents, self._history(), *totals)


def seed_for(directory: CoevolutionDirectory | None, seed: int | None) -> int:
    """The seed that was given, or else the stored run's, or else a new one."""
    if seed is None and directory and directory.has_run:
        seed = directory.stored().coevolution.get("seed")
    return check_count("seed", draw_seed() if seed is None else seed, 0)


def _limits(evaluations: Any, batches: Any, steps: Any, seconds: Any) -> Limits:
    if batches is None:
        return Limits(**asdict(Budget.of(evaluations, steps, seconds)))
    others = evaluations, steps, seconds
    budget = Budget() if others == (None, None, None) else Budget.of(*others)
    return Limits(**asdict(budget), batches=check_count("the budget of batches", batches, 1))
