"""A champion's network."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch
from matplotlib.transforms import ScaledTranslation

from search.figures.runs import Run, load_run
from search.figures.style import AS_TEXT, INK, Size, add_legend, new_figure, series_style
from search.genomes.genome import Genome

Place = tuple[float, float]
Link = Mapping[str, Any]

MOST_LINKS, MOST_NAMES = 2000, 60
SIGNS = {"positive weight": series_style(0), "negative weight": series_style(1)}


def load_genome(source: Genome | Run) -> Genome:
    """The genome itself, the one in a file, or a run's champion."""
    if isinstance(source, Genome):
        return source
    if isinstance(source, str | os.PathLike) and not os.path.isdir(source):
        return Genome.load(source)
    return load_run(source).champion


def network(
    source: Genome | Run,
    size: Size = None,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
) -> Figure:
    """The enabled links that can reach an output, as wide as their weights. No biases.

    `source` is a genome, its file or a run. `inputs` and `outputs` name the nodes.
    """
    genome = load_genome(source)
    links = [link for link in genome.links if link["enabled"]]
    layers = _layers(genome, links)
    places = {
        node: (x, -(y + 0.5) / len(layer))
        for x, layer in enumerate(layers)
        for y, node in enumerate(layer)
    }
    tallest = max(map(len, layers))
    own = min(3.5 + 1.2 * len(layers), 12), min(max(0.32 * tallest, 2.5) + 0.5, 12)
    figure, (axes,) = new_figure(size, own)
    links = sorted((link for link in links if link["target"] in places), key=_strength)
    for link in links[-MOST_LINKS:]:
        width = 0.3 + 2 * _strength(link) / (_strength(links[-1]) or 1)
        _link(axes, places[link["source"]], places[link["target"]], link["weight"] < 0, width)
    x, y = np.array(list(places.values())).T
    diameter = min(11, 60 * figure.get_figheight() / tallest)  # in points
    axes.scatter(x, y, diameter**2, "white", edgecolors=INK, linewidths=diameter / 11, zorder=3)
    _name(axes, [places[node] for node in layers[0]], inputs, "input")
    _name(axes, [places[node] for node in layers[-1]], outputs, "output")
    axes.set(xlim=(-0.1, len(layers) - 0.9), ylim=(-1, 0))
    axes.set_axis_off()
    keys = [Line2D([], [], color=sign.colour, linestyle=sign.dashes) for sign in SIGNS.values()]
    add_legend(figure, list(zip(keys, SIGNS, strict=True)))
    return figure


def _strength(link: Link) -> float:
    return abs(link["weight"])


def _layers(genome: Genome, links: Sequence[Link]) -> list[list[int]]:
    """The inputs, then the nodes by their distance from an output, and the outputs last."""
    layers = [list(range(genome.shape.outputs))]
    placed = set(layers[0])
    while True:
        sources = {link["source"] for link in links if link["target"] in placed}
        found = sorted(node for node in sources - placed if node >= 0)
        if not found:
            return [[-1 - index for index in range(genome.shape.inputs)], *layers]
        layers.insert(0, found)
        placed.update(found)


def _link(axes: Axes, start: Place, end: Place, negative: bool, width: float) -> None:
    sign = series_style(int(negative))
    style: dict[str, Any] = {"color": sign.colour, "alpha": 0.75, "linestyle": sign.dashes}
    if start == end:
        above = axes.transData + ScaledTranslation(0, 0.12, axes.figure.dpi_scale_trans)
        x, y = start
        axes.scatter(x, y, 15**2, facecolors="none", linewidths=width, transform=above, **style)
        return
    bend = f"arc3,rad={0 if end[0] - start[0] == 1 else 0.15}"
    shape: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 8, "shrinkA": 6, "shrinkB": 6}
    axes.add_patch(
        FancyArrowPatch(start, end, connectionstyle=bend, linewidth=width, **shape, **style)
    )


def _name(axes: Axes, places: Sequence[Place], names: Sequence[str], kind: str) -> None:
    if len(names) != len(places):
        names = [f"{kind} {number}" for number in range(len(places))]
    offset, align = ((-10, 0), "right") if kind == "input" else ((10, 0), "left")
    for place, name in list(zip(places, names, strict=True))[:: len(places) // MOST_NAMES + 1]:
        where: dict[str, Any] = {"textcoords": "offset points", "ha": align, "va": "center"}
        axes.annotate(name, place, offset, fontsize="small", **where, **AS_TEXT)
