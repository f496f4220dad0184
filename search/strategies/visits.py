"""Novelty without a behaviour: how seldom, and how late, an episode's observations were reached.

The counting is that of Tang et al. (2017). Time is added to it, since what no episode reaches early
lies far from the start, while a robot that spins on the spot sees much that is rare.
"""

import numpy as np

from search.compiled.jit import compiled
from search.observations import CELL_BITS, VISITED
from search.parts import State
from search.pool import Pool

CELL = np.dtype([("visits", np.float32), ("earliest", np.float32)])


class Visits(State):
    cells: np.ndarray
    """For each cell, how often it was visited, and the earliest step of an episode that did so."""

    @staticmethod
    def blank() -> Visits:
        return Visits(np.zeros(2**CELL_BITS, CELL))

    def rarity(self, pool: Pool, rows: np.ndarray) -> np.ndarray:
        """Count the newcomers among these rows. Then give each row its sum of earliest / visits."""
        visited = pool.info[VISITED]
        _count(self.cells, visited, rows[pool.new[rows]], np.maximum(pool.steps, 1.0))
        return _rarity(self.cells, visited, rows)


def sketch(visited: np.ndarray) -> np.ndarray:
    """A point for each episode. Those of two episodes are near if they visited the same cells."""
    bits = visited[..., None] >> np.arange(CELL_BITS, dtype=np.int32) & 1
    return bits.mean(1).reshape(len(visited), -1)


@compiled
def _count(cells: np.ndarray, visited: np.ndarray, rows: np.ndarray, steps: np.ndarray) -> None:
    _, samples, grids = visited.shape
    for row in rows:
        for sample in range(samples):
            step = steps[row] * (sample + 1) / samples
            for grid in range(grids):
                cell = cells[visited[row, sample, grid] % 2**CELL_BITS]
                cell.earliest = min(cell.earliest, step) if cell.visits else step
                cell.visits += 1


@compiled
def _rarity(cells: np.ndarray, visited: np.ndarray, rows: np.ndarray) -> np.ndarray:
    _, samples, grids = visited.shape
    rarity = np.zeros(len(rows))
    for place, row in enumerate(rows):
        for sample in range(samples):
            visits, earliest, has_moved = 0.0, 0.0, sample == 0
            for grid in range(grids):
                cell = cells[visited[row, sample, grid] % 2**CELL_BITS]
                visits, earliest = visits + cell.visits, earliest + cell.earliest
                has_moved |= visited[row, sample, grid] != visited[row, max(sample - 1, 0), grid]
            if has_moved:
                rarity[place] += earliest / max(visits, 1.0)
    return rarity
