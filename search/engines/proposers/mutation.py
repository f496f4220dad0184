"""The proposer that breeds by NEAT's crossover and mutations."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Annotated, Literal

import msgspec
import numpy as np
from msgspec import Meta

from search.compiled.draws import address_of
from search.engines.engine import (
    MAX_POPULATION,
    Population,
    Proposer,
    Survival,
    check_first_population,
    check_recurrent,
)
from search.engines.proposers.variation import NEXT_NODE, RATES, USED, breed
from search.errors import check_count
from search.genomes.batch import Genomes
from search.genomes.genes import BIAS, GENE, MAX_GENES, Shape
from search.parts import Count, Part, Share, State, settings
from search.pool import Batch, Pool, Restart

LEAST_BATCH = 64

Weight = Annotated[float, Meta(ge=0, le=1e6)]
InputNumbers = Annotated[Sequence[Count], Meta(max_length=MAX_GENES)]


class MutationState(State):
    ledger: np.ndarray
    """The node that each split of a link gave."""
    order: Restart = msgspec.field(default_factory=Restart)


@settings
class MutationSettings(Part):
    """The settings of `Mutation`, and of the engines that use it.

    Attributes:
        population: how many there are at first and, under `SteadyState`, always.
        batch: how many children are bred at a time; 1 is the original rtNEAT. The default is a
            quarter of the population, rounded up to a multiple of 16; at least 64, or all of it.
        add_node, add_link: the chance that a mutation adds one.
        weights: the chance that any other mutation changes the weights.
        power: how far a weight moves, at most.
        severe: the share of weight mutations that redraw a fifth of the weights.
        weight_limit: how large a weight grows, at most.
        mutate_only: the share of children that have one parent.
        start_genome: "direct" joins the inputs and a bias to every output; "hidden" joins them
            to one hidden node that feeds the outputs.
        start_inputs: the inputs that it joins, numbered from 0; None is all. `add_link` may join
            the others later. Under "auto", if the task declares `first_inputs`, populations take
            turns to begin with those and with all.
        start_weight: how large a weight in the first population is, at most.
        retest: in a noisy task, the share of a batch that evaluates living members again.
    """

    _: KW_ONLY
    population: Population = 80
    batch: Annotated[int, Meta(ge=1, le=MAX_POPULATION)] | None = None
    add_node: Share = 0.015
    add_link: Share = 0.08
    weights: Share = 1.0
    power: Weight = 0.5
    severe: Share = 0.0
    weight_limit: Weight = 3.0
    mutate_only: Share = 0.5
    start_genome: Literal["direct", "hidden"] = "direct"
    start_inputs: InputNumbers | Literal["auto"] | None = "auto"
    start_weight: Weight = 0.5
    retest: Annotated[float, Meta(ge=0, lt=1)] = 0.25


@settings
class Mutation(MutationSettings, Proposer):
    """Breeds the parents that the rule of survival picks, by NEAT's crossover and mutations."""

    def start(self, shape: Shape, rng: np.random.Generator) -> int:
        for number in self._first_inputs(Restart()) or ():
            check_count("each of start_inputs", number, 0, shape.inputs - 1)
        check_first_population(shape, self.population)
        quarter = -(-self.population // 64) * 16
        self._batch = self.batch or min(max(quarter, LEAST_BATCH), self.population)
        self._rates = np.array([tuple(vars(self)[name] for name in RATES.names or ())], RATES)
        self.state = MutationState(ledger=np.array([[1, shape.outputs + 1]]))
        return super().start(shape, rng)

    def restart(self, order: Restart) -> None:
        check_recurrent(order.genomes)
        self.state.order = order
        if order.genomes is not None:
            highest = int(order.genomes.compact().genes["target"].max())
            ledger = self.state.ledger
            ledger[0, NEXT_NODE] = max(ledger[0, NEXT_NODE], highest + 1)

    def propose(self, pool: Pool | None, rule: Survival) -> Batch:
        if pool is None:
            return self._first_population(self.state.order)
        if not (pool.facts.noisy and self.retest and rule.overlapping):
            return self.children(pool, rule.parents(pool, self._batch))
        doubtful = rule.doubtful(pool, int(self.retest * self._batch + self.rng.random()))
        children = self.children(pool, rule.parents(pool, max(self._batch - len(doubtful), 1)))
        return Batch(children.genomes + pool.genomes[doubtful], children.parents)

    def children(self, pool: Pool, couples: np.ndarray) -> Batch:
        return self.breed(pool.genomes, couples)

    def _first_population(self, order: Restart) -> Batch:
        seeds = order.genomes
        if seeds is None:
            return Batch.of(self._founders(self._first_inputs(order)))
        couples = self.rng.integers(len(seeds), size=(self.population - len(seeds), 2))
        rates = self._rates.copy()
        rates["add_node"] = self.add_node if order.add_node is None else order.add_node
        rates["add_link"] = self.add_link if order.add_link is None else order.add_link
        children = self.breed(seeds, couples, rates)
        copied = Batch.of(seeds, parents=seeds).parents
        return Batch(seeds + children.genomes, np.concatenate((copied, children.parents)))

    def breed(
        self, parents: Genomes, couples: np.ndarray, rates: np.ndarray | None = None
    ) -> Batch:
        """A child for each pair of rows in `couples`."""
        state, (inputs, outputs, _) = self.state, self.shape
        if len(state.ledger) < state.ledger[0, USED] + len(couples):
            room = np.zeros((len(state.ledger) + len(couples), 2), np.int64)
            state.ledger = np.concatenate((state.ledger, room))
        genes, spans, descent = breed(
            parents.genes,
            parents.spans,
            parents.born,
            couples,
            inputs,
            outputs,
            self._rates if rates is None else rates,
            state.ledger,
            address_of(self.rng),
        )
        return Batch(Genomes(genes, spans, self.shape), descent)

    def _first_inputs(self, order: Restart) -> Sequence[int] | None:
        return order.inputs if isinstance(self.start_inputs, str) else self.start_inputs

    def _founders(self, chosen: Sequence[int] | None) -> Genomes:
        inputs, outputs, _ = self.shape
        joined = range(inputs) if chosen is None else sorted(set(chosen))
        sources, hidden = [BIAS, *(-1 - number for number in reversed(joined))], outputs
        if self.start_genome == "direct":
            links = [(source, output) for output in range(outputs) for source in sources]
        else:
            links = [(hidden, output) for output in range(outputs)]
            links += [(source, hidden) for source in sources]
        genes = np.tile(np.array([(*link, 0, True) for link in links], GENE), (self.population, 1))
        genes["value"] = self.rng.uniform(-self.start_weight, self.start_weight, genes.shape)
        return Genomes.of(list(genes), self.shape)
