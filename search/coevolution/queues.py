"""The two queues of minimal criterion coevolution, and one batch of their children."""

import copy
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY
from typing import Annotated, Any, NamedTuple

import numpy as np
from msgspec import Meta

from search.coevolution.trials import Accepted, Arena, Holder, Trial
from search.engines.engine import MAX_POPULATION, Engine, Population, Selection, Survival
from search.engines.proposers.mutation import Mutation, Weight
from search.errors import SearchError
from search.genomes.batch import Genomes
from search.genomes.genome import Genome
from search.optimiser.optimiser import Optimiser
from search.parts import Finite, Part, State, checked, settings
from search.pool import Facts, Pool, Verdict
from search.strategies.fitness import Fitness

MOST_ROWS = 1000  # of the history, which then keeps every other one
MUTATIONS = 4  # the stream of seeds for tasks; the lower ones are the optimiser's

Size = Annotated[int, Meta(ge=1, le=MAX_POPULATION)]
Mutate = Callable[[Any, np.random.Generator], Any]
Describe = Callable[[Any], Mapping[str, float]]


@settings
class MCC(Part):
    """The settings of a `Coevolution`. The defaults are Brant and Stanley's (2020).

    Attributes:
        agents, tasks: how many each queue holds.
        agent_batch, task_batch: how many children of each a batch has.
        resource_limit: how many agents may meet their criterion on one task; None for any number.
        power: how far a mutation moves an agent's weights, at most.
        founders: how many agents are evolved for the first tasks, which take turns.
        founder_budget: the evaluations after which the search for one of them gives up.
    """

    _: KW_ONLY
    agents: Population = 250
    tasks: Size = 50
    agent_batch: Size = 40
    task_batch: Size = 10
    resource_limit: Size | None = 5
    power: Weight = 0.1
    founders: Size = 20
    founder_budget: Annotated[int, Meta(ge=1)] = 20_000


class Turn(State):
    born: int = 0
    """The identity of the last parent."""

    def take(self, born: np.ndarray, count: int) -> np.ndarray:
        """The rows of the next parents in a queue, which begins again after its end."""
        rows = (born.searchsorted(self.born, "right") + np.arange(count)) % len(born)
        self.born = int(born[rows[-1]])
        return rows


@settings
class Queue(Survival):
    """A viable child joins the end, and the oldest leaves. Parents take turns, and have no mate."""

    def start(self, population: int, rng: np.random.Generator) -> None:
        super().start(population, rng)
        self.state = Turn()

    def select(self, pool: Pool, verdict: Verdict) -> Selection:
        return Selection(np.flatnonzero(pool.viable)[-self.population :])

    def parents(self, pool: Pool, count: int) -> np.ndarray:
        return self.state.take(pool.born, count).repeat(2).reshape(count, 2)


class Living(State):
    """What is known of a task in the queue."""

    born: int
    solver: Genomes
    """The agent by which it met its criterion."""
    figures: dict[str, float]
    used: int = 0
    """How many agents have met their criterion on it."""


class QueuesState(State, kw_only=True):
    living: list[Living] = []  # noqa: RUF012 (msgspec copies it)
    turn: Turn
    tasks_bred: int = 0
    batches: int = 0
    evaluations: int = 0
    steps: int = 0
    seconds: float = 0.0
    stride: int = 1
    """Batches from one row of the history to the next."""
    history: list[dict[str, int | float]] = []  # noqa: RUF012


class Played(NamedTuple):
    """A batch that has changed nothing yet."""

    turn: Turn
    children: list[Arena]
    agents_accepted: Accepted
    """By each task in the queue, from the newest."""
    records: list[Living | None]
    """For each child task that was solved."""
    evaluations: int
    steps: int


