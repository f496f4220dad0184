"""Whole searches on the compiled backend."""

import functools
import subprocess
import tempfile
from argparse import Namespace
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from benchmarks.yardstick import Rows, against_b, time_ratio
from search import (
    MCNS,
    STRATEGIES,
    Fitness,
    Genomes,
    MapElites,
    Novelty,
    Search,
    SteadyState,
)
from search.genomes.genes import BIAS, Shape

OPEN, HARD = "HardMazeOpen-v0", "HardMaze-v0"
PAPER = SteadyState.mcns_2010()


def search(
    budget: float, env: Any = OPEN, strategy: Any = None, engine: Any = PAPER, **more: Any
) -> Any:
    """A function that runs the search to its full budget, already compiled and warm."""

    def run(evaluations: int) -> Any:
        whole = Search(
            env, strategy or MCNS.paper(admission="random"), engine=engine, seed=1000, **more
        )
        return whole, whole.run(max(evaluations, 1), stop_when_solved=False)

    run(min(int(budget), 700))
    return functools.partial(run, int(budget))


def rate(budget: float, *arguments: Any, repeats: int = 1, **more: Any) -> str:
    ratio, yardstick, (whole, result) = against_b(
        search(budget, *arguments, **more), budget, repeats
    )
    simulated = whole._loop.evaluator.backend.simulated_steps / result.evaluations
    return (
        f"{ratio:6.0f} × B (B = {yardstick:.0f}), {np.mean(result.history['links']):.0f} links, "
        f"{simulated:.0f} of {result.history['steps'][-1] / result.evaluations:.0f} steps simulated"
    )


def headline(options: Namespace) -> Rows:
    budget = 200_000 * options.scale
    yield (
        "Novelty, hard maze, 2010 settings",
        rate(budget, HARD, Novelty.paper(admission="random"), repeats=3),
    )
    yield (
        "MCNS, open maze, default engine, 2,000 evaluations",
        rate(budget / 100, OPEN, MCNS(), None, repeats=3),
    )
    yield (
        "MCNS, a generated maze of 400 steps",
        rate(budget / 2, gym.make("Maze-v0", maze="random-2000", max_steps=400)),
    )
    ratio, _, _ = against_b(search(budget / 400, backend="gymnasium"), budget / 400)
    yield "MCNS, open maze, Gymnasium backend", f"{ratio:6.1f} × B"


def rollouts(options: Namespace) -> Rows:
    rng, count = np.random.default_rng(0), max(int(16_384 * options.scale), 16)
    hidden, inputs = range(2, 10), [BIAS, *range(-10, 0)]
    links = [(s, t) for t in (0, 1) for s in (BIAS, *hidden)] + [
        (s, t) for t in hidden for s in inputs
    ]
    genes = [
        [(*link, w, True) for link, w in zip(links, row, strict=True)]
        for row in rng.uniform(-1, 1, (count, len(links))).tolist()
    ]
    genomes = Genomes.sorting(genes, Shape(10, 2))

    def run() -> None:  # a new backend each time, so that it remembers no episode
        Search(HARD, Fitness())._loop.evaluator.backend.run(genomes, [0])

    run()
    ratio, yardstick, _ = against_b(run, count, 5)
    yield "8 hidden nodes, hard maze", f"{ratio:6.0f} × B (B = {yardstick:.0f})"
    if options.kheperax:
        command = [
            "taskset",
            "-c",
            "0",
            options.kheperax,
            str(Path(__file__).with_name("kheperax_peer.py")),
        ]
        peer = float(
            subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()[-1]
        )
        yield "over Kheperax", f"{ratio * yardstick / peer:6.0f} × ({peer:.0f} episodes/s)"


def archive(options: Namespace) -> Rows:
    budget = 500_000 * options.scale
    for label, key in (("2-D", "final_position"), ("6-D", "sampled_trajectory")):
        for kind in (MCNS, Novelty):
            threshold, random = (
                search(budget, OPEN, kind.paper(admission=rule), behaviour=key)
                for rule in ("threshold", "random")
            )
            (ours, _, (_, result)), (theirs, _, _) = (
                against_b(threshold, budget),
                against_b(random, budget),
            )
            yield (
                f"{kind.__name__}, {label}: threshold rule over random rule",
                f"{ours / theirs:6.2f} × the speed, {result.details['archive']:,} points",
            )


def strategies(options: Namespace) -> Rows:
    budget = 40_000 * options.scale
    novelty = search(budget, HARD, Novelty(), None)
    others = {name: search(budget, HARD, kind(), None) for name, kind in STRATEGIES.items()}
    others |= {
        "map-elites": search(budget, HARD, Fitness(), MapElites()),
        "own behaviour function": search(
            budget, HARD, Novelty(), None, behaviour=lambda e: e.info["final_position"]
        ),
        "own criterion function": search(
            budget, HARD, MCNS(lambda e: e.info["final_position"][0] > 0), None
        ),
        "own behaviour from the whole path": search(
            budget, HARD, Novelty(), None, behaviour=lambda e: e.observations[::100, 2]
        ),
    }
    for name, work in others.items():
        yield name, f"{1 / time_ratio(work, novelty):6.2f} × Novelty's speed"

    def paper_run(saves: bool) -> None:
        with tempfile.TemporaryDirectory() as out:
            whole = Search(OPEN, MCNS.paper(), engine=PAPER, seed=1000, out=out if saves else None)
            whole.run(int(6 * budget), stop_when_solved=False)

    ratio = time_ratio(lambda: paper_run(True), lambda: paper_run(False))
    yield "with checkpoints", f"{ratio:6.3f} × the time"


def growth(options: Namespace) -> Rows:
    budget = 50_000 * options.scale
    base = search(budget)
    cases = {
        "10 × the population": (
            search(budget, engine=SteadyState.mcns_2010(population=5000)),
            base,
        ),
        "10 × the steps": (search(budget, gym.make(OPEN, max_steps=4000)), base),
    }
    for samples in (10, 100):
        work = search(budget, gym.make(OPEN, samples=samples), behaviour="sampled_trajectory")
        cases[f"a behaviour of {2 * samples} dimensions over 2"] = work, base
    for label, (work, reference) in cases.items():
        yield label, f"{time_ratio(work, reference, 1):6.1f} × the time"


def long_runs(options: Namespace) -> Rows:
    budget = 30_000 * options.scale
    for name, kind in STRATEGIES.items():
        long, short = (search(size, HARD, kind(), None) for size in (10 * budget, budget))
        yield (
            f"{name}: 300,000 evaluations over 30,000",
            f"{time_ratio(long, short):6.1f} × the time",
        )
