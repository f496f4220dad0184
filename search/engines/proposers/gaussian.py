"""Weights by an evolution strategy and topology by growth, after Siebel and Sommer (2007)."""

import math
from dataclasses import KW_ONLY
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from search.engines.engine import (
    MAX_POPULATION,
    Proposer,
    Survival,
    check_first_population,
)
from search.engines.proposers.distribution import Distribution
from search.genomes.batch import Genomes
from search.genomes.functions import ABS, TANH
from search.genomes.genes import Shape
from search.parts import Part, Positive, Share, State, settings
from search.pool import Batch, Pool, Restart, Verdict
from search.robust import without_outliers

LEAST_BATCH = 10
LEAST_TURNOVER = 80  # how many genomes may seed it, however small its batches are
FIRST_NODES, LATER_NODES = [TANH] * 2, [ABS] * 4  # what each growth adds
LARGEST_STEP, CONVERGED = 2.0, 1e-3  # the latter as a share of the first step
STEP_GAIN_IF_FLAT = 1.2
BLANKS_PER_REPEAT = 3
COLLAPSE = 0.5
GREED = 1.5
ROUNDING = 1e-9
FEWEST_STEPS = 10_000  # in a window: while episodes are short, waiting is cheaper than growing

# What a stall multiplies by.
BATCH_GAIN_IF_GROWN = 1.1  # while the network grows
STEP_DECAY, BATCH_GAIN, PACE_DECAY = 0.93, 1.03, 0.93  # afterwards
WINDOW_GAIN = 1.15  # later gains are smaller beside the noise
WAGES_DECAY = 0.8  # so that in the end only fitness counts


class Plateau(State):
    """Compares the mean score of a window of batches with that of the best window so far."""

    window: float
    best: float = -math.inf
    first: float | None = None
    latest: float = -math.inf
    """The scores of the first batch, and of the last whole window."""
    total: float = 0.0
    batches: int = 0
    steps: float = 0.0

    def stalled(self, score: float, steps: float) -> bool:
        """Take note of a batch's mean score and its steps, which are 0 if there are no episodes."""
        self.first = score if self.first is None else self.first
        self.total += score
        self.batches += 1
        self.steps += steps
        if self.batches < self.window or 0 < self.steps < FEWEST_STEPS:
            return False
        self.latest, before = self.total / self.batches, self.best
        self.best = max(self.latest, before)
        self.total, self.batches, self.steps = 0.0, 0, 0.0
        return self.latest <= before

    @property
    def has_collapsed(self) -> bool:
        """Whether the last window has lost much of all that had been gained."""
        gained = 0 if self.first is None else self.best - self.first
        return 0 < COLLAPSE * gained < self.best - self.latest


class GaussianState(State):
    distribution: Distribution
    plateau: Plateau
    step: float
    pairs: float
    stalls: int = 0
    pace: float = 1.0
    """Falls from 1 once the network is full-grown. More episodes make up for it, up to a limit."""
    highest: float = -math.inf
    blanks: int = 0
    """Batches in which luck gave all the same score, though a higher one has been seen."""
    seeds: Genomes | None = None
    offsets: np.ndarray = msgspec.field(default_factory=lambda: np.empty((0, 0)))
    """From the mean to each member of the batch."""
    parents: tuple[int, int] = (0, 0)
    """The `born` of the last batch's best two."""
    follows_fitness: bool = False
    feed_forward: bool = False
    """Whether its seeds were."""
    fallback: tuple[Distribution, float] | None = None
    """The distribution and the step before the last widening."""
    widens: bool = True
    """False once a widening has had to be taken back."""


