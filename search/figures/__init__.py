"""Matplotlib figures of runs and studies in any environment.

Each function takes a `Result`, `Snapshot`, `Search`, `Study` or directory, and a `size` in inches.
It returns a `Figure`, which a notebook shows inline, or None if there is nothing to show. A `plane`
places behaviours on a map; the default is their own axes, or their principal components.
"""

from search.figures.behaviours import behaviours, lineage
from search.figures.elites import elites
from search.figures.history import history
from search.figures.network import network
from search.figures.studies import final_fitness, learning, success
from search.figures.style import save
from search.figures.sweeps import sweep

__all__ = [
    "behaviours",
    "elites",
    "final_fitness",
    "history",
    "learning",
    "lineage",
    "network",
    "save",
    "success",
    "sweep",
]
