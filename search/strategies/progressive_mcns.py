"""Progressive minimal criteria novelty search (Gomes, Urbano and Christensen 2012)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from search.errors import check_number
from search.pool import Pool, Verdict
from search.strategies.novelty import NoveltyBased


@dataclass
class ProgressiveMCNS(NoveltyBased):
    """MCNS whose criterion is fitness >= bar. The bar begins at the lowest fitness, and at each
    turnover `bar += max(0, smoothing * (percentile of fitness - bar))`.

    The percentile is that of the last turnover's newcomers, failures included, as a generation's
    would be. That of a steady state's survivors could only ever rise.
    """

    percentile: float = 50.0
    smoothing: float = 0.25

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("percentile", self.percentile, 0, 100)
        check_number("smoothing", self.smoothing, 0, 1)
        self.bar: float | None = None
        self.turnovers = 0
        self.recent = np.empty(0)

    def judge(self, pool: Pool) -> Verdict:
        bar = float(pool.fitness.min()) if self.bar is None else self.bar
        self.recent = np.concatenate((self.recent, pool.fitness[pool.new]))[-pool.population :]
        while self.turnovers < pool.evaluations // pool.population:
            level = float(_percentile(self.recent, self.percentile))
            bar += max(0.0, self.smoothing * (level - bar))
            self.turnovers += 1
        self.bar = bar
        viable = pool.fitness >= bar
        novelty = self.novelty(pool, among=viable)
        if (restart := self.restart_if_due(pool)) is not None:
            self.bar, self.recent = None, np.empty(0)
        return Verdict(novelty, viable, restart)

    def report(self) -> dict[str, Any]:
        return {**super().report(), "bar": self.bar}


def _percentile(values: np.ndarray, percent: float) -> float:
    """As `np.percentile`, which takes as long as a small batch does."""
    return np.interp(percent / 100 * (len(values) - 1), np.arange(len(values)), np.sort(values))
