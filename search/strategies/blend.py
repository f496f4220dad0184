"""A weighted sum of fitness and novelty (Cuccu and Gomez 2011)."""

import numpy as np

from search.parts import Share, settings
from search.pool import Pool, Verdict
from search.robust import without_outliers
from search.strategies.novelty import NoveltyBased


@settings
class Blend(NoveltyBased):
    """(1 - rho) * fitness + rho * novelty, each scaled to [0, 1] over the pool.

    Attributes:
        rho: novelty's share of the score.
    """

    rho: Share = 0.8

    def judge(self, pool: Pool) -> Verdict:
        novelty = self.novelty(pool)
        return Verdict(
            (1 - self.rho) * _scaled(without_outliers(pool.fitness)) + self.rho * _scaled(novelty)
        )


def _scaled(values: np.ndarray) -> np.ndarray:
    low = values.min()
    return (values - low) / (values.max() - low or 1.0)
