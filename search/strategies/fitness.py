"""Objective-based search."""

from search.parts import Stateless, settings
from search.pool import Pool, Verdict


@settings
class Fitness(Stateless):
    """The score is the fitness."""

    climbs = True

    def judge(self, pool: Pool) -> Verdict:
        return Verdict(pool.fitness, follows_fitness=True)
