"""Where individuals ended: all at once on the map, or as a film of the population spreading."""

import math
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from mazenav_gym.cli.figures.maps import GOAL, Map
from search.figures.behaviours import MOST_POINTS, Plane, Projection, subsample
from search.figures.runs import Run, load_run
from search.figures.studies import load_study
from search.figures.style import BLUE, FAINT, ORANGE, Size, add_legend, add_title, new_figure
from search.files import PathLike
from search.films import Film
from search.optimiser.descent import Columns
from search.studies.study import STUDY, Study

FRAMES, FRAME_MS, FILM_DOTS_PER_INCH = 50, 120, 110
LINGERING = 2  # for how many more frames a point counts as one of the latest
VIABLE: dict[str, Any] = {"color": BLUE, "marker": "o", "markeredgewidth": 0}
FAILED: dict[str, Any] = {"color": ORANGE, "marker": "x", "markeredgewidth": 0.6}
REGION: dict[str, Any] = {"edgecolor": GOAL, "facecolor": f"{GOAL}14", "linestyle": "--"}


class Panel(NamedTuple):
    """`ends` has the columns evaluation, x, y and viable."""

    map: Map
    ends: np.ndarray

    @property
    def marks_failures(self) -> bool:
        """Whether to mark those that were not viable: not if nobody was, as in a light room."""
        viable = self.ends[:, 3]
        return not viable.all() and (bool(viable.any()) or self.map.viable_box is not None)


def end_points(source: Study | Run, size: Size = None) -> Figure | None:
    """Where a sample of individuals ended: of one run, or of each arm's first 20 runs.

    Those that were not viable are crosses. None if the environment has no single map.
    """
    panels = {}
    for name, (description, runs) in _groups(source).items():
        if plane := Map.of(description):
            samples = [subsample(_ends(run, plane), MOST_POINTS // len(runs)) for run in runs]
            panels[name] = Panel(plane, np.concatenate(samples))
    if not panels:
        return None
    columns = 2 if len(panels) == 4 else min(len(panels), 3)
    width = 4.5 if len(panels) == 1 else 7.2
    aspect = max(panel.map.aspect for panel in panels.values())
    height = (width / columns * aspect + 0.45) * math.ceil(len(panels) / columns) + 0.3
    figure, axes = new_figure(size, (width, min(height, 60)), len(panels), columns)
    points = np.concatenate([panel.ends[:, 1:3] for panel in panels.values()])
    legend: dict[str, Any] = {}
    for own, (name, panel) in zip(axes, panels.items(), strict=True):
        panel.map.draw_background(own, points)
        legend |= _scatter(own, panel, 2.2 if len(panels) == 1 else 1.5)
        low, high = panel.map.view(points)
        beyond = ((panel.ends[:, 1:3] < low) | (panel.ends[:, 1:3] > high)).any(1).mean()
        add_title(own, name + (f"\n{beyond:.0%} out of view" if beyond >= 0.005 else ""))
    if legend:
        add_legend(figure, [(handle, label) for label, handle in legend.items()])
    return figure


def spread(run: Run, path: PathLike | None = None, size: Size = None) -> Film:
    """A `Film` of where a run's individuals ended, in turn. Given a `path`, it is saved there.

    Without a map, it shows `final_position` or else the behaviour's first two numbers.
    """
    data = load_run(run)
    found = Map.of(data.settings["environment"])
    ends = _ends(data.end_points, found)
    labels = "End point, x", "End point, y"
    if not found and np.array_equal(ends[:, 1], ends[:, 2]):  # a behaviour of one number
        ends[:, 2], labels = ends[:, 0], ("Behaviour", "Evaluation")
    plane: Plane = found or Projection(labels, np.zeros(2), np.eye(2))
    film = Film(list(_frames(ends, plane, size)), FRAME_MS)
    if path is not None:
        film.save(path)
    return film


def _groups(source: Study | Run) -> dict[str, tuple[Any, Sequence[Columns]]]:
    """Under each title, an environment's description and the end points of some runs in it."""
    if isinstance(source, str | os.PathLike) and Path(source, STUDY).exists():
        source = Study.load(source)
    if isinstance(source, Study):
        study = load_study(source)
        return {name: (study.environment(name), runs) for name, runs in study.end_points.items()}
    run = load_run(source)
    title = run.settings["strategy"].get("name", "")
    return {title: (run.settings["environment"], [run.end_points])}


def _ends(columns: Columns, plane: Map | None) -> np.ndarray:
    """Rows of (evaluation, x, y, viable). Where `viable` was not stored, the region tells it."""
    points = np.column_stack([columns["x"], columns["y"]])
    box = plane.viable_box if plane else None
    inside = ((points >= box[:2]) & (points <= box[2:])).all(1) if box else np.ones(len(points))
    stored = np.array(columns.get("viable", inside), float)
    viable = np.where(np.isnan(stored), inside, stored)
    return np.column_stack([columns["evaluation"], points, viable])


def _scatter(axes: Axes, panel: Panel, size: float) -> dict[str, Any]:
    """Draw a panel's points, and return the legend's handles by their labels."""
    _, x, y, viable = panel.ends.T
    failed = (viable == 0) & panel.marks_failures
    dots: dict[str, Any] = {"linestyle": "", "alpha": 0.45, "rasterized": True, "zorder": 1.5}
    axes.plot(x[failed], y[failed], markersize=1.3 * size, **FAILED, **dots)
    axes.plot(x[~failed], y[~failed], markersize=size, **VIABLE, **dots)
    if not panel.marks_failures:
        return {}
    legend: dict[str, Any] = {
        "viable": Line2D([], [], linestyle="", markersize=5, **VIABLE),
        "not viable": Line2D([], [], linestyle="", markersize=5, **FAILED),
    }
    if box := panel.map.viable_box:
        region = Rectangle(box[:2], box[2] - box[0], box[3] - box[1], zorder=1, **REGION)
        legend["viable region"] = axes.add_patch(region)
    return legend


def _frames(ends: np.ndarray, plane: Plane, size: Size) -> Iterator[np.ndarray]:
    figure, (axes,) = new_figure(size, (4.8, 4.8 * plane.aspect + 0.6))
    figure.set_dpi(FILM_DOTS_PER_INCH)
    canvas = FigureCanvasAgg(figure)
    evaluations, points = ends[:, 0], ends[:, 1:3]
    (earlier,) = axes.plot(*points.T, "o", markersize=3, mew=0, color=FAINT, zorder=1.5)
    (latest,) = axes.plot([], [], "o", markersize=4, mew=0, color=BLUE, zorder=2.5)
    plane.draw_background(axes, points)
    add_legend(figure, [(latest, "latest"), (earlier, "earlier")])
    title = axes.set_title("0 evaluations", fontsize="medium")
    canvas.draw()
    figure.set_layout_engine("none")  # or the picture would shift as its title grows
    for rows in np.array_split(np.arange(len(ends)), min(FRAMES, len(ends))):
        first = max(rows[0] - LINGERING * len(rows), 0)
        earlier.set_data(*points[:first].T)
        latest.set_data(*points[first : rows[-1] + 1].T)
        title.set_text(f"{evaluations[rows[-1]]:,.0f} evaluations")
        canvas.draw()
        yield np.array(canvas.buffer_rgba())[..., :3]
