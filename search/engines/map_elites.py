"""MAP-Elites (Mouret and Clune 2015)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from search.engines.breeder import Breeder
from search.errors import SearchError, check_count
from search.genomes.genes import Shape
from search.pool import Pool

CELLS = 1024


@dataclass(kw_only=True)
class MapElites(Breeder):
    """Keeps the best score in each cell of a grid over behaviour, and varies random elites.

    With `Fitness()` it is the published method. The pool is the elites. `Breeder` describes the
    other settings.

    Attributes:
        bins: cells along each dimension. The default gives about 1,024 in all.
        bounds: (low, high) for each dimension; what lies outside goes into the edge cells. The
            default is the environment's own. Failing that, the first population's range sets the
            cells' size, and the grid grows outward as behaviours do.
    """

    population: int = 128
    batch: int | None = 128
    mutate_only: float = 1.0
    bins: int | None = None
    bounds: Sequence[Sequence[float]] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.bins is not None:
            check_count("bins", self.bins, 1, 1_000_000)
        if self.bounds is not None:
            try:
                low, high = np.array(self.bounds, float).T
                fits = low.ndim == 1 and np.isfinite([low, high]).all() and (low < high).all()
            except (TypeError, ValueError):
                fits = False
            if not fits:
                raise SearchError(
                    f"bounds must be (low, high) for each dimension, not {self.bounds}"
                )

    def start(self, shape: Shape, rng: np.random.Generator) -> int:
        self.low = self.size = self.fitness = np.empty(0)
        self.cells = np.empty((0, 0), np.int64)
        """Each elite's cell: shape (elites, dimensions)."""
        self.side, self.bounded, self.floor = 1, False, 0.0
        return super().start(shape, rng)

    def tell(self, pool: Pool, score: np.ndarray, viable: np.ndarray) -> np.ndarray:
        if not len(self.low):
            self._lay_grid(pool)
        edge = (0, self.side - 1) if self.bounded else (-1e15, 1e15)
        cells = np.floor((pool.behaviour - self.low) / self.size).clip(*edge).astype(np.int64)
        rows = np.flatnonzero(viable) if viable.any() else np.arange(len(pool))
        # The sort is stable, so a child that only equals the elite does not replace it.
        rows = rows[np.lexsort((-score[rows], *cells[rows].T))]
        ordered = cells[rows]
        elites = np.sort(rows[np.r_[True, (ordered[1:] != ordered[:-1]).any(1)]])
        self.cells, self.fitness = cells[elites], pool.fitness[elites]
        return elites

    def _lay_grid(self, pool: Pool) -> None:
        dimensions = pool.behaviour.shape[1]
        bounds = pool.facts.behaviour_bounds if self.bounds is None else self.bounds
        self.bounded = bounds is not None
        low, high = (
            np.array(bounds, float).T if self.bounded else np.sort(pool.behaviour, 0)[[0, -1]]
        )
        if len(low) != dimensions:
            raise SearchError(
                f"bounds has {len(low)} pairs, but the behaviour has {dimensions} numbers"
            )
        self.side = self.bins or max(round(CELLS ** (1 / dimensions)), 2)
        self.low, self.size = low, np.where(high > low, high - low, 1.0) / self.side
        self.floor = min(float(pool.fitness.min()), 0.0)

    def _couples(self, pool: Pool) -> np.ndarray:
        return self.rng.integers(len(pool), size=(self.batch_size, 2))

    def report(self) -> dict[str, float]:
        """The QD-score sums fitness above 0, or above the first population's lowest if less."""
        sides = self.cells.max(0, initial=self.side - 1) - self.cells.min(0, initial=0) + 1
        return {
            "elites": len(self.cells),
            "coverage": len(self.cells) * float(np.prod(1 / sides)),
            "qd_score": float(np.maximum(self.fitness - self.floor, 0).sum()),
        }
