"""`mazenav coevolve`."""

import argparse
import secrets
from pathlib import Path
from typing import Any

from mazenav_gym.cli import values
from mazenav_gym.cli.coevolution import MAZES, MazeCoevolution
from mazenav_gym.cli.commands.run import new_directory
from mazenav_gym.cli.hints import Hints
from mazenav_gym.cli.plan import LIMITS, check_keys
from mazenav_gym.cli.reporting import announce_compiling, on_interruption
from search import SearchError
from search.coevolution.directory import SOLVERS, CoevolutionDirectory
from search.coevolution.queues import MCC
from search.interrupts import usual_workers
from search.studies.directory import STUDY

BATCHES = 2000  # as in the authors' runs
BUDGETS = (*LIMITS, "batches")


def main(arguments: argparse.Namespace) -> None:
    assigned = (values.assignment(text, "--set") for text in arguments.set)
    settings = {key: values.value(text) for key, text in assigned}
    check_keys(settings, (*MCC.setting_types, "size", "growth", "drive"))
    seed = secrets.randbelow(10**6) if arguments.seed is None else arguments.seed
    hints = Hints(Path(arguments.out or new_directory(f"coevolution-{seed}")))
    if CoevolutionDirectory(hints.out).has_run or (hints.out / STUDY).exists():
        raise SearchError(
            f"{hints.out} already holds a run: choose another --out, "
            f"or type {hints.command('resume')}"
        )
    coevolution = MazeCoevolution(seed=seed, workers=_workers(arguments), out=hints.out, **settings)
    _run_and_report(coevolution, _budget(arguments) or {"batches": BATCHES}, hints)


def resume(arguments: argparse.Namespace, hints: Hints) -> None:
    for option in ("runs", "scheduler", "keep_going"):
        if vars(arguments)[option] is not None:
            raise SearchError(f"--{option.replace('_', '-')} does not apply to a coevolution")
    stored = CoevolutionDirectory(hints.out).stored()
    budget = _budget(arguments) or _budget(stored)
    _run_and_report(MazeCoevolution.load(hints.out, _workers(arguments)), budget, hints)


def _workers(arguments: argparse.Namespace) -> int:
    return usual_workers() if arguments.workers is None else arguments.workers


def _budget(source: object) -> dict[str, Any]:
    return {name: limit for name in BUDGETS if (limit := getattr(source, name)) is not None}


def _run_and_report(coevolution: MazeCoevolution, budget: dict[str, Any], hints: Hints) -> None:
    announce_compiling()
    with on_interruption(f"To go on:\n  {hints.command('resume')}"):
        result = coevolution.run(**budget, progress=True)
    print(f"Coevolution, seed {coevolution.seed}: {result.batches:,} batches.")
    print(
        f"{result.evaluations:,} evaluations and {result.steps:,} steps in {result.seconds:.1f} s."
    )
    for name, words in (
        ("size", "cells a side"),
        ("path", "moves to the goal"),
        ("turns", "turns"),
    ):
        means, most = result.history[f"mean_{name}"], result.history[f"max_{name}"][-1]
        print(f"From {means[0]:.3g} {words} to {means[-1]:.3g} on average, and {most:g} at most.")
    print(f"Saved {len(result.pairs)} mazes in {hints.out / MAZES}, each with a solver. Next:")
    print(f"  {hints.command('plot')}")
    for pair in result.pairs[-1:]:
        print(f"  {Hints(hints.out / SOLVERS / f'{pair.name}.json').command('replay')}")
    print(f"  {hints.command('resume', '--batches', 2 * max(result.batches, 1))}", flush=True)
