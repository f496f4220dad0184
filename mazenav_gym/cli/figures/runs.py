"""A run in one of our tasks: its behaviours and its champion's path on the map, and its network."""

import math

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from mazenav_gym.cli.figures.maps import Map, task_of
from mazenav_gym.tasks.navigation import Navigation
from search import Genome, SearchError, figures
from search.environments.environment import remake
from search.figures.network import load_genome
from search.figures.runs import Run, load_run
from search.figures.style import Size, add_colour_bar, add_title, new_figure
from search.films import play

POSITIONS = ("final_position", "sampled_trajectory")


def behaviours(run: Run, size: Size = None) -> Figure | None:
    """The last population, coloured by fitness, and the archive. None without behaviours."""
    return figures.behaviours(run, size, _map(run))


def elites(run: Run, size: Size = None) -> Figure | None:
    """MAP-Elites' grid, with each cell's fitness. None for another engine."""
    return figures.elites(run, size, _map(run))


def lineage(run: Run, size: Size = None) -> Figure | None:
    """The champion's ancestors: where each ended, and how fit it was. None without a record."""
    return figures.lineage(run, size, _map(run))


def champion_path(run: Genome | Run, size: Size = None) -> Figure | None:
    """The champion's path on seed 0, coloured by time.

    None if the environment has no map, or had wrappers that cannot be made again.
    """
    champion = load_genome(run)
    if not champion.environment or not task_of(champion.environment):
        return None
    try:
        env = remake(champion.environment)
    except SearchError:  # without its wrappers the champion would take another path
        return None
    fitness = sum(play(env, champion.policy(env), seed=0))
    task, state, positions = map(env.get_wrapper_attr, ("task", "state", "trail"))
    plane, trail = Map(task, state, farthest=math.inf), np.array(positions)
    figure, (axes,) = new_figure(size, (5, 4.1 * plane.aspect + 0.4))
    moves = list(np.stack([trail[:-1], trail[1:]], 1))
    path = LineCollection(moves, array=np.arange(len(moves)), linewidths=2, capstyle="round")
    add_colour_bar(axes, axes.add_collection(path), "Step", counts=True)
    plane.draw_background(axes, trail)
    add_title(axes, f"{champion.environment['id']}: fitness {fitness:.4g}")
    return figure


def network(source: Genome | Run, size: Size = None) -> Figure:
    """The enabled links that can reach an output, as wide as their weights. No biases."""
    genome = load_genome(source)
    if task := task_of(genome.environment):
        return figures.network(genome, size, task.input_names, task.output_names)
    return figures.network(genome, size)


def _map(run: Run) -> Map | None:
    """The run's map, if its behaviour is a place on that map."""
    settings = load_run(run).settings
    found = Map.of(settings["environment"])
    if found is None or settings["behaviour"] in POSITIONS:
        return found
    is_the_tasks_own = settings["behaviour"] in (None, "behaviour")
    return found if is_the_tasks_own and isinstance(found.task, Navigation) else None
