"""NOVELEAT (Dinh and Wilikofsky 2012): novelty until a few are fit, then fitness."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from search.errors import check_count, check_number
from search.genomes.genes import Genomes
from search.pool import Pool, Restart, Verdict
from search.strategies.novelty import NoveltyBased

PAPERS_SHARE = 0.6
PATIENCE = 5  # turnovers to watch a task that states no scale


@dataclass
class Noveleat(NoveltyBased):
    """Newcomers with fitness >= `threshold` fill a buffer. When it is full, the population is
    made anew from the buffer, and from then on the score is the fitness.

    Attributes:
        threshold: by default the environment's own good fitness. Failing that, 60% of the way
            from the first population's median to the reward threshold. Failing that, just above
            the `buffer_size`-th best fitness of the first five turnovers.
        buffer_size: how many are needed for the switch.
        reseed_add_node, reseed_add_link: mutation rates for the buffer's offspring.
    """

    threshold: float | None = None
    buffer_size: int = 5
    reseed_add_node: float = 0.3
    reseed_add_link: float = 0.3

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.threshold is not None:
            check_number("threshold", self.threshold)
        check_count("buffer_size", self.buffer_size, 1)
        check_number("reseed_add_node", self.reseed_add_node, 0, 1)
        check_number("reseed_add_link", self.reseed_add_link, 0, 1)
        self.bar: float | None = None
        self.early_best = np.empty(0)
        self.buffer: Genomes | None = None
        self.switched_at: int | None = None

    def judge(self, pool: Pool) -> Verdict:
        if self.switched_at is not None:
            return Verdict(pool.fitness)
        if self.bar is None:
            check_count("buffer_size", self.buffer_size, 1, pool.population)
            self.bar = self._choose_bar(pool)
        if self.bar is not None:
            room = self.buffer_size - len(self.buffer or ())
            rows = np.flatnonzero(pool.new & (pool.fitness >= self.bar))[:room]
            if len(rows):
                self.buffer = (self.buffer or pool.genomes[:0]) + pool.genomes[rows]
            if self.buffer and len(rows) == room:
                self.switched_at, self.mean_novelty = int(pool.born[rows[-1]]), 0.0
                restart = Restart(self.buffer, self.reseed_add_node, self.reseed_add_link)
                return Verdict(pool.fitness, restart=restart)
        return Verdict(self.novelty(pool))

    def _choose_bar(self, pool: Pool) -> float | None:
        for stated in (self.threshold, pool.facts.good_fitness):
            if stated is not None:
                return float(stated)
        if pool.facts.reward_threshold is not None:
            median = float(np.median(pool.fitness))
            return median + PAPERS_SHARE * (pool.facts.reward_threshold - median)
        seen = np.concatenate((self.early_best, pool.fitness[pool.new]))
        self.early_best = np.sort(seen)[-self.buffer_size :]
        if pool.evaluations < PATIENCE * pool.population:
            return None
        return float(np.nextafter(self.early_best[0], np.inf))

    def report(self) -> dict[str, Any]:
        return {
            **super().report(),
            "threshold": self.bar,
            "buffered": len(self.buffer or ()),
            "switched": self.switched_at is not None,
            "switched_at": self.switched_at,
        }
