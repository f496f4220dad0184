"""A run's history, as curves."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from search.errors import check_choice
from search.figures.runs import Run, load_run
from search.figures.style import (
    AS_TEXT,
    BLUE,
    CLOCKS,
    INK,
    Size,
    add_legend,
    count_ticks,
    new_figure,
    series_style,
)

PANELS = {
    "Fitness": {"best_fitness": "best", "mean_fitness": "mean", "champion_fitness": "champion's"},
    "Mean novelty": {"novelty": ""},
    "Archive size": {"archive": ""},
    "Species": {"species": ""},
    "Coverage": {"coverage": ""},
    "QD score": {"qd_score": ""},
    "Viable share": {"viable": ""},
    "Mean links": {"links": ""},
}


def history(run: Run, size: Size = None, against: str | None = None) -> Figure:
    """Fitness, novelty, archive size, phase and the like, as far as the run has them.

    `against` is "evaluations" (the default) or "steps". A dotted line marks NOVELEAT's switch.
    """
    against = against or "evaluations"
    check_choice("axis", against, CLOCKS)
    wanted = {*CLOCKS, "switched", "switched_at"}.union(*PANELS.values())
    stored = load_run(run).history
    columns = {name: np.array(stored[name], float) for name in wanted & stored.keys()}
    champion = columns.get("champion_fitness")
    if champion is not None and np.allclose(champion, columns["best_fitness"]):
        del columns["champion_fitness"]
    if np.all(columns.get("viable", 0) == 1):
        del columns["viable"]
    shown = {
        title: names for title, names in PANELS.items() if not names.keys().isdisjoint(columns)
    }
    phases = [phase or "" for phase in stored.get("phase", ())]
    count = len(shown) + (len(set(phases)) > 1)
    figure, panels = new_figure(size, (7.2, 1.7 * math.ceil(count / 2) + 0.7), count, 2)
    clock = columns[against]
    if count > len(shown):
        _draw_phases(panels[-1], clock, phases)
    for axes, (title, names) in zip(panels, shown.items(), strict=False):
        for number, name in enumerate(name for name in names if name in columns):
            style = series_style(number).line
            (line,) = axes.plot(clock, columns[name], label=names[name], **style)
            line.set(linewidth=1, markersize=4 if len(clock) == 1 else 0)
        if len(names) > 1:
            add_legend(figure, [(line, f"{line.get_label()} fitness") for line in axes.lines])
        else:
            axes.update_datalim([(0, 0), (0, 1 if title == "Viable share" else 0)])
            axes.autoscale_view()
            axes.set_ylim(bottom=0)
        if any(columns.get("switched", ())):
            switch = np.interp(columns["switched_at"][-1], columns["evaluations"], clock)
            axes.axvline(switch, color=INK, linestyle=":", linewidth=1)
        axes.set_ylabel(title)
    for axes in panels:
        axes.set_xlim(0, 1.03 * clock[-1])
        count_ticks(axes.xaxis)
    for axes in panels[-2:]:
        axes.set_xlabel(CLOCKS[against])
    figure.align_ylabels()
    return figure


def _draw_phases(axes: Axes, clock: np.ndarray, phases: list[str]) -> None:
    """A row for each phase, with a bar wherever the search was in it."""
    names = list(dict.fromkeys(phases))
    rows = [names.index(phase) for phase in phases]
    axes.hlines(rows, np.r_[0, clock[:-1]], clock, BLUE, linewidth=8)
    axes.set_yticks(range(len(names)), names, **AS_TEXT)
    axes.set(ylabel="Phase", ylim=(len(names) - 0.5, -0.5))
