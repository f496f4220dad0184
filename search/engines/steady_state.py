"""Steady-state NEAT (rtNEAT: Stanley, Bryant and Miikkulainen 2005), as the papers used it."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from search.engines.breeder import Breeder
from search.engines.selection import choose_couples, cull, rising_order
from search.engines.species import speciate
from search.errors import check_count, check_number
from search.genomes.genes import Shape
from search.pool import Pool, Restart

FIRST_THRESHOLD, THRESHOLD_STEP, LOWEST_THRESHOLD = 4.0, 0.1, 0.3
STEPS_PER_TURNOVER = 20


@dataclass(kw_only=True)
class SteadyState(Breeder):
    """Each birth removes one member. `Breeder` describes the other settings.

    Attributes:
        survival: the best share of a species, from which its parents are drawn.
        species_size: the mean size toward which species are steered.
        patience: how many newcomers `Novelty` and `MCNS` measure before they begin again with a
            fresh population; 0 for never. A small population finds things fast or not at all.
    """

    survival: float = 0.15
    species_size: int = 32
    patience: int = 7000

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("survival", self.survival, 0, 1)
        check_count("species_size", self.species_size, 1)
        check_count("patience", self.patience, 0)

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
        self._forget_species()
        return super().start(shape, rng)

    def restart(self, order: Restart) -> None:
        self._forget_species()
        super().restart(order)

    def _forget_species(self) -> None:
        self.threshold, self.births = FIRST_THRESHOLD, 0
        self.species = np.empty(0, np.int64)
        """Each living member's species."""

    def tell(self, pool: Pool, score: np.ndarray, viable: np.ndarray) -> np.ndarray:
        species, count = speciate(pool.genomes.genes, pool.genomes.spans, self.threshold)
        self._steer(count, len(pool) - self.population)
        score = score - score.min(initial=0.0, where=viable)
        survivors, self.ranked, self.limits, means = cull(
            score, viable, species, count, rising_order(score), self.population
        )
        self.wheel, self.score, self.species = means.cumsum(), score[survivors], species[survivors]
        return survivors

    def _steer(self, count: int, births: int) -> None:
        period = max(self.population // STEPS_PER_TURNOVER, 1)
        due, self.births = divmod(self.births + births, period)
        target = max(self.population // self.species_size, 1)
        # A batch's steps are taken blind, so fewer are taken near the target.
        steps = math.ceil(due * min(abs(count - target) / target, 1))
        step = math.copysign(steps * THRESHOLD_STEP, count - target)
        self.threshold = max(self.threshold + step, LOWEST_THRESHOLD)

    def _couples(self, pool: Pool) -> np.ndarray:
        if not len(self.ranked):  # nobody is viable
            return self.rng.integers(len(pool), size=(self.batch_size, 2))
        luck = self.rng.random((self.batch_size, 5))
        survival = float(self.survival)
        return choose_couples(self.ranked, self.limits, self.wheel, self.score, survival, luck)

    def report(self) -> dict[str, float]:
        return {"species": int(np.count_nonzero(np.bincount(self.species)))}


RTNEAT: dict[str, Any] = {
    "batch": None,
    "patience": 0,
    "severe": 0.5,
    "start_weight": 1.0,
    "weight_limit": 3.0,
    "species_size": 15,
}
