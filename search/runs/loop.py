"""The one loop: ask the optimiser, evaluate, show the referee, tell."""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from msgspec.structs import replace

from search.environments.survey import Fingerprint, Survey
from search.evaluation.episodes import Episodes
from search.evaluation.evaluator import Evaluator
from search.evaluation.referee import Referee
from search.evaluation.resume_check import check_same_task
from search.genomes.batch import Genomes
from search.optimiser.optimiser import Optimiser
from search.parts import State
from search.pool import SUCCESS_RATE, Facts, Outcomes, Pool, Trajectory, check_behaviour_size
from search.runs.budget import Budget, Spent
from search.runs.history import History
from search.storage.checkpoint import Checkpoint

SLICE_SECONDS = 0.5  # a longer batch is evaluated in slices, so that it can be interrupted


class LoopState(State, kw_only=True):
    rng: np.random.Generator
    history: History
    fingerprint: Fingerprint = None
    """The survey's."""
    seeds: list[int] = []  # noqa: RUF012 (msgspec copies it)
    """Of the batch's episodes."""
    measured: Outcomes | None = None
    """The batch so far. It waits here when a run stops, so that going on changes nothing."""
    trajectories: list[Trajectory] = []  # noqa: RUF012
    """Those of it that the optimiser asked for."""
    behaviour_is_observation: bool = False
    searched_steps: int = 0
    steps_taken: int = 0
    """Those, the referee's, and what stopping and going on has cost."""
    longest_evaluation: int = 0
    seconds: float = 0.0


