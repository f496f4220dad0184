"""The records that pass between the optimiser, a strategy and an engine."""

from typing import Any, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from search.display import short_repr
from search.errors import SearchError
from search.genomes.batch import Genomes
from search.genomes.genes import Shape
from search.parts import State

SUCCESS_RATE = "success_rate"
"""In a noisy search's `info`: the share of an evaluation's episodes that solved the task."""


class Facts(State):
    """What is known about the task. Any of it may be unknown."""

    reward_threshold: float | None = None
    """The return that solves the task."""
    good_fitness: float | None = None
    """A fitness that the environment takes to be past its deception."""
    behaviour_bounds: list[tuple[float, float]] | None = None
    """(low, high) for each dimension."""
    behaviour_units: np.ndarray | None = None
    """(dimensions,) what counts as 1 along each dimension, where their scales differ."""
    first_inputs: list[int] = []  # noqa: RUF012 (msgspec copies it)
    """Inputs that may do better without the others."""
    input_scale: tuple[float | list[float], float | list[float]] | None = None
    """A typical input, and a typical change in one: for all inputs, or for each."""
    noisy: bool = False
    """Whether two evaluations of one genome can differ."""
    slots: int = 1
    """How many episodes a vector environment plays at once. A smaller batch leaves some idle."""
    has_behaviour: bool = True
    """If not, the behaviour is the final observation, and novelty goes by the whole episode."""


class Choices(State):
    """A task's actions, if they are few: a row for each."""

    outputs: np.ndarray
    """(actions, outputs) whether each of a network's outputs is on."""
    actions: np.ndarray
    """(actions, numbers) as a `Trajectory` has them."""


class Trajectory(State):
    """One recorded episode, as plain numbers."""

    observations: np.ndarray
    """(steps + 1, inputs)."""
    actions: np.ndarray
    """(steps, numbers)."""
    rewards: np.ndarray
    """(steps,)."""
    terminated: bool
    """Whether it ended by itself, and not at a time limit."""


class Outcomes(State):
    """What was measured, as columns with a row for each of n individuals."""

    fitness: np.ndarray
    """(n,) the objective."""
    behaviour: np.ndarray
    """(n, dimensions) the behaviours, unscaled."""
    solved: np.ndarray
    """(n,) whether its episodes solved the task."""
    viable: np.ndarray
    """(n,) the strategy's `criterion`; without one, `info["viable"]`, or else true."""
    steps: np.ndarray
    """(n,) the episode's length."""
    info: dict[str, np.ndarray]
    """The numeric entries of the last `info`."""

    @staticmethod
    def bare(
        fitness: np.ndarray, behaviour: np.ndarray, viable: np.ndarray | None = None
    ) -> Outcomes:
        """Outcomes that came from no episode."""
        size = len(fitness)
        viable = np.ones(size, bool) if viable is None else viable
        return Outcomes(fitness, behaviour, np.zeros(size, bool), viable, np.zeros(size), {})

    def __len__(self) -> int:
        return len(self.fitness)

    def __repr__(self) -> str:
        fitness = f", fitness {self.fitness.min():.4g} to {self.fitness.max():.4g}" if self else ""
        sizes = f"{len(self):,} individuals, {np.count_nonzero(self.viable):,} viable"
        return f"<{type(self).__name__}: {sizes}{fitness}, behaviour {self.behaviour.shape}>"

    def take(self, rows: np.ndarray) -> Outcomes:
        return Outcomes(*self._taken(rows))

    def __add__(self, other: Outcomes) -> Outcomes:
        check_behaviour_size(self.behaviour.shape[1], other.behaviour.shape[1])
        return Outcomes(*self.joined(other))

    def columns(self) -> tuple[Any, ...]:
        return self.fitness, self.behaviour, self.solved, self.viable, self.steps, self.info

    def joined(self, other: Outcomes) -> tuple[Any, ...]:
        info = {}  # the entries that have one shape in both
        for key, column in self.info.items():
            try:
                info[key] = np.concatenate((column, other.info[key]))
            except KeyError, ValueError:
                continue
        return (
            np.concatenate((self.fitness, other.fitness)),
            np.concatenate((self.behaviour, other.behaviour)),
            np.concatenate((self.solved, other.solved)),
            np.concatenate((self.viable, other.viable)),
            np.concatenate((self.steps, other.steps)),
            info,
        )

    def _taken(self, rows: np.ndarray) -> tuple[Any, ...]:
        return (
            self.fitness[rows],
            self.behaviour.take(rows, 0),
            self.solved[rows],
            self.viable[rows],
            self.steps[rows],
            {key: column.take(rows, 0) for key, column in self.info.items()},
        )


def check_behaviour_size(before: int, now: int) -> None:
    if before != now:
        raise SearchError(f"the behaviour changed shape, from {before} numbers to {now}")


