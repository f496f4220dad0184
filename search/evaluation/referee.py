"""What a genome is worth: who is champion, and whether the task is solved.

The referee plays episodes of its own to find out, within a small share of the search's steps. It
looks at fitness and success, and never at a strategy's score.
"""

import copy
import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from search.evaluation.backend import Backend
from search.evaluation.episodes import UNSTATED, Episodes
from search.evaluation.evaluator import Evaluator
from search.genomes.batch import Genomes
from search.parts import State
from search.pool import Outcomes

CONFIRM, TRY, ASSESS = range(1, 4)  # separate streams of seeds

# Shares of the steps that the search has taken.
CHOOSING_SHARE, CONCLUDING_SHARE = 0.04, 0.08  # for all trials, during a search and at its end
CHECKING_SHARE = 0.02  # up to which a champion without a rival plays on
FLUKE_SHARE = 0.2  # for apparent solvers that turn out not to be
TRIAL_SHARE, ASSESSING_SHARE = 0.01, 0.02  # for one trial, and for the final fitness
FREE_STEPS = 1000  # which a short search may spend on each of those two

# Episodes are played in stages, so that a loser or a fluke is found out cheaply.
TRIAL_STAGES = (4, 16, 64, 256, 1000)
CONFIRMING_STAGES = (4, 8, 16, 32, 64, 100)
FEWEST_ASSESSED, FEWEST_IF_SOLVED = 8, 32
FEWEST_IF_ALIKE = 16  # confirm a solver, in a task that has shown no noise
EPISODES_PER_FAILURE = 25  # a solver may fail once, and once more in every so many episodes
CLEARLY = 2  # standard errors
UNTRIED = np.empty(0)


class RefereeState(State):
    noisy: bool
    """Whether a genome's fitness has been seen to depend on the episode."""
    champion: Genomes | None = None
    holder: Genomes | None = None
    """The winner of the trials, while an untried guess is champion in its place."""
    fitness: float = -math.inf
    """The winner's: the mean of its trial, or until it has one, what it scored."""
    trial: np.ndarray = msgspec.field(default_factory=UNTRIED.copy)
    """The winner's fitness in the episodes that every rival plays."""
    contender: Genomes | None = None
    """The latest rival to await a trial."""
    guessing: bool = False
    """Whether the rivals are the engine's guesses, such as a distribution's mean."""
    doubted: bool = False
    """Whether the last rival lost clearly."""
    first_solver: Genomes | None = None
    solved_at: int | None = None
    rejected: int = 0
    """How many apparent solvers failed to be confirmed."""
    steps: int = 0
    """All that the referee has played."""
    choosing_steps: int = 0
    """Those of them that were trials."""
    searched_steps: int = 0
    episode_length: float = 1.0


class Assessment(NamedTuple):
    """The champion's figures, from episodes that did not choose it."""

    fitness: float
    error: float
    success_rate: float
    info: dict[str, float]


