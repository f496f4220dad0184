"""This checkout against release 0.2.0, which is taken from git and timed in turns with it."""

import contextlib
import os
import shutil
import statistics
import subprocess
import sys
import tarfile
import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from benchmarks.programs import mazenav
from benchmarks.yardstick import Rows, plain_rate

RELEASE = "50c9809"
ROOT = Path(__file__).parents[2]
SEEDS = range(1000, 1005)
FIRST_RUNS = 3

Searcher = Callable[[int, int], float]
"""From a seed and a budget to evaluations a second."""

PAPER = "MCNS.paper(admission='random'), engine=SteadyState.mcns_2010()"
SEARCHES = {  # the arguments of `Search`, in words that both versions know, and the budget
    "open maze, 2010 settings": (f"'HardMazeOpen-v0', {PAPER}", 200_000),
    "open maze, our defaults": ("'HardMazeOpen-v0', MCNS()", 100_000),
    "two-point maze, 2010 settings": (f"'TwoPointMaze-v0', {PAPER}", 100_000),
    "open maze, Generational()": ("'HardMazeOpen-v0', MCNS(), engine=Generational()", 20_000),
}
PROGRAM = """
import sys, time, mazenav_gym
from search import *
for line in sys.stdin:
    seed, budget = map(int, line.split())
    began = time.perf_counter()
    Search({arguments}, seed=seed).run(budget, stop_when_solved=False)
    print(budget / (time.perf_counter() - began), flush=True)
"""


def release(options: Namespace) -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        trees = _unpack(Path(folder)), ROOT
        firsts = [[_first_run(tree, folder) for tree in trees] for _ in range(FIRST_RUNS)]
        share, seconds = sorted((now / then, now) for then, now in firsts)[FIRST_RUNS // 2]
        yield "the first run on a machine", f"{share:6.2f} × the release's time ({seconds:.1f} s)"
        for label, (arguments, full_budget) in SEARCHES.items():
            budget = max(int(full_budget * options.scale), 1)
            turns = []
            for seed in SEEDS:  # in new processes, since one can be a fifth slower than another
                with (
                    _searcher(trees[0], arguments, folder) as theirs,
                    _searcher(trees[1], arguments, folder) as ours,
                ):
                    turns.append(_turn(theirs, ours, seed, budget))
            gains, in_b = zip(*turns, strict=True)
            yield label, f"{_spread(gains, 2)} × the release's speed; {_spread(in_b, 0)} × B"


def _first_run(tree: Path, folder: str) -> float:
    variables = _using(tree, folder)
    shutil.rmtree(variables["NUMBA_CACHE_DIR"], ignore_errors=True)
    with tempfile.TemporaryDirectory() as empty:
        return mazenav(empty, "run HardMazeOpen-v0 --seed 1000 --evaluations 2000", **variables)[0]


@contextlib.contextmanager
def _searcher(tree: Path, arguments: str, folder: str) -> Iterator[Searcher]:
    """A warm process, so that the two versions' searches follow each other with no pause."""
    with subprocess.Popen(
        [sys.executable, "-c", PROGRAM.format(arguments=arguments)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        cwd=folder,
        env=os.environ | _using(tree, folder),
    ) as process:

        def rate(seed: int, budget: int) -> float:
            assert process.stdout is not None
            print(seed, budget, file=process.stdin, flush=True)
            return float(process.stdout.readline())

        rate(0, 3000)
        yield rate


def _turn(theirs: Searcher, ours: Searcher, seed: int, budget: int) -> tuple[float, float]:
    """Our speed over the release's, and over B."""
    before = plain_rate()
    now, then = ours(seed, budget), theirs(seed, budget)
    return now / then, now / statistics.mean((before, plain_rate()))


def _spread(values: Sequence[float], digits: int) -> str:
    low, middle, high = min(values), statistics.median(values), max(values)
    return f"{middle:6.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


def _using(tree: Path, folder: str) -> dict[str, str]:
    return {"PYTHONPATH": str(tree), "NUMBA_CACHE_DIR": str(Path(folder, "cache", tree.name))}


def _unpack(folder: Path) -> Path:
    archive = folder / "release.tar"
    packages = "mazenav_gym", "search"
    subprocess.run(["git", "archive", "-o", archive, RELEASE, *packages], cwd=ROOT, check=True)
    with tarfile.open(archive) as tar:
        tar.extractall(folder / RELEASE, filter="data")
    return folder / RELEASE
