"""The one loop: ask the optimiser, evaluate, show the referee, tell."""

import math
import time
from typing import Any

import numpy as np
from msgspec.structs import replace

from search.environments.survey import Survey
from search.evaluation.episodes import Episodes
from search.evaluation.evaluator import Evaluator
from search.evaluation.referee import Referee
from search.evaluation.senses import WATCHED, Senses
from search.genomes.batch import Genomes
from search.genomes.scaling import Scaling
from search.optimiser.ask_tell import Optimiser
from search.parts import State
from search.pool import Outcomes, Pool, check_behaviour_size
from search.runs.budget import Budget, Spent
from search.runs.history import History
from search.storage.checkpoint import Checkpoint

SLICE_SECONDS = 0.5  # a longer batch is evaluated in slices, so that it can be interrupted


class LoopState(State, kw_only=True):
    rng: np.random.Generator
    history: History
    survey: Survey | None = None
    senses: Senses | None = None
    """None if inputs are not scaled."""
    seeds: list[int] = []  # noqa: RUF012 (msgspec copies it)
    """The batch's episodes."""
    watching: bool = False
    measured: Outcomes | None = None
    """The batch so far. It waits here when a run stops, so that going on changes nothing."""
    behaviour_is_observation: bool = False
    searched_steps: int = 0
    steps_taken: int = 0
    """Those, the referee's, and what stopping and going on has cost."""
    longest_evaluation: int = 0
    seconds: float = 0.0


