"""From genes to a runnable network, which computes what neat-python's networks compute.

A network's `values` are its inputs, then its outputs, then its hidden nodes, then as much room
again for the step in progress. Links that cannot reach an output are left out.
"""

from typing import Any, NamedTuple

import numpy as np

from search.compiled.arrays import empty, window
from search.compiled.bits import fused
from search.compiled.jit import compiled, inlined
from search.genomes.functions import CENTRED, SIGMOID, SUM, activate, aggregate, can_blend
from search.genomes.genes import ACTIVATION, AGGREGATION, BIAS, RESPONSE, Table, identity

NODE = np.dtype(
    [
        *((name, np.uint32) for name in ("first", "last", "activation", "aggregation")),
        ("next", np.int64),  # the node to compute at this turn; only feed-forward order matters
        ("bias", float),
        ("response", float),
    ]
)
LINK = np.dtype([("source", np.int64), ("weight", float)])
# A genome's nodes while it is expressed. Their genes from `inner` on are links from other nodes.
# `reader` and `next_gene` are a depth-first stack, and `order` lists the nodes as they leave it.
LISTED = np.dtype(
    [
        (name, np.int64)
        for name in ("id", "first", "inner", "last", "slot", "reader", "next_gene", "order")
    ]
)
UNSEEN, SEEN = -2, -1  # in place of a slot
NO_NODE = -1


class Networks(NamedTuple):
    """Network i has `nodes[starts[i]:starts[i + 1]]`, and a node has `links[first:last]`."""

    nodes: np.ndarray
    links: np.ndarray
    starts: np.ndarray
    plain: np.ndarray
    """Whether each can be bundled: its nodes sum, with response 1, and `can_blend`."""


def express(genomes: Table) -> Networks:
    """The network of each genome, in tables that compiled code can run."""
    inputs, outputs, _ = genomes.shape
    return Networks(*_express(genomes.genes, genomes.spans, inputs, outputs))


