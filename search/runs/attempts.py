"""An attempt that is run ahead of its turn, and how a search takes it over.

Where an attempt depends on its number alone, it can run as a search of its own that counts from 0.
When its turn comes, the search takes over that state, and adds what came before to every count.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from search.engines import SteadyState
from search.evaluation.fused import Fused
from search.evaluation.referee import RefereeState
from search.optimiser.optimiser import Optimiser, OptimiserState
from search.parts import is_ours
from search.runs.budget import Budget, Spent
from search.runs.history import History
from search.runs.loop import Loop
from search.runs.setup import Setup
from search.storage import attributes
from search.storage.catalogue import own_code
from search.storage.codec import Codec

ENDLESS = Budget()


def are_independent(setup: Setup, loop: Loop) -> bool:
    """Whether nothing passes from one attempt to the next, and none of the user's code runs."""
    optimiser, evaluator = loop.optimiser, setup.evaluator
    return (
        type(optimiser) is Optimiser
        and isinstance(optimiser.engine, SteadyState)
        and optimiser.engine.patience > 0
        and is_ours(optimiser.strategy)
        and getattr(optimiser.strategy, "forgets_all", False)
        and optimiser.state.statistics is None
        and evaluator.environment.deterministic
        and isinstance(evaluator.backend, Fused)
        and not own_code(setup.settings | {"environment": None})
    )


class Job(NamedTuple):
    number: int
    solved: bool
    """Whether there is a solver already, so that only solvers can become champion."""
    most_evaluations: float


class Report(NamedTuple):
    """An attempt as far as it got, in the form of a checkpoint."""

    job: Job
    spent: Spent
    states: dict[str, Any]
    arrays: dict[str, np.ndarray]


class Attempt:
    """One attempt, as a search of its own."""

    def __init__(self, setup: Setup, job: Job) -> None:
        self.job, self.loop = job, setup.fresh_loop()
        self.loop.optimiser.begin_attempt(job.number)
        self.loop.state.history.most_points = math.inf  # which of them count is not yet known
        earlier_steps = self.loop.steps_taken  # of other attempts, on the same evaluator
        self.loop.state.steps_taken -= earlier_steps
        self.loop.referee.state.solved_at = 0 if job.solved else None

    def advance(self) -> bool:
        """Run a batch, and say whether there should be another."""
        loop, job = self.loop, self.job
        loop.advance(ENDLESS)
        while not loop.between_batches:
            loop.advance(ENDLESS)
        found = not job.solved and loop.referee.state.solved_at is not None
        fits = loop.evaluations + loop.optimiser.population < job.most_evaluations
        return fits and not found and loop.optimiser.state.restarts == job.number

    def report(self) -> Report:
        codec = Codec({})
        states = {
            name: attributes.state_of(part, codec) for name, part in self.loop.parts().items()
        }
        return Report(self.job, self.loop.spent, states, codec.arrays)


def take_over(loop: Loop, report: Report) -> None:
    """Bring a loop that stands at the start of this attempt to where the report ends."""
    parts, codec = loop.parts(), Codec(report.arrays)
    spent, earlier = loop.spent, loop.state
    optimiser, referee = loop.optimiser.state, loop.referee.state
    loop.torn = True
    for name, part in parts.items():
        attributes.restore(part, report.states[name], codec)
    state, solver_at = loop.state, loop.referee.state.solved_at or math.inf
    state.history = _joined(earlier.history, state.history, spent, referee.fitness, solver_at)
    _add_optimiser(loop.optimiser.state, optimiser)
    _add_referee(loop.referee.state, referee, spent.evaluations)
    state.searched_steps += earlier.searched_steps
    state.steps_taken += earlier.steps_taken
    state.seconds, state.longest_evaluation = earlier.seconds, earlier.longest_evaluation
    loop.torn = False


def _joined(
    history: History, later: History, spent: Spent, champion_fitness: float, solver_at: float
) -> History:
    """The earlier champion stands until it is beaten, or until there is a first solver."""
    for values in zip(*later.columns.values(), strict=True):
        row = dict(zip(later.columns, values, strict=True))
        if row["evaluations"] < solver_at:
            row["champion_fitness"] = max(row["champion_fitness"], champion_fitness)
        row["best_fitness"] = max(row["best_fitness"], history.best_fitness)
        row["evaluations"] += spent.evaluations
        row["steps"] += spent.steps
        history.add(row)
    history.sample(later.points.rows, spent.evaluations)
    history.best_fitness = max(history.best_fitness, later.best_fitness)
    history.judged, history.viable = later.judged, later.viable
    history.next_row = later.next_row + spent.evaluations
    return history


def _add_optimiser(state: OptimiserState, earlier: OptimiserState) -> None:
    pool, before = state.pool, earlier.evaluations
    assert pool is not None and state.best is not None
    state.evaluations = pool.evaluations = state.evaluations + before
    pool.born, pool.parents = _shifted(pool.born, before), _shifted(pool.parents, before)
    pool.genomes, state.best = (
        pool.genomes.named(pool.born),
        state.best.named(state.best.born + before),
    )
    if earlier.best_fitness >= state.best_fitness:
        state.best, state.best_fitness = earlier.best, earlier.best_fitness
    if state.descent is not None and earlier.descent is not None:
        rows = state.descent.rows
        for name in ("born", "parent", "mate"):
            rows[name] = _shifted(rows[name], before)
        earlier.descent.add(rows)
        state.descent = earlier.descent


def _add_referee(state: RefereeState, earlier: RefereeState, before: int) -> None:
    if state.champion is not None:
        state.champion = state.champion.named(state.champion.born + before)
    if state.solved_at and state.first_solver is not None:
        state.solved_at += before
        state.first_solver = state.first_solver.named(state.first_solver.born + before)
    else:
        state.solved_at, state.first_solver = earlier.solved_at, earlier.first_solver
        if earlier.fitness >= state.fitness:
            state.champion, state.fitness = earlier.champion, earlier.fitness
    state.steps += earlier.steps
    state.rejected += earlier.rejected


def _shifted(born: np.ndarray, before: int) -> np.ndarray:
    """0 stands for nobody."""
    return np.where(born > 0, born + before, 0)
