"""Objective-based search."""

from dataclasses import dataclass

from search.pool import Pool, Verdict


@dataclass
class Fitness:
    """The score is the fitness."""

    def judge(self, pool: Pool) -> Verdict:
        return Verdict(pool.fitness)
