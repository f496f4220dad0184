"""Learning on other people's tasks, counted in steps, which do not depend on the machine.

    PYTHONPATH=scripts python -m benchmarks.learning [TASK ...] [--learner ARS] [--seeds 10]

Each run is added to assets/results/learning/runs.jsonl, and one that is there is not made again.
Needs `gymnasium[box2d,mujoco]`, and `cma` for that peer.
"""

import argparse
import functools
import math
import statistics
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from benchmarks import stored
from benchmarks.control import LEARNERS, STANDARD, TASKS, learning_curve
from benchmarks.yardstick import Rows
from search.figures import style

PEERS = [learner for learner in LEARNERS if learner != "ours"]


def learning(options: argparse.Namespace) -> Rows:
    seeds, ratios = stored.seeds_for(options.scale), []
    for task in TASKS:
        yield task, stored.summary(_costs(task, "ours", seeds))
        if task in STANDARD:
            ours, *peers = _medians(task, seeds)
            yield "  " + "; ".join(PEERS), "; ".join(f"{steps:,.0f}" for steps in peers)
            if math.isfinite(min(peers)):
                ratios.append(min(peers) / ours)
    mean = statistics.geometric_mean(ratios) if all(ratios) else 0
    yield "the best peer's steps over ours, geometric mean", f"{mean:.2f}"
    if seeds == stored.SEEDS:
        _draw(stored.ASSETS / "learning.png")


def _curves(task: str, learner: str, seeds: int) -> list[stored.Curve]:
    run = functools.partial(learning_curve, task, learner)
    return stored.curves("learning", task, learner, seeds, TASKS[task].target, run)


def _costs(task: str, learner: str, seeds: int) -> list[float]:
    return stored.costs(_curves(task, learner, seeds), TASKS[task].target)


def _medians(task: str, seeds: int) -> list[float]:
    """Ours, and then each peer's."""
    return [statistics.median(_costs(task, learner, seeds)) for learner in LEARNERS]


def _draw(path: Path) -> None:
    figure, panels = style.new_figure(None, (10, 5), len(STANDARD), columns=4)
    for axes, task in zip(panels, STANDARD, strict=True):
        _draw_task(axes, task)
    figure.supylabel("Mean return of the best guess", fontsize="medium")
    for axes in panels[4:]:
        axes.set_xlabel("Steps")
    labels = ["one of our runs", "our median", *(f"{peer}: median" for peer in PEERS), "target"]
    style.add_legend(figure, list(zip(panels[0].lines[-len(labels) :], labels, strict=True)))
    style.save(figure, path)


def _draw_task(axes: Axes, task: str) -> None:
    """Our runs as lines, and on the target's line the median steps of whoever reaches it."""
    target, budget, _ = TASKS[task]
    for curve in _curves(task, "ours", stored.SEEDS):
        axes.plot(*np.transpose(curve), color=style.BLUE, alpha=0.35, linewidth=1, marker=".", ms=3)
    for number, steps in enumerate(_medians(task, stored.SEEDS)):
        look = style.series_style(number)
        axes.plot(steps, target, look.marker, color=look.colour, mec="white", zorder=9 - number)
    axes.axhline(target, color=style.INK, linewidth=0.6, zorder=0)
    axes.set(xscale="log", xlim=(800, 1.3 * budget))
    axes.set_title(task, fontsize="small")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", metavar="TASK", default=TASKS, help=", ".join(TASKS))
    parser.add_argument("--learner", choices=LEARNERS, default="ours")
    parser.add_argument("--seeds", type=int, default=stored.SEEDS)
    given = parser.parse_args()
    if unknown := set(given.tasks) - set(TASKS):
        parser.error(f"unknown task {unknown.pop()}")
    for name in given.tasks:
        steps = _costs(name, given.learner, given.seeds)
        print(f"{name:<28} {stored.summary(steps)}", flush=True)
