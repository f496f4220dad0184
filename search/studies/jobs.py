"""One run of a study, as something that another process or machine can carry out."""

import contextlib
import dataclasses
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from search.environments.environment import Environment, Source
from search.errors import SearchError
from search.optimiser.founders import load_seeds
from search.runs.budget import Budget
from search.runs.search import Search
from search.studies.arms import OPTIONS, Arm, SeedSearch

Outcome = dict[str, bytes] | str
"""A run's files, if it had no directory to put them in; or the error that stopped it."""


@dataclass(frozen=True)
class Job:
    name: str
    env: Source
    arm: Arm
    budget: Budget
    seed_search: SeedSearch | None = None
    seed: int = 0
    out: Path | None = None

    @classmethod
    def of(
        cls, name: str, env: Source, arm: Arm, budget: Budget, seed_search: SeedSearch | None
    ) -> Job:
        """With the files that it names read, here and once: a worker's disk is not ours."""
        arm = _with_files_read(arm)
        if seed_search:
            if "start_from" in arm.options:
                raise SearchError("a run starts from start_from or from a seed search, not both")
            seed_search = dataclasses.replace(seed_search, arm=_with_files_read(seed_search.arm))
        return cls(name, env, arm, budget, seed_search)

    def portable(self) -> Job:
        seed_search = self.seed_search
        if seed_search:
            seed_search = dataclasses.replace(seed_search, env=_portable(seed_search.env))
        return dataclasses.replace(self, env=_portable(self.env), seed_search=seed_search)

    def search(self, **arguments: Any) -> Search:
        arm = self.arm
        return Search(
            self.env, arm.strategy, engine=arm.engine, seed=self.seed, **arm.options, **arguments
        )

    def seeding(self) -> Job | None:
        """The job that evolves this one's seed genome."""
        if not (first := self.seed_search):
            return None
        return Job(self.name, first.env, first.arm, Budget.of(first.evaluations), seed=self.seed)

    def settings(self) -> dict[str, Any]:
        """All that decides its result, but for the seed and the budget."""
        with contextlib.closing(self.search()) as search:
            return {key: value for key, value in search.settings.items() if key != "seed"}


def carry_out(job: Job) -> Outcome:
    try:
        if job.out:
            _run(job, job.out)
            return {}
        with tempfile.TemporaryDirectory() as scratch:
            _run(job, Path(scratch))
            return {path.name: path.read_bytes() for path in Path(scratch).iterdir() if path.suffix}
    except Exception as error:
        return cause(error)


def cause(error: BaseException) -> str:
    first_line = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {first_line}"


def _run(job: Job, out: Path) -> None:
    arguments, notes = {}, {}
    if seeding := job.seeding():
        # Each strategy evolves the seed genome for itself. The seed makes it the same genome.
        found = seeding.search().run(**asdict(seeding.budget), progress=False)
        arguments = {"start_from": found.champion}
        notes = {"seed_solved": found.solved, "seed_evaluations": found.evaluations}
    search = job.search(out=out, **arguments)
    search.notes.update(notes)
    search.run(**asdict(job.budget), progress=False)


def _with_files_read(arm: Arm) -> Arm:
    for option in arm.options.keys() - OPTIONS:
        raise SearchError(f"unknown option {option!r}: choose from {', '.join(OPTIONS)}")
    options = dict(arm.options)
    if founders := load_seeds(options.pop("start_from", None)):
        options["start_from"] = founders
    return dataclasses.replace(arm, options=options, env=None)


def _portable(env: Source) -> Source:
    with contextlib.closing(Environment(env)) as environment:
        return environment.portable()
