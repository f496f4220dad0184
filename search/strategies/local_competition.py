"""Novelty search with local competition (Lehman and Stanley 2011)."""

import numpy as np

from search.parts import settings
from search.pool import Pool, Verdict
from search.strategies.distance import comparable, to_others
from search.strategies.neighbours import share_below
from search.strategies.novelty import NoveltyBased
from search.strategies.pareto import pareto_score
from search.strategies.tree import grow_tree


@settings
class LocalCompetition(NoveltyBased):
    """Pareto rank on (novelty, the share of the k nearest living members that are less fit).

    Members tied with the k-th nearest all count.
    """

    def judge(self, pool: Pool) -> Verdict:
        return Verdict(pareto_score(self.novelty(pool), self._share_beaten(pool)))

    def _share_beaten(self, pool: Pool) -> np.ndarray:
        behaviour = comparable(pool, self.distance)
        if callable(self.distance):
            return self._share_beaten_pair_by_pair(behaviour, pool.fitness)
        return share_below(pool.fitness, self.k, grow_tree(behaviour))

    def _share_beaten_pair_by_pair(self, behaviour: np.ndarray, fitness: np.ndarray) -> np.ndarray:
        shares = np.empty(len(fitness))
        for rows, distances in to_others(self.distance, behaviour):
            reach = np.sort(distances)[:, : self.k][:, -1:]
            near = (distances <= reach) & np.isfinite(distances)
            beaten = near & (fitness < fitness[rows, None])
            shares[rows] = beaten.sum(1) / np.maximum(near.sum(1), 1)
        return shares
