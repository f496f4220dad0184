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
    """

    percentile: float = 50.0
    smoothing: float = 0.25

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("percentile", self.percentile, 0, 100)
        check_number("smoothing", self.smoothing, 0, 1)
        self.bar: float | None = None
        self.turnovers = 0

    def judge(self, pool: Pool) -> Verdict:
        bar = float(pool.fitness.min()) if self.bar is None else self.bar
        while self.turnovers < pool.evaluations // pool.population:
            level = float(np.percentile(pool.fitness, self.percentile))
            bar += max(0.0, self.smoothing * (level - bar))
            self.turnovers += 1
        self.bar = bar
        viable = pool.fitness >= bar
        return Verdict(self.novelty(pool, among=viable), viable)

    def report(self) -> dict[str, Any]:
        return {**super().report(), "bar": self.bar}
