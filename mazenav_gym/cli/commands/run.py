"""`mazenav run`."""

import argparse
import itertools
import re
import secrets
from pathlib import Path

from mazenav_gym.cli import assembly
from mazenav_gym.cli.environments import recipe
from mazenav_gym.cli.hints import Hints
from mazenav_gym.cli.plan import from_arguments
from mazenav_gym.cli.reporting import run_and_report
from search import Search, SearchError
from search.interrupts import usual_workers
from search.runs.directory import RunDirectory
from search.studies.directory import STUDY
lazy from mazenav_gym.cli.watcher import Watcher


def main(arguments: argparse.Namespace) -> None:
    plan = from_arguments(arguments)
    for key in plan.keys() & {"strategies", "runs", "sweep", "seed_search"}:
        raise SearchError(f"{key} is a setting of mazenav compare, not of a single run")
    env, arm = recipe(plan.get("env", {})), assembly.arm(plan)
    seed = plan.get("seed", secrets.randbelow(10**6))
    out = Path(arguments.out or new_directory(f"{env.id}-{assembly.strategy_name(plan)}-{seed}"))
    hints, budget = Hints(out, arguments.imports), assembly.budget(plan)
    if RunDirectory(out).has_run or (out / STUDY).exists():
        raise SearchError(
            f"{out} already holds a run: choose another --out, or type {hints.command('resume')}"
        )
    watcher = None
    if arguments.watch:
        watcher = Watcher(assembly.environment(plan), own_behaviour="behaviour" in arm.options)
    cores = {"workers": plan.get("workers", usual_workers()), "scheduler": arguments.scheduler}
    search = Search(
        env, arm.strategy, engine=arm.engine, seed=seed, out=out, **cores, **arm.options
    )
    run_and_report(search, budget, hints, watcher.update if watcher else None)
    if watcher:
        watcher.linger(search.snapshot())


def new_directory(name: str) -> Path:
    name = re.sub(r"[^\w-]+", "_", name)
    paths = (Path("runs", name if n == 1 else f"{name}-{n}") for n in itertools.count(1))
    return next(path for path in paths if not path.exists())
