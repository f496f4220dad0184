"""NEAT's crossover and mutations, compiled. Each works in place on a child's sorted genes."""

from typing import Any

import numpy as np

from search.compiled.arrays import copy_into, empty, window
from search.compiled.draws import uniform
from search.compiled.jit import compiled, inlined
from search.genomes.genes import BIAS, GENE, identity, put

RATES = np.dtype(
    [
        (name, float)
        for name in (
            "add_node",
            "add_link",
            "weights",
            "power",
            "severe",
            "weight_limit",
            "mutate_only",
        )
    ]
)
PICK_NOT_AVERAGE = 0.6
STAY_DISABLED = 0.75
MUTATE_AFTER_CROSSING = 0.8
TOGGLE, RE_ENABLE = 0.1, 0.05
MOVED, REPLACED = 0.7, 0.2  # in a severe mutation; the other weights are kept
TRIES = 20
MOST_NEW_GENES = 2

# The ledger gives the same node number to every split of the same link. Its first row is
# (rows in use, next node number); the rest are (link identity, node number), sorted.
USED, NEXT_NODE = range(2)


@compiled
def breed(
    genes: np.ndarray,
    spans: np.ndarray,
    born: np.ndarray,
    couples: np.ndarray,
    inputs: int,
    outputs: int,
    settings: np.ndarray,
    ledger: np.ndarray,
    rng: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A child for each row of `couples`: (the better parent, the other).

    `rng` is a generator's address. Returns the children's genes and spans, and the `born` of
    each one's parent and mate.
    """
    rates, room = settings[0], 0
    for better in couples[:, 0]:
        room += spans[better, 1] - spans[better, 0] + MOST_NEW_GENES
    children, child_spans = empty(room, GENE), empty((len(couples), 2), np.int64)
    parents, end = empty((len(couples), 2), np.int64), 0
    for row in range(len(couples)):
        better, other = couples[row, 0], couples[row, 1]
        size, child = spans[better, 1] - spans[better, 0], window(children, end, room)
        copy_into(children, end, window(genes, spans[better, 0], spans[better, 1]))
        parents[row, 0], parents[row, 1] = born[better], 0
        mutates = True
        if uniform(rng) >= rates.mutate_only and other != better:
            _cross(window(child, 0, size), window(genes, spans[other, 0], spans[other, 1]), rng)
            parents[row, 1] = born[other]
            mutates = uniform(rng) < MUTATE_AFTER_CROSSING
        if mutates:
            size = _mutate(child, size, inputs, outputs, rates, ledger, rng)
        child_spans[row, 0], child_spans[row, 1] = end, end + size
        end += size
    return children[:end], child_spans, parents


@inlined
def _below(count: int, rng: int) -> int:
    return int(uniform(rng) * count)


@inlined
def _spread(limit: float, rng: int) -> float:
    return limit * (2.0 * uniform(rng) - 1.0)


@inlined
def _cross(child: np.ndarray, other: np.ndarray, rng: int) -> None:
    """The child is a copy of the better parent, so only matching genes change."""
    picks, place = uniform(rng) < PICK_NOT_AVERAGE, 0
    for index in range(len(child)):
        gene = child[index]
        while place < len(other) and identity(other[place]) < identity(gene):
            place += 1
        if place < len(other) and identity(other[place]) == identity(gene) and gene.source >= BIAS:
            match = other[place]
            place += 1
            if picks:
                gene.value = match.value if uniform(rng) < 0.5 else gene.value
            else:
                gene.value = (gene.value + match.value) / 2
            if not (gene.enabled and match.enabled):
                gene.enabled = uniform(rng) >= STAY_DISABLED


@inlined
def _mutate(
    child: np.ndarray,
    size: int,
    inputs: int,
    outputs: int,
    rates: Any,
    ledger: np.ndarray,
    rng: int,
) -> int:
    """Returns the new size. `child` has room for it."""
    if uniform(rng) < rates.add_node:
        return _add_node(child, size, ledger, rng)
    if uniform(rng) < rates.add_link:
        return _add_link(child, size, inputs, outputs, rng)
    if uniform(rng) < rates.weights:
        _mutate_weights(window(child, 0, size), rates, rng)
    if uniform(rng) < TOGGLE:
        _toggle(window(child, 0, size), rng)
    if uniform(rng) < RE_ENABLE:
        _re_enable(window(child, 0, size), rng)
    return size


@inlined
def _mutate_weights(genes: np.ndarray, rates: Any, rng: int) -> None:
    severe = uniform(rng) < rates.severe
    for index in range(len(genes)):
        gene = genes[index]
        if gene.source >= BIAS:
            fate = uniform(rng) if severe else 0.0
            value = _spread(rates.power, rng) + (gene.value if fate < MOVED else 0.0)
            value = min(max(value, -rates.weight_limit), rates.weight_limit)
            gene.value = value if fate < MOVED + REPLACED else gene.value


@inlined
def _toggle(genes: np.ndarray, rng: int) -> None:
    """As in rtNEAT, a node's last link out is never switched off."""
    gene = genes[_below(len(genes), rng)]
    outgoing = 0
    for index in range(len(genes)):
        outgoing += genes[index].enabled and genes[index].source == gene.source
    gene.enabled = not gene.enabled or outgoing == 1 or gene.source < BIAS


@inlined
def _re_enable(genes: np.ndarray, rng: int) -> None:
    chosen, seen = -1, 0
    for index in range(len(genes)):
        if not genes[index].enabled:
            seen += 1
            chosen = index if _below(seen, rng) == 0 else chosen
    if seen:
        genes[chosen].enabled = True


@inlined
def _add_node(child: np.ndarray, size: int, ledger: np.ndarray, rng: int) -> int:
    for _ in range(TRIES):
        link = child[_below(size, rng)]
        if link.enabled and link.source > BIAS:
            source, target, weight = link.source, link.target, link.value
            node = _node_for(identity(link), ledger)
            for index in range(size):
                if child[index].target == node:  # this genome split the link once before
                    node = ledger[0, NEXT_NODE]
                    ledger[0, NEXT_NODE] += 1
                    break
            link.enabled = False
            _insert(child, size, source, node, 1.0)
            _insert(child, size + 1, node, target, weight)
            return size + 2
    return size


@inlined
def _node_for(link: int, ledger: np.ndarray) -> int:
    place, high = 1, ledger[0, USED]
    while place < high:
        middle = (place + high) // 2
        place, high = (middle + 1, high) if ledger[middle, 0] < link else (place, middle)
    if place == ledger[0, USED] or ledger[place, 0] != link:
        for row in range(ledger[0, USED], place, -1):
            ledger[row, 0], ledger[row, 1] = ledger[row - 1, 0], ledger[row - 1, 1]
        ledger[place, 0], ledger[place, 1] = link, ledger[0, NEXT_NODE]
        ledger[0, USED] += 1
        ledger[0, NEXT_NODE] += 1
    return ledger[place, 1]


@inlined
def _add_link(child: np.ndarray, size: int, inputs: int, outputs: int, rng: int) -> int:
    nodes = outputs
    for index in range(size):
        nodes += _begins_hidden_node(child, index, outputs)
    for _ in range(TRIES):
        target = _nth_node(child, size, outputs, _below(nodes, rng))
        source = _below(nodes + inputs + 1, rng) - inputs - 1
        source = BIAS if source < -inputs else _nth_node(child, size, outputs, source)
        for index in range(size):
            if child[index].source == source and child[index].target == target:
                break
        else:
            _insert(child, size, source, target, _spread(1.0, rng))
            return size + 1
    return size


@inlined
def _begins_hidden_node(genes: np.ndarray, index: int, outputs: int) -> bool:
    target = genes[index].target
    return target >= outputs and (index == 0 or genes[index - 1].target != target)


@inlined
def _nth_node(genes: np.ndarray, size: int, outputs: int, place: int) -> int:
    """Inputs and outputs are their own places; hidden nodes follow."""
    count = outputs
    for index in range(size if place >= outputs else 0):
        count += _begins_hidden_node(genes, index, outputs)
        if count > place:
            return genes[index].target
    return place


@inlined
def _insert(genes: np.ndarray, size: int, source: int, target: int, value: float) -> None:
    place = size
    while place and (genes[place - 1].target, genes[place - 1].source) > (target, source):
        genes[place] = genes[place - 1]
        place -= 1
    put(genes[place], source, target, value, True)
