"""The rule of survival of rtNEAT (Stanley, Bryant and Miikkulainen 2005)."""

import math
from dataclasses import KW_ONLY

import numpy as np

from search.compiled.draws import address_of
from search.engines.engine import Selection, Survival
from search.engines.survival.selection import choose_couples, cull
from search.engines.survival.speciation import NO_NOTES, speciate
from search.parts import Part, Positive, Share, State, settings
from search.pool import Facts, Pool, Verdict
from search.robust import without_outliers

FIRST_THRESHOLD, THRESHOLD_STEP, LOWEST_THRESHOLD = 4.0, 0.1, 0.3
STEPS_PER_TURNOVER = 20


class Ranking(State):
    """The living, as the last batch left them."""

    score: np.ndarray
    """Raised until no viable one is negative."""
    species: np.ndarray
    ranked: np.ndarray
    """The viable members' rows, by species and rising score."""
    limits: np.ndarray
    """Where each species ends in `ranked`."""
    wheel: np.ndarray
    """Their mean scores, summed up."""


class SpeciesState(State):
    threshold: float = FIRST_THRESHOLD
    births: int = 0
    """Since the threshold's last step."""
    ranking: Ranking | None = None


@settings
class SpeciesSettings(Part):
    """The settings of `Species`, which `SteadyState` has too.

    Attributes:
        survival: the best share of a species, from which its parents are drawn.
        species_size: the mean size toward which species are steered.
    """

    _: KW_ONLY
    survival: Share = 0.15
    species_size: Positive = 32


@settings
class Species(SpeciesSettings, Survival):
    """Each newcomer removes one member: the one with the lowest score for its species' size."""

    def start(self, population: int, rng: np.random.Generator) -> None:
        super().start(population, rng)
        self.restart()

    def restart(self) -> None:
        self.state = SpeciesState()
        self._notes = NO_NOTES
        self._facts: Facts | None = None

    def select(self, pool: Pool, verdict: Verdict) -> Selection:
        state, score = self.state, verdict.score
        genomes, known = pool.genomes, self._notes if pool.facts is self._facts else NO_NOTES
        species, count, self._notes = speciate(
            genomes.genes, genomes.spans, pool.born, state.threshold, known
        )
        self._facts = pool.facts  # a new scaling, and so new weights, come with new facts
        self._steer(count, len(score) - self.population)
        if (
            score[score.argmin()] < 0
        ):  # scores count from the lowest, which must not dwarf their differences
            score = np.maximum(score, without_outliers(score))
        assert verdict.viable is not None
        survivors, score, fields = cull(score, verdict.viable, species, count, self.population)
        state.ranking = Ranking(score, *fields)
        return Selection(survivors)

    def parents(self, pool: Pool, count: int) -> np.ndarray:
        ranking = self.state.ranking
        if ranking is None or not len(ranking.ranked):  # nobody is viable
            return super().parents(pool, count)
        species, rng = (ranking.ranked, ranking.limits, ranking.wheel), address_of(self.rng)
        return choose_couples(*species, ranking.score, self.survival, count, rng)

    def report(self) -> dict[str, float]:
        ranking = self.state.ranking
        return {"species": 0 if ranking is None else len(np.bincount(ranking.species).nonzero()[0])}

    def _steer(self, count: int, births: int) -> None:
        state = self.state
        period = max(self.population // STEPS_PER_TURNOVER, 1)
        due, state.births = divmod(state.births + births, period)
        target = max(self.population // self.species_size, 1)
        # A batch's steps are taken blind, so fewer are taken near the target.
        steps = math.ceil(due * min(abs(count - target) / target, 1))
        step = math.copysign(steps * THRESHOLD_STEP, count - target)
        state.threshold = max(state.threshold + step, LOWEST_THRESHOLD)
