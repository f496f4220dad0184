"""The map that a search has drawn: the fittest network in each cell of behaviour."""

import dataclasses
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from search.engines.engine import Survival
from search.engines.survival.cells import Layout
from search.engines.survival.grid import Grid, GridSettings, qd_score, ranks_in_cells
from search.errors import SearchError, as_numbers
from search.evaluation.evaluator import Evaluator
from search.files import PathLike, write_csv
from search.genomes.genome import Genome
from search.pool import Pool, check_behaviour_size

RETEST = 100  # a stream of seeds that nothing else draws from
GROUP = 32


class Elite(NamedTuple):
    """One member of a map."""

    genome: Genome
    """It knows its environment, as a champion does."""
    fitness: float
    behaviour: np.ndarray
    born: int
    """The number of its first evaluation."""
    plays: int
    """How many evaluations its fitness and behaviour are the means of."""

    def __repr__(self) -> str:
        place = ", ".join(f"{number:.4g}" for number in self.behaviour[:6])
        more = ", ..." * (len(self.behaviour) > 6)
        return f"<Elite: fitness {self.fitness:.6g} at ({place}{more}), born {self.born:,}>"


@dataclass(frozen=True, repr=False, eq=False)
class Elites:
    """A map, with an elite in each filled cell. An integer picks an `Elite`.

    Attributes:
        pool: the elites as columns, oldest first.
        layout: the cells.
        floor: the fitness from which the QD score counts.
        environment: the one that they evolved in.
    """

    pool: Pool
    layout: Layout
    floor: float
    environment: dict[str, Any] | None = None

    @staticmethod
    def of(pool: Pool, grid: Grid, environment: dict[str, Any] | None = None) -> Elites:
        """The fittest of any population in each cell of a grid, such as `Grid(bins=, bounds=)`."""
        if not isinstance(grid, GridSettings):
            raise SearchError(f"the grid must be a Grid(bins=, bounds=), not {grid!r:.60}")
        layout = grid.layout(pool.behaviour, pool.facts)
        if not layout.bounded:
            raise SearchError("the grid needs bounds, or each run would get different cells")
        return Elites(pool, layout, grid.floor, environment).one_in_each_cell()

    def one_in_each_cell(self) -> Elites:
        numbers = np.unique(self.cells, axis=0, return_inverse=True)[1].ravel()
        fittest = np.flatnonzero(ranks_in_cells(numbers, self.pool.fitness) == 0)
        return dataclasses.replace(self, pool=self.pool.take(fittest))

    @property
    def cells(self) -> np.ndarray:
        """Each elite's indices along the dimensions; under CVT, one column with its centre's."""
        return self.layout.cells_of(self.pool.behaviour)

    @property
    def coverage(self) -> float:
        """The share of the cells that are filled."""
        return self.layout.coverage(self.cells)

    @property
    def qd_score(self) -> float:
        """The sum of the elites' fitness above the floor."""
        return qd_score(self.pool.fitness, self.floor)

    def nearest(self, behaviour: ArrayLike) -> Elite:
        """The elite nearest a behaviour, with each dimension measured against its range."""
        wanted, dimensions = as_numbers(behaviour, "behaviour"), len(self.layout.low)
        if np.atleast_1d(wanted).shape != (dimensions,):
            raise SearchError(f"a behaviour here has {dimensions} numbers, not {behaviour!r:.60}")
        gaps = np.abs(self.pool.behaviour - wanted) / self.layout.size
        return self[int(np.hypot.reduce(gaps, 1).argmin())]

    def table(self) -> dict[str, Any]:
        """Columns for pandas: born, fitness, each number of behaviour and cell, plays and links."""
        pool = self.pool
        return {
            "born": pool.born,
            "fitness": pool.fitness,
            **{f"behaviour_{n}": column for n, column in enumerate(pool.behaviour.T, 1)},
            **{f"cell_{n}": column for n, column in enumerate(self.cells.T, 1)},
            "plays": pool.plays,
            "links": pool.genomes.links,
        }

    def save_table(self, path: PathLike) -> None:
        """Write the table as CSV."""
        write_csv(path, {name: column.tolist() for name, column in self.table().items()})

    def figures(self) -> dict[str, float]:
        """`elites`, `coverage` and `qd_score`, as in a history."""
        return {"elites": len(self), "coverage": self.coverage, "qd_score": self.qd_score}

    def __len__(self) -> int:
        return len(self.pool)

    def __getitem__(self, row: int) -> Elite:
        pool = self.pool
        genome = dataclasses.replace(pool.genomes[row], environment=self.environment)
        born, plays = int(pool.born[row]), int(pool.plays[row])
        return Elite(genome, float(pool.fitness[row]), pool.behaviour[row].copy(), born, plays)

    def __str__(self) -> str:
        score = f"QD score {self.qd_score:.6g} from a floor of {self.floor:g}"
        below = int(np.count_nonzero(self.pool.fitness < self.floor))
        warning = f" ({below:,} below it)" * bool(below)
        return f"{len(self):,} elites: coverage {self.coverage:.1%}, {score}{warning}"

    def __repr__(self) -> str:
        return f"<{self}>"


Map = Callable[[Pool, Genome], Elites | None]


def map_of(rule: Survival) -> Map:
    """A function from the rule's present survivors, and the champion, to its map if it has one."""
    if not isinstance(rule, Grid):
        return lambda pool, champion: None
    return functools.partial(_elites, rule, rule.state.layout)


def _elites(grid: Grid, layout: Layout | None, pool: Pool, champion: Genome) -> Elites:
    if layout is not None:
        return Elites(pool, layout, grid.floor, champion.environment)
    layout = grid.layout(pool.behaviour, pool.facts)  # the first batch is not yet complete
    return Elites(pool, layout, grid.floor, champion.environment).one_in_each_cell()


class Retest(NamedTuple):
    """A map beside what its elites do in fresh episodes."""

    recorded: Elites
    """The map as the search has it, with the naive score."""
    fresh: Pool
    """Its elites in the same order, with their means over the fresh episodes."""

    @property
    def corrected(self) -> Elites:
        """The fresh means, entered in an empty map."""
        return dataclasses.replace(self.recorded, pool=self.fresh).one_in_each_cell()

    def __str__(self) -> str:
        recorded, corrected = self.recorded, self.corrected
        return (
            f"QD score {recorded.qd_score:.6g} recorded, {corrected.qd_score:.6g} corrected; "
            f"mean fitness {recorded.pool.fitness.mean():.4g} recorded, "
            f"{self.fresh.fitness.mean():.4g} fresh"
        )

    def __repr__(self) -> str:
        return f"<Retest: {self}>"


def retest(elites: Elites, evaluator: Evaluator, episodes: int, seed: int) -> Retest:
    """Each group of elites has episodes of its own, so that no luck is common to all."""
    rng, pool = np.random.default_rng([seed, RETEST]), elites.pool
    groups = []
    for first in range(0, len(pool), GROUP):
        genomes, seeds = pool.genomes[first : first + GROUP], evaluator.draw_seeds(rng, episodes)
        played = evaluator.backend.run_whole(genomes, seeds)
        groups.append(played.averaged(episodes, evaluator.threshold))
    fitness = np.concatenate([group.fitness for group in groups])
    behaviour = np.concatenate([group.behaviour for group in groups])
    check_behaviour_size(pool.behaviour.shape[1], behaviour.shape[1])
    plays = np.full(len(pool), episodes)
    return Retest(elites, replace(pool, fitness=fitness, behaviour=behaviour, plays=plays))