@compiled
def _express(
    genes: np.ndarray, spans: np.ndarray, inputs: int, outputs: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    total = longest = 0
    for row in range(len(spans)):
        total += spans[row, 1] - spans[row, 0]
        longest = max(longest, spans[row, 1] - spans[row, 0])
    nodes, links = empty(total + outputs * len(spans), NODE), empty(total, LINK)
    starts, plain = empty(len(spans) + 1, np.int64), empty(len(spans), np.bool_)
    listed, feeds = empty(longest + outputs + 1, LISTED), empty(longest, np.int64)
    starts[0] = link = 0
    for row in range(len(spans)):
        genome = window(genes, spans[row, 0], spans[row, 1])
        count = _list_nodes(genome, outputs, listed)
        used = _trace_back(genome, outputs, listed, count, feeds)
        own, plain[row] = window(nodes, starts[row], starts[row] + used), True
        for index in range(count):
            slot = listed[index].slot
            if slot >= 0:
                node = own[slot]
                node.next = listed[listed[slot].order].slot
                link = _wire(node, genome, listed, index, feeds, inputs, links, link)
                if not can_blend(node.activation) or node.aggregation != SUM or node.response != 1:
                    plain[row] = False
        starts[row + 1] = starts[row] + used
    return nodes, links, starts, plain


@inlined
def _list_nodes(genome: np.ndarray, outputs: int, listed: np.ndarray) -> int:
    """List the outputs and every other target, with where the genes of each lie."""
    count = gene = 0
    while count < outputs or gene < len(genome):
        entry = listed[count]
        target = count if count < outputs else genome[gene].target
        entry.id, entry.first, entry.slot = target, gene, UNSEEN
        while gene < len(genome) and identity(genome[gene]) < target << 32:
            gene += 1
        entry.inner = entry.next_gene = gene
        while gene < len(genome) and genome[gene].target == target:
            gene += 1
        entry.last = gene
        count += 1
    return count


@inlined
def _find(listed: np.ndarray, count: int, node: int) -> int:
    place = 0
    while count > 1:
        half = count >> 1
        place += half if listed[place + half].id <= node else 0
        count -= half
    return place


@inlined
def _trace_back(
    genome: np.ndarray, outputs: int, listed: np.ndarray, count: int, feeds: np.ndarray
) -> int:
    """Give a slot to each node that an output depends on, and order them sources first.

    It also finds the listed node that `feeds` each of their links from a node.
    """
    finished = 0
    for output in range(outputs):
        node = output if listed[output].slot == UNSEEN else NO_NODE
        listed[output].slot, listed[output].reader = SEEN, NO_NODE
        while node != NO_NODE:
            entry = listed[node]
            for gene in range(entry.next_gene, entry.last):
                if genome[gene].enabled:
                    feeds[gene] = source = _find(listed, count, genome[gene].source)
                    if listed[source].slot == UNSEEN:
                        listed[source].slot, listed[source].reader = SEEN, node
                        entry.next_gene, node = gene + 1, source
                        break
            else:
                listed[finished].order = node
                finished, node = finished + 1, entry.reader
    used = 0
    for index in range(count):
        if listed[index].slot == SEEN:
            listed[index].slot = used
            used += 1
    return used


@inlined
def _wire(
    node: Any,
    genome: np.ndarray,
    listed: np.ndarray,
    index: int,
    feeds: np.ndarray,
    inputs: int,
    links: np.ndarray,
    link: int,
) -> int:
    """Fill in `node`, and its links from `links[link]` on. Returns the next free link."""
    first, inner = listed[index].first, listed[index].inner
    node.first, node.activation, node.aggregation = link, SIGMOID, SUM
    node.bias, node.response = 0.0, 1.0
    while first < inner and genome[first].source <= BIAS:
        if genome[first].enabled:
            _set_trait(node, genome[first])
        first += 1
    # Inputs lie in reverse, so that a node's links stay sorted by where they read.
    for gene in range(first, inner):
        links[link].source, links[link].weight = inputs + genome[gene].source, genome[gene].value
        link += genome[gene].enabled
    for gene in range(inner, listed[index].last):
        if genome[gene].enabled:
            source = inputs + listed[feeds[gene]].slot
            links[link].source, links[link].weight = source, genome[gene].value
            link += 1
    node.last = link
    return link


@inlined
def _set_trait(node: Any, gene: Any) -> None:
    if gene.source == BIAS:
        node.bias = gene.value
    elif gene.source == RESPONSE:
        node.response = gene.value
    elif gene.source == ACTIVATION:
        node.activation = gene.value
    elif gene.source == AGGREGATION:
        node.aggregation = gene.value


@inlined
def input_place(inputs: int, index: int) -> int:
    """Where input `index` lies among a network's values."""
    return inputs - 1 - index


@inlined
def set_input(values: Any, inputs: int, index: int, value: Any) -> None:
    values[input_place(inputs, index)] = value


@inlined
def forward(
    nodes: np.ndarray, links: np.ndarray, values: Any, inputs: int, feed_forward: bool
) -> None:
    """One forward pass. A recurrent network reads only the last pass's values."""
    written = inputs if feed_forward else inputs + len(nodes)
    for turn in range(len(nodes)):
        slot = nodes[turn].next
        node = nodes[slot]
        total = 0.0
        if node.aggregation == SUM:
            for index in range(node.first, node.last):
                total = fused(links[index].weight, values[links[index].source], total)
        else:
            total = aggregate(node.aggregation, links[node.first : node.last], values)
        silent = node.first == node.last and not feed_forward  # as in neat-python
        z = node.bias + node.response * total
        values[written + slot] = 0.0 if silent else activate(node.activation, z)
    for slot in range(len(nodes)):
        values[inputs + slot] = values[written + slot]


@inlined
def signal(value: Any, activation: int) -> Any:
    """An output on the scale [-1, 1], which an unbounded activation may exceed."""
    return shifted(value, shift_of(activation))


@inlined
def shift_of(activation: int) -> float:
    """1 for an activation whose range from 0 to 1 is stretched over an action's, or else 0."""
    return 1.0 if CENTRED >> np.int64(activation) & 1 else 0.0


@inlined
def shifted(value: Any, shift: Any) -> Any:
    return fused(1.0 + shift, value, -shift)
