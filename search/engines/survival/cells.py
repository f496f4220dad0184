"""How a space of behaviours is divided into cells."""

import functools

import numpy as np
from msgspec.structs import replace
lazy from scipy.cluster.vq import vq

from search.parts import State

FARTHEST_CELL = 1e15
ROUNDING = 1e-7  # of a dimension's range: enough for a behaviour in single precision
SAMPLES, ROUNDS = 10, 5  # of k-means: the samples for each centre, and its iterations
BLOCK = 2**22  # distances held at a time


class Layout(State):
    """A regular grid, or else the Voronoi cells of some centres."""

    low: np.ndarray
    size: np.ndarray
    """(dimensions,) a cell's; with centres, the whole space's."""
    side: int
    """Cells along each dimension."""
    bounded: bool
    """Whether what lies outside goes into the edge cells, rather than into new ones."""
    centres: np.ndarray | None = None
    """(cells, dimensions) in the unit cube."""

    def cells_of(self, behaviour: np.ndarray) -> np.ndarray:
        """Each behaviour's indices along the dimensions, or its centre's number in one column.

        A behaviour on a border belongs to the cell above, even if rounding has put it just below.
        """
        with np.errstate(over="ignore"):
            place = (behaviour - self.low) / self.size
        if self.centres is not None:
            reach = (0, 1) if self.bounded else (-FARTHEST_CELL, FARTHEST_CELL)
            return _nearest(place.clip(*reach), self.centres)[:, None]
        first, last = (0, self.side - 1) if self.bounded else (-FARTHEST_CELL, FARTHEST_CELL)
        place = np.floor(place + min(ROUNDING * self.side, 1e-3))
        return np.minimum(np.maximum(place, first), last).astype(np.int64, order="C")

    def coverage(self, cells: np.ndarray) -> float:
        """The share of all cells that these make. An unbounded grid reaches as far as they do."""
        if self.centres is not None:
            return len(cells) / len(self.centres)
        sides = cells.max(0, initial=self.side - 1) - cells.min(0, initial=0) + 1
        return len(cells) / float(np.prod(sides, dtype=float))

    def is_outgrown(self, filled: int) -> bool:
        """Whether an unbounded grid has filled twice the cells that it began with."""
        return not self.bounded and self.centres is None and filled > 2 * self.side ** len(self.low)

    def coarser(self) -> Layout:
        return replace(self, size=2 * self.size)


@functools.lru_cache(maxsize=4)
def spread_centres(count: int, dimensions: int) -> np.ndarray:
    """Centres in the unit cube by k-means (Vassiliades et al. 2018), the same for every run."""
    samples = np.random.default_rng(0).random((SAMPLES * count, dimensions))
    centres = samples[:count].copy()
    for _ in range(ROUNDS):
        nearest, sums = _nearest(samples, centres), np.zeros_like(centres)
        np.add.at(sums, nearest, samples)
        sizes = np.bincount(nearest, minlength=count)[:, None]
        np.divide(sums, sizes, out=centres, where=sizes > 0)
    return centres


def _nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    blocks = np.array_split(points, len(points) * len(centres) // BLOCK + 1)
    return np.concatenate([vq(block, centres)[0] for block in blocks]).astype(np.int64)