class Referee:
    """Call `review` for each batch, `consider` for the engine's guess, and `conclude` to end."""

    def __init__(self, evaluator: Evaluator, seed: int, noisy: bool) -> None:
        self.evaluator, self.seed = evaluator, seed
        self.state = RefereeState(noisy)
        self.exact = evaluator.environment.seedless
        """Whether the task declares that one episode says everything."""

    def copy(self) -> Referee:
        """One to conclude with, so that the search can go on as if it had not stopped."""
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
        if state.solved_at is not None:  # from now on only a solver may be champion
            fitness = np.where(outcomes.solved, fitness, -np.inf)
        row = int(fitness.argmax())
        untried = state.noisy and not len(state.trial) and fitness[row] > -np.inf
        if fitness[row] > state.fitness or untried:
            self._challenge(genomes[[row]].compact(), float(fitness[row]))
        if state.contender is not None:
            self._try_contender(CHOOSING_SHARE)
        elif not self.exact:
            self._check_champion()

    def consider(self, guess: Genomes | None, fitness: float, promising: bool, number: int) -> None:
        """Take note of the engine's guess in a noisy task, after evaluation `number`.

        Its batch had this mean `fitness`, and was `promising` if it had an apparent solver. Trials
        are dear and guesses improve, so the latest is champion unless the last one tried lost
        clearly, and its batch is still behind.
        """
        state = self.state
        state.guessing = guess is not None
        if guess is None:
            return
        unsolved = state.solved_at is None
        may_solve = unsolved and promising and self._can_afford_flukes(FLUKE_SHARE)
        if may_solve and self._solves(guess, fitness, number, 1):
            return
        if unsolved and not len(state.trial) and not self._can_afford(CHOOSING_SHARE):
            self._make_champion(guess, fitness)
        elif unsolved and (not state.doubted or fitness > state.fitness):
            state.holder, state.champion = state.holder or state.champion, guess
        state.contender = guess
        self._try_contender(CHOOSING_SHARE)

    def conclude(self) -> Assessment:
        """Settle who is champion, and assess it. That may show it to be a solver."""
        state = self.state
        self._try_contender(CONCLUDING_SHARE)
        assert state.champion is not None
        rows = self._replay(state.champion) if self.exact else self._assess(state.champion)
        if self.exact and state.first_solver is not None and not self._solved(rows).all():
            state.champion = state.first_solver
            rows = self._replay(state.champion)
        info = {key: float(column.mean()) for key, column in rows.info.items() if column.ndim == 1}
        error = standard_error(rows.fitness)
        fitness = float(rows.fitness.mean() if error else rows.fitness[0])
        return Assessment(fitness, error, float(self._solved(rows).mean()), info)

    # Solvers

    def _look_for_solver(self, genomes: Genomes, outcomes: Outcomes, before: int) -> None:
        share = FLUKE_SHARE / 2 if self.state.guessing else FLUKE_SHARE  # a guess is likelier
        for row in outcomes.solved.nonzero()[0].tolist():
            solver, fitness = genomes[[row]].compact(), float(outcomes.fitness[row])
            if self._can_afford_flukes(share) and self._solves(solver, fitness, before + row + 1):
                return
            outcomes.solved[row] = False

    def _solves(self, genome: Genomes, fitness: float, number: int, *stream: int) -> bool:
        """Try to confirm the first solver, which scored `fitness` in evaluation `number`."""
        state = self.state
        confirmed, evidence = self._confirm(genome, number, *stream)
        if not self.exact:
            self._note_noise(evidence, fitness)
        if not confirmed:
            state.rejected += 1
            return False
        self._make_champion(genome, float(evidence.mean()) if state.noisy else fitness)
        state.first_solver, state.solved_at = genome, number
        return True

    def _confirm(self, genome: Genomes, *stream: int) -> tuple[bool, np.ndarray]:
        """Whether it is a solver, and its fitness in the episodes that tell."""
        evaluator = self.evaluator
        if self.exact:
            rows = self._replay(genome)
            return bool(self._solved(rows).all()), rows.fitness
        backends = dict.fromkeys((evaluator.backend, evaluator.reference))  # the quicker first
        for test, backend in enumerate(backends):
            strict = self._declared_strictness if backend is evaluator.backend else None
            wanted = (*CONFIRMING_STAGES, strict, 4 * strict) if strict else CONFIRMING_STAGES
            fewest = min(evaluator.environment.slot_count, wanted[-1])  # fewer would cost as much
            stages = [0, *sorted({stage for stage in wanted if stage >= fewest})]
            seeds, evidence = self._seeds(stages[-1], CONFIRM, test, *stream), []
            for played, count in itertools.pairwise(stages):
                evidence.append(self._play(backend, genome, seeds[played:count]))
                fitness = np.concatenate([rows.fitness for rows in evidence])
                if not holds_up(evidence, evaluator.threshold, strict or EPISODES_PER_FAILURE):
                    return False, fitness
                if count >= FEWEST_IF_ALIKE and not self.state.noisy and _are_alike(evidence):
                    break
        return True, fitness

    @property
    def _declared_strictness(self) -> int | None:
        """The environment's `episodes_per_failure`, which holds only for its own success."""
        declared, own = self.evaluator.environment.declared, self.evaluator.measures.solved
        return None if own else declared.get("episodes_per_failure")

    def _solved(self, rows: Episodes) -> np.ndarray:
        return rows.averaged(1, self.evaluator.threshold).solved

    # Champions

    def _challenge(self, rival: Genomes, fitness: float) -> None:
        """A genome has scored above the champion, perhaps by luck."""
        state, trial = self.state, UNTRIED
        if not state.noisy and not self.exact and self._can_afford(CHOOSING_SHARE, episodes=0):
            self._note_noise(trial := self._extended(trial, rival, 1), fitness)
        unproven = not len(state.trial) and state.solved_at is None
        by_default = unproven and fitness > state.fitness and not self._can_afford(CHOOSING_SHARE)
        if not state.noisy:
            self._make_champion(rival, fitness, trial)
        elif state.champion is None or by_default:
            self._make_champion(rival, fitness)
        elif rival.born[0] != state.champion.born[0]:
            state.contender = rival

    def _check_champion(self) -> None:
        """Double its trial: luck may last for some episodes, and noise may be rare."""
        state, played = self.state, len(self.state.trial)
        count = min(2 * played, self.evaluator.backend.most_assessed) or 1
        if state.champion and count > played and self._can_afford(CHECKING_SHARE, count - played):
            state.trial = self._extended(state.trial, state.champion, count)
            self._note_noise(state.trial, state.fitness)
            if state.noisy:
                state.fitness = float(state.trial.mean())

    def _note_noise(self, replays: np.ndarray, fitness: float) -> None:
        """The task is noisy from the first time that a genome's replay differs from its fitness."""
        state = self.state
        if state.noisy or np.allclose(replays, fitness, rtol=1e-9, atol=0):
            return
        state.noisy = True
        if solver := state.first_solver:  # a champion since then was never confirmed
            trial = self._extended(UNTRIED, solver, TRIAL_STAGES[0])
            self._make_champion(solver, float(trial.mean()), trial)

    def _try_contender(self, share: float) -> None:
        state = self.state
        rival, holder = state.contender, state.holder or state.champion
        if rival is None or holder is None or not self._can_afford(share):
            return
        state.contender = None
        trial = self._race(rival, holder)
        lead = trial - state.trial[: len(trial)]
        state.doubted = bool(lead.mean() + CLEARLY * standard_error(lead) < 0)
        if state.doubted:
            state.champion, state.holder = holder, None
        elif lead.mean() > 0 and self._is_eligible(rival):
            self._make_champion(rival, float(trial.mean()), trial)

    def _race(self, rival: Genomes, holder: Genomes) -> np.ndarray:
        """The rival's fitness in the holder's episodes, until it falls behind."""
        state, trial = self.state, UNTRIED
        longest = max(self._affordable(TRIAL_SHARE), len(state.trial), TRIAL_STAGES[0])
        for count in (stage for stage in TRIAL_STAGES if stage <= longest):
            state.trial = self._extended(state.trial, holder, count)
            state.fitness = float(state.trial.mean())
            trial = self._extended(trial, rival, count)
            lead = trial - state.trial[:count]
            if lead.mean() + standard_error(lead) <= 0:
                break
        return trial

    def _is_eligible(self, rival: Genomes) -> bool:
        """Once there is a solver, only a solver may be champion."""
        if self.state.solved_at is None:
            return True
        return self._can_afford_flukes(FLUKE_SHARE) and self._confirm(rival, int(rival.born[0]))[0]

    def _make_champion(self, genome: Genomes, fitness: float, trial: np.ndarray = UNTRIED) -> None:
        state = self.state
        state.champion, state.fitness, state.trial = genome, fitness, trial
        state.holder = state.contender = None

    def _assess(self, champion: Genomes) -> Episodes:
        """Fresh episodes. If they show it to be a solver, or lucky, the state says so."""
        state, evaluator, most = self.state, self.evaluator, CONFIRMING_STAGES[-1]
        seeds = self._seeds(evaluator.backend.most_assessed, ASSESS)
        fewest = FEWEST_ASSESSED if state.solved_at is None else FEWEST_IF_SOLVED
        count = max(self._affordable(ASSESSING_SHARE), fewest)
        rows = self._play(evaluator.backend, champion, seeds[:count])
        evaluator.backend.verify(champion, seeds[0])
        may_solve = state.solved_at is None and not self._declared_strictness
        if may_solve and holds_up([rows], evaluator.threshold):
            if count < most or evaluator.reference is not evaluator.backend:
                rows = self._play(evaluator.reference, champion, seeds[:most])
            if holds_up([rows], evaluator.threshold):
                state.solved_at = int(champion.born[0])
        self._note_noise(rows.fitness, state.fitness)
        if state.champion and state.champion.born[0] != champion.born[0]:
            return self._assess(state.champion)
        if state.noisy and len(state.trial) < len(rows):
            state.fitness = float(rows.fitness.mean())
        return rows

    # Episodes, and what they cost

    def _can_afford(self, share: float, episodes: int = 2 * TRIAL_STAGES[0]) -> bool:
        state = self.state
        return state.choosing_steps + episodes * state.episode_length < share * state.searched_steps

    def _can_afford_flukes(self, share: float) -> bool:
        state = self.state
        return not state.noisy or state.steps - state.choosing_steps < share * state.searched_steps

    def _affordable(self, share: float) -> int:
        """How many episodes this share of the steps buys."""
        steps = max(share * self.state.searched_steps, FREE_STEPS)
        return min(int(steps / self.state.episode_length), self.evaluator.backend.most_assessed)

    def _extended(self, trial: np.ndarray, genome: Genomes, count: int) -> np.ndarray:
        """The genome's trial, played on until it has at least `count` episodes."""
        if len(trial) >= count:
            return trial
        rows = self._play(self.evaluator.backend, genome, self._seeds(count, TRY)[len(trial) :])
        self.state.choosing_steps += rows.cost
        return np.concatenate((trial, rows.fitness))

    def _replay(self, genome: Genomes) -> Episodes:
        """The one episode of an exact task, through `env.step`."""
        return self._play(self.evaluator.reference, genome, [0])

    def _play(self, backend: Backend, genome: Genomes, seeds: list[int]) -> Episodes:
        rows = backend.run_whole(genome, seeds)
        self.state.steps += rows.cost
        return rows

    def _seeds(self, count: int, *stream: int) -> list[int]:
        return self.evaluator.draw_seeds(np.random.default_rng([self.seed, *stream]), count)


def holds_up(
    evidence: Sequence[Episodes],
    reward_threshold: float | None,
    per_failure: int = EPISODES_PER_FAILURE,
) -> bool:
    """Whether a genome can still be a solver after these episodes; after the last stage, is one."""
    success = np.concatenate([rows.success for rows in evidence])
    if reward_threshold is None or (success != UNSTATED).any():
        return bool((success <= 0).sum() <= 1 + len(success) // per_failure)
    returns = np.concatenate([rows.returns for rows in evidence])
    # The benefit of the doubt goes to the genome at first, and against it at the end.
    doubt = CLEARLY * standard_error(returns) * (1 if len(returns) < CONFIRMING_STAGES[-1] else -1)
    return bool(max(returns.mean() + doubt, returns.min()) >= reward_threshold)


def standard_error(values: np.ndarray) -> float:
    if np.ptp(values) == 0:
        return 0.0
    return float(values.std(ddof=1) / math.sqrt(len(values)))


def _are_alike(evidence: Sequence[Episodes]) -> bool:
    """Whether all these episodes seem to be one and the same."""
    ends = [np.column_stack((rows.fitness, rows.steps, rows.behaviour)) for rows in evidence]
    return not np.ptp(np.concatenate(ends), axis=0).any()