class Queues:
    """`begin`, and then `play` and `admit` each batch."""

    def __init__(
        self,
        mcc: MCC,
        first: Sequence[Arena],
        mutate: Mutate,
        describe: Describe | None,
        seed: int,
    ) -> None:
        self.mcc, self.first, self.mutate, self.describe = mcc, first, mutate, describe
        self.seed, self.state = seed, QueuesState(turn=Turn())
        self.arenas: list[Arena] = []
        """The tasks of `state.living`, oldest first."""
        self.optimiser = self._optimiser([])

    @property
    def agents(self) -> Genomes:
        assert self.optimiser.pool is not None
        return self.optimiser.pool.genomes

    def begin(self, founders: Sequence[Genome], hold: Holder) -> None:
        """Fill the queues with the first tasks, and the founders and their first children."""
        self.optimiser = self._optimiser(founders)
        agents, arenas = self.optimiser.ask()[: len(founders)], [*map(copy.copy, self.first)]
        trials = hold([Trial(agents, [arena], [1]) for arena in arenas])
        self._admit_tasks(arenas, self._records(agents, arenas, trials))
        if not self.arenas:
            raise SearchError("no agent solves any of the first tasks: begin with easier ones")
        self._admit_agents(*hold([self._trial_of_agents()]))
        self.state.history.append(self.figures())

    def play(self, hold: Holder) -> Played:
        """Breed both kinds of children, and try each on the other kind's queue."""
        state, turn = self.state, copy.copy(self.state.turn)
        rng = np.random.default_rng([self.seed, MUTATIONS, state.batches])
        rows = turn.take(np.array([task.born for task in state.living]), self.mcc.task_batch)
        children = [self._child(self.arenas[row], rng) for row in rows]
        agents = self.agents[::-1]  # the newest are likeliest to solve a new task
        trials = hold([self._trial_of_agents(), *(Trial(agents, [each], [1]) for each in children)])
        records = self._records(agents, children, trials[1:])
        evaluations, steps = sum(t.evaluations for t in trials), sum(t.steps for t in trials)
        return Played(turn, children, trials[0], records, evaluations, steps)

    def admit(self, played: Played) -> None:
        """Let the viable children join their queues."""
        state = self.state
        self._admit_agents(played.agents_accepted)
        self._admit_tasks(played.children, played.records)
        state.turn, state.batches = played.turn, state.batches + 1
        state.evaluations += played.evaluations
        state.steps += played.steps
        if state.batches % state.stride == 0:
            state.history.append(self.figures())
        if len(state.history) > MOST_ROWS:
            state.history, state.stride = state.history[::2], 2 * state.stride

    def figures(self) -> dict[str, float]:
        """A row of the history."""
        state = self.state
        row: dict[str, float] = {
            "batches": state.batches,
            "evaluations": state.evaluations,
            "steps": state.steps,
            "agents": len(self.agents),
            "tasks": len(state.living),
            "links": float(self.agents.links.mean()),
        }
        for name in dict.fromkeys(name for task in state.living for name in task.figures):
            values = [task.figures[name] for task in state.living if name in task.figures]
            row |= {f"mean_{name}": statistics.fmean(values), f"max_{name}": max(values)}
        return row

    def close(self) -> None:
        """Close the environments. They are made again when they are needed."""
        for arena in (*self.first, *self.arenas):
            arena.close()

    def _optimiser(self, founders: Sequence[Genome]) -> Optimiser:
        evaluator, mcc = self.first[0].evaluator, self.mcc
        inputs, outputs, _ = evaluator.policies.shape
        facts = Facts(input_scale=evaluator.facts(noisy=False).input_scale)
        mutation = Mutation(population=mcc.agents, batch=mcc.agent_batch, power=mcc.power)
        engine = Engine(mutation, Queue())
        return Optimiser(
            inputs, outputs, Fitness(), engine, self.seed, start_from=founders, facts=facts
        )

    def _child(self, parent: Arena, rng: np.random.Generator) -> Arena:
        task = self.mutate(copy.deepcopy(parent.task), rng)  # which may change it in place
        if task is None:
            raise SearchError("mutate must return the new task, but it returned None")
        return Arena(task, parent.make_env, parent.solved)

    def _trial_of_agents(self) -> Trial:
        """The newest tasks come first. They fill up early, and need not be played from then on."""
        children, limit = self.optimiser.ask(), self.mcc.resource_limit
        places = [limit - task.used if limit else len(children) for task in self.state.living]
        return Trial(children, self.arenas[::-1], places[::-1])

    def _records(
        self, agents: Genomes, arenas: Sequence[Arena], trials: Sequence[Accepted]
    ) -> list[Living | None]:
        records: list[Living | None] = [None] * len(arenas)
        for place, (arena, trial) in enumerate(zip(arenas, trials, strict=True)):
            if rows := trial.rows[0]:
                born, solver = self.state.tasks_bred + place + 1, agents[rows].compact()
                records[place] = Living(born, solver, self._described(arena.task))
        return records

    def _admit_agents(self, accepted: Accepted) -> None:
        viable = np.zeros(len(self.optimiser.ask()), bool)
        for task, rows in zip(self.state.living[::-1], accepted.rows, strict=True):
            task.used += len(rows)
            viable[rows] = True
        self.optimiser.tell(viable, viable=viable)

    def _admit_tasks(self, arenas: Sequence[Arena], records: Sequence[Living | None]) -> None:
        state, size = self.state, self.mcc.tasks
        state.tasks_bred += len(arenas)
        for arena, record in zip(arenas, records, strict=True):
            if record is None:
                arena.close()
            else:
                state.living.append(record)
                self.arenas.append(arena)
        for arena in self.arenas[:-size]:
            arena.close()
        state.living, self.arenas = state.living[-size:], self.arenas[-size:]

    def _described(self, task: Any) -> dict[str, float]:
        figures = self.describe(task) if self.describe else {}
        if not isinstance(figures, Mapping):
            raise SearchError(f"describe must return a dict of numbers, not {figures!r:.60}")
        return {str(name): checked(str(name), value, Finite) for name, value in figures.items()}
