"""Ask and tell: one strategy and one engine, and no environment."""

import math
import secrets
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from search.engines.engine import Engine, check_engine
from search.engines.pairs import SteadyState
from search.errors import SearchError, check_count
from search.files import PathLike
from search.genomes.batch import Genomes
from search.genomes.genes import MAX_GENES, Shape
from search.genomes.genome import Genome
from search.genomes.scaling import Scaling
from search.growing import Growing
from search.observations import VISITED, Tiling, is_noise, smooth_inputs
from search.optimiser.checks import (
    check_strategy,
    checked_observations,
    checked_outcomes,
    verdict_on,
)
from search.optimiser.descent import Columns, as_columns, records
from search.optimiser.founders import Seeds, load_seeds
from search.optimiser.restarts import Progress
from search.optimiser.statistics import RECORDED, RunningStatistics
from search.parts import State
from search.pool import (
    Batch,
    Facts,
    Outcomes,
    Pool,
    Restart,
    Strategy,
    Trajectory,
    check_behaviour_size,
    gather,
)
from search.storage import catalogue, checkpoint, migrations

RESTARTS = 3  # the stream of seeds for later attempts: 0 and 1 are the first's, and 2 a search's
DEAFNESS, HEARS_NOISE_EVERY = 1e9, 4  # what looks like noise may be a cue


class OptimiserState(State, kw_only=True):
    rng: np.random.Generator
    facts: Facts
    statistics: RunningStatistics | None = None
    scaling: Scaling | None = None
    """The engine breeds for inputs on this scale. Every genome outside it reads raw inputs."""
    tiling: Tiling | None = None
    """The cells of observations whose visits count, if the task has no behaviour."""
    smooth_inputs: list[int] = []  # noqa: RUF012 (msgspec copies it)
    """Such a task's `first_inputs`, unless it declares its own."""
    noise_inputs: list[int] = []  # noqa: RUF012
    """Those that its networks are deaf to, in all attempts but one in `HEARS_NOISE_EVERY`."""
    founders: Genomes | None = None
    """What every attempt begins with, if anything."""
    evaluations: int = 0
    restarts: int = 0
    progress: Progress = msgspec.field(default_factory=Progress)
    pool: Pool | None = None
    order: Restart | None = None
    """The restart that the next batch carries out."""
    asked: Batch | None = None
    best: Genomes | None = None
    best_fitness: float = -math.inf
    descent: Growing | None = None

    def individuals(self, untold: Outcomes | None = None) -> Columns | None:
        """The record of descent, with whatever part of the batch has been evaluated."""
        if self.descent is None:
            return None
        if not untold or self.asked is None:
            return as_columns(self.descent.rows)
        rows = records(self.asked, untold, self.pool)
        return as_columns(self.descent.including(rows))


