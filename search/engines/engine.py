"""An engine, and the two kinds of part that it is made of."""

import dataclasses
from collections.abc import Callable
from dataclasses import KW_ONLY
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
from msgspec import Meta

from search.display import short_repr
from search.errors import SearchError
from search.genomes.batch import Genomes
from search.genomes.genes import Shape, check_size
from search.parts import Count, Part, State, settings
from search.pool import Batch, Outcomes, Pool, Restart, Verdict

MAX_POPULATION = 1_000_000
MAX_POPULATION_GENES = 100_000_000

Population = Annotated[int, Meta(ge=2, le=MAX_POPULATION)]
Growth = Annotated[float, Meta(ge=1, le=100)]


class Selection(NamedTuple):
    """What a rule of survival returns."""

    survivors: np.ndarray
    """Their rows in the pool, in rising order."""
    gain: np.ndarray | None = None
    """(n,) what each member added to what was kept. The proposer climbs it, if it is given."""

    def __repr__(self) -> str:
        return short_repr(self, self._fields)


class Survival(Part):
    """A rule for who is kept. A subclass writes `select`, and may draw from `self.rng`."""

    overlapping: ClassVar[bool] = True
    """Whether a batch joins the survivors in the pool, rather than replaces them."""
    needs_behaviour: ClassVar[bool] = False
    """Whether it cannot do without behaviours."""

    def start(self, population: int, rng: np.random.Generator) -> None:
        """Begin an attempt, with the proposer's population size."""
        self.population, self.rng = population, rng

    def restart(self) -> None:
        """The strategy has ordered a new population."""

    def select(self, pool: Pool, verdict: Verdict) -> Selection:
        """Choose the survivors, by the verdict's `score` and `viable`."""
        raise NotImplementedError

    def parents(self, pool: Pool, count: int) -> np.ndarray:
        """Shape (count, 2): the rows of each child's main parent and of its mate."""
        return self.rng.integers(len(pool), size=(count, 2))

    def doubtful(self, pool: Pool, count: int) -> np.ndarray:
        """The rows to evaluate again: those whose high scores rest on the fewest evaluations."""
        rank = pool.score.argsort(kind="stable").argsort()
        return np.argsort(-(rank + 1) / pool.plays, kind="stable")[:count]

    # A rule that keeps very many members can store them itself, and hand out a few at a time.

    def keep(self, survivors: Pool) -> Pool:
        """Take the survivors of `select`, and return the pool for the next `propose`."""
        return survivors

    def elders(self, pool: Pool, batch: Batch, outcomes: Outcomes) -> Pool:
        """Those who join an evaluated batch in the next `select`. The pool is from `keep`."""
        return pool

    def survivors(self, pool: Pool) -> Callable[[], Pool]:
        """A function that gives all the present survivors, however much later it is called."""
        return lambda: pool

    def turnover(self) -> int:
        """The evaluations between two rows of the history."""
        return self.population if self.overlapping else 1

    def report(self) -> dict[str, Any]:
        """Columns for the history."""
        return {}


class Proposer(Part):
    """Makes new genomes. A subclass writes `propose`, and may use `self.shape` and `self.rng`."""

    population: Any = 80
    """How many evaluations make one turnover, and how many `Species` keeps."""
    centres_inputs: ClassVar[bool] = True
    """Whether scaled inputs have a mean of 0, rather than keep their own 0 where that is near."""

    def start(self, shape: Shape, rng: np.random.Generator) -> int:
        """Begin an attempt with networks of this shape. Returns the population size."""
        self.shape, self.rng = shape, rng
        return self.population

    def restart(self, order: Restart) -> None:
        """The next batch founds a population. It begins with the order's genomes, if it has any."""
        if order.genomes is not None:
            raise SearchError(f"{type(self).__name__} cannot start from given genomes")

    def propose(self, pool: Pool | None, rule: Survival) -> Batch:
        """The next batch. The pool is the survivors, or None for a first population."""
        raise NotImplementedError

    def learn(self, pool: Pool, verdict: Verdict) -> None:
        """Take note of how the batch did. It is the members that are `pool.new`."""

    def guess(self) -> Genomes | None:
        """A network that is likely to be fitter than any member, though it was never evaluated."""
        return None

    def report(self) -> dict[str, Any]:
        """Columns for the history."""
        return {}


