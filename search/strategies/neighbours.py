"""Exact nearest neighbours, by a k-d tree that a whole vector of queries walks together.

SciPy's tree takes as long over one pool as the pool's newcomers take to evaluate.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from search.compiled.bits import fused
from search.compiled.jit import compiled, inlined, keep_alive
from search.compiled.lanes import WIDTH
from search.compiled.rows import as_lanes, new_table

# Nodes lie in depth-first order: the left child is next, and AFTER is the first non-descendant.
FIRST, LAST, AFTER, AXIS = range(4)
LEAF = -1
LOW, HIGH = range(2)
NO_ORDER = np.empty(0, np.int64)


class Tree(NamedTuple):
    points: np.ndarray
    """(n, dimensions), in the order of the leaves."""
    order: np.ndarray
    """(n,) each point's original row. Rows that are near in this order are near in space."""
    nodes: np.ndarray
    boxes: np.ndarray
    """(nodes, 2, dimensions)."""


def grow_tree(points: np.ndarray) -> Tree:
    return Tree(*_grow(points))


def single_leaf(points: np.ndarray) -> Tree:
    """A tree that costs nothing to grow, and is searched point by point."""
    nodes = np.array([[0, len(points), 1, LEAF]])
    return Tree(points, NO_ORDER, nodes, _everywhere(points.shape[1]))


@functools.cache
def _everywhere(dimensions: int) -> np.ndarray:
    return np.array([[[-np.inf] * dimensions, [np.inf] * dimensions]])