class Loop:
    def __init__(self, evaluator: Evaluator, optimiser: Optimiser, survey: Survey | None) -> None:
        """`survey` is None if the state will come from a checkpoint."""
        self.evaluator, self.optimiser = evaluator, optimiser
        self.referee = Referee(evaluator, optimiser.seed, noisy=survey is None or survey.noisy)
        self.state = LoopState(
            rng=np.random.default_rng(optimiser.seed).spawn(3)[-1],  # the optimiser has the others
            history=History(next_row=optimiser.engine.rule.turnover()),
            fingerprint=survey.fingerprint if survey else None,
            searched_steps=evaluator.environment.surveyor.steps_taken,
        )
        self.torn = False
        """Whether an exception left the state half changed."""
        self._seconds_each: float | None = None
        self._steps_counted = 0

    def advance(self, budget: Budget) -> None:
        """Take a batch from `ask` to `tell`. If it is long, evaluate only its next slice."""
        state, optimiser, referee = self.state, self.optimiser, self.referee
        began, before = time.perf_counter(), optimiser.evaluations
        self.torn = True
        if optimiser.state.asked is None:
            episodes = optimiser.batch.repeats * self.evaluator.episodes
            state.seeds = self.evaluator.draw_seeds(state.rng, episodes)
        genomes = optimiser.ask()
        error = self._evaluate(genomes, budget)
        outcomes = state.measured
        if outcomes is not None and len(outcomes) == len(genomes):
            self.torn, promising = True, bool(np.count_nonzero(outcomes.solved))
            referee.review(genomes, outcomes, before, state.searched_steps)
            restarts = optimiser.state.restarts
            optimiser.tell(outcomes, observations=state.trajectories, facts=self._new_facts())
            state.measured, state.trajectories = None, []
            if referee.state.noisy:
                fitness = float(outcomes.fitness.mean())
                referee.consider(optimiser.guess, fitness, promising, optimiser.evaluations)
            self._add_to_history(restarted=optimiser.state.restarts > restarts)
            self.torn = False
        state.seconds += time.perf_counter() - began
        if error is not None:
            raise error

    def restore(self, stored: Checkpoint) -> None:
        """Go on from a checkpoint, if it is of this same task."""
        uncounted = self.evaluator.steps_taken - self._steps_counted
        self.optimiser.restore(stored)
        stored.restore(self._own_parts())
        self.state.steps_taken += uncounted
        solver = self.referee.state.first_solver
        check_same_task(self.evaluator, self.state.fingerprint, solver, stored.path.parent)

    def parts(self) -> dict[str, object]:
        """Everything that has state, by the name under which a checkpoint stores it."""
        return self.optimiser.parts() | self._own_parts()

    def _own_parts(self) -> dict[str, object]:
        self._count_steps()
        measures = list(vars(self.evaluator.measures).values())  # a callable object may have some
        own = {"loop": self, "referee": self.referee, "evaluator": self.evaluator}
        return own | {"measures": measures}

    @property
    def evaluations(self) -> int:
        told, measured = self.optimiser.state.evaluations, self.state.measured
        return told if measured is None else told + len(measured)

    @property
    def spent(self) -> Spent:
        """What counts against a budget."""
        steps = self.state.searched_steps + self.referee.state.steps
        return Spent(self.evaluations, steps, self.state.seconds)

    @property
    def steps_taken(self) -> int:
        self._count_steps()
        return self.state.steps_taken

    @property
    def between_batches(self) -> bool:
        return self.state.measured is None

    def has_more(self, budget: Budget) -> bool:
        solved = self.referee.state.solved_at is not None
        if budget.stop_when_solved and solved and self.between_batches:
            return False
        return budget.allows(self.spent) or not self.evaluations

    def _evaluate(self, batch: Genomes, budget: Budget) -> Exception | None:
        """Add a slice of the batch to `measured`. Where the slices fall changes no result."""
        self.torn = False
        state, began, spent = self.state, time.perf_counter(), self.spent
        whole, done = len(batch), len(state.measured or ())
        size = self._slice_size(budget, spent, whole - done)
        recorded = max(self.optimiser.batch.recorded - done, 0)
        if recorded and self.evaluator.backend.sliceable:
            size = min(size, recorded)
        genomes = batch if size == whole else batch[done : done + size]
        rows, error = self.evaluator.evaluate(genomes, state.seeds, recorded > 0)
        self._seconds_each = (time.perf_counter() - began) / size
        if rows is not None:
            self._take(rows, budget, spent, recorded)
        return error

    def _slice_size(self, budget: Budget, spent: Spent, left: int) -> int:
        state, backend = self.state, self.evaluator.backend
        size = left
        if budget.steps is not None:
            size = (budget.steps - spent.steps) // (state.longest_evaluation or budget.steps)
        if self._seconds_each is None:
            size = 1
        else:
            seconds = min(SLICE_SECONDS, (budget.seconds or math.inf) - spent.seconds)
            size = min(size, int(seconds / self._seconds_each))
        size = max(size, -(-backend.width // len(state.seeds))) if backend.sliceable else left
        if budget.evaluations is not None:
            size = min(size, budget.evaluations - spent.evaluations)
        return min(size, left)

    def _take(self, rows: Episodes, budget: Budget, spent: Spent, recorded: int) -> None:
        """Add these episodes to the batch so far."""
        state, each = self.state, len(self.state.seeds)
        outcomes = rows.averaged(each, self.evaluator.threshold)
        if self.referee.state.noisy:
            solved = rows.averaged(1, self.evaluator.threshold).solved[: len(outcomes) * each]
            outcomes.info = outcomes.info | {SUCCESS_RATE: solved.reshape(-1, each).mean(1)}
        known = self.optimiser.state.pool if state.measured is None else state.measured
        if known is not None:
            check_behaviour_size(known.behaviour.shape[1], outcomes.behaviour.shape[1])
        if budget.steps is not None:
            outcomes = self._within(budget.steps - spent.steps, outcomes, rows)
        size = len(outcomes)
        self.torn = True
        for row in range(min(size, recorded)):  # one episode each, taking the seeds in turn
            episode = row * each + (spent.evaluations + row) % each
            state.trajectories.append(self.evaluator.trajectory(rows, episode))
        state.history.note(outcomes, spent.evaluations)
        state.searched_steps += sum(rows.steps[: size * each].tolist()) + rows.idle_steps
        state.behaviour_is_observation = rows.behaviour_is_observation
        state.measured = outcomes if state.measured is None else state.measured + outcomes
        self.torn = False

    def _within(self, steps_left: int, outcomes: Outcomes, rows: Episodes) -> Outcomes:
        """The run ends at the evaluation that spends the budget."""
        state, each = self.state, len(self.state.seeds)
        steps = rows.steps[: len(outcomes) * each].reshape(-1, each).sum(1)
        steps = steps[: steps.cumsum().searchsorted(steps_left) + 1]
        state.longest_evaluation = max(state.longest_evaluation, int(steps.max()))
        return outcomes.take(np.arange(len(steps)))

    def _new_facts(self) -> Facts | None:
        optimiser, noisy = self.optimiser.state, self.referee.state.noisy
        stated = not self.state.behaviour_is_observation
        known, scaling = optimiser.facts, optimiser.scaling
        units = scaling.unit if scaling and not stated else None
        same = (known.noisy, known.has_behaviour) == (noisy, stated)
        if optimiser.evaluations and same and known.behaviour_units is units:
            return None
        return replace(self.evaluator.facts(noisy), has_behaviour=stated, behaviour_units=units)

    def _add_to_history(self, restarted: bool) -> None:
        """Rows count from an attempt's start, so that they do not depend on earlier attempts."""
        history, pool = self.state.history, self.optimiser.state.pool
        rule = self.optimiser.engine.rule
        turnover = rule.turnover()
        assert pool is not None
        history.count_viable(self.optimiser.viable)
        if (late := pool.evaluations - history.next_row) >= 0:
            history.add(self.figures(rule.survivors(pool)(), self.referee))
            history.next_row += (late // turnover + 1) * turnover
        if restarted:
            history.next_row, history.judged, history.viable = pool.evaluations + turnover, 0, 0

    def _count_steps(self) -> None:
        taken = self.evaluator.steps_taken
        self.state.steps_taken += taken - self._steps_counted
        self._steps_counted = taken

    def champion(self) -> Genomes | None:
        """The best so far, found without playing an episode."""
        referee, measured = self.referee.state, self.state.measured
        if measured is None or self.optimiser.state.asked is None:
            return referee.champion
        row = int(measured.fitness.argmax())
        beaten = (
            not referee.noisy and not referee.solved_at and measured.fitness[row] > referee.fitness
        )
        return self.optimiser.ask()[[row]] if beaten or not referee.champion else referee.champion

    def standing(self) -> tuple[Callable[[], Pool], Referee]:
        """What gives the pool, and a copy of the referee, as if the run ended here."""
        optimiser, referee = self.optimiser, self.referee.copy()
        if (measured := self.state.measured) is not None:
            outcomes = measured.take(np.arange(len(measured)))  # a copy, for the referee to mark
            before, steps = optimiser.evaluations, self.state.searched_steps
            referee.review(optimiser.ask(), outcomes, before, steps)
        if optimiser.state.pool is not None:
            return optimiser.engine.rule.survivors(optimiser.state.pool), referee
        unjudged = optimiser.pool_with(outcomes)
        return lambda: unjudged, referee

    def figures(self, pool: Pool, referee: Referee) -> dict[str, Any]:
        """A row of the history."""
        state, size = self.state, len(pool)
        unjudged = None if state.measured is None else state.measured.viable
        mean_fitness = float(np.add.reduce(pool.fitness)) / size
        return {
            "evaluations": self.evaluations,
            "steps": state.searched_steps + referee.state.steps,
            "best_fitness": state.history.best_fitness,
            "champion_fitness": referee.state.fitness,
            "mean_fitness": min(mean_fitness, float(pool.fitness.max())),
            "viable": state.history.viable_share(unjudged),
            "links": int(pool.genomes.links.sum()) / size,
            **self.optimiser.report(),
        }
