"""Minimal criteria novelty search (Lehman and Stanley 2010)."""

from dataclasses import dataclass

from search.evaluation.measures import Measure
from search.pool import Pool, Verdict
from search.strategies.novelty import NoveltyBased


@dataclass
class MCNS(NoveltyBased):
    """Novelty among those who meet the criterion: an `info` key, or a function of an `Episode`.

    A failure scores 0, is nobody's neighbour, never enters the archive, and breeds only while
    nobody is viable.
    """

    criterion: Measure = "viable"

    def judge(self, pool: Pool) -> Verdict:
        return Verdict(self.novelty(pool, among=pool.viable), pool.viable)
