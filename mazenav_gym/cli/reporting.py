"""What the commands say while they work, and when they finish."""

import contextlib
import math
import sys
from collections.abc import Callable, Iterator

from msgspec.structs import asdict
from tqdm import tqdm

from mazenav_gym.cli.hints import Hints
from mazenav_gym.cli.warm_up import share_compiling
from search import Result, Search, Study
from search.compiled.jit import on_first_compile
from search.runs.budget import Budget, Spent
from search.runs.progress import Show
from search.runs.result import title


def announce_compiling() -> None:
    on_first_compile(lambda: tqdm.write("Compiling for this machine, once.", file=sys.stderr))


@contextlib.contextmanager
def on_interruption(advice: str) -> Iterator[None]:
    """Print how to go on, if the block is interrupted."""
    try:
        yield
    except KeyboardInterrupt, SystemExit:
        print(f"Stopped, and saved. {advice}", file=sys.stderr)
        raise


def run_study_and_report(run_study: Callable[[], Study], hints: Hints) -> int:
    """Run a study, print its tables, and return the exit status."""
    announce_compiling()
    with on_interruption("Repeat the command to go on."):
        study = run_study()
    print(f"{study}\n\nThe tables are in {hints.out}. For figures:\n  {hints.command('plot')}")
    return 1 if study.failures else 0


def run_and_report(search: Search, budget: Budget, hints: Hints, show: Show = None) -> None:
    """Run a search with a progress bar, then print its outcome and the commands to try next."""
    announce_compiling()
    on_first_compile(share_compiling)
    with on_interruption(f"To go on:\n  {hints.command('resume')}"):
        result = search.run(**asdict(budget), progress=True, show=show)
    print("\n".join([*_outcome(result), *_next_steps(result, budget, hints)]), flush=True)


def _outcome(result: Result) -> Iterator[str]:
    settings, details = result.settings, result.details
    yield f"{title(settings)}: {result.outcome}."
    spent = f"{result.evaluations:,} evaluations and {result.steps:,} steps"
    yield f"{spent} in {result.seconds:.1f} s."
    picked = "" if settings["engine"] else ", picked for this task"
    yield f"The engine was {result.engine}{picked}, on the {result.backend} backend."
    error = f" ± {result.fitness_error:.2g}" if result.fitness_error else ""
    yield f"The champion's fitness is {result.fitness:.6g}{error}."
    if details.get("switched"):
        yield f"It switched to fitness at evaluation {details['switched_at']:,}."
    elif "switched" in details:
        yield f"It never switched to fitness: its buffer holds {details['buffered']}."
    if result.elites is not None:
        yield f"The map has {result.elites}."


def _next_steps(result: Result, budget: Budget, hints: Hints) -> Iterator[str]:
    yield f"Saved in {hints.out}. Next:"
    yield f"  {hints.command('replay')}"
    yield f"  {hints.command('replay', '--gif', hints.out / 'champion.gif')}"
    yield f"  {hints.command('plot')}"
    if result.elites is not None:
        yield f"  {hints.command('elites', *['--retest', 16] * result.pool.facts.noisy)}"
    if not result.solved:
        limits, doubled = asdict(budget), []
        for name in Spent._fields:
            if limits[name]:
                doubled += [f"--{name}", math.ceil(2 * limits[name])]
        yield f"  {hints.command('resume', *doubled)}"
