"""A weighted sum of fitness and novelty (Cuccu and Gomez 2011)."""

from dataclasses import dataclass

import numpy as np

from search.errors import check_number
from search.pool import Pool, Verdict
from search.strategies.novelty import NoveltyBased


@dataclass
class Blend(NoveltyBased):
    """(1 - rho) * fitness + rho * novelty, each scaled to [0, 1] over the pool."""

    rho: float = 0.8

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("rho", self.rho, 0, 1)

    def judge(self, pool: Pool) -> Verdict:
        novelty = self.novelty(pool)
        return Verdict((1 - self.rho) * _scaled(pool.fitness) + self.rho * _scaled(novelty))


def _scaled(values: np.ndarray) -> np.ndarray:
    low = values.min()
    return (values - low) / (values.max() - low or 1.0)
