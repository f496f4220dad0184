"""What a search hands back: a `Snapshot` after each batch, and a `Result` at the end."""

import bisect
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from search.display import Table, as_html
from search.engines import Grid
from search.errors import SearchError
from search.genomes.batch import Genomes
from search.genomes.genome import Genome
from search.growing import Growing
from search.optimiser import descent
from search.pool import Pool
from search.runs.elites import Elites, Map, map_of
from search.runs.history import History
from search.runs.loop import Loop
from search.runs.setup import Setup
from search.storage import catalogue
from search.strategies.novelty import NoveltyBased


@dataclass(frozen=True, repr=False)
class Snapshot:
    """A search as it stands. The figures of a run can draw it.

    Attributes:
        evaluations, steps: how many it has spent.
        champion: the best genome so far.
        fitness: the champion's, from the episodes that chose it.
        solved: whether there is a confirmed solver.
        settings: all that decides the result, as plain data.
    """

    evaluations: int
    steps: int
    champion: Genome
    fitness: float
    solved: bool
    settings: dict[str, Any]
    _history: History
    _pool: Callable[[], Pool]
    _archive: ArrayLike
    _map: Map

    @cached_property
    def pool(self) -> Pool:
        """The living population."""
        return self._pool()

    @cached_property
    def archive(self) -> np.ndarray:
        """Shape (points, dimensions); empty for a strategy that keeps none."""
        return np.reshape(self._archive, (-1, self.pool.behaviour.shape[1]))

    @property
    def elites(self) -> Elites | None:
        """As in a `Result`."""
        return self._map(self.pool, self.champion)

    @property
    def history(self) -> dict[str, list[Any]]:
        """As in a `Result`, up to the last whole turnover."""
        columns = self._history.columns  # the search may have added rows since
        rows = bisect.bisect_right(columns.get("evaluations", ()), self.evaluations)
        return {name: column[:rows] for name, column in columns.items()}

    @property
    def end_points(self) -> dict[str, list[Any]]:
        """As in a `Result`."""
        return self._history.end_points

    @property
    def genomes(self) -> Genomes:
        """The pool's."""
        return self.pool.genomes

    def __repr__(self) -> str:
        state = f"fitness {self.fitness:.6g}{', solved' * self.solved}"
        sizes = f"{len(self.pool):,} in the pool and {len(self.archive):,} in the archive"
        return f"<Snapshot: {self.evaluations:,} evaluations, {state}, {sizes}>"


@dataclass(frozen=True, repr=False)
class Result:
    """What a search found. `print` gives its table, and so does a notebook.

    Attributes:
        solved: whether there is a confirmed solver.
        solved_at: the first one's evaluation number.
        evaluations: how many were made.
        steps: every environment step taken, for any purpose.
        fitness: the champion's, from episodes that did not choose it.
        fitness_error: the standard error of `fitness`; 0 in a deterministic task.
        success_rate: the share of those episodes that the champion solved.
        backend: "compiled", "gymnasium" or "vector".
        engine: the name of the engine that was given or picked; under `Auto`, of the one that
            leads.
        seed: the one that was given or drawn.
        seconds: how long the search has run.
        details: the strategy's and engine's last reports, and the means of the champion's `info`.
        champion: the best genome: by solved, then by fitness, never by score.
        champion_born: its identity, which is the number of its first evaluation.
        history: columns for pandas, with a row for each turnover of the population.
        pool: the last population: under `MapElites`, the elites.
        individuals: with `record=True`, the columns born, parent, mate, fitness, behaviour and
            viable, with a row for every evaluation.
        archive: shape (points, dimensions); empty for a strategy that keeps none.
        elites: the map, if the engine keeps one.
        settings: all that decided the result, as plain data.
    """

    solved: bool
    solved_at: int | None
    evaluations: int
    steps: int = field(compare=False)  # each stop assesses a champion
    fitness: float
    fitness_error: float
    success_rate: float
    backend: str
    engine: str
    seed: int
    seconds: float = field(compare=False)
    details: dict[str, Any]
    champion: Genome = field(repr=False)
    champion_born: int
    history: dict[str, list[Any]] = field(repr=False)
    pool: Pool = field(repr=False, compare=False)
    individuals: descent.Columns | None = field(repr=False, compare=False)
    archive: np.ndarray = field(repr=False, compare=False)
    elites: Elites | None = field(repr=False, compare=False)
    settings: dict[str, Any] = field(repr=False, compare=False)
    _history: History = field(repr=False, compare=False)

    @property
    def end_points(self) -> dict[str, list[Any]]:
        """Where up to 4,096 evenly spaced individuals ended: evaluation, x, y and viable."""
        return self._history.end_points

    @property
    def outcome(self) -> str:
        return f"solved at evaluation {self.solved_at:,}" if self.solved else "not solved"

    def lineage(self) -> descent.Columns:
        """The champion's line through `parent`, founder first, in the columns of `individuals`."""
        if self.individuals is None:
            raise SearchError("this search kept no record of descent: pass record=True")
        return descent.lineage(self.individuals, self.champion_born)

    def map(self, grid: Grid) -> Elites:
        """The last population's elites on a given grid, by which any methods can be compared."""
        return Elites.of(self.pool, grid, self.champion.environment)

    def summary(self) -> dict[str, Any]:
        """What `result.json` holds: every field but the bulky ones."""
        return {f.name: getattr(self, f.name) for f in fields(self) if f.repr}

    def __repr__(self) -> str:
        state = f"{self.outcome}, fitness {self.fitness:.6g}, {self.evaluations:,} evaluations"
        return f"<Result: {title(self.settings)}: {state}>"

    def __str__(self) -> str:
        return str.__str__(self._table())

    def _repr_html_(self) -> str:
        return as_html([self._table()])

    def _table(self) -> Table:
        error = f" ± {self.fitness_error:.2g}" if self.fitness_error else ""
        rows = {
            "outcome": self.outcome,
            "fitness": f"{self.fitness:.6g}{error}",
            "success rate": f"{self.success_rate:.0%}",
            "evaluations": f"{self.evaluations:,}",
            "steps": f"{self.steps:,}",
            "seconds": f"{self.seconds:.1f}",
            "engine": f"{self.engine}, on the {self.backend} backend",
            "champion": repr(self.champion).removeprefix("<Genome: ").removesuffix(">"),
        }
        heading = title(self.settings)
        return Table([{"search": name, heading: text} for name, text in rows.items()], labels=2)


