"""The heat map of MAP-Elites."""

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from search.engines import MapElites
from search.figures.behaviours import Plane
from search.figures.runs import Run, load_run
from search.figures.style import Size, add_colour_bar, add_title, new_figure

CELL_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


def elites(run: Run, size: Size = None, plane: Plane | None = None) -> Figure | None:
    """MAP-Elites' grid, with each cell's fitness. None for another engine.

    With more than two dimensions, it shows the last two, and the fittest over the others.
    """
    engine = getattr(load_run(run), "engine", None)
    if not isinstance(engine, MapElites) or (grid := engine.rule.state.grid) is None:
        return None
    order = engine.rule.state.fitness.argsort()  # so that the fittest is drawn on top
    cells, low, sides = engine.cells[order], grid.low, grid.size
    dimensions = cells.shape[1]
    if dimensions == 1:
        cells, low, sides = np.c_[cells, 0 * cells], np.r_[low, 0], np.r_[sides, 1]
    corners = low[-2:] + sides[-2:] * (cells[:, None, -2:] + CELL_CORNERS)
    aspect = 0.25 if dimensions == 1 else plane.aspect if plane else 0.85
    figure, (axes,) = new_figure(size, (5.2, 4.1 * aspect + 0.6))
    heat = PolyCollection(list(corners), array=engine.rule.state.fitness[order], edgecolors="face")
    heat.set(linewidth=0.2, zorder=1)
    axes.add_collection(heat)
    if plane:
        plane.draw_background(axes, corners.reshape(-1, 2))
    else:
        axes.update_datalim([low[-2:], low[-2:] + sides[-2:] * grid.side], updatey=dimensions > 1)
        axes.autoscale(tight=True)
        axes.set(xlabel=f"Behaviour {max(dimensions - 1, 1)}", ylabel=f"Behaviour {dimensions}")
        axes.yaxis.set_visible(dimensions > 1)
    add_colour_bar(axes, heat, "Fitness" if dimensions <= 2 else "Highest fitness")
    add_title(axes, f"{len(cells):,} elites")
    return figure
