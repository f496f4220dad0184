"""Ask and tell: one strategy and one engine, with restarts and descent, and no environment."""

import copy
import secrets
from pathlib import Path
from typing import Any, Self

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from search.engines import MapElites, SteadyState
from search.engines.base import Engine, check_engine
from search.errors import SearchError, as_numbers, check_count
from search.files import PathLike
from search.genomes.batch import Genomes
from search.genomes.genes import MAX_GENES, Shape
from search.genomes.genome import Genome
from search.genomes.record import uncentred
from search.growing import Growing
from search.optimiser.descent import Columns
from search.optimiser.gathering import gather
from search.optimiser.judge import Judge, criterion_of
from search.optimiser.state import OptimiserState
from search.pool import (
    Brood,
    Facts,
    Outcomes,
    Pool,
    Restart,
    Strategy,
    check_behaviour_size,
)
from search.storage import catalogue, checkpoint
from search.strategies.novelty import ComparesBehaviour


class Optimiser:
    """Evolve networks whose evaluation is your own: `ask` for a batch, and `tell` how it did.

    Args:
        inputs, outputs: how many the networks have.
        strategy: how the population is scored. The optimiser works on its own copy.
        engine: who breeds and who survives; `SteadyState()` by default. Also copied.
        seed: fixes the result. The default is drawn at random.
        record: whether to keep `individuals`, a row for every evaluation.
    """

    def __init__(
        self,
        inputs: int,
        outputs: int,
        strategy: Strategy,
        engine: Engine | None = None,
        seed: int | None = None,
        *,
        record: bool = False,
    ) -> None:
        self.shape = Shape(
            check_count("inputs", inputs, 1, MAX_GENES),
            check_count("outputs", outputs, 1, MAX_GENES),
        )
        self.seed = draw_seed() if seed is None else check_count("seed", seed, 0)
        self.engine = copy.deepcopy(check_engine(SteadyState() if engine is None else engine))
        self.judge = Judge(
            copy.deepcopy(strategy), self.engine.patience, self.engine.patience_growth
        )
        self.settings = catalogue.describe({"strategy": strategy, "engine": self.engine})
        breeding, judging = np.random.default_rng(self.seed).spawn(2)
        self.population = self.engine.start(self.shape, breeding)
        self._unfolded: tuple[Pool, Genomes] | None = None  # the survivors, for the next `ask`
        self.state = OptimiserState(
            rng=judging, facts=Facts(), order=Restart(), descent=Growing() if record else None
        )

    @property
    def strategy(self) -> Strategy:
        """The optimiser's own copy."""
        return self.judge.strategy

    @property
    def best(self) -> Genome | None:
        """The fittest genome so far."""
        return self.state.best[0] if self.state.best else None

    @property
    def best_fitness(self) -> float:
        """Its fitness."""
        return self.state.best_fitness

    @property
    def evaluations(self) -> int:
        """How many rows have been told."""
        return self.state.evaluations

    @property
    def pool(self) -> Pool | None:
        """The living population."""
        return self.state.pool

    @property
    def individuals(self) -> Columns | None:
        """With `record`: the columns born, parent, mate, fitness, behaviour and viable."""
        return self.state.individuals(None)

    def ask(self) -> Genomes:
        """The batch to evaluate; iterating gives each `Genome`. It is the same until `tell`."""
        if self.state.asked is None:
            self.state.asked = self._breed()
        return self.state.asked.genomes

    def tell(
        self,
        fitness: ArrayLike,
        behaviour: ArrayLike | None = None,
        viable: ArrayLike | None = None,
    ) -> None:
        """Give a row for each genome of the batch. Higher fitness is better.

        Novelty and its relatives, and `MapElites`, need `behaviour`. MCNS needs `viable`.
        """
        if self.state.asked is None:
            raise SearchError("there is no batch to tell about: call ask() first")
        size = len(self.state.asked.genomes)
        for part in (self.strategy, self.engine):
            if behaviour is None and isinstance(part, ComparesBehaviour | MapElites):
                raise SearchError(f"{type(part).__name__} needs a behaviour for each genome")
        if viable is None and criterion_of(self.strategy) is not None:
            raise SearchError(f"{type(self.strategy).__name__} needs viable for each genome")
        outcomes = Outcomes.bare(
            _column("fitness", fitness, size),
            np.empty((size, 0)) if behaviour is None else _rows("behaviour", behaviour, size),
            None if viable is None else _column("viable", viable, size) != 0,
        )
        if self.pool is not None:
            check_behaviour_size(self.pool.behaviour.shape[1], outcomes.behaviour.shape[1])
        self.select(outcomes)

    def report(self) -> dict[str, Any]:
        """The strategy's and the engine's current figures."""
        return self.judge.report() | self.engine.report()

    def save(self, path: PathLike) -> None:
        """Write the whole state to one file, which holds no code."""
        sizes = {"inputs": self.shape.inputs, "outputs": self.shape.outputs, "seed": self.seed}
        checkpoint.save(Path(path), self.parts(), settings=self.settings | sizes)

    @classmethod
    def load(cls, path: PathLike, strategy: Strategy | None = None) -> Self:
        """A saved optimiser. If its strategy was your own code, pass a fresh one."""
        stored = checkpoint.Checkpoint(Path(path))
        settings = stored.settings
        if not settings:
            raise SearchError(f"{path} belongs to a search: open its directory with Search.load")
        if strategy is None:
            if names := catalogue.own_code(settings):
                raise SearchError(f"{path} used your own code ({names[0]}): pass the strategy")
            strategy = catalogue.build("strategy", settings["strategy"])
        catalogue.check_same(path, settings["strategy"], catalogue.describe(strategy), "strategy")
        engine = catalogue.build("engine", settings["engine"])
        optimiser = cls(settings["inputs"], settings["outputs"], strategy, engine, settings["seed"])
        stored.restore(optimiser.parts())
        return optimiser

    # What follows is for `Search`, which has whole outcomes to tell.

    def parts(self) -> dict[str, object]:
        """Everything that has state, by the name under which a checkpoint stores it."""
        return {
            "optimiser": self,
            "restarts": self.judge,
            "strategy": self.strategy,
            "engine": self.engine,
        }

    def begin_with(self, founders: Genomes | None) -> None:
        """Make this and every fresh population from any `founders`, unchanged, and their young."""
        self.state.founders = founders
        self._restart(Restart())

    def select(self, outcomes: Outcomes) -> np.ndarray:
        """Judge the batch and let the engine choose survivors. Returns who of it is viable."""
        state = self.state
        assert state.asked is not None
        pool = self.gathered(outcomes)
        score, viable, restart = self.judge(pool)
        bred = self._as_bred(pool)
        survivors = self.engine.tell(bred, score, viable)
        if float(outcomes.fitness.max()) > state.best_fitness:
            fittest = int(outcomes.fitness.argmax())
            state.best = state.asked.genomes[[fittest]].compact()
            state.best_fitness = float(outcomes.fitness[fittest])
        if state.descent is not None:
            state.descent.add(state.records(outcomes))
        state.pool, state.evaluations = pool.take(survivors), pool.evaluations
        state.asked = state.order = None
        if bred is not pool:
            self._unfolded = state.pool, bred.genomes[survivors]
        if restart is not None:
            self._restart(restart)
        return (viable & pool.viable)[pool.new]

    def guess(self) -> Genomes | None:
        """The engine's guess at the fittest network, if it has one."""
        guess, scaling = self.engine.guess(), self.state.scaling
        return guess if guess is None or scaling is None else scaling.folded(guess)

    def gathered(self, outcomes: Outcomes) -> Pool:
        """The pool that the first `len(outcomes)` of the batch would make."""
        state = self.state
        assert state.asked is not None
        elders = state.pool if self.engine.overlapping and state.order is None else None
        return gather(
            elders,
            state.asked,
            outcomes,
            evaluations=state.evaluations + len(outcomes),
            population=self.population,
            rng=state.rng,
            facts=state.facts,
        )

    def _breed(self) -> Brood:
        state, order = self.state, self.state.order
        living = state.pool if order is None else None
        brood = self.engine.ask(None if living is None else self._as_bred(living))
        genomes, children = brood.genomes, len(brood.parents)
        if state.scaling is not None:
            genomes = state.scaling.folded(genomes)
            if order is not None and order.genomes is not None:  # without any rounding
                genomes = order.genomes[: len(genomes)] + genomes[len(order.genomes) :]
        if state.uncentred:
            genomes = Genomes(uncentred(genomes.genes), genomes.spans, genomes.shape, genomes.born)
        born = np.arange(state.evaluations + 1, state.evaluations + 1 + len(genomes.born))
        if children < len(born):
            born[children:] = genomes.born[children:]
        return Brood(genomes.named(born), brood.parents)

    def _restart(self, order: Restart) -> None:
        state = self.state
        if order.genomes is None:
            inputs = self.judge.state.inputs(state.facts)
            order = replace(order, genomes=state.founders, inputs=inputs)
        if order.genomes is not None and len(order.genomes) > self.population:
            raise SearchError(
                f"{len(order.genomes)} genomes cannot seed a population of {self.population}"
            )
        state.order = order
        if order.genomes is not None and state.scaling is not None:
            order = replace(order, genomes=state.scaling.unfolded(order.genomes))
        self.engine.restart(order)

    def _as_bred(self, pool: Pool) -> Pool:
        """The pool as the engine sees it."""
        scaling = self.state.scaling
        if scaling is None:
            return pool
        if self._unfolded is not None and self._unfolded[0] is pool:
            return replace(pool, genomes=self._unfolded[1])
        return replace(pool, genomes=scaling.unfolded(pool.genomes))


def draw_seed() -> int:
    return secrets.randbelow(10**6)


def _rows(name: str, values: ArrayLike, size: int) -> np.ndarray:
    numbers = np.atleast_1d(as_numbers(values, name))
    if len(numbers) != size:
        raise SearchError(f"the {name} has {len(numbers)} rows, but the batch has {size} genomes")
    return numbers.reshape(size, -1).copy()  # the caller may reuse its array


def _column(name: str, values: ArrayLike, size: int) -> np.ndarray:
    rows = _rows(name, values, size)
    if rows.shape[1] != 1:
        raise SearchError(f"the {name} must be one value for each genome, not {rows.shape[1]}")
    return rows.ravel()
