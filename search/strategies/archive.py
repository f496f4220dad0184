"""The archive of past behaviours, and each member's nearest neighbours in it and in the pool."""

import math

import numpy as np

from search.compiled.jit import compiled
from search.strategies.neighbours import Tree, grow_tree, single_leaf, update_nearest


class Archive:
    """The archive only grows, so a member's nearest points in it are remembered while it lives."""

    def __init__(self) -> None:
        self.set_state(np.empty((0, 0)))

    def get_state(self) -> np.ndarray:
        return self.points

    def set_state(self, points: np.ndarray) -> None:
        self.points = self._store = points
        self._tree: Tree | None = None
        self._born, self._nearest, self._seen = np.empty(0, np.int64), np.empty((0, 0)), 0

    def add(self, points: np.ndarray) -> None:
        if len(points):
            old, size = len(self.points), len(self.points) + len(points)
            if size > len(self._store):
                self._store = np.empty((2 * size, points.shape[1]))
                self._store[:old] = self.points.reshape(old, points.shape[1])
            self._store[old:size] = points
            self.points = self._store[:size]

    def nearest(self, behaviour: np.ndarray, born: np.ndarray, k: int) -> np.ndarray:
        """Squared distances to the nearest others, rising: shape (at most k, members).

        `born` rises, and tells which members were here at the last call.
        """
        if not len(behaviour):
            return np.empty((0, 0))
        pool = grow_tree(behaviour)
        size = len(self.points)
        # One more than k, because each member will find itself.
        nearest, known, unknown = _recall(self._nearest, self._born, born, pool.order, k + 1)
        if size > self._seen:
            update_nearest(nearest, behaviour, known, *single_leaf(self.points[self._seen :]))
        indexed = len(self._tree.order) if self._tree else 0
        if size - indexed > 4 * math.sqrt(size):  # where rebuilding costs less than scanning
            self._tree, indexed = grow_tree(self.points), size
        if self._tree:
            update_nearest(nearest, behaviour, unknown, *self._tree)
        if size > indexed:
            update_nearest(nearest, behaviour, unknown, *single_leaf(self.points[indexed:]))
        self._born, self._nearest, self._seen = born, nearest.copy(), size
        update_nearest(nearest, behaviour, pool.order, *pool)
        return nearest[1 : len(behaviour) + size]


@compiled
def _recall(
    nearest: np.ndarray, was_born: np.ndarray, born: np.ndarray, order: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The remembered distances, and the rows of `order` that have some and that have none."""
    source = np.empty(len(born), np.int64)
    old = 0
    for row in range(len(born)):
        while old < len(was_born) and was_born[old] < born[row]:
            old += 1
        remembered = old < len(was_born) and was_born[old] == born[row] and len(nearest) == count
        source[row] = old if remembered else -1
    recalled = np.empty((count, len(born)))
    for rank in range(count):
        for row in range(len(born)):
            recalled[rank, row] = nearest[rank, source[row]] if source[row] >= 0 else np.inf
    known, unknown = np.empty(len(order), np.int64), np.empty(len(order), np.int64)
    found = 0
    for place, row in enumerate(order):
        known[found], unknown[place - found] = row, row
        found += source[row] >= 0
    return recalled, known[:found], unknown[: len(order) - found]
