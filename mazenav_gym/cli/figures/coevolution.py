"""A coevolution: how its tasks grew, and a gallery of its mazes with their solvers' paths."""

import math

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from mazenav_gym.cli.figures.maps import Map, task_of
from mazenav_gym.mazes.grid import CELL
from search import Coevolved, Genome
from search.coevolution.directory import SOLVERS, CoevolutionDirectory
from search.environments.environment import remake
from search.errors import check_choice
from search.figures.style import (
    CLOCKS,
    ORANGE,
    Size,
    add_legend,
    add_title,
    count_ticks,
    new_figure,
    series_style,
)
from search.files import PathLike
from search.films import play

LABELS = {"size": "Cells a side", "path": "Moves to the goal", "turns": "Turns on the way"}
SHOWN, COLUMNS = 6, 3


def growth(run: Coevolved | PathLike, size: Size = None, against: str | None = None) -> Figure:
    """The mean and the largest of each figure of the living tasks, and the agents' mean links.

    `against` is "evaluations" (the default) or "steps".
    """
    against = check_choice("axis", against or "evaluations", CLOCKS)
    history = run.history if isinstance(run, Coevolved) else CoevolutionDirectory(run).history()
    names = [key.removeprefix("mean_") for key in history if key.startswith("mean_")]
    curves = [(LABELS.get(name, name), [f"mean_{name}", f"max_{name}"]) for name in names]
    curves.append(("An agent's links", ["links"]))
    figure, panels = new_figure(size, (7.2, 1.9 * math.ceil(len(curves) / 2) + 0.7), len(curves), 2)
    clock = history[against]
    for axes, (title, columns) in zip(panels, curves, strict=True):
        for number, column in enumerate(columns):
            (line,) = axes.plot(clock, history[column], **series_style(number).line)
            line.set(linewidth=1, markersize=4 if len(clock) == 1 else 0)
        add_title(axes, title)
        axes.update_datalim([(0, 0)])
        axes.set_xlim(left=0)
        count_ticks(axes.xaxis)
    for axes in panels[-2:]:
        axes.set_xlabel(CLOCKS[against])
    add_legend(figure, list(zip(panels[0].lines, ("mean", "largest"), strict=False)))
    return figure


def gallery(directory: PathLike, size: Size = None) -> Figure | None:
    """Six mazes, from the shortest way to the longest, each with its solver's path on pymunk.

    None if the directory holds no mazes.
    """
    files = sorted((CoevolutionDirectory(directory).path / SOLVERS).glob("*.json"))
    solvers = [(path.stem, Genome.load(path)) for path in files]
    mazes = [(name, each, each.environment) for name, each in solvers if each.environment]
    if not mazes or not task_of(mazes[0][2]):
        return None
    mazes.sort(key=lambda maze: maze[2]["kwargs"]["maze"]["max_steps"])
    chosen = np.unique(np.linspace(0, len(mazes) - 1, SHOWN).round().astype(int))
    own = 7.5, 2.75 * math.ceil(len(chosen) / COLUMNS)
    figure, panels = new_figure(size, own, len(chosen), COLUMNS)
    for axes, place in zip(panels, chosen, strict=True):
        name, solver, environment = mazes[place]
        with remake(environment) as env:
            steps = len(list(play(env, solver.policy(env), seed=0))) - 1
            task, trail = env.get_wrapper_attr("task"), np.array(env.get_wrapper_attr("trail"))
        plane = Map(task)
        axes.add_collection(LineCollection([trail], colors=ORANGE, linewidths=1, zorder=2.5))
        plane.draw_background(axes, trail)
        axes.set_axis_off()
        side = round(plane.scenery.extent[2] / CELL)
        add_title(axes, f"Maze {name}\n{side} × {side}, {steps:,} steps")
    return figure
