"""`Study`: the finished runs of a comparison, and the tables and curves that they yield."""

import bisect
import itertools
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import msgspec

from search.display import as_html
from search.engines import Grid
from search.environments.environment import Source
from search.errors import SearchError, check_choice
from search.files import PathLike
from search.genomes.genome import Genome
from search.pool import Pool
from search.runs.directory import RunDirectory
from search.runs.elites import Elites
from search.studies import directory, report
from search.studies.arms import Place
from search.studies.curves import Curve, History, curve
from search.studies.directory import STUDY, Design, Table
from search.studies.statistics import SOLVED_AT, compare_pairs, summarise
from search.studies.transfer import assess, measures_of

__all__ = ["STUDY", "Study"]

RUN_COLUMNS = ("solved", "solved_at", "solved_at_step", "evaluations", "steps", "fitness", "engine")


@dataclass
class Study:
    """The finished runs of a comparison. `print` gives its tables.

    Attributes:
        design: all that was asked for.
        runs: a row for each finished run: `strategy`, `seed`, and all that its result holds.
        failures: `strategy`, `seed` and `error` for each run that failed when it was last tried.
        path: its directory, if it was given one.
    """

    design: Design
    runs: list[Table]
    failures: list[Table]
    path: Path | None = None

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """The study in a directory, as far as it has got."""
        path = Path(path)
        design = directory.read_design(path)
        runs = directory.read_runs(path, design)
        done = {(run["strategy"], run["seed"]) for run in runs}
        errors = directory.read_failures(path, design)
        failed = [key for key in itertools.product(design.arms, design.seeds) if key in errors]
        failures = directory.failure_rows({key: errors[key] for key in failed if key not in done})
        study = cls(design, runs, failures, path)
        if study.clock == "steps":
            study._time_in_steps()
        return study

    def in_memory(self) -> Self:
        """Read what the tables and curves need, and let go of the directory."""
        _ = self.histories, self.champions, self.pools, self.end_points
        self.path = None
        return self

    @property
    def settings(self) -> Table:
        """What `study.json` holds."""
        return msgspec.to_builtins(self.design)

    @property
    def names(self) -> list[str]:
        """The arms' labels."""
        return list(self.design.arms)

    @property
    def clock(self) -> str:
        """What the time to solve is counted in: "evaluations" or "steps", as the budget is."""
        shared = self.design.shared
        return "evaluations" if shared.evaluations and not shared.steps else "steps"

    @property
    def budget(self) -> int:
        """In the clock's unit. Under a budget of seconds, the most that any run took."""
        shared = self.design.shared
        return shared.steps or shared.evaluations or max(run["steps"] for run in self.runs)

    @property
    def ever_solved(self) -> bool:
        """Whether any run solved the task. If none did, only fitness tells the arms apart."""
        return any(run["solved"] for run in self.runs)

    def environment(self, name: str) -> Table:
        """The description of an arm's environment."""
        return self.design.search_settings(name, 0)["environment"]

    def directory(self, name: str, seed: int) -> RunDirectory:
        """One run's files."""
        if self.path is None:
            raise SearchError("this study had no `out`, so its runs' files were not kept")
        return RunDirectory(directory.run_path(self.path, self.design, name, seed))

    @cached_property
    def groups(self) -> dict[str, list[Table]]:
        """The runs of each arm that has any."""
        by_arm = itertools.groupby(self.runs, lambda run: run["strategy"])
        return {name: list(runs) for name, runs in by_arm}

    @cached_property
    def histories(self) -> dict[str, list[History]]:
        """Each run's history, in the order of `groups`."""
        return {
            name: [_history(self.directory(name, run["seed"])) for run in runs]
            for name, runs in self.groups.items()
        }

    @cached_property
    def champions(self) -> dict[str, list[Genome]]:
        """Each run's champion, in the order of `groups`."""
        return {
            name: [self.directory(name, run["seed"]).champion() for run in runs]
            for name, runs in self.groups.items()
        }

    @cached_property
    def end_points(self) -> dict[str, list[dict[str, list[float]]]]:
        """Where individuals ended, as in a `Result`, for the first 20 runs of each arm."""
        return {
            name: [self.directory(name, run["seed"]).end_points() for run in runs[:20]]
            for name, runs in self.groups.items()
        }

    @cached_property
    def pools(self) -> dict[str, list[Pool]]:
        """Each run's last population, in the order of `groups`."""
        return {
            name: [self.directory(name, run["seed"]).pool() for run in runs]
            for name, runs in self.groups.items()
        }

    @cached_property
    def summary(self) -> list[Table]:
        """A row for each arm: how often and how soon it solved, and its champions' fitness."""
        return [
            {"strategy": name, **self.place(name).values} | summarise(runs, self.budget, self.clock)
            for name, runs in self.groups.items()
        ]

    @cached_property
    def pairs(self) -> list[Table]:
        """The tests between arms. In a sweep, between those that differ in one thing."""
        pairs = [
            (first, second)
            for first, second in itertools.combinations(self.groups, 2)
            if self.place(first).differences(self.place(second)) <= 1
        ]
        return compare_pairs(self.groups, pairs, self.clock)

    def curves(
        self, against: str = "evaluations", column: str = "champion_fitness"
    ) -> dict[str, Curve]:
        """Each arm's learning curve: a column of the history against "evaluations" or "steps"."""
        check_choice("axis", against, SOLVED_AT)
        ends = {
            name: max(history[against][-1] for history in histories)
            for name, histories in self.histories.items()
        }
        if against == self.clock:  # all had this long, and an arm that ended sooner had solved
            ends = dict.fromkeys(ends, max(ends.values(), default=0))
        return {name: curve(self.histories[name], against, column, ends[name]) for name in ends}

    def assess(self, env: Source, **options: Any) -> list[Table]:
        """A row for each run, with its champion tested on an environment by `search.assess`."""
        rows = []
        for name, runs in self.groups.items():
            measures = measures_of(self.design.arms[name], **options)
            scores = assess(self.champions[name], env, **measures)
            for run, score in zip(runs, scores, strict=True):
                rows.append({"strategy": name, "seed": run["seed"], **score})
        return rows

    def maps(self, grid: Grid) -> list[Table]:
        """A row for each run, with its last population's `elites`, `coverage` and `qd_score`."""
        return [
            {"strategy": name, "seed": run["seed"], **Elites.of(pool, grid).figures()}
            for name, runs in self.groups.items()
            for run, pool in zip(runs, self.pools[name], strict=True)
        ]

    def place(self, name: str) -> Place:
        """Where an arm stands in the sweep."""
        return self.design.places.get(name, Place(name))

    @property
    def swept(self) -> list[str]:
        """The settings that were swept."""
        return list(dict.fromkeys(key for name in self.groups for key in self.place(name).values))

    def lines(self, setting: str) -> dict[str, list[tuple[Any, str]]]:
        """Under a label, (value, arm) for the arms that differ only in a swept setting."""
        check_choice("swept setting", setting, self.swept)
        lines: dict[str, list[tuple[Any, str]]] = {}
        for name in self.groups:
            others = dict(self.place(name).values)
            if setting in others:
                value = others.pop(setting)
                lines.setdefault(Place(self.place(name).side, others).label, []).append(
                    (value, name)
                )
        for points in lines.values():
            if all(isinstance(value, int | float) for value, _ in points):
                points.sort()
        return lines

    def baselines(self, setting: str) -> list[str]:
        """The arms in which a swept setting was not varied."""
        return [name for name in self.groups if setting not in self.place(name).values]

    def save_tables(self, out: Path) -> None:
        """Write `runs.csv`, `summary.csv`, `pairs.csv` and, if any run failed, `failures.csv`."""
        runs = []
        for run in self.runs:
            row = {"strategy": run["strategy"], **self.place(run["strategy"]).values}
            row |= {key: run[key] for key in ("seed", *RUN_COLUMNS) if key in run}
            runs.append(
                row | {key: value for key, value in run["details"].items() if key not in row}
            )
        files = (*directory.TABLES, directory.FAILURES)
        for name, rows in zip(files, (runs, self.summary, self.pairs, self.failures), strict=True):
            directory.write_table(out / name, rows)

    def __repr__(self) -> str:
        return f"<Study: {len(self.runs)} runs of {len(self.names)} arms; print it for its tables>"

    def __str__(self) -> str:
        return "\n\n".join(self._report())

    def _repr_html_(self) -> str:
        return as_html(self._report())

    def _report(self) -> list[str]:
        parts = []
        if self.ever_solved:
            parts.append(report.solving_table(self.summary, self.clock))
        elif self.runs:
            parts += report.fitness_table(self.summary), "No run solved the task."
        if self.pairs:
            parts += report.pairs_table(self.pairs, self.ever_solved)
        parts += report.engine_lines(self.runs)
        if self.failures:
            first = self.failures[0]
            parts.append(
                f"{len(self.failures)} run(s) failed and are left out. The first was "
                f"{first['strategy']}, seed {first['seed']}: {first['error']}"
            )
        asked = len(self.names) * len(self.design.seeds)
        if missing := asked - len(self.runs) - len(self.failures):
            parts.append(f"{missing} of the {asked} runs are not done yet.")
        return parts

    def _time_in_steps(self) -> None:
        """A run solved within the steps of the first row of its history that has its solver."""
        for name, runs in self.groups.items():
            for run, history in zip(runs, self.histories[name], strict=True):
                run["solved_at_step"] = None
                if run["solved"]:
                    row = bisect.bisect_left(history["evaluations"], run["solved_at"])
                    run["solved_at_step"] = int(history["steps"][row])


def _history(run: RunDirectory) -> History:
    columns = run.history()
    columns.setdefault("champion_fitness", columns["best_fitness"])  # its name in format 1
    return columns