class Pool(Outcomes, kw_only=True):
    """The living population, oldest first, with the newcomers at the end."""

    genomes: Genomes
    """The members' networks."""
    born: np.ndarray
    """(n,) each member's identity: the number of its first evaluation, from 1."""
    parents: np.ndarray
    """(n, 2) the `born` of each member's parent and mate; 0 for none."""
    plays: np.ndarray
    """(n,) how often each has been evaluated. Its fitness and behaviour are the means."""
    new: np.ndarray
    """(n,) whether the member is being judged for the first time."""
    score: np.ndarray
    """(n,) what the strategy last gave each member; 0 for a newcomer that it has yet to judge."""
    evaluations: int
    """How many the search has made."""
    population: int
    """The engine's population size: the number of evaluations in one turnover."""
    rng: np.random.Generator
    """For a strategy's random choices."""
    facts: Facts
    """What is known about the task."""

    @classmethod
    def of(cls, fitness: ArrayLike, behaviour: ArrayLike, **fields: Any) -> Self:
        """A first population from bare columns, for trying a strategy out."""
        fitness = np.asarray(fitness, float)
        size = len(fitness)
        defaults: dict[str, Any] = {
            "solved": np.zeros(size, bool),
            "viable": np.ones(size, bool),
            "steps": np.zeros(size),
            "info": {},
            "genomes": Genomes.sorting([[]] * size, Shape(1, 1)),
            "born": np.arange(1, size + 1),
            "parents": np.zeros((size, 2), np.int64),
            "plays": np.ones(size, np.int64),
            "new": np.ones(size, bool),
            "score": np.zeros(size),
            "evaluations": size,
            "population": size,
            "rng": np.random.default_rng(0),
            "facts": Facts(),
        }
        return cls(fitness, np.asarray(behaviour, float).reshape(size, -1), **(defaults | fields))

    def take(self, rows: np.ndarray) -> Pool:
        return Pool(
            *self._taken(rows),
            genomes=self.genomes[rows],
            born=self.born[rows],
            parents=self.parents.take(rows, 0),
            plays=self.plays[rows],
            new=self.new[rows],
            score=self.score[rows],
            evaluations=self.evaluations,
            population=self.population,
            rng=self.rng,
            facts=self.facts,
        )


class Batch(State):
    """What to evaluate next: children, and after them any living members to evaluate again."""

    genomes: Genomes
    parents: np.ndarray
    """(children, 2) the `born` of each child's parent and mate; 0 for none."""
    repeats: int = 1
    """In a noisy task, how many times the usual number of episodes each genome should play."""
    recorded: int = 0
    """Of this many genomes, from the first, `tell` should get an episode's trajectory."""

    @staticmethod
    def of(genomes: Genomes, parents: Genomes | None = None) -> Batch:
        """Children with one parent each, in the same order, or with none."""
        couples = np.zeros((len(genomes), 2), np.int64)
        if parents is not None:
            couples[:, 0] = parents.born
        return Batch(genomes, couples)


class Restart(State):
    """An order to begin again from `genomes`, unchanged, and their offspring, or else afresh.

    Attributes:
        genomes: at most a population of them.
        add_node, add_link: mutation rates for those offspring alone; None keeps the engine's.
        inputs: those that fresh networks join, if the engine leaves that open; None is all.
    """

    genomes: Genomes | None = None
    add_node: float | None = None
    add_link: float | None = None
    inputs: list[int] | None = None


class Verdict(NamedTuple):
    """What a strategy's `judge` returns."""

    score: np.ndarray
    """(n,) finite, of any sign; higher is better."""
    viable: np.ndarray | None = None
    """(n,) who may breed. While nobody may, everybody does, at random."""
    restart: Restart | Genomes | None = None
    """Genomes from which to make a new population, or a `Restart`."""
    follows_fitness: bool = False
    """Whether the score rises with fitness, and depends on nothing else. A population is then kept
    while it climbs, and a `Gaussian` offers its mean as champion."""

    def __repr__(self) -> str:
        return short_repr(self, self._fields)

    def take(self, rows: np.ndarray) -> Verdict:
        viable = None if self.viable is None else self.viable[rows]
        return self._replace(score=self.score[rows], viable=viable)


@runtime_checkable
class Strategy(Protocol):
    """How a population is scored.

    It may also have a `criterion`, `report()` and `forget()`, and these flags: `climbs` if its
    verdicts follow fitness, now or later, so that a search picks an engine that climbs; and
    `needs_behaviour` if it cannot do without behaviours.
    """

    def judge(self, pool: Pool) -> Verdict: ...


def gather(
    elders: Pool | None,
    batch: Batch,
    outcomes: Outcomes,
    *,
    evaluations: int,
    population: int,
    rng: np.random.Generator,
    facts: Facts,
) -> Pool:
    """The elders and then the children. `outcomes` may cover only the start of the batch."""
    size = len(outcomes.fitness)
    children = min(len(batch.parents), size)
    genomes, parents, members = batch.genomes, batch.parents, outcomes
    if children < len(genomes.born):
        genomes, parents = genomes[:children], parents[:children]
        members = outcomes.take(np.arange(children))
    columns, plays, score = members.columns(), np.ones(children, np.int64), np.zeros(children)
    if elders is not None:
        genomes, columns = elders.genomes + genomes, elders.joined(members)
        parents = np.concatenate((elders.parents, parents))
        plays, score = np.concatenate((elders.plays, plays)), np.concatenate((elders.score, score))
    pool = Pool(
        *columns,
        genomes=genomes,
        born=genomes.born,
        parents=parents,
        plays=plays,
        score=score,
        new=genomes.born > evaluations - size,
        evaluations=evaluations,
        population=population,
        rng=rng,
        facts=facts,
    )
    if children < size:
        again = np.arange(children, size)
        _average(pool, pool.born.searchsorted(batch.genomes.born[again]), outcomes.take(again))
    return pool


def _average(pool: Pool, rows: np.ndarray, again: Outcomes) -> None:
    """Numbers become means over all of a member's evaluations. Flags are the latest."""
    plays = pool.plays[rows]
    pool.fitness[rows] = running_mean(pool.fitness[rows], plays, again.fitness)
    pool.behaviour[rows] = running_mean(pool.behaviour[rows], plays, again.behaviour)
    pool.plays[rows], pool.solved[rows], pool.viable[rows] = plays + 1, again.solved, again.viable


def running_mean(means: np.ndarray, counts: np.ndarray, more: np.ndarray) -> np.ndarray:
    """Each row's mean over `counts` values, once it has one more."""
    return means + (1 / (counts + 1) * (more - means).T).T
