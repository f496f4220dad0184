"""A neat-python reproduction, made safe for scores that are not a fixed objective.

It may be ours or the user's. Either way its own `reproduce` does the breeding.
"""

import contextlib
import itertools
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import NamedTuple

import neat
import numpy as np

from search.errors import SearchError
from search.genomes.batch import Genomes
from search.genomes.neat_format import to_neat
from search.pool import Restart, Verdict
from search.robust import without_outliers

TIE_BREAK = 1e-9
Members = dict[int, neat.DefaultGenome]


class Generation(NamedTuple):
    members: Members
    parents: np.ndarray
    """(n, 2) rows among the genomes that were bred from, or -1 for none.

    The first parent gave the member its structure. An elite or a seed is a copy of its one parent.
    """

    def parents_by(self, born: np.ndarray) -> np.ndarray:
        """The parents as `born` numbers, 0 for none, given those of the genomes bred from."""
        return np.append(born, 0).astype(np.int64)[self.parents]


@dataclass
class Breeding:
    """One population's config, reproduction and species.

    Attributes:
        random: what `reproduction` draws from: a stream, or the `random` module.
    """

    config: neat.Config
    reproduction: neat.DefaultReproduction
    species: neat.DefaultSpeciesSet
    random: random.Random | ModuleType

    def __post_init__(self) -> None:
        self.reproduction._adjust_spawn_exact = spawn_exactly

    def breed(
        self, genomes: Sequence[neat.DefaultGenome], generation: int, verdict: Verdict
    ) -> Generation:
        """The next generation."""
        self._drop_stagnant(generation, verdict.follows_fitness)
        score, viable = np.maximum(verdict.score, without_outliers(verdict.score)), verdict.viable
        assert viable is not None
        if viable.any():
            self._drop_failures({genome.key for genome in itertools.compress(genomes, viable)})
        else:
            score = np.zeros(len(score))
        # neat-python takes a range under 1 for 1, and lets only the highest ids of a tie breed.
        scaled = (score - score.min()) / (np.ptp(score) or TIE_BREAK)
        noise = np.array([self.random.random() for _ in genomes])
        with self._selecting_by(genomes, scaled + TIE_BREAK * noise):
            self._drop_surplus()
            self.reproduction.ancestors = {}
            reproduce = type(self.reproduction).reproduce  # `attach` replaces the instance's
            size = self.config.pop_size
            members = reproduce(self.reproduction, self.config, self.species, size, generation)
            return self._descended(members, genomes)

    def reseed(self, order: Restart) -> Generation:
        """A population with no species: new, or the order's genomes and then their offspring."""
        config, settings = self.config, self.config.genome_config
        self.species.species = {}
        self.reproduction.ancestors = {}
        if order.genomes is None:
            members = self.reproduction.create_new(config.genome_type, settings, config.pop_size)
            return self._descended(members, [])
        seeds = self._adopt(order.genomes)
        members = {seed.key: seed for seed in seeds}
        with _growing_as_ordered(settings, order):
            while len(members) < config.pop_size:
                first, second = self.random.choice(seeds), self.random.choice(seeds)
                child = config.genome_type(next(self.reproduction.genome_indexer))
                child.configure_crossover(first, second, settings)
                child.mutate(settings)
                members[child.key] = child
                self.reproduction.ancestors[child.key] = first.key, second.key
        return self._descended(members, seeds)

    def _descended(self, members: Members, elders: Sequence[neat.DefaultGenome]) -> Generation:
        rows = {genome.key: row for row, genome in enumerate(elders)}
        couples = []
        for key in members:
            keys = self.reproduction.ancestors.get(key) or (key,)
            first, second = rows.get(keys[0], -1), rows.get(keys[-1], -1)
            if first == second:
                couples.append((first, -1))
            elif elders[first].fitness > elders[second].fitness:
                couples.append((first, second))
            else:
                couples.append((second, first))
        return Generation(members, np.array(couples))

    def _adopt(self, genomes: Genomes) -> list[neat.DefaultGenome]:
        """neat-python copies of the seeds, numbered so that nothing new will collide with them."""
        settings, size = self.config.genome_config, self.config.pop_size
        if len(genomes) > size:
            raise SearchError(f"{len(genomes)} genomes cannot seed a population of {size}")
        settings.innovation_tracker = self.reproduction.innovation_tracker
        keys = self.reproduction.genome_indexer
        seeds = [to_neat(genome.genes, next(keys), self.config) for genome in genomes]
        settings.node_indexer = itertools.count(max(max(seed.nodes) for seed in seeds) + 1)
        _assign(seeds, [0.0] * len(seeds))
        return seeds

    @contextlib.contextmanager
    def _selecting_by(
        self, genomes: Sequence[neat.DefaultGenome], score: np.ndarray
    ) -> Iterator[None]:
        fitness = [genome.fitness for genome in genomes]
        stagnation = self.reproduction.stagnation
        _assign(genomes, score.tolist())
        self.reproduction.stagnation = _NoStagnation()
        try:
            yield
        finally:
            _assign(genomes, fitness)
            self.reproduction.stagnation = stagnation

    def _drop_stagnant(self, generation: int, follows_fitness: bool) -> None:
        """The update also gives each species the fitness that reporters show."""
        *others, _best = self.reproduction.stagnation.update(self.species, generation)
        if not follows_fitness:  # then a fitness that stops rising means nothing
            for kind in self.species.species.values():
                kind.fitness_history.clear()
            return
        for key, kind, stagnant in others:
            if stagnant:
                self.reproduction.reporters.species_stagnant(key, kind)
                del self.species.species[key]

    def _drop_failures(self, viable: set[int]) -> None:
        """A score of 0 does not stop a genome from breeding; only removal does."""
        for kind in list(self.species.species.values()):
            kind.members = {key: genome for key, genome in kind.members.items() if key in viable}
            if not kind.members:
                del self.species.species[kind.key]

    def _drop_surplus(self) -> None:
        """Keep as many species, best first, as have room in half of the population."""
        settings, half = self.reproduction.reproduction_config, self.config.pop_size // 2
        settings.elitism = min(settings.elitism, half)
        smallest = max(settings.min_species_size, settings.elitism, 1)
        room = max(half // smallest, 1)
        ranked = sorted(self.species.species.values(), key=lambda kind: -max(kind.get_fitnesses()))
        for kind in ranked[room:]:
            del self.species.species[kind.key]


def spawn_exactly(spawn: list[int], population: int, *_: object) -> list[int]:
    """Species' sizes that add up to `population`. neat-python gives up on some valid inputs."""
    spawn = [max(size, 1) for size in spawn]
    while sum(spawn) > population:
        spawn[spawn.index(max(spawn))] -= 1
    while sum(spawn) < population:
        spawn[spawn.index(min(spawn))] += 1
    return spawn


class _NoStagnation:
    def update(
        self, species: neat.DefaultSpeciesSet, *_: object, **__: object
    ) -> list[tuple[int, neat.species.Species, bool]]:
        """neat-python 2.0 also passes the generation, and 2.1 the config too."""
        return [(key, kind, False) for key, kind in sorted(species.species.items())]


@contextlib.contextmanager
def _growing_as_ordered(
    settings: neat.genome.DefaultGenomeConfig, order: Restart
) -> Iterator[None]:
    usual = settings.node_add_prob, settings.conn_add_prob
    if order.add_node is not None:
        settings.node_add_prob = order.add_node
    if order.add_link is not None:
        settings.conn_add_prob = order.add_link
    try:
        yield
    finally:
        settings.node_add_prob, settings.conn_add_prob = usual


def _assign(genomes: Iterable[neat.DefaultGenome], values: Iterable[float]) -> None:
    for genome, value in zip(genomes, values, strict=True):
        genome.fitness = value
