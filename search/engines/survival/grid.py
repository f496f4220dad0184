"""The rule of survival of MAP-Elites (Mouret and Clune 2015)."""

from collections.abc import Callable
from dataclasses import KW_ONLY
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from search.engines.engine import Selection, Survival
from search.engines.survival.archive import DEPTH, NOBODY, Archive, oldest_first
from search.engines.survival.cells import Layout, spread_centres
from search.engines.survival.parents import Chooser, Improvements
from search.errors import SearchError
from search.parts import Finite, Part, Share, State, settings
from search.pool import Batch, Facts, Outcomes, Pool, Verdict, running_mean
from search.robust import without_outliers

CELLS, MOST_GRID_DIMENSIONS = 1024, 5
MOST_CENTRES = 10_000
ROWS_PER_TURNOVER = 8  # of the history, each of which reads every elite

# The standard errors by which a noisy score is marked down. A cell's leader is bred and evaluated
# again on slight evidence. Its elite, which users see, needs much more.
LEADER, ELITE = 2.0, 8.0
NOISE_MEMORY = 0.9


@settings
class GridSettings(Part):
    """The settings of `Grid`, which `MapElites` has too.

    Attributes:
        bins: cells along each dimension.
        bounds: (low, high) for each dimension; what lies outside goes into the edge cells. The
            default is the environment's own. Failing that, the first population's range sets the
            cells' size, the grid grows outward, and cells are merged when there are too many.
        centres: in place of `bins`, this many Voronoi cells (CVT), in any number of dimensions.
            With neither there are about 1,024 cells: a grid up to five dimensions, CVT beyond.
        floor: the fitness from which the QD score counts. An elite below it adds nothing.
        guided: the share of parents that are chosen for their promise: they lately improved the
            map, and are much better than the cells around them. The others are any elites.
    """

    _: KW_ONLY
    bins: Annotated[int, Meta(ge=1, le=1_000_000)] | None = None
    bounds: Annotated[tuple[tuple[Finite, Finite], ...], Meta(min_length=1)] | None = None
    centres: Annotated[int, Meta(ge=1, le=MOST_CENTRES)] | None = None
    floor: Finite = 0.0
    guided: Share = 0.95

    def __post_init__(self) -> None:
        super().__post_init__()
        if any(low >= high for low, high in self.bounds or ()):
            raise SearchError(f"bounds must be (low, high) for each dimension, not {self.bounds}")
        if self.bins and self.centres:
            raise SearchError("give bins for a grid or centres for a CVT, not both")

    def layout(self, behaviour: np.ndarray, facts: Facts) -> Layout:
        """The cells for behaviours like these."""
        dimensions = behaviour.shape[1]
        bounds = facts.behaviour_bounds if self.bounds is None else self.bounds
        if bounds is None:
            usual = without_outliers(behaviour)
            low, high = usual.min(0), usual.max(0)
        else:
            low, high = np.array(bounds, float).T
        if len(low) != dimensions:
            raise SearchError(
                f"bounds has {len(low)} pairs, but the behaviour has {dimensions} numbers"
            )
        extent = np.where(high > low, high - low, 1.0)
        if self.centres or (not self.bins and dimensions > MOST_GRID_DIMENSIONS):
            centres = spread_centres(self.centres or CELLS, dimensions)
            return Layout(low, extent, 1, bounds is not None, centres)
        side = self.bins or round(CELLS ** (1 / dimensions))
        return Layout(low, extent / side, side, bounds is not None)


def qd_score(fitness: np.ndarray, floor: float) -> float:
    return float(np.sort(np.maximum(fitness - floor, 0)).sum())  # alike in any order


def ranks_in_cells(numbers: np.ndarray, value: np.ndarray) -> np.ndarray:
    """Each member's rank in its cell, from 0 for the highest value. The earlier wins a tie."""
    order = np.lexsort((-value, numbers))
    ordered, ranks = numbers[order], np.empty_like(order)
    ranks[order] = np.arange(len(order)) - ordered.searchsorted(ordered)
    return ranks


def _no_rows() -> np.ndarray:
    return np.empty(0, np.int64)


