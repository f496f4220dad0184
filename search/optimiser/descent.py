"""The record of every evaluation, and the lines of descent in it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from search.pool import Batch, Outcomes, Pool

Columns = dict[str, Any]


def records(batch: Batch, outcomes: Outcomes, living: Pool | None) -> np.ndarray:
    """A packed row for each of the outcomes: 37 bytes with a behaviour of two numbers."""
    born, parents = batch.genomes.born[: len(outcomes)], batch.parents[: len(outcomes)]
    if living is not None and len(born) > len(parents):
        again = living.born.searchsorted(born[len(parents) :])
        parents = np.concatenate((parents, living.parents[again]))
    identities = [(name, np.int32) for name in ("born", "parent", "mate")]
    measures = [("fitness", float), ("behaviour", float, outcomes.behaviour.shape[1:])]
    rows = np.empty(len(born), [*identities, *measures, ("viable", bool)])
    rows["born"], rows["parent"], rows["mate"] = born, parents[:, 0], parents[:, 1]
    rows["fitness"], rows["behaviour"] = outcomes.fitness, outcomes.behaviour
    rows["viable"] = outcomes.viable
    return rows


def as_columns(rows: np.ndarray) -> Columns:
    columns: Columns = {name: rows[name] for name in rows.dtype.names or ()}
    return columns | {"behaviour": Vectors(rows["behaviour"])} if columns else {}


def lineage(individuals: Columns, born: int) -> Columns:
    """The first evaluations of an individual and of its ancestors by `parent`, founder first."""
    line = []
    while born:
        line.append(born - 1)
        born = int(individuals["parent"][born - 1])
    rows = np.array(line[::-1], np.int64)
    columns = {name: column[rows] for name, column in individuals.items()}
    return columns | {"behaviour": Vectors(columns["behaviour"])}


class Vectors(Sequence[np.ndarray]):
    """An (n, dimensions) array to NumPy, and to pandas a column with a vector in each cell."""

    def __init__(self, array: np.ndarray) -> None:
        self._array = array
        self.shape = array.shape
        self.__array_interface__ = array.__array_interface__

    def __len__(self) -> int:
        return len(self._array)

    def __iter__(self) -> Iterator[np.ndarray]:
        return iter(self._array)

    def __getitem__(self, index: Any) -> Any:
        return self._array[index]

    def __reduce__(self) -> tuple[type, tuple[np.ndarray]]:
        return Vectors, (self._array,)  # the interface holds an address

    def __repr__(self) -> str:
        return repr(self._array)

    def tolist(self) -> list[list[float]]:
        return self._array.tolist()
