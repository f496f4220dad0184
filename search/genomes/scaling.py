"""Input scaling, folded into a genome's weights so that the genome needs nothing else."""

import numpy as np

from search.compiled.bits import window
from search.compiled.jit import compiled, inlined
from search.genomes.batch import Genomes
from search.genomes.functions import SUM
from search.genomes.genes import AGGREGATION, BIAS, GENE, RESPONSE, put
from search.parts import State


class Scaling(State, dict=True):
    """A scaled input is (raw - centre) / unit."""

    centre: np.ndarray
    unit: np.ndarray

    def __post_init__(self) -> None:
        self._inverse = 1 / self.unit, -self.centre / self.unit

    def folded(self, genomes: Genomes) -> Genomes:
        """Networks that do on raw inputs what these do on scaled ones."""
        return _reading(genomes, *self._inverse)

    def unfolded(self, genomes: Genomes) -> Genomes:
        """The inverse of `folded`."""
        return _reading(genomes, self.unit, self.centre)


def _reading(genomes: Genomes, gain: np.ndarray, shift: np.ndarray) -> Genomes:
    genes, spans = _rewire(genomes.genes, genomes.spans, gain, shift)
    return Genomes(genes, spans, genomes.shape, genomes.born)


@compiled
def _rewire(
    genes: np.ndarray, spans: np.ndarray, gain: np.ndarray, shift: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Networks that do on x what these do on gain * x + shift."""
    room = 0
    for row in range(len(spans)):
        room += 2 * (spans[row, 1] - spans[row, 0])  # any node may need a bias
    rewired, new_spans = np.empty(room, GENE), np.empty((len(spans), 2), np.int64)
    end = 0
    for row in range(len(spans)):
        new_spans[row, 0] = end
        first = spans[row, 0]
        while first < spans[row, 1]:
            last = first + 1
            while last < spans[row, 1] and genes[last].target == genes[first].target:
                last += 1
            end = _rewire_node(window(genes, first, last), rewired, end, gain, shift)
            first = last
        new_spans[row, 1] = end
    return rewired[:end], new_spans


@inlined
def _rewire_node(
    node: np.ndarray, into: np.ndarray, end: int, gain: np.ndarray, shift: np.ndarray
) -> int:
    """Write its genes from `into[end]` on, and return the new end."""
    offset = _offset(node, shift)
    for index in range(len(node)):
        gene = node[index]
        source, value, enabled = gene.source, gene.value, gene.enabled
        if source >= BIAS and offset != 0.0:
            if source == BIAS:
                value, enabled = offset + (value if enabled else 0.0), True
            else:
                put(into[end], BIAS, gene.target, offset, True)
                end += 1
            offset = 0.0
        if BIAS < source < 0:
            value *= gain[-1 - source]
        put(into[end], source, gene.target, value, enabled)
        end += 1
    return end


@inlined
def _offset(node: np.ndarray, shift: np.ndarray) -> float:
    """What the shift adds to a node's input. Only a sum can pass it to the bias."""
    total, response = 0.0, 1.0
    for index in range(len(node)):
        gene = node[index]
        if not gene.enabled:
            continue
        if gene.source == AGGREGATION and gene.value != SUM:
            return 0.0
        if gene.source == RESPONSE:
            response = gene.value
        elif BIAS < gene.source < 0:
            total += gene.value * shift[-1 - gene.source]
    return response * total
