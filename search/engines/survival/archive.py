"""The members of a grid, cell by cell. Reading or rewriting a cell costs the same at any size."""

import itertools

import msgspec
import numpy as np
from msgspec.structs import replace

from search.genomes.batch import Genomes
from search.growing import Growing
from search.parts import State
from search.pool import Pool

DEPTH = 4  # members of a cell in a noisy task, after Flageat et al. (2025)
NOBODY = -1
COLUMNS = ("fitness", "behaviour", "solved", "viable", "steps", "born", "parents", "plays", "score")
LEAST_WASTE = 4096  # former members, before it pays to clear them away


class Archive(State, dict=True):
    """A cell gets a number when it is first filled. Its members are rows of `log`, the leader first.

    The log only gains rows, so the elites of any moment can be read from it later.
    """

    log: Pool | None = None
    cells: Growing = msgspec.field(default_factory=Growing)
    """Each numbered cell's indices."""
    table: np.ndarray = msgspec.field(default_factory=lambda: np.empty((0, DEPTH), np.int64))
    """(at least cells, DEPTH) rows of the log, or `NOBODY`."""

    def __post_init__(self) -> None:
        self._numbers = {key: number for number, key in enumerate(_keys(self.cells.rows))}
        self._columns: dict[str, Growing] = {}
        self._size = int(np.count_nonzero(self.table != NOBODY))

    def __len__(self) -> int:
        """How many cells have been numbered."""
        return len(self._numbers)

    def find(self, cells: np.ndarray) -> np.ndarray:
        """Each cell's number, or `NOBODY` if it was never filled."""
        numbers = map(self._numbers.get, _keys(cells), itertools.repeat(NOBODY))
        return np.fromiter(numbers, np.int64, len(cells))

    def leaders_of(self, cells: np.ndarray) -> np.ndarray:
        """The row of each cell's leader, or `NOBODY`."""
        numbers = self.find(cells)
        return np.where(numbers == NOBODY, NOBODY, self.table[numbers, 0])

    def number(self, cells: np.ndarray) -> np.ndarray:
        """Each cell's number, which is a new one if need be."""
        known, before = self._numbers, len(self)
        numbers = np.array([known.setdefault(key, len(known)) for key in _keys(cells)])
        if len(self) > before:
            new = np.empty((len(self) - before, cells.shape[1]), np.int64)
            new[numbers[numbers >= before] - before] = cells[numbers >= before]
            self.cells.add(new)
        if len(self) > len(self.table):
            self.table = np.concatenate((self.table, np.full((len(self), DEPTH), NOBODY)))
        return numbers

    def members(self, numbers: np.ndarray) -> Pool:
        """Of these cells, oldest first."""
        assert self.log is not None
        return oldest_first(self.log, self.table.take(numbers, 0))

    def rewrite(self, emptied: np.ndarray, numbers: np.ndarray, ranks: np.ndarray) -> None:
        """Empty some cells, and give a cell and a rank in it to each member of the next `add`."""
        self._size += len(numbers) - int(np.count_nonzero(self.table.take(emptied, 0) != NOBODY))
        self.table[emptied] = NOBODY
        self.table[numbers, ranks] = len(self.log or ()) + np.arange(len(numbers))

    def add(self, members: Pool) -> None:
        genomes = members.genomes.compact()
        if self.log is None:
            self.log = replace(members, genomes=genomes)
            return
        log, extend = self.log, self._extended
        columns = {
            name: extend(name, getattr(log, name), getattr(members, name)) for name in COLUMNS
        }
        info = {
            key: extend(f"info {key}", column, members.info[key])
            for key, column in log.info.items()
            if key in members.info and members.info[key].shape[1:] == column.shape[1:]
        }
        spans = extend("spans", log.genomes.spans, genomes.spans + len(log.genomes.genes))
        genes = extend("genes", log.genomes.genes, genomes.genes)
        genomes = Genomes(genes, spans, genomes.shape, columns["born"])
        new = np.broadcast_to(False, len(spans))
        self.log = replace(members, **columns, info=info, genomes=genomes, new=new)
        if len(self.log) > 2 * self._size + LEAST_WASTE:
            self._clear_away_former_members(self.log)

    def _extended(self, name: str, column: np.ndarray, more: np.ndarray) -> np.ndarray:
        if name not in self._columns or column.dtype != more.dtype:
            self._columns[name] = Growing(np.concatenate((column, more)))
        else:
            self._columns[name].add(more)
        return self._columns[name].rows

    def _clear_away_former_members(self, log: Pool) -> None:
        held = self.table != NOBODY
        kept = log.take(self.table[held])
        self.table[held] = np.arange(len(kept))
        self.log, self._columns = replace(kept, genomes=kept.genomes.compact()), {}


def oldest_first(log: Pool, rows: np.ndarray) -> Pool:
    rows = rows[rows != NOBODY]
    return log.take(rows[log.born[rows].argsort()])


def _keys(cells: np.ndarray) -> list[bytes]:
    return np.ascontiguousarray(cells).view(f"V{8 * cells.shape[1]}").ravel().tolist()