class Optimiser:
    """Evolve networks whose evaluation is your own: `ask` for a batch, and `tell` how it did.

    Args:
        inputs, outputs: how many the networks have.
        strategy: how the population is scored.
        engine: who breeds and who survives; `SteadyState()` by default.
        seed: fixes the result. The default is drawn at random.
        start_from: genomes, champion files or run directories that seed the first population.
        record: whether to keep `individuals`, a row for every evaluation.
        facts: what is known about the task.
        observations: the inputs of some episodes, each of shape (steps, inputs). If they are
            given, the engine breeds for inputs that are scaled by them, and by those told later.
        copy: whether to work on copies of the strategy and the engine.
    """

    def __init__(
        self,
        inputs: int,
        outputs: int,
        strategy: Strategy,
        engine: Engine | None = None,
        seed: int | None = None,
        *,
        start_from: Seeds | None = None,
        record: bool = False,
        facts: Facts | None = None,
        observations: Sequence[ArrayLike] = (),
        copy: bool = True,
    ) -> None:
        self.shape = Shape(
            check_count("inputs", inputs, 1, MAX_GENES),
            check_count("outputs", outputs, 1, MAX_GENES),
        )
        self.seed = draw_seed() if seed is None else check_count("seed", seed, 0)
        parts = check_strategy(strategy), check_engine(SteadyState() if engine is None else engine)
        self.strategy, self.engine = deepcopy(parts) if copy else parts
        self.main_engine = self.engine
        """The same, even while a subclass has another at work."""
        self.settings = catalogue.describe({"strategy": self.strategy, "engine": self.engine})
        self.state = state = OptimiserState(
            rng=np.random.default_rng(0),
            facts=facts or Facts(),
            founders=self._founders(load_seeds(start_from)),
            descent=Growing() if record else None,
        )
        if self._counts_visits and len(observations):
            seen = checked_observations(observations, inputs)
            state.smooth_inputs = smooth_inputs(seen)
            state.noise_inputs = np.flatnonzero(is_noise(seen)).tolist()
        if self.engine.scale_inputs and state.facts.input_scale:
            state.scaling = Scaling(*(np.full(inputs, size) for size in state.facts.input_scale))
        elif self.engine.scale_inputs and len(observations):
            # They may be too few to tell an outlier by, so they count only for the first batch.
            first, state.statistics = (RunningStatistics.blank(inputs) for _ in range(2))
            first.update(checked_observations(observations, inputs))
            state.scaling = self._scaling_from(first)
        self.viable = np.empty(0, bool)
        self._scaled_pool: tuple[Pool | None, Pool | None] = None, None
        self.begin_attempt(0)

    def ask(self) -> Genomes:
        """The batch to evaluate; iterating gives each `Genome`. It is the same until `tell`."""
        return self.batch.genomes

    def tell(
        self,
        fitness: ArrayLike | Outcomes,
        behaviour: ArrayLike | None = None,
        viable: ArrayLike | None = None,
        *,
        observations: Sequence[ArrayLike | Trajectory] = (),
        facts: Facts | None = None,
    ) -> None:
        """Give a row for each genome of the batch.

        Args:
            fitness: higher is better. It may also be whole `Outcomes`.
            behaviour: novelty and its relatives, and `MapElites`, need it.
            viable: true or false. MCNS needs it.
            observations: the inputs of the episodes that `batch.recorded` asks for, or their whole
                trajectories.
            facts: what is known about the task, if that has changed.
        """
        state, batch = self.state, self.state.asked
        if batch is None:
            raise SearchError("there is no batch to tell about: call ask() first")
        told = fitness, behaviour, viable
        outcomes = checked_outcomes(*told, len(batch.genomes), self.strategy, self.engine)
        if state.pool is not None:
            check_behaviour_size(state.pool.behaviour.shape[1], outcomes.behaviour.shape[1])
        observed = checked_observations(observations, self.shape.inputs)
        state.facts = facts or state.facts
        self._update_scaling(observed, float(outcomes.steps.sum()) * batch.repeats)
        if self._counts_visits and len(observed) == len(outcomes):
            state.tiling = state.tiling or Tiling.fitted(observed, state.rng)
            outcomes = replace(
                outcomes, info=outcomes.info | {VISITED: state.tiling.cells(observed)}
            )

        pool = self.pool_with(outcomes)
        verdict = verdict_on(pool, self.strategy)
        pool.score = verdict.score
        scaled = self._scaled(pool)
        survivors = self.engine.tell(scaled, verdict)

        self._record(batch, outcomes)
        self.viable = (verdict.viable & pool.viable)[pool.new]
        kept = pool.take(survivors)
        state.pool, state.evaluations = self.engine.rule.keep(kept), pool.evaluations
        state.asked = state.order = None
        if scaled is not pool and state.pool is kept:
            self._scaled_pool = state.pool, replace(state.pool, genomes=scaled.genomes[survivors])
        patience = self.engine.patience * self.engine.patience_growth**state.restarts
        if isinstance(verdict.restart, Restart):
            self._restart(verdict.restart)
        elif patience and state.progress.has_run_out(patience, pool, verdict):
            self.begin_attempt(state.restarts + 1)

    def __repr__(self) -> str:
        parts = f"{type(self.strategy).__name__} on {type(self.engine).__name__}"
        state = f"{self.evaluations:,} evaluations, best fitness {self.best_fitness:.6g}"
        return f"<Optimiser: {parts}, {state}>"

    @property
    def batch(self) -> Batch:
        """What `ask` gives, with its parents and how it should be evaluated."""
        if self.state.asked is None:
            self.state.asked = self._propose()
        return self.state.asked

    @property
    def best(self) -> Genome | None:
        """The fittest genome so far."""
        return self.state.best[0] if self.state.best else None

    @property
    def best_fitness(self) -> float:
        """Its fitness."""
        return self.state.best_fitness

    @property
    def guess(self) -> Genomes | None:
        """The proposer's guess at the fittest network, if it has one, such as a Gaussian's mean."""
        guess, scaling = self.engine.proposer.guess(), self.state.scaling
        return guess if guess is None or scaling is None else scaling.folded(guess)

    @property
    def evaluations(self) -> int:
        """How many rows have been told."""
        return self.state.evaluations

    @property
    def pool(self) -> Pool | None:
        """The living population."""
        return self.state.pool and self.engine.rule.survivors(self.state.pool)()

    @property
    def individuals(self) -> Columns | None:
        """With `record`: the columns born, parent, mate, fitness, behaviour and viable."""
        return self.state.individuals()

    @property
    def engine_name(self) -> str:
        return self.settings["engine"].get("name", type(self.main_engine).__name__)

    def report(self) -> dict[str, Any]:
        """The strategy's and the engine's current figures."""
        figures: dict[str, Any] = getattr(self.strategy, "report", dict)()
        return {"restarts": self.state.restarts, **figures, **self.engine.report()}

    def save(self, path: PathLike) -> None:
        """Write the whole state to one file, which holds no code."""
        sizes = {"inputs": self.shape.inputs, "outputs": self.shape.outputs, "seed": self.seed}
        checkpoint.save(Path(path), self.parts(), settings=self.settings | sizes)

    @classmethod
    def load(
        cls, path: PathLike, strategy: Strategy | None = None, engine: Engine | None = None
    ) -> Self:
        """A saved optimiser. If its strategy or its engine was your own code, pass a fresh one."""
        stored = checkpoint.Checkpoint(Path(path))
        settings = stored.settings
        if "inputs" not in settings:
            raise SearchError(f"{path} belongs to a search: open its directory with Search.load")
        migrations.upgrade_checkpoint(stored, settings)
        parts: dict[str, Any] = {"strategy": strategy, "engine": engine}
        for name, part in parts.items():
            if part is not None:
                catalogue.check_same(path, settings[name], catalogue.describe(part), name)
            elif names := catalogue.own_code(settings[name]):
                raise SearchError(f"{path} used your own code ({names[0]}): pass the {name}")
            else:
                parts[name] = catalogue.build(name, settings[name])
        optimiser = cls(settings["inputs"], settings["outputs"], seed=settings["seed"], **parts)
        optimiser.restore(stored)
        return optimiser

    def parts(self) -> dict[str, object]:
        return {"optimiser": self, "strategy": self.strategy, **self.engine.parts()}

    def restore(self, stored: checkpoint.Checkpoint) -> None:
        stored.restore(self.parts())

    def pool_with(self, outcomes: Outcomes) -> Pool:
        """The pool that the first `len(outcomes)` of the batch would make."""
        state, rule, elders = self.state, self.engine.rule, None
        if state.pool is not None and rule.overlapping and state.order is None:
            elders = rule.elders(state.pool, self.batch, outcomes)
        return gather(
            elders,
            self.batch,
            outcomes,
            evaluations=state.evaluations + len(outcomes),
            population=self.population,
            rng=state.rng,
            facts=state.facts,
        )

    def begin_attempt(self, number: int) -> None:
        """Its seeds depend on its number alone, so that attempts can run side by side."""
        state = self.state
        seeds = np.random.SeedSequence(self.seed, spawn_key=(RESTARTS, number) if number else ())
        breeding, state.rng = np.random.default_rng(seeds).spawn(2)
        state.tiling = None
        if number:
            getattr(self.strategy, "forget", dict)()
        state.restarts, self.population = number, self.engine.start(self.shape, breeding)
        if state.noise_inputs and state.statistics and state.statistics.count:
            state.scaling = self._scaling_from(state.statistics)
        self._restart(Restart())

    def _restart(self, order: Restart) -> None:
        state = self.state
        if order.genomes is None:  # attempts take turns: the task's first inputs, then all
            first = state.facts.first_inputs or (self._counts_visits and state.smooth_inputs)
            inputs = None if state.restarts % 2 else first or None
            order = replace(order, genomes=state.founders, inputs=inputs)
        if order.genomes is not None and len(order.genomes) > self.population:
            raise SearchError(
                f"{len(order.genomes)} genomes cannot seed a population of {self.population}"
            )
        state.order, state.progress = order, Progress()
        if order.genomes is not None and state.scaling is not None:
            order = replace(order, genomes=state.scaling.unfolded(order.genomes))
        self.engine.restart(order)

    def _propose(self) -> Batch:
        state, order, statistics = self.state, self.state.order, self.state.statistics
        batch = self.engine.ask(None if order or state.pool is None else self._scaled(state.pool))
        if not isinstance(batch, Batch) or not len(batch.genomes):
            raise SearchError(f"a proposer must return a Batch of genomes, not {batch!r:.60}")
        genomes, children = batch.genomes, len(batch.parents)
        self._check_shape(genomes.shape)
        if state.scaling is not None:
            genomes = state.scaling.folded(genomes)
            if order is not None and order.genomes is not None:  # without any rounding
                genomes = order.genomes[: len(genomes)] + genomes[len(order.genomes) :]
        born = np.arange(state.evaluations + 1, state.evaluations + 1 + len(genomes))
        born[children:] = genomes.born[children:]
        recorded = RECORDED if statistics and statistics.steps >= statistics.due else 0
        recorded = len(genomes) if self._counts_visits else recorded
        repeats = batch.repeats if state.facts.noisy else 1
        return Batch(genomes.named(born), batch.parents, repeats, max(batch.recorded, recorded))

    @property
    def _counts_visits(self) -> bool:
        return not self.state.facts.has_behaviour and getattr(self.strategy, "counts_visits", False)

    def _scaled(self, pool: Pool) -> Pool:
        """The pool as the engine sees it."""
        known, scaled = self._scaled_pool
        if known is pool and scaled is not None:
            return scaled
        scaling = self.state.scaling
        return pool if scaling is None else replace(pool, genomes=scaling.unfolded(pool.genomes))

    def _scaling_from(self, statistics: RunningStatistics) -> Scaling:
        state, scaling = self.state, statistics.scaling()
        if state.noise_inputs and self._counts_visits and (state.restarts + 1) % HEARS_NOISE_EVERY:
            scaling.unit[state.noise_inputs] *= DEAFNESS
            scaling = Scaling(scaling.centre, scaling.unit)
        return scaling if self.engine.proposer.centres_inputs else scaling.about_zero()

    def _update_scaling(self, observations: list[np.ndarray], steps: float) -> None:
        state, statistics = self.state, self.state.statistics
        if statistics is not None:
            is_due = statistics.steps >= statistics.due
            statistics.steps += steps
            if observations and is_due:
                statistics.update(observations[:RECORDED])
                state.scaling, state.facts = self._scaling_from(statistics), replace(state.facts)

    def _record(self, batch: Batch, outcomes: Outcomes) -> None:
        state, fittest = self.state, int(outcomes.fitness.argmax())
        if outcomes.fitness[fittest] > state.best_fitness:
            state.best = batch.genomes[[fittest]].compact()
            state.best_fitness = float(outcomes.fitness[fittest])
        if state.descent is not None:
            state.descent.add(records(batch, outcomes, state.pool))

    def _founders(self, seeds: list[Genome]) -> Genomes | None:
        if not seeds:
            return None
        self._check_shape(seeds[0].shape)
        return Genomes.of([genome.genes for genome in seeds], seeds[0].shape)

    def _check_shape(self, shape: Shape) -> None:
        if shape[:2] != self.shape[:2]:
            raise SearchError(
                f"a genome has {shape.inputs} inputs and {shape.outputs} outputs, "
                f"but the task needs {self.shape.inputs} and {self.shape.outputs}"
            )


def draw_seed() -> int:
    return secrets.randbelow(10**6)