@settings
class GaussianSettings(Part):
    """The settings of `Gaussian` and `EvolutionStrategy`.

    Attributes:
        population: how many networks a batch has at first, in mirrored pairs. The default is
            3 ln(weights), and at least 10.
        step: the first standard deviation of the sum into a node, for scaled inputs.
        rate: how far the mean moves toward the better half of a batch.
        decay: the share of each weight that a batch takes away, so that noise does not pile up.
        wages: the part of a reward for merely lasting that selection ignores at first.
        window: the fewest batches over which progress is judged.
        hidden: with this many hidden nodes, the network is full-grown.
        most_repeats: in a noisy task, a batch plays up to this many times the `episodes`.
        widening: what the step is multiplied by when the network grows.
    """

    _: KW_ONLY
    population: Annotated[int, Meta(ge=2, le=MAX_POPULATION, multiple_of=2)] | None = None
    step: Annotated[float, Meta(gt=0, le=1000)] = 0.35
    rate: Annotated[float, Meta(gt=0, le=10)] = 0.75
    decay: Share = 0.005
    wages: Annotated[float, Meta(ge=0, lt=1)] = 0.95
    window: Positive = 14
    hidden: Annotated[int, Meta(ge=0, le=1000)] = 10
    most_repeats: Annotated[int, Meta(ge=1, le=100)] = 8
    widening: Annotated[float, Meta(ge=1, le=10)] = 1.8


@settings
class Gaussian(GaussianSettings, Proposer):
    """Samples networks around a mean network, and moves that toward the better ones.

    It begins with direct links. Whenever progress stalls it adds hidden nodes and recurrent links,
    which change nothing at first. Once the network is full-grown, a stall makes its moves finer.
    """

    def start(self, shape: Shape, rng: np.random.Generator) -> int:
        weights = (shape.inputs + 1) * shape.outputs
        size = self.population or max(3 * math.log(weights), LEAST_BATCH)
        check_first_population(shape, round(size))
        super().start(shape, rng)
        self._first_pairs = size / 2
        self._begin(self._first_pairs)
        return max(round(size), LEAST_TURNOVER)

    def restart(self, order: Restart) -> None:
        self._begin(self._first_pairs)
        self.state.seeds = order.genomes
        self.state.feed_forward = order.genomes is not None and order.genomes.shape.feed_forward

    def propose(self, pool: Pool | None, rule: Survival) -> Batch:
        state = self.state
        if state.seeds is not None:
            # All else follows from which of them is best, so luck should not decide that.
            return replace(Batch.of(state.seeds, parents=state.seeds), repeats=self.most_repeats)
        directions = state.distribution.directions(self._pairs(pool), self.rng)
        deviation = state.step / math.sqrt(self.shape.inputs + 1)
        state.offsets = deviation * np.concatenate((directions, -directions))
        genomes = state.distribution.networks(state.offsets, self._shape)
        return Batch(genomes, np.tile(state.parents, (len(genomes), 1)), self.repeats)

    def learn(self, pool: Pool, verdict: Verdict) -> None:
        state, rows = self.state, np.flatnonzero(pool.new)
        assert verdict.viable is not None
        score, viable, steps = verdict.score[rows], verdict.viable[rows], pool.steps[rows]
        state.follows_fitness = verdict.follows_fitness and bool(viable.all())
        mean_score = float(np.maximum(score, without_outliers(score)).mean())
        if not viable.any():
            score, viable = self.rng.random(len(rows)), ~viable
        best = rows[np.lexsort((-score, ~viable))[:2]].tolist()
        if state.seeds is not None:  # their topologies may differ, so they cannot be averaged
            state.distribution = Distribution.around(pool.genomes[best[0]].genes, self.shape)
            state.seeds = None
            state.parents = int(pool.born[best[0]]), 0
            return
        state.parents = int(pool.born[best[0]]), int(pool.born[best[1]])
        fitness = score
        if state.follows_fitness:
            score = without_wages(fitness, steps, self.wages * WAGES_DECAY**state.stalls)
        if score is not fitness or not verdict.follows_fitness:  # then a falling score is no harm
            state.fallback = None
        if (pull := shares(score, viable)) is not None:
            self._move(pull)
        elif pool.facts.noisy and score.max() < state.highest:
            state.blanks += 1
        else:
            self._widen(STEP_GAIN_IF_FLAT)
        state.highest = max(state.highest, float(score.max()))
        if state.plateau.stalled(mean_score, float(steps.sum())):
            self._change_course(pool.facts.noisy)

    def guess(self) -> Genomes | None:
        state = self.state
        if not state.follows_fitness:
            return None
        mean = Genomes.of([state.distribution.genes], self._shape)
        return mean.named(np.array(state.parents[:1]))

    @property
    def repeats(self) -> int:
        """How many times the search's `episodes` the next batch needs, if the task is noisy."""
        wanted = int(1 / self.state.pace**2) + self.state.blanks // BLANKS_PER_REPEAT
        return min(wanted, self.most_repeats)

    def report(self) -> dict[str, float]:
        return {"step": self.state.step, "stalls": self.state.stalls}

    @property
    def _shape(self) -> Shape:
        return self.shape._replace(feed_forward=self.state.feed_forward)

    def _begin(self, pairs: float) -> None:
        distribution, plateau = Distribution.minimal(self.shape), Plateau(self.window)
        self.state = GaussianState(distribution, plateau, self.step, pairs)

    def _pairs(self, pool: Pool | None) -> int:
        """Unless the user chose, enough to keep every slot of a vector environment busy."""
        pairs = round(self.state.pairs)
        if self.population or pool is None:
            return pairs
        return math.ceil(2 * pairs / pool.facts.slots) * pool.facts.slots // 2

    def _move(self, pull: np.ndarray) -> None:
        state = self.state
        rate = self.rate * min(state.pace * self.repeats**0.5, 1)
        # The decay balances the noise that moves add, so it fades as they get smaller.
        decay = self.decay * state.pace**4 * min(state.step / self.step, 1) ** 2
        state.distribution = state.distribution.moved(rate * (pull @ state.offsets), decay)

    def _change_course(self, noisy: bool) -> None:
        state = self.state
        state.stalls += 1
        if state.fallback and state.plateau.has_collapsed:
            (state.distribution, state.step), state.widens = state.fallback, False
        state.fallback = None
        hidden = state.distribution.hidden(self.shape)
        if hidden < self.hidden:
            kinds = (LATER_NODES if hidden else FIRST_NODES)[: self.hidden - hidden]
            state.distribution = state.distribution.grown(kinds, self.shape, self.rng)
            state.pairs *= BATCH_GAIN_IF_GROWN
            state.plateau.window *= WINDOW_GAIN
            if state.widens:
                state.fallback = state.distribution, state.step
                self._widen(self.widening)
        elif noisy:  # a narrow distribution would measure only noise, so it moves less far instead
            state.step *= STEP_DECAY
            state.pace *= PACE_DECAY
            state.pairs *= BATCH_GAIN
            state.plateau.window *= WINDOW_GAIN
        elif state.step > CONVERGED * self.step:
            state.step /= 2
        else:
            self._begin(state.pairs)

    def _widen(self, factor: float) -> None:
        self.state.step = min(self.state.step * factor, max(LARGEST_STEP, self.step))


