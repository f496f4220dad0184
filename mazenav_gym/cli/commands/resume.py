"""`mazenav resume`."""

import argparse
from pathlib import Path

from mazenav_gym.cli import assembly
from mazenav_gym.cli.commands import coevolve
from mazenav_gym.cli.hints import Hints
from mazenav_gym.cli.plan import LIMITS, Plan, from_arguments
from mazenav_gym.cli.reporting import run_and_report, run_study_and_report
from search import Search, SearchError, resume_study
from search.coevolution.directory import CoevolutionDirectory
from search.interrupts import usual_workers
from search.runs.directory import RunDirectory
from search.studies.directory import STUDY, study_around


def main(arguments: argparse.Namespace) -> int:
    plan, hints = from_arguments(arguments), Hints(Path(arguments.directory), arguments.imports)
    if CoevolutionDirectory(hints.out).has_run:
        coevolve.resume(arguments, hints)
        return 0
    if arguments.batches is not None:
        raise SearchError(f"--batches is for coevolution, and {hints.out} holds none")
    if (hints.out / STUDY).exists():
        return _resume_study(plan, arguments.scheduler, hints)
    if "runs" in plan:
        raise SearchError(f"--runs is for studies, and {hints.out} is none")
    stored = RunDirectory(hints.out).budget()
    budget = assembly.budget(plan, stored)
    if budget != stored and (study := study_around(hints.out)):
        raise SearchError(
            f"this run belongs to the study {study}, whose runs share one budget: "
            "copy it elsewhere, and resume the copy"
        )
    search = Search.load(hints.out, plan.get("workers", usual_workers()), arguments.scheduler)
    run_and_report(search, budget, hints)
    return 0


def _resume_study(plan: Plan, scheduler: str | None, hints: Hints) -> int:
    if plan.keys() & {*LIMITS, "keep_going"}:
        raise SearchError(f"{hints.out} is a study, and keeps its budget: begin another")
    runs, workers = plan.get("runs"), plan.get("workers")
    return run_study_and_report(
        lambda: resume_study(hints.out, runs=runs, workers=workers, scheduler=scheduler), hints
    )
