"""Learning on other people's tasks, counted in steps, which do not depend on the machine.

    PYTHONPATH=scripts python -m benchmarks.learning [TASK ...] [--learner ARS] [--seeds 10]

Each run is added to assets/results/learning/runs.jsonl, and one that is there is not made again.
Needs `gymnasium[box2d,mujoco]`, and `cma` for that peer.
"""

import argparse
import json
import math
import statistics
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from benchmarks.control import LEARNERS, STANDARD, TASKS, learning_curve
from benchmarks.yardstick import Rows
from search.figures import style

ASSETS = Path(__file__).parents[2] / "assets"
RUNS = ASSETS / "results/learning/runs.jsonl"
FIRST_SEED, SEEDS = 2000, 10
PEERS = [learner for learner in LEARNERS if learner != "ours"]
PEER_MEDIANS = {  # measured in the same way on seeds 1 to 5, in the order of PEERS
    "CartPole-v1": (2367, 4079, 2584),
    "Acrobot-v1": (17_235, 27_269, 14_832),
    "MountainCar-v0": (math.inf, 15_242, math.inf),
    "InvertedDoublePendulum-v5": (51_333, 153_310, 86_211),
    "LunarLander-v3": (math.inf, math.inf, 230_573),
    "Swimmer-v5": (180_000, 384_000, math.inf),
    "Hopper-v5": (math.inf, 314_177, math.inf),
    "Pendulum-v1": (math.inf, math.inf, math.inf),
}

Curve = list[tuple[int, float]]


def learning(options: argparse.Namespace) -> Rows:
    seeds, ratios, curves = max(round(SEEDS * options.scale), 1), [], {}
    for task in TASKS:
        curves[task] = runs(task, "ours", seeds)
        yield task, _summary(task, curves[task])
        if (best := min(PEER_MEDIANS.get(task, [math.inf]))) < math.inf:
            ratios.append(best / statistics.median(_steps(task, curves[task])))
    mean = math.prod(ratios) ** (1 / len(ratios))
    yield "the best peer's steps over ours, geometric mean", f"{mean:.2f}"
    if seeds >= SEEDS:
        _draw(curves, ASSETS / "learning.png")


def runs(task: str, learner: str, seeds: int) -> list[Curve]:
    """A curve for each seed, from the file if it is there."""
    RUNS.parent.mkdir(parents=True, exist_ok=True)
    RUNS.touch()
    stored = {tuple(row[:3]): row[3] for row in map(json.loads, RUNS.read_text().splitlines())}
    keys = [(task, learner, seed) for seed in range(FIRST_SEED, FIRST_SEED + seeds)]
    for key in keys:
        if key not in stored:
            stored[key] = [(steps, round(mean, 3)) for steps, mean in learning_curve(*key)]
            with RUNS.open("a") as file:
                print(json.dumps([*key, stored[key]]), file=file)
    return [stored[key] for key in keys]


def _steps(task: str, curves: list[Curve]) -> list[float]:
    """To the target; infinite where the budget ran out first."""
    ends = [curve[-1] for curve in curves]
    return [steps if mean >= TASKS[task].target else math.inf for steps, mean in ends]


def _summary(task: str, curves: list[Curve]) -> str:
    steps = _steps(task, curves)
    reached = sum(map(math.isfinite, steps))
    return f"{statistics.median(steps):9,.0f} steps; {reached} of {len(steps)} reach the target"


def _draw(curves: dict[str, list[Curve]], path: Path) -> None:
    figure, panels = style.new_figure(None, (10, 5), len(STANDARD), columns=4)
    for axes, task in zip(panels, STANDARD, strict=True):
        _draw_task(axes, task, curves[task])
    figure.supylabel("Mean return of the best guess", fontsize="medium")
    for axes in panels[4:]:
        axes.set_xlabel("Steps")
    labels = ["one of our runs", "our median", *(f"{peer}: median" for peer in PEERS), "target"]
    style.add_legend(figure, list(zip(panels[0].lines[-len(labels) :], labels, strict=True)))
    style.save(figure, path)


def _draw_task(axes: Axes, task: str, curves: list[Curve]) -> None:
    """Our runs as lines, and on the target's line the median steps of whoever reaches it."""
    target, budget, _ = TASKS[task]
    for curve in curves:
        axes.plot(*np.transpose(curve), color=style.BLUE, alpha=0.35, linewidth=1, marker=".", ms=3)
    medians = statistics.median(_steps(task, curves)), *PEER_MEDIANS[task]
    for number, steps in enumerate(medians):
        look = style.series_style(number)
        axes.plot(steps, target, look.marker, color=look.colour, mec="white", zorder=9 - number)
    axes.axhline(target, color=style.INK, linewidth=0.6, zorder=0)
    axes.set(xscale="log", xlim=(800, 1.3 * budget))
    axes.set_title(task, fontsize="small")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", metavar="TASK", default=TASKS, help=", ".join(TASKS))
    parser.add_argument("--learner", choices=LEARNERS, default="ours")
    parser.add_argument("--seeds", type=int, default=SEEDS)
    given = parser.parse_args()
    if unknown := set(given.tasks) - set(TASKS):
        parser.error(f"unknown task {unknown.pop()}")
    for name in given.tasks:
        print(f"{name:<28} {_summary(name, runs(name, given.learner, given.seeds))}", flush=True)
