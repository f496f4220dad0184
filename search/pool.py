"""The records that pass between the loop, a strategy and an engine."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from search.errors import SearchError
from search.genomes.genes import Genomes, Shape


@dataclass(frozen=True)
class Facts:
    """What an environment declares about its scales. Any of it may be unknown."""

    reward_threshold: float | None = None
    good_fitness: float | None = None
    behaviour_bounds: list[tuple[float, float]] | None = None


@dataclass(eq=False)
class Outcomes:
    """What was measured, as columns with a row for each of n individuals."""

    fitness: np.ndarray
    """(n,) the return."""
    behaviour: np.ndarray
    """(n, dimensions)."""
    solved: np.ndarray
    """(n,)."""
    viable: np.ndarray
    """(n,) the strategy's `criterion`; without one, `info["viable"]`, or else true."""
    steps: np.ndarray
    """(n,) the episode's length."""
    info: dict[str, np.ndarray]
    """The numeric entries of the last `info`."""

    def __len__(self) -> int:
        return len(self.fitness)

    def take(self, rows: np.ndarray) -> "Outcomes":
        columns = (getattr(self, name).take(rows, 0) for name in _COLUMNS)
        return Outcomes(*columns, {key: info.take(rows, 0) for key, info in self.info.items()})  # type: ignore[call-arg,arg-type]

    def __add__(self, other: "Outcomes") -> "Outcomes":
        check_behaviour_size(self.behaviour.shape[1], other.behaviour.shape[1])
        columns = (np.concatenate((getattr(self, name), getattr(other, name))) for name in _COLUMNS)
        info = {
            key: np.concatenate((info, other.info[key]))
            for key, info in self.info.items()
            if key in other.info and info.shape[1:] == other.info[key].shape[1:]
        }
        return Outcomes(*columns, info)  # type: ignore[call-arg,arg-type]


_COLUMNS = ("fitness", "behaviour", "solved", "viable", "steps")


def check_behaviour_size(before: int, now: int) -> None:
    if before != now:
        raise SearchError(f"the behaviour changed shape, from {before} numbers to {now}")


@dataclass(eq=False)
class Pool(Outcomes):
    """The living population, oldest first, with the newcomers at the end."""

    genomes: Genomes
    born: np.ndarray
    """(n,) each member's evaluation number, from 1."""
    new: np.ndarray
    """(n,) whether the member is being judged for the first time."""
    evaluations: int
    population: int
    """The engine's population size: the number of evaluations in one turnover."""
    rng: np.random.Generator
    """For a strategy's random choices."""
    facts: Facts = field(default_factory=Facts)
    patience: int = 0
    """If the engine sets it: how many newcomers a strategy should see before it restarts."""

    @classmethod
    def of(cls, fitness: Any, behaviour: Any, **fields: Any) -> Self:
        """A first population from bare columns, for trying a strategy out."""
        size = len(fitness)
        defaults = {
            "solved": np.zeros(size, bool),
            "viable": np.ones(size, bool),
            "steps": np.zeros(size),
            "info": {},
            "genomes": None,
            "born": np.arange(1, size + 1),
            "new": np.ones(size, bool),
            "evaluations": size,
            "population": size,
            "rng": np.random.default_rng(0),
        }
        columns = np.asarray(fitness, float), np.asarray(behaviour, float).reshape(size, -1)
        return cls(*columns, **{**defaults, **fields})

    def take(self, rows: np.ndarray) -> "Pool":
        own = {"genomes": self.genomes[rows], "born": self.born[rows], "new": self.new[rows]}
        return Pool(**{**vars(self), **vars(super().take(rows)), **own})


class Restart(NamedTuple):
    """An order to begin again from `genomes`, unchanged, and their offspring.

    With no genomes, it begins with a fresh population: our own engines use the last seeds given.
    """

    genomes: Genomes | None = None
    add_node: float | None = None
    add_link: float | None = None
    """Mutation rates for those offspring alone; None keeps the engine's."""


class Verdict(NamedTuple):
    score: np.ndarray
    """(n,) finite, of any sign; higher is better."""
    viable: np.ndarray | None = None
    """(n,) who may breed. While nobody may, everybody does, at random."""
    restart: Restart | Genomes | None = None


class Strategy(Protocol):
    """How a population is scored. It may also have a `criterion` and a `report()`."""

    def judge(self, pool: Pool) -> Verdict: ...


class Engine(Protocol):
    """Who breeds and who survives."""

    overlapping: bool
    """Whether children join their parents in the pool, rather than replace them."""

    def start(self, shape: Shape, rng: np.random.Generator) -> int:
        """Prepare to breed networks of this shape, and return the population's size."""

    def restart(self, order: Restart) -> None: ...

    def ask(self, pool: Pool | None) -> Genomes:
        """The next batch. The pool is None after a start or a restart."""

    def tell(self, pool: Pool, score: np.ndarray, viable: np.ndarray) -> np.ndarray:
        """The rows that survive, in rising order."""

    def report(self) -> dict[str, float]: ...


def judge(strategy: Strategy, pool: Pool) -> tuple[np.ndarray, np.ndarray, Restart | None]:
    """A strategy's verdict, checked and with its blanks filled."""
    verdict, name = strategy.judge(pool), type(strategy).__name__
    if not isinstance(verdict, Verdict):
        raise SearchError(f"{name}.judge must return a Verdict, not {type(verdict).__name__}")
    score = np.ascontiguousarray(verdict.score, float)
    viable = np.ones(len(pool), bool) if verdict.viable is None else np.array(verdict.viable, bool)
    if not score.shape == viable.shape == (len(pool),):
        raise SearchError(f"{name}.judge must give one score for each of {len(pool)} members")
    if not np.isfinite(score).all():
        raise SearchError(f"{name}.judge gave a score that is not finite")
    restart = verdict.restart
    return score, viable, Restart(restart) if isinstance(restart, Genomes) else restart