@compiled
def _grow(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    (count, dimensions), leaf = points.shape, WIDTH
    order, keys = np.arange(count), np.empty(count)
    nodes = np.empty((2 * ((count + leaf - 1) // leaf) - 1, 4), np.int64)
    boxes = np.empty((len(nodes), 2, dimensions))
    nodes[0, FIRST], nodes[0, LAST] = 0, count
    for node in range(len(nodes)):
        first, last = nodes[node, FIRST], nodes[node, LAST]
        leaves = (last - first + leaf - 1) // leaf
        axis = _fit_box(points, order[first:last], boxes[node])
        nodes[node, AFTER], nodes[node, AXIS] = node + 2 * leaves - 1, axis if leaves > 1 else LEAF
        if leaves > 1:
            middle, right = first + leaves // 2 * leaf, node + leaves // 2 * 2
            for place in range(first, last):
                keys[place] = points[order[place], axis]
            _partition(keys, order, first, last, middle)
            nodes[node + 1, FIRST], nodes[node + 1, LAST] = first, middle
            nodes[right, FIRST], nodes[right, LAST] = middle, last
    ordered = np.empty((count, dimensions))
    for place in range(count):
        for axis in range(dimensions):
            ordered[place, axis] = points[order[place], axis]
    return ordered, order, nodes, boxes


@inlined
def _fit_box(points: np.ndarray, rows: np.ndarray, box: np.ndarray) -> int:
    """Returns the box's longest axis."""
    longest = 0
    for axis in range(points.shape[1]):
        low, high = np.inf, -np.inf
        for row in rows:
            value = points[np.uint64(row), axis]
            low, high = value if value < low else low, value if value > high else high
        box[LOW, axis], box[HIGH, axis] = low, high
        if high - low > box[HIGH, longest] - box[LOW, longest]:
            longest = axis
    return longest


@inlined
def _partition(keys: np.ndarray, order: np.ndarray, first: int, last: int, middle: int) -> None:
    """Quickselect: put the smallest keys before `middle`."""
    while first < middle < last:
        a, b, c = keys[first], keys[middle], keys[last - 1]
        pivot = max(min(a, b), min(max(a, b), c))
        split = _move_below(keys, order, first, last, pivot)
        if split == first:  # the pivot is the least, perhaps many times over
            split = _move_below(keys, order, first, last, np.nextafter(pivot, np.inf))
        if split >= middle:
            last = split if split < last else middle
        else:
            first = split


@inlined
def _move_below(keys: np.ndarray, order: np.ndarray, first: int, last: int, pivot: float) -> Any:
    split = np.uint64(first)
    for place in range(np.uint64(first), np.uint64(last)):  # always swapping spares a branch
        key, row = keys[place], order[place]
        keys[place], order[place] = keys[split], order[split]
        keys[split], order[split] = key, row
        split += np.uint64(key < pivot)
    return np.int64(split)


@compiled
def update_nearest(
    nearest: np.ndarray,
    queries: np.ndarray,
    rows: np.ndarray,
    points: np.ndarray,
    order: np.ndarray,
    nodes: np.ndarray,
    boxes: np.ndarray,
) -> None:
    """Merge the squared distances to a tree's points into `nearest[:, rows]`, which rises."""
    count, dimensions = len(nearest), queries.shape[1]
    query_table, best_table = new_table(dimensions, WIDTH), new_table(count, WIDTH)
    query, best = as_lanes(query_table), as_lanes(best_table)
    visitor = np.zeros(len(nodes), np.int64)
    for first in range(0, len(rows), WIDTH):
        group = rows[first : first + WIDTH]
        for lane in range(WIDTH):
            row = np.uint64(group[min(lane, len(group) - 1)])
            for axis in range(dimensions):
                query_table[axis, lane] = queries[row, axis]
            for rank in range(count):
                best_table[rank, lane] = nearest[rank, row]
        # Each query's own leaf comes first, and gives a bound that rules out most others.
        for row in group:
            node = _leaf_of(queries[row], nodes, boxes)
            if visitor[node] != first + 1:
                visitor[node] = first + 1
                _scan(points[nodes[node, FIRST] : nodes[node, LAST]], query, best, count)
        node = 0
        while node < len(nodes):
            if not np.any(_gap(boxes[node], query) < best[count - 1]):
                node = nodes[node, AFTER]
                continue
            if nodes[node, AXIS] == LEAF and visitor[node] != first + 1:
                _scan(points[nodes[node, FIRST] : nodes[node, LAST]], query, best, count)
            node += 1
        for lane, row in enumerate(group):
            for rank in range(count):
                nearest[rank, np.uint64(row)] = best_table[rank, lane]
    keep_alive(query_table, best_table)


@inlined
def _leaf_of(point: np.ndarray, nodes: np.ndarray, boxes: np.ndarray) -> int:
    node = 0
    while nodes[node, AXIS] != LEAF:
        axis = nodes[node, AXIS]
        node = node + 1 if point[axis] <= boxes[node + 1, HIGH, axis] else nodes[node + 1, AFTER]
    return node


@inlined
def _gap(box: np.ndarray, query: Any) -> Any:
    square = 0.0
    for axis in range(box.shape[1]):
        gap = max(max(box[LOW, axis] - query[axis], query[axis] - box[HIGH, axis]), 0.0)
        square = fused(gap, gap, square)
    return square


@inlined
def _square(point: np.ndarray, query: Any) -> Any:
    square = 0.0
    for axis in range(len(point)):
        gap = query[axis] - point[axis]
        square = fused(gap, gap, square)
    return square


@inlined
def _scan(points: np.ndarray, query: Any, best: Any, count: int) -> None:
    for row in range(len(points)):
        square = _square(points[row], query)
        if np.any(square < best[count - 1]):
            below = 0.0
            for rank in range(count):  # an insertion into every lane's sorted list at once
                held = best[rank]
                best[rank] = min(held, max(below, square))
                below = held


@compiled
def share_below(
    values: np.ndarray,
    reach: np.ndarray,
    points: np.ndarray,
    order: np.ndarray,
    nodes: np.ndarray,
    boxes: np.ndarray,
) -> np.ndarray:
    """For each of a tree's points, the share with a lower value among the others within `reach`."""
    dimensions = points.shape[1]
    shares, table = np.empty(len(points)), new_table(dimensions + 2, WIDTH)
    query, own, limit = as_lanes(table), dimensions, dimensions + 1
    for first in range(0, len(points), WIDTH):
        for lane in range(WIDTH):
            place = min(first + lane, len(points) - 1)
            table[own, lane], table[limit, lane] = values[order[place]], reach[order[place]]
            for axis in range(dimensions):
                table[axis, lane] = points[place, axis]
        others, lower, node = -1.0, 0.0, 0
        while node < len(nodes):
            if not np.any(_gap(boxes[node], query) <= query[limit]):
                node = nodes[node, AFTER]
                continue
            if nodes[node, AXIS] == LEAF:
                for place in range(nodes[node, FIRST], nodes[node, LAST]):
                    near = _square(points[place], query) <= query[limit]
                    others = others + near
                    lower = lower + (near & (values[order[place]] < query[own]))
            node += 1
        query[own] = lower / max(others, 1.0)
        for lane in range(min(WIDTH, len(points) - first)):
            shares[order[first + lane]] = table[own, lane]
    return shares
