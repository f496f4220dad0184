"""Steady-state NEAT (rtNEAT: Stanley, Bryant and Miikkulainen 2005), as the papers used it."""

import math
from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np

from search.compiled.draws import address_of
from search.engines.base import Growth
from search.engines.breeder import Breeder, BreederState
from search.engines.selection import choose_couples, cull
from search.engines.species import NO_NOTES, speciate
from search.genomes.genes import Shape
from search.parts import Count, Positive, Share, State, settings
from search.pool import Facts, Pool, Restart

FIRST_THRESHOLD, THRESHOLD_STEP, LOWEST_THRESHOLD = 4.0, 0.1, 0.3
STEPS_PER_TURNOVER = 20

RTNEAT: dict[str, Any] = {
    "batch": None,
    "patience": 0,
    "retest": 0.0,
    "scale_inputs": False,
    "severe": 0.5,
    "start_inputs": None,
    "start_weight": 1.0,
    "weight_limit": 3.0,
    "species_size": 15,
}


class Species(State):
    """The living, as the last batch left them."""

    of_members: np.ndarray
    ranked: np.ndarray
    """The viable members' rows, by species and rising score."""
    limits: np.ndarray
    """Where each species ends in `ranked`."""
    wheel: np.ndarray
    """Their mean scores, summed up."""


class SteadyStateState(BreederState):
    threshold: float = FIRST_THRESHOLD
    births: int = 0
    """Since the threshold's last step."""
    species: Species | None = None


@settings
class SteadyState(Breeder):
    """Each birth removes one member. `Breeder` describes the other settings.

    Attributes:
        survival: the best share of a species, from which its parents are drawn.
        species_size: the mean size toward which species are steered.
    """

    _: KW_ONLY
    survival: Share = 0.15
    species_size: Positive = 32
    patience: Count = 3000
    patience_growth: Growth = 1.1

    @classmethod
    def mcns_2010(cls, **changes: Any) -> Self:
        """The settings of Lehman and Stanley's MCNS paper."""
        rates = {"add_node": 0.02, "add_link": 0.05, "power": 0.4, "weights": 0.4}
        rest = {"population": 500, "survival": 0.3, "mutate_only": 0.2, "start_genome": "direct"}
        return cls(**{**RTNEAT, **rates, **rest, **changes})

    @classmethod
    def novelty_2011(cls, **changes: Any) -> Self:
        """The settings of Lehman and Stanley's "Abandoning Objectives"."""
        rates = {"add_node": 0.005, "add_link": 0.1, "power": 0.8, "weights": 0.6}
        rest = {"population": 250, "survival": 0.4, "mutate_only": 0.3, "start_genome": "hidden"}
        return cls(**{**RTNEAT, **rates, **rest, **changes})

    def start(self, shape: Shape, rng: np.random.Generator) -> int:
        population = super().start(shape, rng)
        self.state: SteadyStateState = SteadyStateState(rng, self.state.ledger)
        self._notes = NO_NOTES
        self._facts: Facts | None = None
        return population

    def restart(self, order: Restart) -> None:
        self.state = SteadyStateState(self.state.rng, self.state.ledger)
        super().restart(order)

    def tell(self, pool: Pool, score: np.ndarray, viable: np.ndarray) -> np.ndarray:
        state = self.state
        genomes, known = pool.genomes, self._notes if pool.facts is self._facts else NO_NOTES
        species, count, self._notes = speciate(
            genomes.genes, genomes.spans, pool.born, state.threshold, known
        )
        self._facts = pool.facts  # new facts may come with a new scaling, and so with new weights
        self._steer(count, len(score) - self.population)
        survivors, state.score, fields = cull(score, viable, species, count, self.population)
        state.species = Species(*fields)
        return survivors

    def _steer(self, count: int, births: int) -> None:
        state = self.state
        period = max(self.population // STEPS_PER_TURNOVER, 1)
        due, state.births = divmod(state.births + births, period)
        target = max(self.population // self.species_size, 1)
        # A batch's steps are taken blind, so fewer are taken near the target.
        steps = math.ceil(due * min(abs(count - target) / target, 1))
        step = math.copysign(steps * THRESHOLD_STEP, count - target)
        state.threshold = max(state.threshold + step, LOWEST_THRESHOLD)

    def _couples(self, pool: Pool, count: int) -> np.ndarray:
        state, species = self.state, self.state.species
        if species is None or not len(species.ranked):  # nobody is viable
            return state.rng.integers(len(pool), size=(count, 2))
        rng = address_of(state.rng)
        return choose_couples(
            species.ranked, species.limits, species.wheel, state.score, self.survival, count, rng
        )

    def report(self) -> dict[str, float]:
        species = self.state.species
        return {"species": 0 if species is None else len(set(species.of_members.tolist()))}
