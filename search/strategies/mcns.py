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

    def __post_init__(self) -> None:
        super().__post_init__()
        self.searched = 0
        """How many newcomers came while nobody was viable."""

    def judge(self, pool: Pool) -> Verdict:
        if not pool.viable.any():
            self.searched += int(pool.new.sum())
        novelty = self.novelty(pool, among=pool.viable)
        # A viability that had to be searched for is used at least as long as it took to find.
        restart = self.restart_if_due(pool) if self.measured >= self.searched else None
        if restart is not None:
            self.searched = 0
        return Verdict(novelty, pool.viable, restart)
