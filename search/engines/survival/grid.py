"""The rule of survival of MAP-Elites (Mouret and Clune 2015)."""

from dataclasses import KW_ONLY
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta

from search.engines.engine import Selection, Survival
from search.errors import SearchError
from search.parts import Finite, Part, State, settings
from search.pool import Pool, Verdict

CELLS = 1024
FARTHEST_CELL = 1e15


class Layout(State):
    low: np.ndarray
    size: np.ndarray
    """(dimensions,) a cell's."""
    side: int
    """Cells along each dimension."""
    bounded: bool
    floor: float
    """The fitness above which the QD-score counts."""

    def cells_of(self, behaviour: np.ndarray) -> np.ndarray:
        edges = (0, self.side - 1) if self.bounded else (-FARTHEST_CELL, FARTHEST_CELL)
        return np.floor((behaviour - self.low) / self.size).clip(*edges).astype(np.int64)


class GridState(State):
    grid: Layout | None = None
    cells: np.ndarray = msgspec.field(default_factory=lambda: np.empty((0, 0), np.int64))
    fitness: np.ndarray = msgspec.field(default_factory=lambda: np.empty(0))


@settings
class GridSettings(Part):
    """The settings of `Grid`, which `MapElites` has too.

    Attributes:
        bins: cells along each dimension. The default gives about 1,024 in all.
        bounds: (low, high) for each dimension; what lies outside goes into the edge cells. The
            default is the environment's own. Failing that, the first population's range sets the
            cells' size, and the grid grows outward as behaviours do.
    """

    _: KW_ONLY
    bins: Annotated[int, Meta(ge=1, le=1_000_000)] | None = None
    bounds: Annotated[tuple[tuple[Finite, Finite], ...], Meta(min_length=1)] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if any(low >= high for low, high in self.bounds or ()):
            raise SearchError(f"bounds must be (low, high) for each dimension, not {self.bounds}")


@settings
class Grid(GridSettings, Survival):
    """Keeps the best score in each cell of a grid over behaviour. The pool is the elites."""

    needs_behaviour = True

    def start(self, population: int, rng: np.random.Generator) -> None:
        super().start(population, rng)
        self.state = GridState()

    def select(self, pool: Pool, verdict: Verdict) -> Selection:
        """A member's gain is its lead over its cell's former elite, or over the lowest score."""
        score, viable = verdict.score, verdict.viable
        assert viable is not None
        state = self.state
        state.grid = state.grid or self._lay_grid(pool)
        cells = state.grid.cells_of(pool.behaviour)
        rows = np.flatnonzero(viable) if viable.any() else np.arange(len(pool))
        # The sort is stable, so a child that only equals the elite does not replace it.
        rows = rows[np.lexsort((-score[rows], *cells[rows].T))]
        ordered = cells[rows]
        first_in_cell = np.r_[True, (ordered[1:] != ordered[:-1]).any(1)]
        elites = np.sort(rows[first_in_cell])
        state.cells, state.fitness = cells[elites], pool.fitness[elites]
        cell = np.unique(cells, axis=0, return_inverse=True)[1]
        former = np.full(len(pool), score.min())
        former[cell[~pool.new]] = score[~pool.new]
        return Selection(elites, score - former[cell])

    def _lay_grid(self, pool: Pool) -> Layout:
        dimensions = pool.behaviour.shape[1]
        bounds = pool.facts.behaviour_bounds if self.bounds is None else self.bounds
        if bounds is None:
            low, high = pool.behaviour.min(0), pool.behaviour.max(0)
        else:
            low, high = np.array(bounds, float).T
        if len(low) != dimensions:
            raise SearchError(
                f"bounds has {len(low)} pairs, but the behaviour has {dimensions} numbers"
            )
        side = self.bins or max(round(CELLS ** (1 / dimensions)), 2)
        size = np.where(high > low, high - low, 1.0) / side
        return Layout(
            low, size, side, bounds is not None, floor=min(float(pool.fitness.min()), 0.0)
        )

    def report(self) -> dict[str, float]:
        """The QD-score sums fitness above 0, or above the first population's lowest if less."""
        grid, cells = self.state.grid, self.state.cells
        if grid is None:
            return {"elites": 0, "coverage": 0.0, "qd_score": 0.0}
        sides = cells.max(0, initial=grid.side - 1) - cells.min(0, initial=0) + 1
        return {
            "elites": len(cells),
            "coverage": len(cells) * float(np.prod(1 / sides)),
            "qd_score": float(np.maximum(self.state.fitness - grid.floor, 0).sum()),
        }
