"""The heat map of MAP-Elites."""

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from search.figures.behaviours import Plane, Projection
from search.figures.runs import Run, load_run
from search.figures.style import Size, add_colour_bar, add_title, new_figure
from search.runs.elites import Elites

CELL_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


def elites(run: Run | Elites, size: Size = None, plane: Plane | None = None) -> Figure | None:
    """A map, with each cell's fitness. None for a run whose engine keeps no map.

    Of a grid with more than two dimensions it shows the last two, and the fittest over the others.
    Under CVT each elite is a dot, placed as in `behaviours`.
    """
    found = run if isinstance(run, Elites) else load_run(run).elites
    if found is None:
        return None
    order = found.pool.fitness.argsort()  # so that the fittest is drawn on top
    draw = _cells if found.layout.centres is None else _dots
    figure = draw(found, order, size, plane)
    add_title(figure.axes[0], f"{len(found):,} elites")
    return figure


def _cells(found: Elites, order: np.ndarray, size: Size, plane: Plane | None) -> Figure:
    cells, low, sides = found.cells[order], found.layout.low, found.layout.size
    dimensions = cells.shape[1]
    if dimensions == 1:
        cells, low, sides = np.c_[cells, 0 * cells], np.r_[low, 0], np.r_[sides, 1]
    corners = low[-2:] + sides[-2:] * (cells[:, None, -2:] + CELL_CORNERS)
    aspect = 0.25 if dimensions == 1 else plane.aspect if plane else 0.85
    figure, (axes,) = new_figure(size, (5.2, 4.1 * aspect + 0.6))
    heat = PolyCollection(list(corners), array=found.pool.fitness[order], edgecolors="face")
    heat.set(linewidth=0.2, zorder=1)
    axes.add_collection(heat)
    if plane:
        plane.draw_background(axes, corners.reshape(-1, 2))
    else:
        high = low[-2:] + sides[-2:] * found.layout.side
        axes.update_datalim([low[-2:], high], updatey=dimensions > 1)
        axes.autoscale(tight=True)
        axes.set(xlabel=f"Behaviour {max(dimensions - 1, 1)}", ylabel=f"Behaviour {dimensions}")
        axes.yaxis.set_visible(dimensions > 1)
    add_colour_bar(axes, heat, "Fitness" if dimensions <= 2 else "Highest fitness")
    return figure


def _dots(found: Elites, order: np.ndarray, size: Size, plane: Plane | None) -> Figure:
    behaviour, fitness = found.pool.behaviour[order], found.pool.fitness[order]
    plane = plane or Projection.fitted(behaviour)
    points = plane.place(behaviour, fitness)
    figure, (axes,) = new_figure(size, (5.2, 4.1 * plane.aspect + 0.6))
    dots = axes.scatter(points[:, 0], points[:, 1], c=fitness, s=14, linewidths=0, zorder=2)
    plane.draw_background(axes, points)
    add_colour_bar(axes, dots, "Fitness")
    return figure
