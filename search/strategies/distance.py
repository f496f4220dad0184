"""How far apart two behaviours are."""

from collections.abc import Callable, Iterator
from typing import Literal

import numpy as np
lazy from scipy.spatial.distance import cdist

from search.errors import SearchError, as_numbers
from search.observations import VISITED
from search.pool import Pool
from search.strategies.visits import sketch

Metric = Callable[[np.ndarray, np.ndarray], float]
Distance = Literal["squared", "euclidean"] | Metric

BLOCK = 2**20  # distances held at a time


def comparable(pool: Pool, distance: Distance) -> np.ndarray:
    """The behaviours, in units in which no number swamps the others. A function gets them raw."""
    if VISITED in pool.info:
        return sketch(pool.info[VISITED])
    units = pool.facts.behaviour_units
    return pool.behaviour if units is None or callable(distance) else pool.behaviour / units


def between(distance: Distance, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Shape (len(first), len(second))."""
    if not callable(distance):
        return cdist(first, second, "sqeuclidean" if distance == "squared" else distance)
    distances = as_numbers([[distance(a, b) for b in second] for a in first], "distance function")
    if distances.shape != (len(first), len(second)) or (distances < 0).any():
        raise SearchError("the distance function must give one number, which is not negative")
    return distances


def to_others(distance: Distance, points: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Blocks of (rows, their distances to all the points). A point's own is infinite."""
    for rows in np.array_split(np.arange(len(points)), len(points) ** 2 // BLOCK + 1):
        distances = between(distance, points[rows], points)
        distances[np.arange(len(rows)), rows] = np.inf
        yield rows, distances
