"""A k-d tree whose leaves hold a vector's worth of points.

SciPy's takes as long over one pool as the pool's newcomers take to evaluate.
"""

from typing import NamedTuple

import numpy as np

from search.compiled.arrays import empty, window
from search.compiled.jit import compiled, inlined
from search.compiled.lanes import WIDTH

# Nodes lie in depth-first order: the left child is next, and AFTER is the first non-descendant.
FIRST, LAST, AFTER, AXIS = range(4)
LEAF = -1
LOW, HIGH = range(2)


class Tree(NamedTuple):
    leaves: np.ndarray
    """(leaves, dimensions, `WIDTH`) the points, in order. Infinity fills the last leaf up."""
    order: np.ndarray
    """(n,) each point's original row. Rows that are near in this order are near in space."""
    nodes: np.ndarray
    boxes: np.ndarray
    """(nodes, 2, dimensions)."""


NO_TREE = (
    np.empty((0, 0, 0)),
    np.empty(0, np.int64),
    np.empty((0, 4), np.int64),
    np.empty((0, 2, 0)),
)


@compiled
def grow_tree(points: np.ndarray) -> tuple[np.ndarray, ...]:
    """The fields of a `Tree`. A plain tuple is quicker to pass through Python."""
    (count, dimensions), leaf = points.shape, WIDTH
    order, keys = empty(count, np.int64), empty(count, np.float64)
    for row in range(count):
        order[row] = row
    nodes = empty((2 * ((count + leaf - 1) // leaf) - 1, 4), np.int64)
    boxes = empty((len(nodes), 2, dimensions), np.float64)
    nodes[0, FIRST], nodes[0, LAST] = 0, count
    for node in range(len(nodes)):
        first, last = nodes[node, FIRST], nodes[node, LAST]
        leaves = (last - first + leaf - 1) // leaf
        axis = _fit_box(points, window(order, first, last), boxes[node])
        nodes[node, AFTER], nodes[node, AXIS] = node + 2 * leaves - 1, axis if leaves > 1 else LEAF
        if leaves > 1:
            middle, right = first + leaves // 2 * leaf, node + leaves // 2 * 2
            for place in range(first, last):
                keys[place] = points[order[place], axis]
            _partition(keys, order, first, last, middle)
            nodes[node + 1, FIRST], nodes[node + 1, LAST] = first, middle
            nodes[right, FIRST], nodes[right, LAST] = middle, last
    ordered = empty((-(-count // leaf), dimensions, leaf), np.float64)
    for place in range(len(ordered) * leaf):
        for axis in range(dimensions):
            value = points[order[place], axis] if place < count else np.inf
            ordered[place // leaf, axis, place % leaf] = value
    return ordered, order, nodes, boxes


@inlined
def _fit_box(points: np.ndarray, rows: np.ndarray, box: np.ndarray) -> int:
    """Returns the box's longest axis."""
    longest = 0
    for axis in range(points.shape[1]):
        low, high = np.inf, -np.inf
        for row in rows:
            value = points[row, axis]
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
def _move_below(keys: np.ndarray, order: np.ndarray, first: int, last: int, pivot: float) -> int:
    split = first
    for place in range(first, last):  # always swapping spares a branch
        key, row = keys[place], order[place]
        keys[place], order[place] = keys[split], order[split]
        keys[split], order[split] = key, row
        split += key < pivot
    return split
