"""Exact nearest neighbours, for a whole vector of queries that walk a tree together.

`query` has lanes for each axis, and `best` for each rank: the squared distances so far, rising.
"""

from typing import Any

import numpy as np

from search.compiled.arrays import empty
from search.compiled.bits import as_bits, count_bits, fused, lowest_bit
from search.compiled.jit import compiled, helper, inlined, keep_alive
from search.compiled.lanes import WIDTH
from search.compiled.rows import as_lanes
from search.strategies.tree import AFTER, AXIS, FIRST, HIGH, LAST, LEAF, LOW, Tree

ALL = (1 << WIDTH) - 1
FEW = 4  # lanes, which are quicker to serve one by one


@inlined
def aim(queries: np.ndarray, lane: int, leaves: np.ndarray, place: int) -> None:
    for axis in range(len(queries)):
        queries[axis, lane] = leaves[place // WIDTH, axis, place % WIDTH]


@inlined
def fill(table: np.ndarray, value: float) -> None:
    for row in range(len(table)):
        as_lanes(table)[row] = value


@helper
def search(tree: Tree, queries: np.ndarray, best: np.ndarray) -> None:
    """Merge the distances to a tree's points into `best`."""
    leaves, _, nodes, boxes = tree
    if not len(nodes):
        return
    # The queries' own leaves come first, and give bounds that rule out most others.
    own, unplaced = empty((1, WIDTH), np.float64), ALL
    fill(own, np.nan)
    while unplaced:
        lane = lowest_bit(unplaced)
        node = _leaf_of(queries, lane, nodes, boxes)
        if as_lanes(own)[0].differs(node) == ALL:
            scan(leaves[nodes[node, FIRST] // WIDTH], 0, WIDTH, queries, best)
        own[0, lane] = node
        unplaced &= (unplaced - 1) & as_bits(_gap(boxes, node, as_lanes(queries)) > 0.0)
    node = 0
    while node < len(nodes):
        needy = as_bits(_gap(boxes, node, as_lanes(queries)) < as_lanes(best)[len(best) - 1])
        if needy and nodes[node, AXIS] == LEAF and as_lanes(own)[0].differs(node) == ALL:
            leaf = leaves[nodes[node, FIRST] // WIDTH]
            if count_bits(needy) > FEW or _has_nearer(leaf, queries, best, needy):
                scan(leaf, 0, WIDTH, queries, best)
        node = node + 1 if needy else nodes[node, AFTER]
    keep_alive(own)


@inlined
def _has_nearer(leaf: np.ndarray, queries: np.ndarray, best: np.ndarray, lanes: int) -> bool:
    """Whether a leaf has a point for any of these lanes. Each tries all its points at once."""
    while lanes:
        lane, square = lowest_bit(lanes), 0.0
        for axis in range(len(queries)):
            square = _add_square(square, queries[axis, lane] - as_lanes(leaf)[axis])
        if np.any(square < best[len(best) - 1, lane]):
            return True
        lanes &= lanes - 1
    return False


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
    """Merge the distances to `points[:, first:last]` into `best`.

    Four at a time, sorted in each lane, so that the farther two can often be left out.
    """
    query, held, end = as_lanes(queries), as_lanes(best), last - 1
    for row in range(first, last, 4):
        a = 0.0
        b = 0.0 if row + 1 < last else np.inf
        c = 0.0 if row + 2 < last else np.inf
        d = 0.0 if row + 3 < last else np.inf
        for axis in range(len(queries)):
            a = _add_square(a, query[axis] - points[axis, row])
            b = _add_square(b, query[axis] - points[axis, min(row + 1, end)])
            c = _add_square(c, query[axis] - points[axis, min(row + 2, end)])
            d = _add_square(d, query[axis] - points[axis, min(row + 3, end)])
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
    leaves, order, nodes, boxes = tree
    queries, best = empty((leaves.shape[1], WIDTH), np.float64), empty((k + 1, WIDTH), np.float64)
    shares, own = empty(len(order), np.float64), empty((1, WIDTH), np.float64)
    query = as_lanes(queries)
    for first in range(0, len(order), WIDTH):
        for lane in range(WIDTH):
            place = min(first + lane, len(order) - 1)
            aim(queries, lane, leaves, place)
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
                        point = leaves[place // WIDTH, axis, place % WIDTH]
                        square = _add_square(square, query[axis] - point)
                    others = others + (square <= reach)
                    lower = lower + ((square <= reach) & (values[order[place]] < value))
            node += 1
        as_lanes(own)[0] = lower / max(others, 1.0)
        for lane in range(min(WIDTH, len(order) - first)):
            shares[order[first + lane]] = own[0, lane]
    keep_alive(queries, best)
    return shares
