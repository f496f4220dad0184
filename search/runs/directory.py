"""Reading a run's directory: its settings, checkpoint, champion, history and result."""

from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from search.engines.engine import Engine
from search.engines.survival.grid import Grid, GridState
from search.environments.recipe import stored_spec
from search.errors import SearchError
from search.files import PathLike, read_columns, read_versioned
from search.genomes.genome import Genome
from search.optimiser import descent
from search.optimiser.founders import CHAMPION
from search.optimiser.optimiser import OptimiserState
from search.pool import Pool, gather
from search.runs.budget import Budget
from search.runs.elites import Elites, map_of
from search.runs.loop import LoopState
from search.storage import catalogue, migrations
from search.storage.checkpoint import Checkpoint

FORMAT = 3
SETTINGS, CHECKPOINT = "settings.json", "checkpoint.npz"
HISTORY, END_POINTS, RESULT = "history.csv", "end_points.csv", "result.json"
SEED = "start_from_{}.json"
FILES = (SETTINGS, CHECKPOINT, CHAMPION, HISTORY, END_POINTS, RESULT)

StoredMeasure = str | dict[str, Any] | None


class StoredSearch(msgspec.Struct):
    environment: dict[str, Any]
    strategy: dict[str, Any]
    engine: dict[str, Any] | None
    fitness: StoredMeasure
    behaviour: StoredMeasure
    solved: StoredMeasure
    episodes: int
    start_from: list[str]
    record: bool
    seed: int
    backend: str


class StoredResult(msgspec.Struct):
    solved: bool
    solved_at: int | None
    evaluations: int
    fitness: float
    details: dict[str, Any]


class Population(NamedTuple):
    pool: Pool
    archive: np.ndarray
    """(points, dimensions); empty for a strategy that keeps none."""
    engine: Engine


class RunDirectory:
    """What a run left in its directory. Reading it needs none of the run's own code."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)

    def __repr__(self) -> str:
        return f"RunDirectory({str(self.path)!r})"

    @property
    def has_run(self) -> bool:
        """Whether a search has begun here."""
        return (self.path / SETTINGS).exists()

    def settings(self) -> dict[str, Any]:
        """`search` (all that decides the result), the budget, and the libraries' `versions`."""
        if not self.has_run:
            raise SearchError(f"{self.path} is not a run directory: it has no {SETTINGS}")
        version, settings = read_versioned(self.path / SETTINGS, "run", FORMAT)
        if version < FORMAT and isinstance(settings.get("search"), dict):
            settings["search"] = migrations.upgrade_search(settings["search"], version)
        validated(settings.get("search"), StoredSearch, self.path / SETTINGS)
        return settings | msgspec.structs.asdict(validated(settings, Budget, self.path / SETTINGS))

    def budget(self) -> Budget:
        """The one that the run was last given."""
        return msgspec.convert(self.settings(), Budget)

    def result(self) -> dict[str, Any]:
        """The numbers of its `Result`."""
        _, result = read_versioned(self.path / RESULT, "result", FORMAT)
        validated(result, StoredResult, self.path / RESULT)
        return result

    def champion(self) -> Genome:
        """The best genome so far."""
        return Genome.load(self.path / CHAMPION)

    def history(self) -> dict[str, list[Any]]:
        """The columns of its history."""
        return read_columns(self.path / HISTORY)

    def end_points(self) -> dict[str, list[float]]:
        """Where up to 4,096 evenly spaced individuals ended."""
        return read_columns(self.path / END_POINTS)

    def individuals(self) -> descent.Columns | None:
        """As in its `Result`; None if it kept no record."""
        stored = self.checkpoint()
        measured = stored.read("loop", LoopState).measured
        return stored.read("optimiser", OptimiserState).individuals(measured)

    def lineage(self) -> descent.Columns | None:
        """As in its `Result`; None if it kept no record."""
        individuals = self.individuals()
        return individuals and descent.lineage(individuals, self.result()["champion_born"])

    def population(self) -> Population:
        """Its last pool, its archive, and its engine as it stood."""
        stored, engine = self.checkpoint(), self.engine()
        pool = _pool(stored)
        engine.start(self.champion().shape, np.random.default_rng(0))
        stored.restore(engine.parts())
        strategy = stored.states["strategy"]
        key = strategy.get("archive", {}).get("rows") if isinstance(strategy, dict) else None
        points = stored.codec.arrays.get(key or "", np.empty(0))
        return Population(pool, points.reshape(-1, pool.behaviour.shape[1]), engine)

    def pool(self) -> Pool:
        """Its last population."""
        return _pool(self.checkpoint())

    def elites(self) -> Elites | None:
        """As in its `Result`."""
        pool, _, engine = self.population()
        return map_of(engine.rule)(pool, self.champion())

    def map(self, grid: Grid) -> Elites:
        """As in its `Result`."""
        return Elites.of(self.pool(), grid, self.champion().environment)

    def checkpoint(self) -> Checkpoint:
        """Its checkpoint, in today's format."""
        settings = self.settings()["search"]
        stored = Checkpoint(self.path / CHECKPOINT)
        migrations.upgrade_checkpoint(stored, settings)
        return stored

    def engine(self) -> Engine:
        """A fresh engine like the one that was given or picked."""
        given = self.settings()["search"]["engine"]
        return catalogue.build("engine", given or self.checkpoint().settings["picked"])

    def search_arguments(self) -> dict[str, Any]:
        """What made the `Search`, if all of it was stored."""
        stored = self.settings()["search"]
        if names := catalogue.own_code(stored):
            raise SearchError(
                f"{self.path} used your own code ({', '.join(names)}), which is not stored: "
                "to resume, run the same program again with the same `out`"
            )
        plain = ("fitness", "behaviour", "solved", "episodes", "record", "seed", "backend")
        numbers = range(len(stored["start_from"]))
        return {
            **{key: stored[key] for key in plain},
            "env": stored_spec(stored["environment"]),
            "strategy": catalogue.build("strategy", stored["strategy"]),
            "engine": stored["engine"] and catalogue.build("engine", stored["engine"]),
            "start_from": [Genome.load(self.path / SEED.format(number)) for number in numbers],
        }


def _pool(stored: Checkpoint) -> Pool:
    optimiser = stored.read("optimiser", OptimiserState)
    if optimiser.pool is None:  # it stopped in its first batch
        measured = stored.read("loop", LoopState).measured
        assert optimiser.asked is not None and measured is not None
        sizes = {"evaluations": len(measured), "population": len(optimiser.asked.genomes)}
        return gather(
            None, optimiser.asked, measured, **sizes, rng=optimiser.rng, facts=optimiser.facts
        )
    if "archive" in stored.states["survival"]:
        return stored.read("survival", GridState).elites()()
    return optimiser.pool


def validated[Record](plain: object, kind: type[Record], path: Path) -> Record:
    try:
        return msgspec.convert(plain, kind)
    except msgspec.ValidationError as error:
        raise SearchError(f"{path}: {error}") from None
