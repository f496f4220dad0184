"""A sweep's figure: a setting on one axis, and how well the searches did on the other."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation

from search.figures.studies import load_study, task_name
from search.figures.style import (
    AS_TEXT,
    INK,
    Size,
    add_legend,
    add_title,
    count_ticks,
    new_figure,
    series_style,
)
from search.files import PathLike
from search.studies.statistics import success_curve
from search.studies.study import Study

WIDE_RANGE = 10  # values that span this factor go on a logarithmic axis
HOLLOW: dict[str, Any] = {"markersize": 5, "markerfacecolor": "white"}


class Measure(NamedTuple):
    """(low, middle, high) for each arm. Infinity is beyond the budget."""

    label: str
    spreads: Mapping[str, tuple[float, float, float]]


def sweep(study: Study | PathLike, size: Size = None, setting: str | None = None) -> Figure | None:
    """The share of runs solved and the time to solve, or else fitness, against a swept setting.

    The default setting is the first. None if the study swept nothing.
    """
    study = load_study(study)
    if not study.swept:
        return None
    setting = setting or study.swept[0]
    lines = study.lines(setting)
    values = [value for points in lines.values() for value, _ in points]
    measures = _measures(study)
    figure, panels = new_figure(size, (5, 1.4 + 1.9 * len(measures)), len(measures))
    for axes, measure in zip(panels, measures, strict=True):
        places = _lay_out(axes, values)
        entries = []
        for number, (label, points) in enumerate(lines.items()):
            # Lines stand a little apart, or their bars would hide one another.
            x = [places[str(value)] for value, _ in points]
            spreads = np.array([measure.spreads[name] for _, name in points])
            shift = 4 * (number - (len(lines) - 1) / 2)
            entries.append((_line(axes, x, spreads, number, shift, study.budget), label))
        for number, name in enumerate(study.baselines(setting), len(lines)):
            style = series_style(number)
            level = measure.spreads[name][1]
            entries.append((axes.axhline(level, color=style.colour, linestyle=style.dashes), name))
        axes.set_ylabel(measure.label)
        axes.tick_params(labelbottom=axes is panels[-1])
    if study.ever_solved:
        panels[0].set_ylim(-0.05, 1.05)
        panels[1].set_ylim(0)
        count_ticks(panels[1].yaxis)
        swept = measures[1].spreads.keys() - set(study.baselines(setting))
        if any(np.isinf(measures[1].spreads[name][1]) for name in swept):
            hollow = Line2D([], [], linestyle="", marker="o", **HOLLOW, mec=INK)
            entries.append((hollow, "median beyond the budget"))
    panels[-1].set_xlabel(setting, **AS_TEXT)
    add_title(panels[0], task_name(study))
    add_legend(figure, entries)
    figure.align_ylabels()
    return figure


def _measures(study: Study) -> list[Measure]:
    rows = {row["strategy"]: row for row in study.summary}
    if not study.ever_solved:
        keys = "fitness_q1", "median_fitness", "fitness_q3"
        fitness = {name: tuple(row[key] for key in keys) for name, row in rows.items()}
        return [Measure("Champion's fitness", fitness)]
    shares = {
        name: (row["solved_low"], row["solved"] / row["runs"], row["solved_high"])
        for name, row in rows.items()
    }
    times = {}
    for name, runs in study.groups.items():
        clock, share = success_curve(runs, study.clock)
        quartiles = np.searchsorted(share, np.array([0.25, 0.5, 0.75]) - 1e-12)
        times[name] = tuple(np.r_[clock, np.inf][quartiles])
    return [Measure("Share solved", shares), Measure(f"{study.clock.title()} to solve", times)]


def _lay_out(axes: Axes, values: list[Any]) -> dict[str, float]:
    """Put a tick at each value, and return the place of each value's text."""
    if all(type(value) in (int, float) for value in values):
        places = {str(value): float(value) for value in values}
        if 0 < WIDE_RANGE * min(values) <= max(values):
            axes.set_xscale("log")
            axes.minorticks_off()
    else:
        places = {text: place for place, text in enumerate(dict.fromkeys(map(str, values)))}
    is_crowded = len(places) * max(map(len, places)) > 48
    slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if is_crowded else {}
    axes.set_xticks(list(places.values()), list(places), **AS_TEXT, **slant)
    axes.margins(x=0.08)
    return places


def _line(
    axes: Axes, x: list[float], spreads: np.ndarray, number: int, shift: float, budget: float
) -> Any:
    """What lies beyond the budget is drawn at the budget: a median there gets a hollow marker."""
    style = series_style(number)
    beyond = np.isinf(spreads[:, 1])
    low, middle, high = np.where(np.isinf(spreads), budget, spreads).T
    (line,) = axes.plot(x, middle, markersize=5, **style.line)
    bars = axes.vlines(x, low, high, style.colour, linewidth=1)
    (hollow,) = axes.plot(
        np.array(x)[beyond], middle[beyond], style.marker, **HOLLOW, mec=style.colour
    )
    axes.autoscale_view()
    nudge = ScaledTranslation(shift / 72, 0, axes.figure.dpi_scale_trans)
    for artist in (line, bars, hollow):
        artist.set_transform(axes.transData + nudge)
    return line
