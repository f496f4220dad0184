"""Carrying out a study's jobs, continuing from whatever its directory holds."""

import contextlib
import dataclasses
from pathlib import Path

import loky

from search.display import progress_bar
from search.errors import SearchError, check_count
from search.evaluation.evaluator import MAX_WORKERS
from search.files import locked, write_bytes
from search.interrupts import terminate_by_exception
from search.runs.directory import RESULT
from search.studies import directory, executors
from search.studies.directory import Design
from search.studies.jobs import Job
from search.studies.study import Study

MAX_RUNS = 1_000_000


def seeds_from(first: int, runs: int) -> list[int]:
    first = check_count("seed", first, 0)
    return list(range(first, first + check_count("runs", runs, 1, MAX_RUNS)))


def conduct(
    path: Path,
    design: Design,
    models: list[Job],
    workers: int | None,
    scheduler: str | None,
    progress: bool,
) -> Study:
    """Run each arm's model job on each of the design's seeds."""
    workers = loky.cpu_count() if workers is None else workers
    if check_count("workers", workers, 1, MAX_WORKERS) > 1 or scheduler is not None:
        models = [model.portable() for model in models]
    if path.is_file():
        raise SearchError(f"{path} is a file, and a study needs a directory")
    jobs = [dataclasses.replace(model, seed=seed) for seed in design.seeds for model in models]
    with locked(path):
        design = directory.join_design(path, design)
        done = {(run["strategy"], run["seed"]) for run in directory.read_runs(path, design)}
        failures = directory.read_failures(path, design)
        directory.write_design(path, design)
        waiting = [
            dataclasses.replace(job, out=directory.run_path(path, design, job.name, job.seed))
            for job in jobs
            if (job.name, job.seed) not in done
        ]
        finished = (
            executors.locally(waiting, workers)
            if scheduler is None
            else executors.on_cluster(waiting, scheduler)
        )
        shown = None if progress else False
        bar = progress_bar(shown, total=len(jobs), initial=len(jobs) - len(waiting), unit="run")
        with terminate_by_exception(), contextlib.closing(finished), bar:
            for job, outcome in finished:
                if isinstance(outcome, str):
                    failures[job.name, job.seed] = outcome
                    rows = directory.failure_rows(failures)
                    directory.write_table(path / directory.FAILURES, rows)
                else:
                    _store(directory.run_path(path, design, job.name, job.seed), outcome)
                bar.update()
        study = Study.load(path)
        study.save_tables(path)
    return study


def _store(path: Path, files: dict[str, bytes]) -> None:
    path.mkdir(parents=True, exist_ok=True)
    for name in sorted(files, key=lambda name: name == RESULT):  # last, since it marks the end
        write_bytes(path / Path(name).name, files[name])
