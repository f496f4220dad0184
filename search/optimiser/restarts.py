"""When to give an attempt up and begin the next, under any strategy and engine.

A small population finds a way fast or not at all, so it pays to try many.
"""

import math

import numpy as np

from search.parts import State
from search.pool import Pool, Verdict

FEWEST_TURNOVERS = 5  # so that a large population breeds before it is given up
PROGRESS = 0.01  # of the fitness that a population has gained so far


class Progress(State):
    """What one population has had."""

    newcomers: int = 0
    waited: int = 0
    """Viable newcomers, since fitness last rose."""
    barren: int = 0
    """Newcomers while nobody was viable."""
    first_fitness: float | None = None
    best_fitness: float = -math.inf

    def has_run_out(self, patience: float, pool: Pool, verdict: Verdict) -> bool:
        """Take note of a verdict, and say whether the patience is spent."""
        assert verdict.viable is not None
        newcomers = int(np.count_nonzero(pool.new))
        self.newcomers += newcomers
        self.waited += int(np.count_nonzero(verdict.viable & pool.new))
        if not np.count_nonzero(verdict.viable):
            self.barren += newcomers
        if verdict.follows_fitness:
            self._note_climb(pool.fitness)
        # A viability that had to be searched for is used at least as long as it took to find.
        wait = max(patience, self.barren)
        return self.waited >= wait and self.newcomers >= FEWEST_TURNOVERS * pool.population

    def _note_climb(self, fitness: np.ndarray) -> None:
        best = float(fitness.max())
        if self.first_fitness is None:
            self.first_fitness = float(np.median(fitness))
        if best - self.best_fitness > PROGRESS * abs(best - self.first_fitness):
            self.best_fitness, self.waited = best, 0
