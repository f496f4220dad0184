"""A study's figures: success, learning curves and final fitness."""

import math
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from search.errors import SearchError
from search.figures.style import (
    AS_TEXT,
    CLOCKS,
    FAINT,
    INK,
    Size,
    add_legend,
    add_title,
    count_ticks,
    new_figure,
    series_style,
)
from search.files import PathLike
from search.studies.curves import POINTS, Curve
from search.studies.statistics import solved_interval, success_curve
from search.studies.study import Study

MOST_TOGETHER = 4


def load_study(study: Study | PathLike) -> Study:
    """The study itself, or the one in a directory. One with no finished run is refused."""
    if not isinstance(study, Study | str | os.PathLike):
        raise SearchError(f"this figure needs a Study or its directory, not {study!r:.60}")
    study = study if isinstance(study, Study) else Study.load(study)
    if not study.runs:
        raise SearchError(f"{study.path or 'the study'} has no finished run yet")
    return study


def task_name(study: Study) -> str:
    """The id of the study's environment; empty if the arms' environments differ."""
    names = {study.environment(name)["id"] or "" for name in study.groups}
    return names.pop() if len(names) == 1 else ""


def success(study: Study | PathLike, size: Size = None) -> Figure:
    """The probability of having solved as the budget is spent, with pointwise 95% Wilson bands."""
    study = load_study(study)
    steps = {name: success_curve(runs, study.clock) for name, runs in study.groups.items()}
    end = float(study.budget)
    if all(run["solved"] for run in study.runs):  # then the rest of the budget has nothing to show
        end = min(1.05 * max(times[-1] for times, _ in steps.values()), end)
    curves = {}
    for name, (times, shares) in steps.items():
        runs = len(study.groups[name])
        x = np.union1d(np.linspace(0, end, POINTS), times[times <= end])
        share = shares[np.searchsorted(times, x, side="right") - 1]
        counts, places = np.unique(np.round(share * runs).astype(int), return_inverse=True)
        low, high = np.array([solved_interval(count, runs) for count in counts])[places].T
        solved = sum(run["solved"] for run in study.groups[name])
        curves[f"{name} ({solved}/{runs})"] = Curve(x, low, share, high)
    figure = _bands(curves, task_name(study), study.clock, "Probability of success", size)
    figure.axes[0].set_ylim(-0.02, 1.02)
    return figure


def learning(study: Study | PathLike, size: Size = None, against: str | None = None) -> Figure:
    """The champion's fitness as a search goes on: the median over seeds, and the quartiles.

    `against` is "evaluations" or "steps". The default is the one that the budget counts.
    """
    study = load_study(study)
    against = against or study.clock
    return _bands(study.curves(against), task_name(study), against, "Champion's fitness", size)


def final_fitness(study: Study | PathLike, size: Size = None) -> Figure:
    """Each run's champion's fitness, with the median and the quartiles."""
    groups = load_study(study).groups
    figure, (axes,) = new_figure(size, (6, min(1 + 0.45 * len(groups), 60)))
    for number, runs in enumerate(groups.values()):
        fitness = [run["fitness"] for run in runs]
        low, median, high = np.percentile(fitness, [25, 50, 75])
        rows = number + np.linspace(-0.25, 0.25, len(runs) + 2)[1:-1]
        axes.scatter(fitness, rows, 14, series_style(number).colour, alpha=0.6, linewidths=0)
        spread = [[median - low], [high - median]]
        axes.errorbar(median, number, xerr=spread, fmt="|", color=INK, markersize=14)
    axes.set_yticks(range(len(groups)), list(groups), **AS_TEXT)
    axes.set(ylim=(len(groups) - 0.5, -0.5), xlabel="Champion's fitness")
    return figure


def _bands(curves: Mapping[str, Curve], title: str, clock: str, what: str, size: Size) -> Figure:
    """A line and a band for each arm. More than four get a panel each, with the others in grey."""
    if len(curves) <= MOST_TOGETHER:
        figure, panels = new_figure(size, (6, 3.9))
        handles = [_band(panels[0], curve, number) for number, curve in enumerate(curves.values())]
        add_legend(figure, list(zip(handles, curves, strict=True)))
        add_title(panels[0], title)
        panels[0].set(xlabel=CLOCKS[clock], ylabel=what)
    else:
        columns = 4 if len(curves) % 4 == 0 or len(curves) > 12 else 3
        own = 7.2, min(1.7 * math.ceil(len(curves) / columns) + 0.4, 60)
        figure, panels = new_figure(size, own, len(curves), columns, shared=True)
        for number, (axes, (label, curve)) in enumerate(zip(panels, curves.items(), strict=True)):
            for other in curves.values():
                axes.step(other.x, other.median, where="post", color=FAINT, linewidth=0.7, zorder=0)
            _band(axes, curve, 0)
            add_title(axes, label)
            is_lowest = number + columns >= len(curves)
            axes.tick_params(labelleft=number % columns == 0, labelbottom=is_lowest)
        figure.supxlabel(CLOCKS[clock], fontsize="medium")
        figure.supylabel(what, fontsize="medium")
    panels[0].set_xlim(0, max(curve.x[-1] for curve in curves.values()))
    count_ticks(panels[0].xaxis)
    return figure


def _band(axes: Axes, curve: Curve, number: int) -> tuple[Any, ...]:
    """Draw one arm, and return its handle for the legend."""
    style, spacing = series_style(number), len(curve.x) // 5 + 1
    area = axes.fill_between(
        curve.x,
        curve.low,
        curve.high,
        step="post",
        facecolor=to_rgba(style.colour, 0.07),
        edgecolor=to_rgba(style.colour, 0.5),
        linewidth=0.5,
        hatch=style.hatch,
        hatch_linewidth=0.4,
    )
    (line,) = axes.step(
        curve.x,
        curve.median,
        where="post",
        markersize=4.5,
        markevery=(spacing * (number + 1) // (MOST_TOGETHER + 1), spacing),
        **style.line,
    )
    return area, line
