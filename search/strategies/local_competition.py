"""Novelty search with local competition (Lehman and Stanley 2011)."""

from dataclasses import dataclass

import numpy as np

from search.pool import Pool, Verdict
from search.strategies.neighbours import grow_tree, share_below, update_nearest
from search.strategies.novelty import NoveltyBased
from search.strategies.pareto import pareto_score


@dataclass
class LocalCompetition(NoveltyBased):
    """Pareto rank on (novelty, the share of the k nearest living members that are less fit).

    Members tied with the k-th nearest all count.
    """

    def judge(self, pool: Pool) -> Verdict:
        tree = grow_tree(pool.behaviour)
        nearest = np.full((self.k + 1, len(pool)), np.inf)
        update_nearest(nearest, pool.behaviour, tree.order, *tree)
        beaten = share_below(pool.fitness, nearest[-1], *tree)
        return Verdict(pareto_score(self.novelty(pool), beaten))
