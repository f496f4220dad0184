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
        self.viable_at_first: bool | None = None

    def judge(self, pool: Pool) -> Verdict:
        if self.viable_at_first is None:
            self.viable_at_first = bool(pool.viable.any())
        novelty = self.novelty(pool, among=pool.viable)
        # A restart would throw away a viability that had to be searched for.
        restart = self.restart_if_due(pool) if self.viable_at_first else None
        return Verdict(novelty, pool.viable, restart)
