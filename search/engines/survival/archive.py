"""The members of a grid, cell by cell. Reading or rewriting a cell costs the same at any size."""

import msgspec
import numpy as np
from msgspec.structs import replace

from search.compiled.arrays import empty
from search.compiled.jit import compiled, inlined
from search.genomes.batch import Genomes
from search.growing import Growing
from search.parts import State
from search.pool import Pool

DEPTH = 4  # members of a cell in a noisy task, after Flageat et al. (2025)
NOBODY = -1
COLUMNS = (
    *("fitness", "behaviour", "solved", "viable", "steps"),
    *("born", "parents", "plays", "new", "score"),
)
SCRAMBLER = 0x2545F4914F6CDD1D  # a large odd number
MOST_ROWS = 1.8  # of the log for each member, so that it is cleared before its arrays double
LEAST_WASTE = 4096  # former members, before it pays to clear them away


class Archive(State, dict=True):
    """A cell is numbered when it is first filled. Its members are rows of `log`, leader first.

    The log only gains rows, so the elites of any moment can be read from it later.
    """

    log: Pool | None = None
    count: int = 0
    """How many cells have a number. The arrays have room for more."""
    cells: np.ndarray = msgspec.field(default_factory=lambda: np.empty((0, 0), np.int64))
    """Each one's indices."""
    table: np.ndarray = msgspec.field(default_factory=lambda: np.empty((0, DEPTH), np.int64))
    """(cells, DEPTH) rows of the log, or `NOBODY`."""

    def __post_init__(self) -> None:
        # Compiled code checks no index.
        if not 0 <= self.count <= len(self.cells) == len(self.table):
            raise ValueError("its cells do not fit their table")
        self._columns: dict[str, Growing] = {}
        self._size = int(np.count_nonzero(self.table != NOBODY))
        self._index()

    def __len__(self) -> int:
        return self.count

    def find(self, cells: np.ndarray) -> np.ndarray:
        """Each cell's number, or `NOBODY` if it was never filled."""
        return _look_up(self._hashed, self.cells, self.count, cells, False)[0]

    def leaders_of(self, cells: np.ndarray) -> np.ndarray:
        """The row of each cell's leader, or `NOBODY`."""
        numbers = self.find(cells)
        return np.where(numbers == NOBODY, NOBODY, self.table[numbers, 0])

    def number(self, cells: np.ndarray) -> np.ndarray:
        """Each cell's number, which is a new one if need be."""
        if (room := self.count + len(cells)) > len(self.table):
            self.cells = np.resize(self.cells, (len(self.table) + room, cells.shape[1]))
            self.table = np.concatenate((self.table, np.full((room, DEPTH), NOBODY)))
            self._index()
        numbers, self.count = _look_up(self._hashed, self.cells, self.count, cells, True)
        return numbers

    def rewrite(
        self, emptied: np.ndarray, numbers: np.ndarray, ranks: np.ndarray, rows: np.ndarray
    ) -> None:
        """Empty some cells, and give members a cell and a rank in it.

        Those whose row is `NOBODY` get one from the next `add`.
        """
        self._size += len(numbers) - int(np.count_nonzero(self.table.take(emptied, 0) != NOBODY))
        self.table[emptied] = NOBODY
        added = len(self.log or ()) - 1 + np.cumsum(rows == NOBODY)
        self.table[numbers, ranks] = np.where(rows == NOBODY, added, rows)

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
        self.log = replace(members, **columns, info=info, genomes=genomes)
        if len(self.log) > MOST_ROWS * self._size + LEAST_WASTE:
            self._clear_away_former_members(self.log)

    def _index(self) -> None:
        self._hashed = np.full(2 << len(self.table).bit_length(), NOBODY)
        _look_up(self._hashed, self.cells, 0, self.cells[: self.count], True)

    def _extended(self, name: str, column: np.ndarray, more: np.ndarray) -> np.ndarray:
        kind = column.dtype if column.dtype == more.dtype else np.result_type(column, more)
        if name not in self._columns or column.dtype != kind:
            self._columns[name] = Growing(column.astype(kind, copy=False))
        self._columns[name].add(more.astype(kind, copy=False))
        return self._columns[name].rows

    def _clear_away_former_members(self, log: Pool) -> None:
        held = self.table != NOBODY
        kept = log.take(self.table[held])
        self.table[held] = np.arange(len(kept))
        self.log, self._columns = replace(kept, genomes=kept.genomes.compact()), {}


def oldest_first(log: Pool, rows: np.ndarray) -> np.ndarray:
    """The rows that hold a member, in the order of birth."""
    rows = rows[rows != NOBODY]
    return rows[log.born[rows].argsort()]


@compiled
def _look_up(
    hashed: np.ndarray, known: np.ndarray, count: int, cells: np.ndarray, adds: bool
) -> tuple[np.ndarray, int]:
    """Each cell's row among the first `count` of `known`, and the new count if it `adds` any.

    `hashed` is an open hash table of those rows. A dict would take a fifth of a quick search.
    """
    numbers, last = empty(len(cells), np.int64), len(hashed) - 1
    for row in range(len(cells)):
        code = 0
        for axis in range(cells.shape[1]):
            code = (code + cells[row, axis]) * SCRAMBLER
        place = code >> 32 & last
        while hashed[place] != NOBODY and _differ(known, hashed[place], cells, row):
            place = (place + 1) & last
        if adds and hashed[place] == NOBODY:
            for axis in range(cells.shape[1]):
                known[count, axis] = cells[row, axis]
            hashed[place], count = count, count + 1
        numbers[row] = hashed[place]
    return numbers, count


@inlined
def _differ(known: np.ndarray, number: int, cells: np.ndarray, row: int) -> bool:
    differs = False
    for axis in range(cells.shape[1]):
        differs |= known[number, axis] != cells[row, axis]
    return differs