class GridState(State):
    layout: Layout | None = None
    archive: Archive = msgspec.field(default_factory=Archive)
    is_over: bool = False
    """Whether the next batch begins a new map."""
    empty_score: float = 0.0
    """What an empty cell counts as, when a gain is measured."""
    scores_are_fixed: bool = False
    """Whether a member's score depends on no other's, so that a batch need meet only its cells."""
    noise: float = 0.0
    """The standard deviation of one evaluation's score."""
    improvements: Improvements = msgspec.field(default_factory=Improvements)
    couples: np.ndarray = msgspec.field(default_factory=_no_rows)
    """The next batch's parents, as rows of the pool that `keep` returned."""
    doubtful: np.ndarray = msgspec.field(default_factory=_no_rows)
    """Likewise, those to evaluate again."""
    newcomers: int = 0
    """How many the last batch had."""
    first_newcomer: int = 0

    def elites(self) -> Callable[[], Pool]:
        """A function that gives the present elites, however much later it is called."""
        log, first = self.archive.log, self.first_newcomer
        assert log is not None
        rows = self.elite_rows().copy()

        def read() -> Pool:
            pool = log.take(oldest_first(log, rows))
            return replace(pool, new=pool.born >= first)

        return read

    def elite_rows(self) -> np.ndarray:
        """For each numbered cell, its elite's row in the archive's log, or `NOBODY`."""
        table, log = self.archive.table[: len(self.archive)], self.archive.log
        if not self.noise or log is None:
            return table[:, 0]
        sure = self.marked_down(log.score[table], log.plays[table], ELITE)
        return table[np.arange(len(table)), np.where(table == NOBODY, -np.inf, sure).argmax(1)]

    def marked_down(self, score: np.ndarray, plays: np.ndarray, errors: float) -> np.ndarray:
        """Less so many standard errors."""
        return score - errors * self.noise / np.sqrt(plays) if self.noise else score


