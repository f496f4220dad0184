"""A strategy for a `neat.Population` that the user runs with their own evaluation function."""

import functools
import inspect
import random
from collections.abc import Callable, Sequence
from typing import Any

import neat
import numpy as np

from search.engines.engine import Engine, Latest, Proposer, Survival
from search.engines.neat_python.reproduction import Breeding, Members
from search.errors import SearchError, as_flags, as_numbers
from search.genomes.batch import Genomes
from search.genomes.genes import Shape
from search.genomes.neat_format import shape_of, tabulate
from search.optimiser.checks import criterion_of
from search.optimiser.optimiser import Optimiser
from search.pool import Batch, Pool, Restart, Strategy, Verdict

Evaluation = Callable[[list[tuple[int, neat.DefaultGenome]], neat.Config], None]
HEREDITY = {"key", "nodes", "connections", "fitness"}
STOCK_GENES = neat.genes.DefaultNodeGene, neat.genes.DefaultConnectionGene


def attach(population: neat.Population, strategy: Strategy, *, patience: int = 0) -> Strategy:
    """Make `population.run` select by `strategy`, and return the copy of it that is in use.

    The evaluation function sets `genome.fitness` as before, and also `genome.behaviour` and, for
    MCNS, `genome.viable`. `fitness` stays the objective, so `best_genome`, `fitness_threshold` and
    the reporters keep their meaning.

    Args:
        population: a `neat.Population` that breeds by `neat.DefaultReproduction` or a subclass.
        strategy: how the population is scored.
        patience: how many viable genomes a population gets before a restart; 0 for never.
    """
    if not isinstance(population.reproduction, neat.DefaultReproduction):
        raise SearchError(
            f"attach cannot steer {type(population.reproduction).__name__}: "
            "make it a subclass of neat.DefaultReproduction"
        )
    engine = Engine(_Handover(len(population.population)), Latest(), patience=patience)
    inputs, outputs, _ = _shape(population.config)
    optimiser = Optimiser(inputs, outputs, strategy, engine, seed=random.getrandbits(64))
    population.reproduction.reproduce = functools.partial(_reproduce, population, optimiser)
    population.run = functools.partial(_run, population)
    return optimiser.strategy


class _Handover(Proposer):
    """Proposes the generation that neat-python has evaluated, and keeps what it is told."""

    generation: _LazyGenomes

    def __init__(self, population: int) -> None:
        self.population = population
        self.parents: dict[int, np.ndarray] = {}
        """The `born` numbers of each member's parents, by the member's key."""

    def restart(self, order: Restart) -> None:
        self.order: Restart | None = order

    def propose(self, pool: Pool | None, rule: Survival) -> Batch:
        parents = [self.parents.get(genome.key, (0, 0)) for genome in self.generation.members]
        return Batch(self.generation, np.array(parents))

    def learn(self, pool: Pool, verdict: Verdict) -> None:
        self.born, self.verdict, self.order = pool.born, verdict, None


def _reproduce(
    population: neat.Population,
    optimiser: Optimiser,
    config: neat.Config,
    species: neat.DefaultSpeciesSet,
    size: int,
    generation: int,
) -> Members:
    """neat-python's loop calls this once a generation."""
    members = [genome for kind in species.species.values() for genome in kind.members.values()]
    readings = _readings(members, optimiser.strategy)
    proposer: _Handover = optimiser.engine.proposer
    proposer.generation = _LazyGenomes(members, config, np.zeros(len(members), np.int64))
    optimiser.ask()
    optimiser.tell(*readings)
    breeding, born = Breeding(config, population.reproduction, species, random), proposer.born
    if (order := proposer.order) is None:
        children = breeding.breed(members, generation, proposer.verdict)
    else:
        children, born = breeding.reseed(order), order.genomes.born if order.genomes else born
        species.speciate(config, children.members, generation)  # none would mean extinction
    proposer.parents = dict(zip(children.members, children.parents_by(born), strict=True))
    return children.members


