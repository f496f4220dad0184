"""Input scaling, folded into a genome's weights so that the genome needs nothing else."""

import numpy as np

from search.compiled.arrays import empty, window
from search.compiled.jit import compiled, inlined
from search.genomes.batch import Genomes
from search.genomes.functions import SUM
from search.genomes.genes import AGGREGATION, BIAS, GENE, RESPONSE, identity, put
from search.parts import State


class Scaling(State, dict=True):
    """A scaled input is (raw - centre) / unit."""

    centre: np.ndarray
    unit: np.ndarray

    def __post_init__(self) -> None:
        self._inverse = 1 / self.unit, -self.centre / self.unit

    def about_zero(self) -> Scaling:
        """With the centre moved toward 0, by three units at most. In many tasks 0 is the goal."""
        shift = self.centre.clip(-3 * self.unit, 3 * self.unit)
        return Scaling(self.centre - shift, np.hypot(shift, self.unit))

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
    rewired, new_spans = empty(room, GENE), empty((len(spans), 2), np.int64)
    end = 0
    for row in range(len(spans)):
        new_spans[row, 0] = end
        genome, first = window(genes, spans[row, 0], spans[row, 1]), 0
        while first < len(genome):
            first, end = _rewire_node(genome, first, rewired, end, gain, shift)
        new_spans[row, 1] = end
    return rewired[:end], new_spans


@inlined
def _rewire_node(
    genome: np.ndarray, first: int, into: np.ndarray, end: int, gain: np.ndarray, shift: np.ndarray
) -> tuple[int, int]:
    """Write the node that begins at `first` from `into[end]` on. Returns where both then end."""
    target, response, place = genome[first].target, 1.0, first
    bias = (np.int64(target) << 32) + BIAS
    while place < len(genome) and identity(genome[place]) < bias:
        gene = genome[place]
        if gene.enabled and gene.source == RESPONSE:
            response *= gene.value
        elif gene.enabled and gene.source == AGGREGATION and gene.value != SUM:
            response = 0.0  # only a sum can pass the shift on to the bias
        place += 1
    links = place + (place < len(genome) and identity(genome[place]) == bias)
    last, total = links, 0.0
    while last < len(genome) and identity(genome[last]) < bias - BIAS:
        gene = genome[last]
        total += gene.value * shift[-1 - gene.source] if gene.enabled else 0.0
        last += 1
    for index in range(first, links):
        into[end] = genome[index]
        end += 1
    if response * total != 0.0:
        old = genome[place].value if links > place and genome[place].enabled else 0.0
        end += links == place
        put(into[end - 1], BIAS, target, response * total + old, True)
    for index in range(links, last):
        gene = genome[index]
        put(into[end], gene.source, target, gene.value * gain[-1 - gene.source], gene.enabled)
        end += 1
    while last < len(genome) and genome[last].target == target:
        into[end] = genome[last]
        last, end = last + 1, end + 1
    return last, end
