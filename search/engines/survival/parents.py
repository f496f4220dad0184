"""Which members of a map breed next, and which are evaluated again. All are rows of its log."""

from typing import NamedTuple

import numpy as np

from search.compiled.arrays import empty
from search.compiled.draws import address_of, uniform
from search.compiled.jit import compiled
from search.engines.survival.archive import NOBODY, Archive
from search.engines.survival.cells import Layout
from search.parts import State
from search.pool import Pool

FADING, OLDEST = 0.6, 12  # what a batch multiplies a gain by, and the batches that it counts for
LEAST_GAIN = 1e-12  # so that a new cell counts, however poor
TOURNAMENT = 6  # entrants for each parent
MOST_ENTRIES = 32  # in a batch, for each improvement
NEAR = 0.07  # the typical way to a nearby cell, as a share of the way to a random one


class Improvements(State):
    """For each of the latest batches, the cells that got a new leader, and what each gained."""

    cells: list[np.ndarray] = []  # noqa: RUF012 (msgspec copies it)
    gains: list[np.ndarray] = []  # noqa: RUF012

    def add(self, cells: np.ndarray, gains: np.ndarray) -> None:
        faded = [FADING * older for older in self.gains[: OLDEST - 1]]
        self.cells = [cells, *self.cells[: OLDEST - 1]]
        self.gains = [np.maximum(gains, LEAST_GAIN), *faded]


class Chooser(NamedTuple):
    archive: Archive
    log: Pool
    layout: Layout
    improvements: Improvements
    empty_score: float
    rng: np.random.Generator

    def couples(self, count: int, guided: float) -> np.ndarray:
        """Shape (count, 2). A guided parent is the improver that leads a nearby cell by most."""
        couples = self._any(2 * count).reshape(-1, 2)
        places = np.flatnonzero(self.rng.random(count) < guided)
        if len(places):
            entrants = self._improvers(TOURNAMENT * len(places))
            winners = self._lead_nearby(entrants).reshape(TOURNAMENT, -1).argmax(0)
            couples[places, 0] = entrants[winners * len(places) + np.arange(len(places))]
        return couples

    def doubtful(self, count: int) -> np.ndarray:
        """The least evaluated, among the improvers and some other leaders."""
        rows = np.union1d(self._improved_leaders(), self._any(4 * count))
        rows = rows[rows != NOBODY]
        return rows[(self.log.plays[rows] + self.rng.random(len(rows))).argsort()[:count]]

    def _improvers(self, count: int) -> np.ndarray:
        """Each by what it gained. While they are few, other leaders make up the number."""
        leaders = self._improved_leaders()
        gains = np.cumsum(np.concatenate(self.improvements.gains) * (leaders != NOBODY))
        if not (len(gains) and 0 < gains[-1] < np.inf):
            return self._any(count)
        drawn = self.rng.random(min(count, MOST_ENTRIES * len(gains))) * gains[-1]
        rows = leaders[gains.searchsorted(drawn, "right")]
        return np.concatenate((rows, self._any(count - len(rows))))

    def _lead_nearby(self, rows: np.ndarray) -> np.ndarray:
        """How far each member's score is above that of a random cell near its own."""
        behaviour, score = self.log.behaviour, self.log.score
        own, other = behaviour.take(rows, 0), behaviour.take(self._any(len(rows)), 0)
        nearby = own + NEAR * self.rng.standard_normal((len(rows), 1)) * (other - own)
        rivals = self.archive.leaders_of(self.layout.cells_of(nearby))
        return score[rows] - np.where(rivals == NOBODY, self.empty_score, score[rivals])

    def _improved_leaders(self) -> np.ndarray:
        return self.archive.table[np.concatenate(self.improvements.cells), 0]

    def _any(self, count: int) -> np.ndarray:
        return _any_leaders(self.archive.table, len(self.archive), count, address_of(self.rng))


@compiled
def _any_leaders(table: np.ndarray, cells: int, count: int, rng: int) -> np.ndarray:
    rows = empty(count, np.int64)
    for draw in range(count):
        rows[draw] = NOBODY
        while rows[draw] == NOBODY:  # a cell is empty once its members have moved away
            rows[draw] = table[int(uniform(rng) * cells), 0]
    return rows
