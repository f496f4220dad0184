"""What our own two engines share: NEAT's settings, the first population, and making children."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from search.engines.variation import NEXT_NODE, RATES, USED, breed
from search.errors import SearchError, check_choice, check_count, check_number
from search.genomes.genes import BIAS, GENE, MAX_GENES, Genomes, Shape, check_size
from search.pool import Pool, Restart

LEAST_BATCH = 64
MAX_POPULATION = 1_000_000
MAX_POPULATION_GENES = 100_000_000


@dataclass(kw_only=True)
class Breeder:
    """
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
        start_inputs: the inputs that it joins, numbered from 0; all of them by default. `add_link`
            may join the others later.
        start_weight: how large a weight in the first population is, at most.
    """

    population: int = 80
    batch: int | None = None
    add_node: float = 0.015
    add_link: float = 0.08
    weights: float = 1.0
    power: float = 0.5
    severe: float = 0.0
    weight_limit: float = 3.0
    mutate_only: float = 0.5
    start_genome: str = "direct"
    start_inputs: Sequence[int] | None = None
    start_weight: float = 0.5

    overlapping = True

    def __post_init__(self) -> None:
        check_count("population", self.population, 2, MAX_POPULATION)
        if self.batch is not None:
            check_count("batch", self.batch, 1, MAX_POPULATION)
        for name in ("add_node", "add_link", "weights", "severe", "mutate_only"):
            check_number(name, getattr(self, name), 0, 1)
        for name in ("power", "weight_limit", "start_weight"):
            check_number(name, getattr(self, name), 0, 1e6)
        check_choice("start_genome", self.start_genome, ("direct", "hidden"))
        if (joined := self.start_inputs) is not None:
            if not isinstance(joined, list | tuple | range | np.ndarray):
                raise SearchError(f"start_inputs must be a list of input numbers, not {joined!r}")
            self.start_inputs = sorted(
                {check_count("each of start_inputs", n, 0, MAX_GENES) for n in joined}
            )

    def start(self, shape: Shape, rng: np.random.Generator) -> int:
        self.__post_init__()
        if shape.feed_forward:
            raise SearchError("a feed-forward genome can seed only the neat-python engine")
        for number in self.start_inputs or ():
            check_count("each of start_inputs", number, 0, shape.inputs - 1)
        genes = (shape.inputs + 1) * shape.outputs
        check_size(genes)
        if genes * self.population > MAX_POPULATION_GENES:
            raise SearchError(f"a population may have {MAX_POPULATION_GENES:,} genes in all")
        self.shape, self.rng = shape, rng
        quarter = -(-self.population // 64) * 16
        self.batch_size = self.batch or min(max(quarter, LEAST_BATCH), self.population)
        self.rates = np.array([tuple(getattr(self, name) for name in RATES.names or ())], RATES)
        self.ledger = np.array([[1, shape.outputs + 1]])
        self.order = Restart()
        return self.population

    def restart(self, order: Restart) -> None:
        if order.genomes is None:
            return
        if len(order.genomes) > self.population:
            raise SearchError(
                f"{len(order.genomes)} genomes cannot seed a population of {self.population}"
            )
        self.order = order._replace(genomes=(seeds := order.genomes.compact()))
        highest = int(seeds.genes["target"].max())
        self.ledger[0, NEXT_NODE] = max(self.ledger[0, NEXT_NODE], highest + 1)

    def ask(self, pool: Pool | None) -> Genomes:
        if pool is not None:
            return self._children(pool.genomes, self._couples(pool), self.rates)
        seeds, add_node, add_link = self.order
        if seeds is None:
            return self._founders()
        couples = self.rng.integers(len(seeds), size=(self.population - len(seeds), 2))
        rates = self.rates.copy()
        rates["add_node"] = self.add_node if add_node is None else add_node
        rates["add_link"] = self.add_link if add_link is None else add_link
        return seeds + self._children(seeds, couples, rates)

    def _couples(self, pool: Pool) -> np.ndarray:
        """Shape (batch, 2): each child's better parent, then its other."""
        raise NotImplementedError

    def _children(self, parents: Genomes, couples: np.ndarray, rates: np.ndarray) -> Genomes:
        if len(self.ledger) < self.ledger[0, USED] + len(couples):
            room = np.zeros((len(self.ledger) + len(couples), 2), np.int64)
            self.ledger = np.concatenate((self.ledger, room))
        inputs, outputs, _ = self.shape
        children = breed(
            parents.genes, parents.spans, couples, inputs, outputs, rates, self.ledger, self.rng
        )
        return Genomes(*children, self.shape)

    def _founders(self) -> Genomes:
        inputs, outputs, _ = self.shape
        joined = range(inputs) if self.start_inputs is None else self.start_inputs
        sources, hidden = [BIAS, *(-1 - number for number in reversed(joined))], outputs
        if self.start_genome == "direct":
            links = [(source, output) for output in range(outputs) for source in sources]
        else:
            links = [(hidden, output) for output in range(outputs)]
            links += [(source, hidden) for source in sources]
        genes = np.tile(np.array([(*link, 0, True) for link in links], GENE), (self.population, 1))
        genes["value"] = self.rng.uniform(-self.start_weight, self.start_weight, genes.shape)
        return Genomes.of(list(genes), self.shape)