@settings
class Grid(GridSettings, Survival):
    """Keeps the best score in each cell of a map over behaviour. The pool is the elites.

    In a noisy task a cell holds up to four candidates, which are evaluated again and move to the
    cell of their mean behaviour. Its elite is the one whose score is surest to be high.
    """

    needs_behaviour = True

    def start(self, population: int, rng: np.random.Generator) -> None:
        super().start(population, rng)
        self.state: GridState = vars(self).get("state") or GridState()  # until the first batch

    def restart(self) -> None:
        self.state.is_over = True

    def elders(self, pool: Pool, batch: Batch, outcomes: Outcomes) -> Pool:
        """The members of the cells that the batch enters or leaves."""
        state, children = self.state, len(batch.parents)
        assert state.layout is not None
        behaviour = outcomes.behaviour
        self._retested = pool.take(pool.born.searchsorted(batch.genomes.born[children:]))
        if retested := self._retested:
            moved = running_mean(retested.behaviour, retested.plays, behaviour[children:])
            behaviour = np.concatenate((behaviour[:children], retested.behaviour, moved))
        if state.scores_are_fixed and not state.layout.is_outgrown(len(state.archive)):
            numbers = state.archive.find(state.layout.cells_of(behaviour))
            self._met = np.unique(numbers[numbers != NOBODY])
        else:
            self._met = np.arange(len(state.archive))
        assert state.archive.log is not None
        self._elders = oldest_first(state.archive.log, state.archive.table.take(self._met, 0))
        return state.archive.log.take(self._elders)

    def select(self, pool: Pool, verdict: Verdict) -> Selection:
        """A member's gain is its lead over the former members of its cell."""
        score, viable = verdict.score, verdict.viable
        assert viable is not None
        state = self._state_for(pool, score)
        assert state.layout is not None
        state.scores_are_fixed = verdict.follows_fitness and bool(viable.all())
        rows = np.flatnonzero(viable) if viable.any() else np.arange(len(pool))
        numbers = state.archive.number(state.layout.cells_of(pool.behaviour.take(rows, 0)))
        self._measure_noise(pool, score)
        value = state.marked_down(score[rows], pool.plays[rows], LEADER)
        ranks = ranks_in_cells(numbers, value)
        kept = ranks == 0
        if pool.facts.noisy:  # the last place is held for the elite, which luck must not push out
            sure = state.marked_down(score[rows], pool.plays[rows], ELITE)
            kept = (ranks < DEPTH - 1) | (ranks_in_cells(numbers, sure) == 0)
            ranks = np.minimum(ranks, DEPTH - 1)
        survivors = rows[kept]
        stored = self._rows_in_log(pool, score)[survivors]
        state.archive.rewrite(self._met, numbers[kept], ranks[kept], stored)
        self._changed = np.flatnonzero(stored == NOBODY)

        gain = np.full(len(pool), min(score.min(), state.empty_score) - score.max())
        gain[rows] = self._gains(numbers, value, ~pool.new[rows])
        improved = (ranks == 0) & pool.new[rows]
        state.improvements.add(numbers[improved], gain[rows[improved]])
        state.newcomers = int(np.count_nonzero(pool.new))
        state.first_newcomer = int(pool.born[-state.newcomers])
        return Selection(survivors, gain)

    def keep(self, survivors: Pool) -> Pool:
        """Store the survivors. Returns the members that the next batch will use."""
        state, archive = self.state, self.state.archive
        archive.add(survivors.take(self._changed))
        log, layout, count = archive.log, state.layout, max(state.newcomers, self.population)
        assert log is not None and layout is not None
        chooser = Chooser(archive, log, layout, state.improvements, state.empty_score, self.rng)
        couples = chooser.couples(count, self.guided)
        doubtful = chooser.doubtful(count) if survivors.facts.noisy else _no_rows()
        rows = np.concatenate((couples.ravel(), doubtful))
        _, first, places = np.unique(log.born[rows], return_index=True, return_inverse=True)
        state.couples, state.doubtful = places[: 2 * count].reshape(-1, 2), places[2 * count :]
        return log.take(rows[first])

    def survivors(self, pool: Pool) -> Callable[[], Pool]:
        return self.state.elites()

    def turnover(self) -> int:
        return max(self.population, len(self.state.archive) // ROWS_PER_TURNOVER)

    def parents(self, pool: Pool, count: int) -> np.ndarray:
        couples = self.state.couples
        if not len(couples):
            return super().parents(pool, count)
        return couples.take(np.arange(count), 0, mode="wrap")

    def doubtful(self, pool: Pool, count: int) -> np.ndarray:
        return self.state.doubtful[:count]

    def report(self) -> dict[str, float]:
        layout, archive = self.state.layout, self.state.archive
        if layout is None or archive.log is None:
            return {"elites": 0, "coverage": 0.0, "qd_score": 0.0}
        rows = self.state.elite_rows()
        filled = rows != NOBODY
        return {
            "elites": int(np.count_nonzero(filled)),
            "coverage": layout.coverage(archive.cells[: len(archive)][filled]),
            "qd_score": qd_score(archive.log.fitness[rows[filled]], self.floor),
        }

    def _state_for(self, pool: Pool, score: np.ndarray) -> GridState:
        """A first population begins a new map, and an outgrown grid is drawn again."""
        state = self.state
        if state.layout is None or state.is_over:
            lowest = min(float(without_outliers(score).min()), self.floor)
            state = GridState(self.layout(pool.behaviour, pool.facts), empty_score=lowest)
            self._retested = pool.take(_no_rows())
        elif state.layout.is_outgrown(len(state.archive)):
            state = GridState(state.layout.coarser(), empty_score=state.empty_score)
        if state is not self.state:
            self.state, self._met, self._elders = state, _no_rows(), _no_rows()
        return state

    def _rows_in_log(self, pool: Pool, score: np.ndarray) -> np.ndarray:
        """`NOBODY` for a member that is new, or has changed since it was stored."""
        rows, elders, log = np.full(len(pool), NOBODY), self._elders, self.state.archive.log
        if log is not None:
            size = len(elders)
            same = (log.score[elders] == score[:size]) & (log.plays[elders] == pool.plays[:size])
            rows[:size][same] = elders[same]
        return rows

    def _measure_noise(self, pool: Pool, score: np.ndarray) -> None:
        """From how far the scores of the retested have moved."""
        state, before = self.state, self._retested
        if before:
            change = score[pool.born.searchsorted(before.born)] - before.score
            deviations = without_outliers(change * np.sqrt(before.plays * (before.plays + 1)))
            noise = float(np.hypot.reduce(deviations)) / len(before) ** 0.5
            state.noise = abs(noise) + NOISE_MEMORY * ((state.noise or noise) - noise)

    def _gains(self, numbers: np.ndarray, value: np.ndarray, old: np.ndarray) -> np.ndarray:
        """Each member's lead over the best of the old members of its cell."""
        cell, former = np.sort(numbers).searchsorted(numbers), np.full(len(numbers), -np.inf)
        np.maximum.at(former, cell[old], value[old])
        return value - np.where(former > -np.inf, former, self.state.empty_score)[cell]
