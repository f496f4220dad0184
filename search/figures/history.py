"""A run's history, as curves."""

import math

import numpy as np
from matplotlib.figure import Figure

from search.errors import check_choice
from search.figures.runs import Run, load_run
from search.figures.style import (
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
    "QD-score": {"qd_score": ""},
    "Viable share": {"viable": ""},
    "Mean links": {"links": ""},
}


def history(run: Run, size: Size = None, against: str | None = None) -> Figure | None:
    """Fitness, novelty, archive size, species and viable share, as far as the run has them.

    `against` is "evaluations" (the default) or "steps". A dotted line marks NOVELEAT's switch.
    """
    against = against or "evaluations"
    check_choice("axis", against, CLOCKS)
    wanted = {*CLOCKS, "switched", "switched_at"}.union(*PANELS.values())
    if not (stored := load_run(run).history):  # a snapshot from before the first turnover
        return None
    columns = {name: np.array(stored[name], float) for name in wanted & stored.keys()}
    champion = columns.get("champion_fitness")
    if champion is not None and np.allclose(champion, columns["best_fitness"]):
        del columns["champion_fitness"]
    if np.all(columns.get("viable", 0) == 1):
        del columns["viable"]
    shown = {
        title: names for title, names in PANELS.items() if not names.keys().isdisjoint(columns)
    }
    own = 7.2, 1.7 * math.ceil(len(shown) / 2) + 0.7
    figure, panels = new_figure(size, own, len(shown), 2)
    clock = columns[against]
    for axes, (title, names) in zip(panels, shown.items(), strict=True):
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
        axes.set(ylabel=title, xlim=(0, None))
        count_ticks(axes.xaxis)
    for axes in panels[-2:]:
        axes.set_xlabel(CLOCKS[against])
    figure.align_ylabels()
    return figure
