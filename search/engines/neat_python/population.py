"""The live neat-python population that `NeatPython` keeps."""

import contextlib
import gc
import random
from collections.abc import Iterator

import neat
import numpy as np

from search.engines.neat_python.genes import StockGenome
from search.engines.neat_python.reproduction import Breeding, Generation, Members
from search.engines.neat_python.stream import STREAM, continuing, on_stream
from search.genomes.batch import Genomes
from search.genomes.genes import BIAS
from search.genomes.neat_format import shape_of, tabulate
from search.pool import Restart, Verdict

ROUNDING = 1e-7  # more than scaling a weight and scaling it back can change it by


@on_stream
class _Reproduction(neat.DefaultReproduction):
    pass


class Population:
    """neat-python's genomes and species, between one generation and the next.

    Attributes:
        genomes: the members, as a table.
        parents: (n, 2) the `born` numbers of each member's parents, 0 for none.
    """

    def __init__(self, config: neat.Config, genome_type: type[StockGenome], seed: int) -> None:
        config.genome_type = genome_type
        config.genome_config.node_gene_type = genome_type.node_type
        config.genome_config.connection_gene_type = genome_type.link_type
        reporters = neat.reporting.ReporterSet()
        stagnation = neat.DefaultStagnation(config.stagnation_config, reporters)
        self.config = config
        self.reproduction = _Reproduction(config.reproduction_config, reporters, stagnation)
        self.species = neat.DefaultSpeciesSet(config.species_set_config, reporters)
        self.random = random.Random(seed)
        self.generation = 0
        self.replace_members({}, np.zeros((0, 2), np.int64))

    def replace_members(self, members: Members, parents: np.ndarray) -> None:
        self.members, self.parents = members, parents
        with _no_garbage_collection():
            table = tabulate(members.values(), shape_of(self.config))
        self.genomes = Genomes(table.genes, table.spans, table.shape)

    def follow(self, genomes: Genomes) -> None:
        """Take the weights and biases of `genomes`: the members, as rewired for a new scaling."""
        if genomes.genes is self.genomes.genes:
            return
        genes = genomes.compact().genes
        rewired = ~np.isclose(genes["value"], self.genomes.genes["value"], rtol=ROUNDING)
        places = np.flatnonzero(rewired & (genes["source"] >= BIAS))
        rows = self.genomes.spans[:, 1].searchsorted(places, "right")
        members = list(self.members.values())
        for row, (source, target, value, _) in zip(rows, genes[places].tolist(), strict=True):
            if source == BIAS:
                members[row].nodes[target].bias = value
            else:
                members[row].connections[source, target].weight = value

    def reseed(self, order: Restart, born: np.ndarray) -> None:
        """Begin again. `born` has a number for each of the order's genomes, 0 for a stranger."""
        with self._breeding() as breeding:
            self._install(breeding.reseed(order), born)

    def breed(self, born: np.ndarray, fitness: np.ndarray, verdict: Verdict) -> None:
        """Replace the members, whose columns these are, with the next generation."""
        genomes = list(self.members.values())
        for genome, value in zip(genomes, fitness.tolist(), strict=True):
            genome.fitness = value
        with self._breeding() as breeding:
            self._install(breeding.breed(genomes, self.generation, verdict), born)
            del genomes  # before the collector wakes
        self.generation += 1

    def _install(self, generation: Generation, born: np.ndarray) -> None:
        self.replace_members(generation.members, generation.parents_by(born))
        self.species.speciate(self.config, self.members, self.generation)

    @contextlib.contextmanager
    def _breeding(self) -> Iterator[Breeding]:
        with continuing(self.random), _no_garbage_collection():
            yield Breeding(self.config, self.reproduction, self.species, STREAM)


@contextlib.contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Genes form no cycles, and looking for some among them takes a fifth of the time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()