def title(settings: dict[str, Any]) -> str:
    """A search's environment, strategy and seed, from its settings."""
    environment, strategy = settings["environment"], settings["strategy"]
    task = environment["id"] or environment.get(catalogue.OWN_CODE)
    method = strategy.get("name") or strategy.get(catalogue.OWN_CODE)
    return f"{task}, {method}, seed {settings['seed']}"


def snapshot_of(loop: Loop, setup: Setup) -> Snapshot:
    if not loop.evaluations:
        raise SearchError("the search has evaluated nothing yet")
    pool, referee = loop.standing()
    history = _so_far(loop.state.history)
    if not history.columns:  # the first turnover is not over
        history.columns = history.including(loop.figures(pool(), referee))
    return Snapshot(
        evaluations=loop.evaluations,
        steps=loop.steps_taken,
        champion=setup.labelled(referee.state.champion, loop.state.fingerprint),
        fitness=referee.state.fitness,
        solved=referee.state.solved_at is not None,
        settings=setup.settings,
        _history=history,
        _pool=pool,
        _archive=_archive(setup),
        _map=map_of(loop.optimiser.engine.rule),
    )


def conclusion(loop: Loop, setup: Setup, notes: dict[str, Any]) -> Result:
    """The result if the search ends here. It can still go on as if it had not stopped."""
    survivors, referee = loop.standing()
    pool, assessment = survivors(), referee.conclude()
    optimiser, champion = loop.optimiser, referee.state.champion
    assert champion is not None
    details = assessment.info | optimiser.report() | {"rejected": referee.state.rejected}
    labelled = setup.labelled(champion, loop.state.fingerprint)
    return Result(
        solved=referee.state.solved_at is not None,
        solved_at=referee.state.solved_at,
        evaluations=loop.evaluations,
        steps=loop.steps_taken,
        fitness=assessment.fitness,
        fitness_error=assessment.error,
        success_rate=assessment.success_rate,
        backend=loop.evaluator.backend.name,
        engine=optimiser.engine_name,
        seed=setup.seed,
        seconds=loop.state.seconds,
        details=catalogue.describe(details | notes),
        champion=labelled,
        champion_born=int(champion.born[0]),
        history=loop.state.history.including(loop.figures(pool, referee)),
        pool=pool,
        individuals=optimiser.state.individuals(loop.state.measured),
        archive=np.reshape(_archive(setup), (-1, pool.behaviour.shape[1])),
        elites=map_of(optimiser.engine.rule)(pool, labelled),
        settings=setup.settings,
        _history=_so_far(loop.state.history),
    )


def _archive(setup: Setup) -> ArrayLike:
    return setup.strategy.archive.points if isinstance(setup.strategy, NoveltyBased) else ()


def _so_far(history: History) -> History:
    """With the end points as they are now. It copies nothing, since the rows never change."""
    return replace(history, points=Growing(history.points.rows))
