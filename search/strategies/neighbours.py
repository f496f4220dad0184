"""Exact nearest neighbours, for a whole vector of queries that walk a tree together.

`query` has lanes for each axis, and `best` for each rank: the squared distances so far, rising.
"""

from typing import Any

import numpy as np

from search.compiled.arrays import empty
from search.compiled.bits import fused
from search.compiled.jit import compiled, helper, inlined, keep_alive
from search.compiled.lanes import WIDTH
from search.compiled.rows import as_lanes
from search.strategies.tree import AFTER, AXIS, FIRST, HIGH, LAST, LEAF, LOW, Tree


@inlined
def aim(queries: np.ndarray, lane: int, points: np.ndarray, row: int) -> None:
    for axis in range(len(queries)):
        queries[axis, lane] = points[row, axis]


@inlined
def fill(table: np.ndarray, value: float) -> None:
    for row in range(len(table)):
        as_lanes(table)[row] = value


@helper
def search(tree: Tree, queries: np.ndarray, best: np.ndarray) -> None:
    """Merge the distances to a tree's points into `best`."""
    points, _, nodes, boxes = tree
    if not len(nodes):
        return
    # A few queries' own leaves come first, and give a bound that rules out most others.
    own = (
        _leaf_of(queries, 0, nodes, boxes),
        _leaf_of(queries, WIDTH // 3, nodes, boxes),
        _leaf_of(queries, 2 * WIDTH // 3, nodes, boxes),
        _leaf_of(queries, WIDTH - 1, nodes, boxes),
    )
    for turn in range(len(own)):
        if not _among(own[turn], own, turn):
            scan(points, nodes[own[turn], FIRST], nodes[own[turn], LAST], queries, best)
    node = 0
    while node < len(nodes):
        if not np.any(_gap(boxes, node, as_lanes(queries)) < as_lanes(best)[len(best) - 1]):
            node = nodes[node, AFTER]
            continue
        if nodes[node, AXIS] == LEAF and not _among(node, own, len(own)):
            scan(points, nodes[node, FIRST], nodes[node, LAST], queries, best)
        node += 1


@inlined
def _among(node: int, leaves: tuple[int, ...], first_few: int) -> bool:
    found = False
    for turn in range(first_few):
        found |= leaves[turn] == node
    return found


@inlined
def _leaf_of(queries: np.ndarray, lane: int, nodes: np.ndarray, boxes: np.ndarray) -> int:
    node = 0
    while nodes[node, AXIS] != LEAF:
        axis, left = nodes[node, AXIS], node + 1
        node = left if queries[axis, lane] <= boxes[left, HIGH, axis] else nodes[left, AFTER]
    return node


@inlined
def _gap(boxes: np.ndarray, node: int, query: Any) -> Any:
    square = 0.0
    for axis in range(boxes.shape[2]):
        low, high = boxes[node, LOW, axis], boxes[node, HIGH, axis]
        square = _add_square(square, max(max(low - query[axis], query[axis] - high), 0.0))
    return square


@inlined
def _add_square(total: Any, gap: Any) -> Any:
    return fused(gap, gap, total)


@helper
def scan(points: np.ndarray, first: int, last: int, queries: np.ndarray, best: np.ndarray) -> None:
    """Merge the distances to `points[first:last]` into `best`.

    Four at a time, sorted in each lane, so that the farther two can often be left out.
    """
    query, held, end = as_lanes(queries), as_lanes(best), last - 1
    for row in range(first, last, 4):
        a = 0.0
        b = 0.0 if row + 1 < last else np.inf
        c = 0.0 if row + 2 < last else np.inf
        d = 0.0 if row + 3 < last else np.inf
        for axis in range(len(queries)):
            a = _add_square(a, query[axis] - points[row, axis])
            b = _add_square(b, query[axis] - points[min(row + 1, end), axis])
            c = _add_square(c, query[axis] - points[min(row + 2, end), axis])
            d = _add_square(d, query[axis] - points[min(row + 3, end), axis])
        a, b, c, d = min(a, b), max(a, b), min(c, d), max(c, d)
        a, b, c, d = min(a, c), min(b, d), max(a, c), max(b, d)
        if np.any(a < held[len(best) - 1]):
            _insert(held, len(best), a, min(b, c))
            if np.any(max(b, c) < held[len(best) - 1]):
                _insert(held, len(best), max(b, c), d)


@inlined
def _insert(best: Any, ranks: int, lower: Any, higher: Any) -> None:
    """Two numbers into every lane's sorted list."""
    one_before = two_before = 0.0
    for rank in range(ranks):
        held = best[rank]
        best[rank] = min(min(max(one_before, lower), held), max(two_before, higher))
        one_before, two_before = held, one_before


@compiled
def share_below(values: np.ndarray, k: int, fields: tuple) -> np.ndarray:
    """For each point of a tree, the share with a lower value among its k nearest and their ties."""
    tree = Tree(*fields)
    points, order, nodes, boxes = tree
    queries, best = empty((points.shape[1], WIDTH), np.float64), empty((k + 1, WIDTH), np.float64)
    shares, own = empty(len(points), np.float64), empty((1, WIDTH), np.float64)
    query = as_lanes(queries)
    for first in range(0, len(points), WIDTH):
        for lane in range(WIDTH):
            place = min(first + lane, len(points) - 1)
            aim(queries, lane, points, place)
            own[0, lane] = values[order[place]]
        fill(best, np.inf)
        search(tree, queries, best)
        reach, value = as_lanes(best)[k], as_lanes(own)[0]
        others, lower, node = -1.0, 0.0, 0
        while node < len(nodes):
            if not np.any(_gap(boxes, node, query) <= reach):
                node = nodes[node, AFTER]
                continue
            if nodes[node, AXIS] == LEAF:
                for place in range(nodes[node, FIRST], nodes[node, LAST]):
                    square = 0.0
                    for axis in range(len(queries)):
                        square = _add_square(square, query[axis] - points[place, axis])
                    others = others + (square <= reach)
                    lower = lower + ((square <= reach) & (values[order[place]] < value))
            node += 1
        as_lanes(own)[0] = lower / max(others, 1.0)
        for lane in range(min(WIDTH, len(points) - first)):
            shares[order[first + lane]] = own[0, lane]
    keep_alive(queries, best)
    return shares
