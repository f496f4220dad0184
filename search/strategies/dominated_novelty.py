"""Dominated novelty search (Bahlous-Boldi et al. 2025)."""

import numpy as np

from search.parts import Stateless, settings
from search.pool import Pool, Verdict
from search.strategies.distance import Distance, comparable, to_others
from search.strategies.novelty import ComparesBehaviour, Neighbours


@settings
class DominatedNovelty(ComparesBehaviour, Stateless):
    """The score is the mean distance to the k nearest fitter members. It keeps no archive.

    A member of equal fitness counts as fitter, so that ties are spread out by behaviour. The paper
    gives the fittest an infinite score. Here the newest of them gets twice the highest score, and
    1 more.

    Attributes:
        k: the number of fitter neighbours.
        distance: "euclidean", "squared", or a function of two behaviours.
    """

    k: Neighbours = 3
    distance: Distance = "euclidean"

    @property
    def counts_visits(self) -> bool:
        return not callable(self.distance)

    def judge(self, pool: Pool) -> Verdict:
        score = np.empty(len(pool))
        for rows, distances in to_others(self.distance, comparable(pool, self.distance)):
            distances[pool.fitness < pool.fitness[rows, None]] = np.inf
            nearest = np.sort(distances)[:, : self.k]
            fitter = np.isfinite(nearest)
            score[rows] = nearest.sum(1, where=fitter) / np.maximum(fitter.sum(1), 1)
        score[pool.fitness.argsort(kind="stable")[-1]] = 2 * score.max() + 1
        return Verdict(score)
