"""When to give a population up and begin again, under any strategy and engine."""

import math

import numpy as np

from search.engines.base import GROWTH
from search.parts import State
from search.pool import Facts, Pool

FEWEST_TURNOVERS = 5  # so that a large population breeds before it is given up
PROGRESS = 0.01  # of the fitness that a population has gained so far


class Attempt(State):
    """What one population has had."""

    newcomers: int = 0
    waited: int = 0
    """Viable newcomers, since the last progress."""
    barren: int = 0
    """Newcomers while nobody was viable."""
    first_fitness: float | None = None
    best_fitness: float = -math.inf


class Restarts(State):
    """A small population finds a way fast or not at all, so it pays to try many."""

    patience: int
    attempt: Attempt
    count: int = 0
    growth: float = GROWTH

    def inputs(self, facts: Facts) -> list[int] | None:
        """Attempts take turns: the task's first inputs alone, then all of them."""
        return facts.first_inputs if facts.first_inputs and self.count % 2 == 0 else None

    def due(self, pool: Pool, score: np.ndarray, viable: np.ndarray) -> bool:
        """Take note of a judgement. If the patience is spent, the next attempt begins."""
        if not self.patience:
            return False
        attempt = self.attempt
        newcomers = int(np.count_nonzero(pool.new))
        attempt.newcomers += newcomers
        attempt.waited += int(np.count_nonzero(viable[pool.new]))
        if not int(np.count_nonzero(viable)):
            attempt.barren += newcomers
        if score[0] == pool.fitness[0] and np.array_equal(score, pool.fitness):
            self._note_progress(pool.fitness)
        # A viability that had to be searched for is used at least as long as it took to find.
        wait = max(self.patience * self.growth**self.count, attempt.barren)
        if attempt.waited < wait or attempt.newcomers < FEWEST_TURNOVERS * pool.population:
            return False
        self.attempt, self.count = Attempt(), self.count + 1
        return True

    def _note_progress(self, fitness: np.ndarray) -> None:
        """A population that is scored by fitness is kept for as long as it climbs."""
        attempt, best = self.attempt, float(fitness.max())
        if attempt.first_fitness is None:
            attempt.first_fitness = float(np.median(fitness))
        if best - attempt.best_fitness > PROGRESS * abs(best - attempt.first_fitness):
            attempt.best_fitness, attempt.waited = best, 0