@settings
class Latest(Survival):
    """Keeps the latest batch, and nobody older."""

    overlapping = False
    state = State()

    def select(self, pool: Pool, verdict: Verdict) -> Selection:
        return Selection(np.arange(len(pool)))


class EngineState(State):
    rng: np.random.Generator


@settings
class Engine(Part):
    """A proposer and a rule of survival. Every engine has the settings that follow those.

    Attributes:
        proposer: who makes new genomes.
        rule: who is kept.
        patience: how many viable newcomers a population gets before a restart; 0 for never.
        patience_growth: how many times as long each population is waited for as the last.
        scale_inputs: whether to breed for inputs scaled by their means and spreads, as the task
            declares them or else as measured. The scaling ends up in the weights.
    """

    proposer: Any
    rule: Any
    _: KW_ONLY
    patience: Count = 0
    patience_growth: Growth = 1.4
    scale_inputs: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, kind in (("proposer", Proposer), ("rule", Survival)):
            if not isinstance(part := getattr(self, name), kind):
                raise SearchError(f"{name} must be a {kind.__name__} object, not {part!r:.60}")

    def start(self, shape: Shape, rng: np.random.Generator) -> int:
        self._rng, population = rng, self.proposer.start(shape, rng)
        self.rule.start(population, rng)
        return population

    def restart(self, order: Restart) -> None:
        self.rule.restart()
        self.proposer.restart(order)

    def ask(self, pool: Pool | None) -> Batch:
        return self.proposer.propose(pool, self.rule)

    def tell(self, pool: Pool, verdict: Verdict) -> np.ndarray:
        survivors, gain = self.rule.select(pool, verdict)
        self.proposer.learn(pool, verdict if gain is None else Verdict(gain, verdict.viable))
        return survivors

    def report(self) -> dict[str, Any]:
        return self.proposer.report() | self.rule.report()

    def parts(self) -> dict[str, object]:
        return {"engine": self, "proposer": self.proposer, "survival": self.rule}

    @property
    def state(self) -> EngineState:
        return EngineState(self._rng)

    @state.setter
    def state(self, state: EngineState) -> None:
        self._rng.bit_generator.state = state.rng.bit_generator.state  # the parts share it


@settings
class NamedPair(Engine):
    """An engine whose settings are those of its two parts."""

    proposer: Any = dataclasses.field(init=False, repr=False, compare=False)
    rule: Any = dataclasses.field(init=False, repr=False, compare=False)

    kinds: ClassVar[tuple[type[Proposer], type[Survival]]]

    def __post_init__(self) -> None:
        self.proposer, self.rule = (
            kind(**{name: getattr(self, name) for name in kind.setting_types})
            for kind in self.kinds
        )
        super().__post_init__()


def check_engine(engine: object) -> Engine:
    if not isinstance(engine, Engine):
        raise SearchError(f"engine must be an object such as SteadyState(), not {engine!r}")
    return engine


def check_first_population(shape: Shape, population: int) -> None:
    genes = (shape.inputs + 1) * shape.outputs
    check_size(genes)
    if genes * population > MAX_POPULATION_GENES:
        raise SearchError(f"a population may have {MAX_POPULATION_GENES:,} genes in all")


def check_recurrent(seeds: Genomes | None) -> None:
    if seeds is not None and seeds.shape.feed_forward:
        raise SearchError(
            "a feed-forward genome can seed only the neat-python engine and a Gaussian"
        )
