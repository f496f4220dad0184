"""Several plain networks as one, a lane each.

The bundle has every link that any of them has, weighing 0 in the lanes that lack it. Links keep
their order, so each lane computes, bit for bit, what `network.think` computes for its network.
"""

from typing import Any

import numpy as np

from search.compiled.bits import fused
from search.compiled.jit import helper, inlined
from search.compiled.lanes import WIDTH
from search.compiled.rows import new_table
from search.genomes.functions import sigmoid

BIAS_ROW, AWAKE_ROW, FIRST_LINK_ROW = range(3)


@helper
def bundle(
    nodes: np.ndarray, links: np.ndarray, starts: np.ndarray, members: np.ndarray, inputs: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return (ends, sources, table).

    Node n has the table's rows from `ends[n]` to `ends[n + 1]`: its bias, whether it has any
    input, and a weight for each link. `sources` says where each link's row reads.
    """
    size = most = 0
    for member in members:
        size = max(size, starts[member + 1] - starts[member])
        first, last = nodes[starts[member]].first, nodes[starts[member + 1] - 1].last
        most += int(np.int64(last - first))
    ends = np.zeros(size + 1, np.int64)
    sources = np.empty(most + FIRST_LINK_ROW * size, np.int64)
    row_of = np.zeros(inputs + size, np.uint64)
    for slot in range(size):
        for member in members:
            if starts[member] + slot < starts[member + 1]:
                node = nodes[starts[member] + slot]
                for link in range(node.first, node.last):
                    row_of[links[link].source] = 1
        row = ends[slot] + FIRST_LINK_ROW
        for source in range(len(row_of)):
            if row_of[source]:
                sources[row], row_of[source] = source, 0
                row += 1
        ends[slot + 1] = row

    table = new_table(ends[size], WIDTH)
    table.fill(0.0)
    for slot in range(size):
        for row in range(ends[slot] + FIRST_LINK_ROW, ends[slot + 1]):
            row_of[sources[row]] = row
        for lane, member in enumerate(members):
            if starts[member] + slot < starts[member + 1]:
                node = nodes[starts[member] + slot]
                table[ends[slot] + BIAS_ROW, lane] = node.bias
                table[ends[slot] + AWAKE_ROW, lane] = node.last > node.first
                for link in range(node.first, node.last):
                    table[row_of[links[link].source], lane] = links[link].weight
    return ends, sources, table


@inlined
def think_together(
    ends: np.ndarray, sources: np.ndarray, table: Any, values: Any, inputs: int
) -> None:
    size = len(ends) - 1
    for slot in range(size):
        total = 0.0
        for row in range(np.uint64(ends[slot] + FIRST_LINK_ROW), np.uint64(ends[slot + 1])):
            total = fused(table[row], values[sources[row]], total)
        activation = sigmoid(table[ends[slot] + BIAS_ROW] + total)
        values[inputs + size + slot] = table[ends[slot] + AWAKE_ROW] * activation
    for slot in range(size):
        values[inputs + slot] = values[inputs + size + slot]
