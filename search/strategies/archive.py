"""The archive of past behaviours, and each member's distance to its nearest neighbours."""

import math

import numpy as np

from search.compiled.arrays import empty
from search.compiled.jit import compiled, inlined
from search.compiled.lanes import WIDTH
from search.compiled.rows import as_lanes
from search.growing import Growing
from search.strategies.distance import Metric, between
from search.strategies.neighbours import aim, fill, scan, search
from search.strategies.tree import NO_TREE, Tree, grow_tree

UNKNOWN = -1
Members = tuple[np.ndarray, np.ndarray]
"""`born`, which rises, and behaviours. Together they tell who was here at the last call."""


class Archive(Growing):
    """The archive only grows, so a member's nearest points in it are remembered while it lives."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._forget_neighbours(None, None)

    def _forget_neighbours(self, question: tuple | None, units: np.ndarray | None) -> None:
        """What is remembered from now on holds for this (k, distance), in these units."""
        self._question, self._units = question, units
        self._tree: tuple[np.ndarray, ...] = NO_TREE
        self._members = np.empty(0, np.int64), np.empty((0, 0))
        self._places, self._nearest = np.empty(0, np.int64), np.empty((0, 0))
        self._indexed = self._seen = 0

    @property
    def points(self) -> np.ndarray:
        """Shape (points, dimensions)."""
        return self.rows

    def sparseness(
        self, members: Members, k: int, distance: str, units: np.ndarray | None
    ) -> np.ndarray:
        """Each member's mean distance to the k nearest among the others and the archive."""
        born, behaviour = members
        if units is not self._units or (k, distance) != self._question:
            self._forget_neighbours((k, distance), units)
        if self._seen - self._indexed > 8 * math.sqrt(self._seen):  # cheaper than scanning on
            points = self.rows[: self._seen]
            self._tree = grow_tree(points if units is None else points / units)
            self._indexed = self._seen
        loose = self.rows[self._indexed :]
        if units is not None:
            behaviour, loose = behaviour / units, loose.reshape(-1, len(units)) / units
        means, self._places, self._nearest = _sparseness(
            (born, behaviour),
            grow_tree(behaviour),
            (self._members, self._places, self._nearest),
            (self._tree, loose.T.copy(), self._seen - self._indexed),
            k,
            distance == "squared",
        )
        self._members, self._seen = (born, behaviour), len(self.rows)
        return means

    def sparseness_by(self, members: Members, k: int, metric: Metric) -> np.ndarray:
        """As `sparseness`, for a distance of the user's own, which no tree can index."""
        born, behaviour = members
        if (k, metric) != self._question:
            self._forget_neighbours((k, metric), None)

        def merged(row: int, nearest: np.ndarray, points: np.ndarray) -> np.ndarray:
            if not len(points):
                return nearest
            (distances,) = between(metric, behaviour[[row]], points)
            return np.sort(np.concatenate((nearest, distances)))[:k]

        remembered, means = [], np.empty(len(born))
        for row, former in enumerate(_former_rows_alone(members, self._members)):
            if former == UNKNOWN:
                remembered.append(merged(row, np.empty(0), self.rows))
            else:
                remembered.append(merged(row, self._nearest[former], self.rows[self._seen :]))
            nearest = merged(row, remembered[-1], np.delete(behaviour, row, 0))
            means[row] = sum(nearest) / max(len(nearest), 1)
        self._members, self._seen = members, len(self.rows)
        self._nearest = np.array(remembered)
        return means


@inlined
def _find_former_rows(members: Members, before: Members, former: np.ndarray) -> None:
    (born, behaviour), (was_born, behaved) = members, before
    old = 0
    for row in range(len(born)):
        while old < len(was_born) and was_born[old] < born[row]:
            old += 1
        same = old < len(was_born) and was_born[old] == born[row]
        for axis in range(behaviour.shape[1] if same else 0):
            same &= behaved[old, axis] == behaviour[row, axis]
        former[row] = old if same else UNKNOWN


@compiled
def _former_rows_alone(members: Members, before: Members) -> np.ndarray:
    former = empty(len(members[0]), np.int64)
    _find_former_rows(members, before, former)
    return former


@compiled
def _sparseness(
    members: Members, pool_fields: tuple, memory: tuple, archive: tuple, k: int, squared: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The means; and, to remember, each member's place in the pool's tree and `nearest`.

    `nearest` has the squared distances within the archive, with k + 1 rows of lanes for each leaf.
    That is one more than needed, because in the pool each member will find itself.
    The archive is a tree and `loose` points, a column each, of which the last call knew `seen`.
    """
    pool, (before, was_places, was_nearest) = Tree(*pool_fields), memory
    fields, loose, seen = archive
    tree, size, dimensions, ranks = Tree(*fields), len(pool.order), pool.leaves.shape[1], k + 1
    former, places = empty(size, np.int64), empty(size, np.int64)
    nearest = empty((len(pool.leaves) * ranks, WIDTH), np.float64)
    queries, best = empty((dimensions, WIDTH), np.float64), empty((ranks, WIDTH), np.float64)
    fill(nearest[len(nearest) - ranks :], 0.0)  # so that spare lanes find nothing

    _find_former_rows(members, before, former)
    strangers, count = empty(size, np.int64), 0
    for place in range(size):
        row = pool.order[place]
        places[row] = place
        if former[row] == UNKNOWN:
            strangers[count] = place
            count += 1
        else:
            _copy_lane(was_nearest, was_places[former[row]], nearest, place, ranks)

    for first in range(0, count, WIDTH):  # newcomers meet the archive that the others know
        for lane in range(WIDTH):
            aim(queries, lane, pool.leaves, strangers[min(first + lane, count - 1)])
        fill(best, np.inf)
        search(tree, queries, best)
        scan(loose, 0, seen, queries, best)
        for lane in range(min(WIDTH, count - first)):
            _copy_lane(best, lane, nearest, strangers[first + lane], ranks)

    means, counted = empty(size, np.float64), min(k, size - 1 + len(tree.order) + loose.shape[1])
    for first in range(0, size, WIDTH):  # all meet its new points, and then one another
        for lane in range(WIDTH):
            aim(queries, lane, pool.leaves, min(first + lane, size - 1))
        own = nearest[first // WIDTH * ranks :][:ranks]
        scan(loose, seen, loose.shape[1], queries, own)
        for rank in range(ranks):
            as_lanes(best)[rank] = as_lanes(own)[rank]
        search(pool, queries, best)
        total = 0.0
        for rank in range(1, counted + 1):
            total = total + (as_lanes(best)[rank] if squared else math.sqrt(as_lanes(best)[rank]))
        as_lanes(best)[0] = total / max(counted, 1)
        for lane in range(min(WIDTH, size - first)):
            means[pool.order[first + lane]] = best[0, lane]
    return means, places, nearest


@inlined
def _copy_lane(source: np.ndarray, old: int, target: np.ndarray, new: int, ranks: int) -> None:
    """From one place to another, in tables with so many `ranks` for every `WIDTH` places."""
    for rank in range(ranks):
        value = source[old // WIDTH * ranks + rank, old % WIDTH]
        target[new // WIDTH * ranks + rank, new % WIDTH] = value
