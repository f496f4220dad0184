"""Generational NEAT, with neat-python doing the breeding and the speciation."""

from typing import Any, Literal

import numpy as np

from search.engines.engine import MAX_POPULATION, Proposer, Survival
from search.engines.engine import Population as Size
from search.engines.neat_python.genes import GENOMES
from search.engines.neat_python.population import Population
from search.engines.neat_python.state import NeatState, capture, restore
from search.errors import SearchError, check_count
from search.genomes.genes import Shape
from search.genomes.neat_config import build_config, check_first_population, config_text
from search.parts import Part, settings
from search.pool import Batch, Pool, Restart, Verdict


@settings
class NeatPythonSettings(Part):
    """The settings of `NeatPython` and `Generational`.

    Attributes:
        config: a neat-python config file or `neat.Config`; the default is ours.
        population: in place of the config's `pop_size`.
        crossover: under "fitter", a link is enabled if it is in the fitter parent. Under "stock",
            neat-python's own rule, a link that either parent has disabled is mostly disabled,
            which wears networks down.
    """

    config: Any = None
    population: Size | None = None
    crossover: Literal["fitter", "stock"] = "fitter"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.config is not None:
            vars(self)["config"] = config_text(self.config)  # so that a run keeps its own copy


@settings
class NeatPython(NeatPythonSettings, Proposer):
    """neat-python breeds each whole generation from the last, with species of its own."""

    def start(self, shape: Shape, rng: np.random.Generator) -> int:
        config = build_config(self.config, shape, self.population)
        check_count("pop_size", config.pop_size, 2, MAX_POPULATION)
        check_first_population(config)
        self.live = Population(config, GENOMES[self.crossover], int(rng.integers(2**63)))
        return config.pop_size

    def restart(self, order: Restart) -> None:
        seeds, network = order.genomes, self.live.config.genome_config
        if seeds and seeds.shape.feed_forward != network.feed_forward:
            if self.config is not None:
                raise SearchError("the seed genomes and the config disagree on feed_forward")
            network.feed_forward = seeds.shape.feed_forward
        self.live.reseed(order, seeds.born if seeds else np.empty(0, np.int64))

    def propose(self, pool: Pool | None, rule: Survival) -> Batch:
        if not self.live.members:
            self.restart(Restart())
        return Batch(self.live.genomes, self.live.parents)

    def learn(self, pool: Pool, verdict: Verdict) -> None:
        rows = np.flatnonzero(pool.new)
        self.live.follow(pool.genomes if pool.new.all() else pool.genomes[rows])
        self.live.breed(pool.born[rows], pool.fitness[rows], verdict.take(rows))

    def report(self) -> dict[str, float]:
        return {"species": len(self.live.species.species)}

    @property
    def state(self) -> NeatState:
        return capture(self.live)

    @state.setter
    def state(self, state: NeatState) -> None:
        restore(self.live, state)