class Loop:
    def __init__(self, evaluator: Evaluator, optimiser: Optimiser) -> None:
        self.evaluator, self.optimiser = evaluator, optimiser
        self.referee = Referee(evaluator, optimiser.seed, noisy=True)
        rng = np.random.default_rng(optimiser.seed).spawn(3)[-1]  # the others are the optimiser's
        self.state = LoopState(rng=rng, history=History())
        self.torn = False
        """Whether an exception left the state half changed."""
        self._seconds_each: float | None = None
        self._steps_counted = 0

    def begin(self, founders: Genomes | None) -> None:
        """Prepare a fresh run, from a survey of the environment."""
        state, optimiser, environment = self.state, self.optimiser, self.evaluator.environment
        state.survey, seen = environment.surveyed
        state.searched_steps = environment.surveyor.steps_taken
        self.referee.state.noisy = state.survey.noisy
        optimiser.state.facts = self.evaluator.facts(state.survey.noisy)
        declared = environment.declared.get("input_scale")
        if optimiser.engine.scale_inputs and declared:
            centre, unit = (np.full(optimiser.shape.inputs, number) for number in declared)
            optimiser.state.scaling = Scaling(centre, unit)
        elif optimiser.engine.scale_inputs and seen:
            state.senses = Senses.blank(optimiser.shape.inputs)
            for observations in seen:
                state.senses.add(observations)
            optimiser.state.scaling = state.senses.scaling()
        optimiser.begin_with(founders)

    def restore(self, stored: Checkpoint) -> None:
        """Go on from a checkpoint, if it is of this same task."""
        environment = self.evaluator.environment
        survey = stored.read("loop", LoopState).survey
        environment.check_repeats(survey or environment.surveyed[0], "resumed")
        if survey is not None:
            environment.check_is(survey, f"is not the task of {stored.path.parent}")
        uncounted = self.evaluator.steps_taken - self._steps_counted
        stored.restore(self.parts())
        self.state.steps_taken += uncounted
        if survey is None and self.optimiser.pool is None:  # format 1 kept them in the pool
            self.optimiser.state.facts = self.evaluator.facts(self.referee.state.noisy)

    def parts(self) -> dict[str, object]:
        """Everything that has state, by the name under which a checkpoint stores it."""
        self._count_steps()
        measures = list(vars(self.evaluator.measures).values())  # a callable object may have some
        own = {"loop": self, "referee": self.referee, "measures": measures}
        return self.optimiser.parts() | own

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

    def advance(self, budget: Budget) -> None:
        """Evaluate a batch, or a slice of one. Where the slices fall changes no result."""
        state, began, spent = self.state, time.perf_counter(), self.spent
        batch = self._batch()
        whole, done = len(batch), len(state.measured or ())
        size = self._slice_size(budget, spent, whole - done)
        record = state.watching and done < WATCHED
        if record and self.evaluator.backend.sliceable:
            size = min(size, WATCHED - done)
        genomes = batch if size == whole else batch[done : done + size]
        rows, error = self.evaluator.evaluate(genomes, state.seeds, record)
        self._seconds_each = (time.perf_counter() - began) / size
        if rows is not None:
            measured = self._take(rows, budget, spent, record)
            if len(measured) == whole:
                self._select(batch, measured)
        state.seconds += time.perf_counter() - began
        if error is not None:
            raise error

    def _batch(self) -> Genomes:
        state = self.state
        if self.optimiser.state.asked is not None:
            return self.optimiser.ask()
        self.torn = True
        batch = self.optimiser.ask()
        repeats = self.optimiser.engine.repeats if self.referee.state.noisy else 1
        state.seeds = self.evaluator.draw_seeds(state.rng, repeats * self.evaluator.episodes)
        state.watching = bool(state.senses and state.searched_steps >= state.senses.next_watch)
        self.torn = False
        return batch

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

    def _take(self, rows: Episodes, budget: Budget, spent: Spent, watched: bool) -> Outcomes:
        """Add these episodes to the batch so far, and return that."""
        state, each = self.state, len(self.state.seeds)
        outcomes = rows.averaged(each, self.evaluator.threshold)
        known = self.optimiser.state.pool if state.measured is None else state.measured
        if known is not None:
            check_behaviour_size(known.behaviour.shape[1], outcomes.behaviour.shape[1])
        if budget.steps is not None:
            outcomes = self._within(budget.steps - spent.steps, outcomes, rows)
        size = len(outcomes)
        self.torn = True
        if watched and state.senses is not None:
            episodes = rows.each()
            for row in range(min(size, WATCHED)):  # one episode each, taking the seeds in turn
                episode = episodes[row * each + (spent.evaluations + row) % each]
                state.senses.add(self.evaluator.flat_path(episode))
        state.history.sample(outcomes, spent.evaluations)
        state.searched_steps += int(rows.steps[: size * each].sum()) + rows.idle_steps
        state.behaviour_is_observation = rows.behaviour_is_observation
        state.measured = outcomes if state.measured is None else state.measured + outcomes
        self.torn = False
        return state.measured

    def _within(self, steps_left: int, outcomes: Outcomes, rows: Episodes) -> Outcomes:
        """The run ends at the evaluation that spends the budget."""
        state, each = self.state, len(self.state.seeds)
        steps = rows.steps[: len(outcomes) * each].reshape(-1, each).sum(1)
        steps = steps[: steps.cumsum().searchsorted(steps_left) + 1]
        state.longest_evaluation = max(state.longest_evaluation, int(steps.max()))
        return outcomes.take(np.arange(len(steps)))

    def _select(self, batch: Genomes, outcomes: Outcomes) -> None:
        state, optimiser, referee = self.state, self.optimiser, self.referee
        self.torn = True
        promising = int(np.count_nonzero(outcomes.solved)) > 0
        referee.review(batch, outcomes, optimiser.evaluations, state.searched_steps)
        self._update_facts()
        state.history.count_viable(optimiser.select(outcomes))
        state.measured, evaluations = None, optimiser.evaluations
        if referee.state.noisy:
            fitness = float(outcomes.fitness.mean())
            referee.consider(optimiser.guess(), fitness, promising, evaluations)
        turnover = optimiser.population if optimiser.engine.overlapping else 1
        if evaluations // turnover > state.history.evaluations // turnover:
            assert optimiser.state.pool is not None
            state.history.add(self.figures(optimiser.state.pool, referee))
        self.torn = False

    def _update_facts(self) -> None:
        state, optimiser = self.state, self.optimiser.state
        if self.referee.state.noisy != optimiser.facts.noisy:
            optimiser.facts = replace(optimiser.facts, noisy=self.referee.state.noisy)
        if state.watching and state.senses is not None:
            state.senses.rest(state.searched_steps)
            optimiser.scaling = state.senses.scaling()
            optimiser.facts = replace(optimiser.facts, whitening=state.senses.whitening())
            if state.behaviour_is_observation:
                optimiser.facts = replace(optimiser.facts, behaviour_units=optimiser.scaling.unit)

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

    def standing(self) -> tuple[Pool, Referee]:
        """The pool, and a copy of the referee, as they would be if the run ended here."""
        optimiser, referee = self.optimiser, self.referee.copy()
        if (measured := self.state.measured) is None:
            assert optimiser.pool is not None
            return optimiser.pool, referee
        outcomes = measured.take(np.arange(len(measured)))  # a copy, for the referee to mark
        referee.review(optimiser.ask(), outcomes, optimiser.evaluations, self.state.searched_steps)
        return optimiser.pool or optimiser.gathered(outcomes), referee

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
            "mean_fitness": min(mean_fitness, state.history.best_fitness),
            "viable": state.history.viable_share(unjudged),
            "links": int(pool.genomes.links.sum()) / size,
            **self.optimiser.report(),
        }
