"""Several networks merged into one, so that each SIMD lane computes one of them.

The bundle has every link that any of them has, weighing 0 in the lanes that lack it. Links keep
their order, so each lane computes, bit for bit, what `network.forward` computes for its network.
"""

from typing import Any, NamedTuple

import numpy as np

from search.compiled.arrays import empty, zeros
from search.compiled.bits import fused
from search.compiled.jit import helper, inlined
from search.compiled.lanes import WIDTH
from search.compiled.rows import as_lanes
from search.genomes.functions import SIGMOID, blend, blending, sigmoid
from search.genomes.network import shift_of, shifted

BIAS, SHIFT, GAIN, MIRROR, LOW, HIGH, TRAITS = range(7)  # a node's rows


class Bundle(NamedTuple):
    """Nodes are summed in pairs, which share what they read: `sources[ends[p - 1]:ends[p]]`."""

    ends: np.ndarray
    sources: np.ndarray
    table: np.ndarray
    """The nodes' traits, and then for each of those sources a weight for each node of its pair."""
    blended: np.ndarray
    """For each node, whether it is anything but a sigmoid in any lane."""
    passes: int


@helper
def bundle(
    nodes: np.ndarray, links: np.ndarray, members: np.ndarray, inputs: int, feed_forward: bool
) -> Bundle:
    """Lane i gets the network `nodes[members[i, 0]:members[i, 1]]`."""
    size = most = 0
    for lane in range(len(members)):
        size = max(size, members[lane, 1] - members[lane, 0])
        first, last = nodes[members[lane, 0]].first, nodes[members[lane, 1] - 1].last
        most += int(np.int64(last - first))
    ends, sources = empty(-(-size // 2), np.int64), empty(most, np.int64)
    scratch = empty(inputs + size, np.int64)
    _unite(nodes, links, members, ends, sources, scratch)
    table = zeros((2 * (TRAITS * len(ends) + ends[-1]), WIDTH), np.float64)
    # Once a node's sources have settled, the next pass gives it its feed-forward value.
    passes = _depth(nodes, links, members, inputs, scratch) if feed_forward else 1
    network = Bundle(ends, sources, table, empty(size, np.bool_), passes)
    _fill(network, nodes, links, members, scratch, feed_forward)
    return network


@inlined
def _unite(
    nodes: np.ndarray,
    links: np.ndarray,
    members: np.ndarray,
    ends: np.ndarray,
    sources: np.ndarray,
    last_reader: np.ndarray,
) -> None:
    """Fill `sources` and `ends` with the values that each pair of nodes reads in any lane."""
    for source in range(len(last_reader)):
        last_reader[source] = -1
    end = 0
    for pair in range(len(ends)):
        for lane in range(len(members)):
            first = members[lane, 0] + 2 * pair
            last = min(first + 2, members[lane, 1])
            if first < last:
                for link in range(nodes[first].first, nodes[last - 1].last):
                    last_reader[links[link].source] = pair
        for source in range(len(last_reader)):
            if last_reader[source] == pair:
                sources[end] = source
                end += 1
        ends[pair] = end


@inlined
def _fill(
    network: Bundle,
    nodes: np.ndarray,
    links: np.ndarray,
    members: np.ndarray,
    row_of: np.ndarray,
    feed_forward: bool,
) -> None:
    ends, sources, table, blended, _ = network
    read = 0
    for slot in range(len(blended)):
        first, blended[slot] = TRAITS * slot, False
        while read < ends[slot // 2]:
            row_of[sources[read]] = 2 * (TRAITS * len(ends) + read)
            read += 1
        for lane in range(len(members)):
            if members[lane, 0] + slot < members[lane, 1]:
                node = nodes[members[lane, 0] + slot]
                table[first + BIAS, lane] = node.bias
                table[first + SHIFT, lane] = shift_of(node.activation)
                silent = node.first == node.last and not feed_forward
                blended[slot] |= silent or node.activation != SIGMOID
                if not silent:
                    gain, mirror, low, high = blending(node.activation)
                    table[first + GAIN, lane] = gain
                    table[first + MIRROR, lane] = mirror
                    table[first + LOW, lane] = low
                    table[first + HIGH, lane] = high
                for link in range(node.first, node.last):
                    table[row_of[links[link].source] + slot % 2, lane] = links[link].weight


@inlined
def _depth(
    nodes: np.ndarray, links: np.ndarray, members: np.ndarray, inputs: int, depths: np.ndarray
) -> int:
    """The most nodes on any path through a member."""
    deepest = 1
    for source in range(inputs):
        depths[source] = 0
    for lane in range(len(members)):
        for turn in range(members[lane, 0], members[lane, 1]):
            slot, depth = nodes[turn].next, 1
            node = nodes[members[lane, 0] + slot]
            for link in range(node.first, node.last):
                depth = max(depth, depths[links[link].source] + 1)
            depths[inputs + slot] = depth
            deepest = max(deepest, depth)
    return deepest


@inlined
def forward_bundle(network: Bundle, values: Any, inputs: int) -> None:
    """`network.forward` for every lane at once."""
    ends, sources, table = network.ends, network.sources, as_lanes(network.table)
    size = len(network.blended)
    sums = inputs + size
    for _ in range(network.passes):
        read, row = 0, 2 * TRAITS * len(ends)
        for pair in range(len(ends)):
            one = other = 0.0
            end = ends[pair]
            while read < end:
                value = values[sources[read]]
                one, other = fused(table[row], value, one), fused(table[row + 1], value, other)
                read, row = read + 1, row + 2
            values[sums + 2 * pair], values[sums + 2 * pair + 1] = one, other
        for slot in range(size):
            first = TRAITS * slot
            z = table[first + BIAS] + values[sums + slot]
            if network.blended[slot]:
                gain, mirror = table[first + GAIN], table[first + MIRROR]
                value = blend(z, gain, mirror, table[first + LOW], table[first + HIGH])
            else:
                value = sigmoid(z)
            values[inputs + slot] = value


@inlined
def signal_of(network: Bundle, output: int, value: Any) -> Any:
    """`network.signal` for every lane at once."""
    return shifted(value, as_lanes(network.table)[TRAITS * output + SHIFT])
