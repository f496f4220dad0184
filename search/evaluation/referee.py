"""Who is champion, and whether the task is solved. Scores play no part in either."""

import copy
from typing import NamedTuple

import numpy as np

from search.evaluation.confirmation import standard_error
from search.evaluation.examiner import TRIAL_STAGES, Examiner
from search.genomes.batch import Genomes
from search.pool import Outcomes

# Shares of the steps that the search has taken.
CHOOSING_SHARE, CONCLUDING_SHARE = 0.04, 0.08
FLUKE_SHARE = 0.2  # for apparent solvers that turn out not to be
CLEARLY = 2  # standard errors


class Assessment(NamedTuple):
    """The champion, on episodes that did not choose it."""

    fitness: float
    error: float
    success_rate: float
    info: dict[str, float]


class Referee(Examiner):
    def copy(self) -> "Referee":
        """One to stop the run with, so that going on changes nothing."""
        other = copy.copy(self)
        other.state = copy.copy(self.state)
        return other

    def review(self, genomes: Genomes, outcomes: Outcomes, before: int, steps: int) -> None:
        """Take note of a batch. `before` evaluations came earlier, and the search took `steps`.

        An apparent solver that is not confirmed loses its flag in `outcomes`.
        """
        state = self.state
        state.searched_steps = steps
        if not self.exact:
            state.episode_length = float(outcomes.steps.max())
        if state.solved_at is None:
            self._look_for_solver(genomes, outcomes, before)
        if state.guessing:
            return
        fitness = outcomes.fitness
        if not state.noisy and float(fitness.max()) <= state.fitness and state.contender is None:
            return
        if state.solved_at is not None:  # from now on only a solver may be champion
            fitness = np.where(outcomes.solved, fitness, -np.inf)
        row = int(fitness.argmax())
        untried = state.noisy and not len(state.trial) and fitness[row] > -np.inf
        if fitness[row] > state.fitness or untried:
            self._challenge(genomes[[row]].compact(), float(fitness[row]))
        self._try_contender(CHOOSING_SHARE)

    def consider(self, guess: Genomes | None, fitness: float, promising: bool, number: int) -> None:
        """Take note of the engine's guess in a noisy task, after evaluation `number`.

        Its batch had this mean `fitness`, and was `promising` if it had an apparent solver. Trials
        are dear and guesses improve, so the latest is champion unless the last one tried lost
        clearly.
        """
        state = self.state
        state.guessing = guess is not None
        if guess is None:
            return
        may_solve = state.solved_at is None and promising and self._can_afford_flukes(FLUKE_SHARE)
        if may_solve and self._solves(guess, fitness, number, 1):
            return
        if (
            state.solved_at is None
            and not len(state.trial)
            and not self._can_afford(CHOOSING_SHARE)
        ):
            self._crown(guess, fitness)
        elif state.solved_at is None and not state.doubted:
            state.holder, state.champion = state.holder or state.champion, guess
        state.contender = guess
        self._try_contender(CHOOSING_SHARE)

    def conclude(self) -> Assessment:
        """Settle the title, and assess its holder. That may show it to be a solver."""
        state = self.state
        self._try_contender(CONCLUDING_SHARE)
        assert state.champion is not None
        rows = self.replay(state.champion) if self.exact else self.assess(state.champion)
        if self.exact and state.first_solver is not None and not self.solved(rows).all():
            state.champion = state.first_solver
            rows = self.replay(state.champion)
        info = {key: float(column.mean()) for key, column in rows.info.items() if column.ndim == 1}
        error = standard_error(rows.fitness)
        fitness = float(rows.fitness.mean() if error else rows.fitness[0])
        return Assessment(fitness, error, float(self.solved(rows).mean()), info)

    def _look_for_solver(self, genomes: Genomes, outcomes: Outcomes, before: int) -> None:
        share = FLUKE_SHARE / 2 if self.state.guessing else FLUKE_SHARE  # a guess is likelier
        for row in outcomes.solved.nonzero()[0].tolist():
            solver, fitness = genomes[[row]].compact(), float(outcomes.fitness[row])
            if self._can_afford_flukes(share) and self._solves(solver, fitness, before + row + 1):
                return
            outcomes.solved[row] = False

    def _solves(self, genome: Genomes, fitness: float, number: int, *stream: int) -> bool:
        state = self.state
        if not self.confirms(genome, number, *stream):
            state.rejected += 1
            return False
        self._crown(genome, fitness)
        state.first_solver, state.solved_at = genome, number
        return True

    def _challenge(self, rival: Genomes, fitness: float) -> None:
        state = self.state
        if not state.noisy and not self.exact and self._can_afford(CHOOSING_SHARE, episodes=0):
            state.noisy = not self.repeats(rival, fitness)
        unproven = not len(state.trial) and state.solved_at is None
        by_default = unproven and fitness > state.fitness and not self._can_afford(CHOOSING_SHARE)
        if state.champion is None or not state.noisy or by_default:
            self._crown(rival, fitness)
        elif rival.born[0] != state.champion.born[0]:
            state.contender = rival

    def _crown(self, genome: Genomes, fitness: float) -> None:
        state = self.state
        state.champion, state.fitness = genome, fitness
        state.trial, state.holder, state.contender = np.empty(0), None, None

    def _try_contender(self, share: float) -> None:
        state = self.state
        rival, holder = state.contender, state.holder or state.champion
        if rival is None or holder is None or not self._can_afford(share):
            return
        state.contender = None
        trial = self.race(rival, holder)
        lead = trial - state.trial[: len(trial)]
        state.doubted = bool(lead.mean() + CLEARLY * standard_error(lead) < 0)
        if state.doubted:
            state.champion, state.holder = holder, None
        elif lead.mean() > 0 and self._may_reign(rival):
            self._crown(rival, float(trial.mean()))
            state.trial = trial

    def _may_reign(self, rival: Genomes) -> bool:
        """Once there is a solver, only a solver may."""
        if self.state.solved_at is None:
            return True
        return self._can_afford_flukes(FLUKE_SHARE) and self.confirms(rival, int(rival.born[0]))

    def _can_afford(self, share: float, episodes: int = 2 * TRIAL_STAGES[0]) -> bool:
        state = self.state
        return state.choosing_steps + episodes * state.episode_length < share * state.searched_steps

    def _can_afford_flukes(self, share: float) -> bool:
        state = self.state
        return not state.noisy or state.steps - state.choosing_steps < share * state.searched_steps