class _LazyGenomes(Genomes):
    """Converted only if a strategy reads their genes, so that most work on any kind of genome."""

    def __init__(
        self, members: Sequence[neat.DefaultGenome], config: neat.Config, born: np.ndarray
    ) -> None:
        self.members, self.config, self.born = members, config, born
        self.shape = _shape(config)

    def __len__(self) -> int:
        return len(self.members)

    def __getitem__(self, rows: Any) -> Any:
        if isinstance(rows, int | np.integer):
            return super().__getitem__(int(rows))
        members = [self.members[row] for row in np.arange(len(self))[rows].tolist()]
        return _LazyGenomes(members, self.config, self.born[rows])

    def compact(self) -> Genomes:
        return self

    def named(self, born: np.ndarray) -> Genomes:
        return _LazyGenomes(self.members, self.config, born)

    def __getattr__(self, name: str) -> object:
        if name not in ("genes", "spans"):
            raise AttributeError(name)
        settings = self.config.genome_config
        if (settings.node_gene_type, settings.connection_gene_type) != STOCK_GENES:
            raise SearchError("a strategy that keeps genomes needs neat-python's own gene classes")
        table = tabulate(self.members, self.shape)
        self.genes, self.spans = table.genes, table.spans
        return vars(self)[name]


def _shape(config: neat.Config) -> Shape:
    """A user's own kind of genome need have no inputs and outputs."""
    is_network = isinstance(config.genome_config, neat.genome.DefaultGenomeConfig)
    return shape_of(config) if is_network else Shape(1, 1)


def _readings(
    members: Sequence[neat.DefaultGenome], strategy: Strategy
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Fitness, behaviour and viability. The fitness stands for a behaviour that is not needed."""
    fitness, criterion, viable = _finite_fitness(members), criterion_of(strategy), None
    measured = getattr(strategy, "needs_behaviour", False) or hasattr(members[0], "behaviour")
    behaviour = _column(members, "behaviour") if measured else fitness
    if callable(criterion):
        viable = as_flags([criterion(genome) for genome in members], "criterion")
    elif criterion is not None:
        viable = as_flags(_column(members, criterion), criterion)
    return fitness, behaviour, viable


def _column(members: Sequence[neat.DefaultGenome], name: str) -> np.ndarray:
    if not all(hasattr(genome, name) for genome in members):
        raise SearchError(
            f"the evaluation function must set genome.{name} on every genome; with a "
            "ParallelEvaluator, give its `evaluate` itself to `population.run`"
        )
    return as_numbers([getattr(genome, name) for genome in members], name)


def _finite_fitness(members: Sequence[neat.DefaultGenome]) -> np.ndarray:
    """neat-python allows infinities. Each becomes a number just beyond all the others."""
    fitness = np.array([genome.fitness for genome in members], float)
    finite = fitness[np.isfinite(fitness)]
    low, high = (finite.min(), finite.max()) if finite.size else (0.0, 0.0)
    margin = (high - low) / len(fitness) or max(abs(low), abs(high), 1.0)
    return as_numbers(fitness.clip(low - margin, high + margin), "fitness")


def _run(
    population: neat.Population, fitness_function: Evaluation, n: int | None = None
) -> neat.DefaultGenome:
    """`population.run`, in which a `ParallelEvaluator` brings back what its function sets."""
    evaluator = fitness_function.__self__ if inspect.ismethod(fitness_function) else None
    if isinstance(evaluator, neat.ParallelEvaluator):
        fitness_function = functools.partial(_evaluate_in_parallel, evaluator)
    return type(population).run(population, fitness_function, n)


def _evaluate_in_parallel(
    evaluator: neat.ParallelEvaluator,
    genomes: list[tuple[int, neat.DefaultGenome]],
    config: neat.Config,
) -> None:
    function = evaluator.eval_function
    evaluator.eval_function = functools.partial(_fitness_and_attributes, function)
    try:
        evaluator.evaluate(genomes, config)
    finally:
        evaluator.eval_function = function
    for _, genome in genomes:
        genome.fitness, attributes = genome.fitness
        vars(genome).update(attributes)


def _fitness_and_attributes(
    function: Callable[[neat.DefaultGenome, neat.Config], float],
    genome: neat.DefaultGenome,
    config: neat.Config,
) -> tuple[float, dict[str, object]]:
    fitness = function(genome, config)
    return fitness, {name: value for name, value in vars(genome).items() if name not in HEREDITY}
