"""A study's directory: `study.json`, which says what was asked for, its runs and its failures."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec.structs import asdict

from search.errors import SearchError
from search.files import read_text, read_versioned, write_csv, write_json
from search.runs.budget import Budget
from search.runs.directory import RESULT, RunDirectory, StoredSearch, validated
from search.storage import catalogue, migrations
from search.storage.catalogue import check_same
from search.studies.arms import Place

FORMAT = 3
STUDY, FAILURES = "study.json", "failures.csv"
TABLES = ("runs.csv", "summary.csv", "pairs.csv")

Table = dict[str, Any]


class Shared(msgspec.Struct, kw_only=True):
    """What holds for every arm. A setting that an older study lacks has the value it ran under."""

    environment: Table
    evaluations: int | None
    steps: int | None = None
    seconds: float | None = None
    stop_when_solved: bool
    seed_search: Table | None

    @property
    def budget(self) -> Budget:
        return Budget(self.evaluations, self.steps, self.seconds, self.stop_when_solved)


class Design(msgspec.Struct):
    """All that decides a study's results."""

    shared: Shared
    arms: Annotated[dict[str, Table], msgspec.Meta(min_length=1)]
    """Each one's search settings, with an `environment` only if it has its own."""
    seeds: Annotated[list[int], msgspec.Meta(min_length=1)]
    places: dict[str, Place] = {}

    def task(self) -> Table:
        """The shared environment, marked if an older format recorded less about it."""
        first = next(iter(self.arms.values()))
        return {"environment": self.shared.environment} | {
            key: first[key] for key in first.keys() & {catalogue.OLDER_DEFAULTS}
        }

    def search_settings(self, name: str, seed: int) -> Table:
        return {"environment": self.shared.environment, **self.arms[name], "seed": seed}


def read_design(path: Path) -> Design:
    if not (path / STUDY).exists():
        raise SearchError(f"{path} is not a study directory: it has no {STUDY}")
    version, record = read_versioned(path / STUDY, "study", FORMAT)
    design = validated(record, Design, path / STUDY)
    if version < FORMAT:
        _upgrade(design, version)
    for name in design.arms:
        validated(design.search_settings(name, 0), StoredSearch, path / STUDY)
    return design


def _upgrade(design: Design, version: int) -> None:
    shared = design.shared
    for name in design.arms:
        settings = migrations.upgrade_search(design.search_settings(name, 0), version)
        design.arms[name] = {
            key: settings[key]
            for key in settings
            if key not in {"environment", "seed"} - design.arms[name].keys()
        }
    if shared.seed_search:
        shared.seed_search = migrations.upgrade_search(shared.seed_search, version)


def study_around(run: Path) -> Path | None:
    """The study to which a run's directory belongs."""
    runs = run.resolve().parent.parent
    return runs.parent if runs.name == "runs" and (runs.parent / STUDY).exists() else None


def join_design(path: Path, given: Design) -> Design:
    """The stored design, if any, with the given one's further arms and seeds."""
    if not (path / STUDY).exists():
        if found := [name for name in (*TABLES, FAILURES) if (path / name).exists()]:
            raise SearchError(f"{path} already has a {found[0]}; choose another directory")
        if RunDirectory(path).has_run:
            raise SearchError(f"{path} holds a single run; choose another directory")
        return given
    stored = read_design(path)
    check_same(path, asdict(stored.shared.budget), asdict(given.shared.budget))
    check_same(path, stored.task(), given.task())
    check_same(path, stored.shared.seed_search, given.shared.seed_search, "seed_search")
    for name in stored.arms.keys() & given.arms.keys():
        check_same(path, stored.search_settings(name, 0), given.search_settings(name, 0), name)
    arms = stored.arms | given.arms | stored.arms  # the stored ones first, and as they were
    seeds = sorted({*stored.seeds, *given.seeds})
    return Design(stored.shared, arms, seeds, stored.places | given.places)


def write_design(path: Path, design: Design) -> None:
    write_json(path / STUDY, "study", FORMAT, msgspec.to_builtins(design))


def run_path(path: Path, design: Design, name: str, seed: int) -> Path:
    """The arm's number keeps apart names that differ only in what a path cannot hold."""
    slug = re.sub(r"[^\w-]+", "_", name)[:40]
    return path / "runs" / f"{list(design.arms).index(name) + 1}-{slug}" / f"seed-{seed}"


def read_runs(path: Path, design: Design) -> list[Table]:
    """A row for each finished run. One that is not the run that the study asked for is refused."""
    rows = []
    for name in design.arms:
        for seed in design.seeds:
            run = RunDirectory(run_path(path, design, name, seed))
            finished = (run.path / RESULT).exists()
            if finished or run.has_run:
                _check_belongs(run, design, name, seed)
            if finished:
                rows.append({"strategy": name, "seed": seed, **run.result()})
    return rows


def _check_belongs(run: RunDirectory, design: Design, name: str, seed: int) -> None:
    stored, budget = run.settings(), design.shared.budget
    expected = design.search_settings(name, seed)
    if design.shared.seed_search:  # its seed genome is known only once it has run
        expected["start_from"] = stored["search"]["start_from"]
    try:
        check_same("the study", expected, stored["search"])
        check_same("the study", asdict(budget), asdict(run.budget()))
        if budget.evaluations and (run.path / RESULT).exists():
            spent = run.result()["evaluations"]
            check_same("the study", min(spent, budget.evaluations), spent, "evaluations")
    except SearchError as error:
        difference = str(error).removesuffix("; choose another directory")
        raise SearchError(
            f"{run.path} does not belong, since {difference}; move it out, and it will be redone"
        ) from None


def read_failures(path: Path, design: Design) -> dict[tuple[str, int], str]:
    """The error of each run that failed when it was last tried, by arm and seed."""
    if not (path / FAILURES).exists():
        return {}
    names = {f"'{name}": name for name in design.arms} | {name: name for name in design.arms}
    try:
        rows = csv.DictReader(io.StringIO(read_text(path / FAILURES)))
        return {(names[row["strategy"]], int(row["seed"])): row["error"] for row in rows}
    except KeyError, TypeError, ValueError, csv.Error:
        raise SearchError(f"{path / FAILURES} is not as the study wrote it; delete it") from None


def failure_rows(failures: Mapping[tuple[str, int], str]) -> list[Table]:
    return [
        {"strategy": name, "seed": seed, "error": error} for (name, seed), error in failures.items()
    ]


def write_table(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    """A table with no rows is no file."""
    if rows:
        keys = dict.fromkeys(key for row in rows for key in row)
        write_csv(path, {key: [row.get(key) for row in rows] for key in keys})
    else:
        path.unlink(missing_ok=True)
