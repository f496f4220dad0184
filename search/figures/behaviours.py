"""A run in the space of its behaviours: the population and the archive, and the lineage."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from search.figures.runs import Run, load_run
from search.figures.style import (
    BLUE,
    FAINT,
    INK,
    ORANGE,
    Size,
    add_colour_bar,
    add_legend,
    count_ticks,
    new_figure,
)
from search.optimiser.descent import Columns
from search.runs.result import Snapshot

MOST_POINTS, MOST_FITTED = 8000, 5000
NARROW = 5  # inches, below which two panels go one above the other


class Plane(Protocol):
    """Places behaviours in two dimensions, and draws what lies behind them, such as a map."""

    @property
    def aspect(self) -> float:
        """Height over width."""

    def place(self, behaviour: np.ndarray, fitness: np.ndarray) -> np.ndarray:
        """From (points, dimensions) and (points,) to (points, 2)."""

    def draw_background(self, axes: Axes, points: np.ndarray) -> None:
        """Draw whatever lies behind the points, and label or hide the axes."""


@dataclass(frozen=True)
class Projection:
    """One number is drawn against fitness, two as they are, and more by principal components."""

    labels: tuple[str, str]
    centre: np.ndarray
    directions: np.ndarray
    aspect: float = 0.8

    @classmethod
    def fitted(cls, behaviour: np.ndarray) -> Projection:
        length = behaviour.shape[1]
        if length <= 2:
            labels = ("Behaviour", "Fitness") if length == 1 else ("Behaviour 1", "Behaviour 2")
            return cls(labels, np.zeros(length), np.eye(length))
        sample = subsample(behaviour, MOST_FITTED)
        centre = sample.mean(0)
        # The row of zeros changes nothing, and gives a lone point two components.
        _, spread, directions = np.linalg.svd(np.r_[sample - centre, [0 * centre]], False)
        shares = spread**2 / ((spread**2).sum() or 1)
        first, second = (f"Behaviour, PC {n + 1} ({shares[n]:.0%})" for n in (0, 1))
        return cls((first, second), centre, directions[:2].T)

    def place(self, behaviour: np.ndarray, fitness: np.ndarray) -> np.ndarray:
        places = (behaviour - self.centre) @ self.directions
        return np.column_stack([places, fitness])[:, :2]

    def draw_background(self, axes: Axes, points: np.ndarray) -> None:
        axes.set(xlabel=self.labels[0], ylabel=self.labels[1])


def subsample(rows: np.ndarray, most: int) -> np.ndarray:
    """At most `most` rows, evenly spaced."""
    return rows[:: max(-(-len(rows) // most), 1)]


def behaviours(run: Run, size: Size = None, plane: Plane | None = None) -> Figure | None:
    """The last population, coloured by fitness, and the archive. None if there are no behaviours.

    If the run kept a record, a sample of everyone evaluated lies behind them.
    """
    data = load_run(run)
    pool = data.pool
    if not pool.behaviour.size:
        return None
    archive = subsample(data.archive, MOST_POINTS)
    plane = plane or Projection.fitted(np.concatenate([pool.behaviour, archive]))
    figure, (axes,) = new_figure(size, (5.2, 4.1 * plane.aspect + 0.7))
    legend = []
    if individuals := getattr(data, "individuals", None):
        legend.append((_draw_evaluated(axes, individuals, plane), "evaluated"))
    # An archive keeps no fitness, so where that is an axis, it lies along the bottom.
    kept = plane.place(archive, np.full(len(archive), pool.fitness.min()))
    if len(kept):
        axes.plot(*kept.T, "+", color=ORANGE, ms=3.5, mew=0.6, zorder=1.6, rasterized=True)
        legend.append((Line2D([], [], linestyle="", marker="+", color=ORANGE), "archive"))
    order = pool.fitness.argsort()
    living = plane.place(pool.behaviour, pool.fitness)[order]
    x, y = living.T
    dots = axes.scatter(x, y, 14, pool.fitness[order], edgecolors=INK, linewidths=0.3, zorder=2.5)
    legend.append((Line2D([], [], linestyle="", marker="o", ms=4, color=INK), "last population"))
    plane.draw_background(axes, np.concatenate([living, kept]))
    add_colour_bar(axes, dots, "Fitness")
    add_legend(figure, legend)
    return figure


def lineage(run: Run, size: Size = None, plane: Plane | None = None) -> Figure | None:
    """The champion's ancestors: where each lay, and how fit it was.

    None unless the run kept a record and has ended.
    """
    data = load_run(run)
    if isinstance(data, Snapshot) or not (individuals := data.individuals):
        return None
    if not (line := data.lineage()) or not np.size(line["behaviour"]):
        return None
    born, fitness = line["born"], line["fitness"]
    plane = plane or Projection.fitted(np.asarray(individuals["behaviour"]))
    if size and np.ravel(size)[0] < NARROW:
        figure, (where, when) = new_figure(size, (3.6, 6.2 * plane.aspect + 0.8), 2)
    else:
        figure, (where, when) = new_figure(size, (7.2, 3.6 * plane.aspect + 0.5), 2, 2)
    legend = [(_draw_evaluated(where, individuals, plane), "evaluated")]
    ancestors = plane.place(np.asarray(line["behaviour"]), fitness)
    for axes, points in ((where, ancestors), (when, np.column_stack([born, fitness]))):
        x, y = points.T
        axes.plot(x, y, color=BLUE, linewidth=1, linestyle="--", zorder=3.1)
        axes.scatter(x, y, 20, born, edgecolors=INK, linewidths=0.4, zorder=3.2)
        marks = [
            axes.plot(
                *point, marker, ms=9, mfc="none", mec=ORANGE, mew=1.4, zorder=3.3, clip_on=False
            )[0]
            for point, marker in ((points[0], "s"), (points[-1], "D"))
        ]
    plane.draw_background(where, ancestors)
    when.set(xlim=(0, 1.06 * born[-1] + 1), xlabel="Born at evaluation", ylabel="Fitness")
    when.set_box_aspect(0.9 * plane.aspect)
    count_ticks(when.xaxis)
    add_legend(figure, [*zip(marks, ("founder", "champion"), strict=True), *legend])
    return figure


def _draw_evaluated(axes: Axes, individuals: Columns, plane: Plane) -> Line2D:
    """Draw a faint sample of all who were evaluated, and return its handle for the legend."""
    behaviour = subsample(np.asarray(individuals["behaviour"]), MOST_POINTS)
    points = plane.place(behaviour, subsample(individuals["fitness"], MOST_POINTS))
    axes.plot(*points.T, "o", color=FAINT, ms=1.6, mew=0, zorder=1.5, rasterized=True)
    return Line2D([], [], linestyle="", marker="o", ms=3, color=FAINT)
