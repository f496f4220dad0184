"""What the figures read of a run, whether it is a `Result`, a `Snapshot` or a directory."""

import os
from functools import cached_property
from typing import Any

import numpy as np

from search.errors import SearchError
from search.files import PathLike
from search.genomes.genome import Genome
from search.optimiser.descent import Columns
from search.pool import Outcomes
from search.runs.directory import RESULT, Population, RunDirectory
from search.runs.elites import Elites
from search.runs.result import Result, Snapshot
from search.runs.search import Search


class StoredRun:
    """A run directory under the names of a `Result`. Each file is read when it is needed."""

    def __init__(self, directory: RunDirectory) -> None:
        self.directory = directory
        self.settings: dict[str, Any] = directory.settings()["search"]

    @cached_property
    def _population(self) -> Population:
        return self.directory.population()

    @property
    def pool(self) -> Outcomes:
        return self._population.pool

    @property
    def archive(self) -> np.ndarray:
        return self._population.archive

    @property
    def elites(self) -> Elites | None:
        return self.directory.elites()

    @property
    def champion(self) -> Genome:
        return self.directory.champion()

    @property
    def history(self) -> dict[str, list[Any]]:
        return self.directory.history()

    @property
    def end_points(self) -> dict[str, list[Any]]:
        return self.directory.end_points()

    @cached_property
    def individuals(self) -> Columns | None:
        return self.directory.individuals()

    def lineage(self) -> Columns | None:
        return self.directory.lineage() if (self.directory.path / RESULT).exists() else None


Run = Result | Snapshot | Search | RunDirectory | PathLike


def load_run(run: Run) -> Result | Snapshot | StoredRun:
    """Anything that a figure takes, as an object with a `pool`, a `history` and so on."""
    if isinstance(run, Search):
        return run.snapshot()
    if isinstance(run, Result | Snapshot):
        return run
    if not isinstance(run, RunDirectory | str | os.PathLike):
        raise SearchError(f"this figure needs a Result or a run directory, not {run!r:.60}")
    return StoredRun(run if isinstance(run, RunDirectory) else RunDirectory(run))