def shares(score: np.ndarray, viable: np.ndarray) -> np.ndarray | None:
    """How much each member pulls the mean. None if nobody stands out.

    They sum to 1, and go to the viable who beat the median. A share grows with the lead, not with
    the rank, so that one great find is not averaged away.
    """
    if np.ptp(score[viable]) <= ROUNDING * np.abs(score[viable]).max():
        return None if viable.all() else viable / viable.sum()
    score = np.where(viable, score, score[viable].min())
    lead = np.maximum(score - np.sort(score)[(len(score) - 1) // 2], 0)
    pull = (lead / lead.max()) ** GREED if lead.any() else score == score.max()
    return pull / pull.sum()


def without_wages(fitness: np.ndarray, steps: np.ndarray, part: float) -> np.ndarray:
    """The fitness, less a part of what merely lasting earns.

    Where every step is paid, standing still beats the first clumsy moves, and makes for the longest
    episodes too. Mania et al. (2018) subtract such a bonus by hand; here it is measured. Where
    lasting is all that counts, the shares do not change.
    """
    longer = steps - steps.mean()
    if fitness.min() <= 0 or not longer.any():
        return fitness
    wage, slope = fitness.sum() / steps.sum(), fitness @ longer / (longer @ longer)
    return fitness - part * wage * longer if slope > wage / 2 else fitness
