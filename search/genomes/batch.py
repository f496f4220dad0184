"""Many genomes, as users and strategies hold them."""

from collections.abc import Iterator, Sequence
from typing import overload

import numpy as np
from numpy.typing import ArrayLike

from search.compiled.arrays import copy_into, empty, window
from search.compiled.jit import compiled, inlined
from search.errors import SearchError, as_numbers
from search.genomes.genes import BIAS, GENE, Shape, Table
from search.genomes.genome import Genome

Rows = slice | Sequence[int] | np.ndarray


class Genomes(Table):
    """A sequence of genomes. An integer picks a `Genome`; a slice, a mask or rows pick several."""

    def __init__(
        self, genes: np.ndarray, spans: np.ndarray, shape: Shape, born: np.ndarray | None = None
    ) -> None:
        self.genes, self.spans, self.shape = genes, spans, shape
        self.born = np.zeros(len(spans), np.int64) if born is None else born
        """(n,) each one's identity, as in a `Pool`; 0 if it has none yet."""

    @staticmethod
    def linear(weights: ArrayLike) -> Genomes:
        """Networks that join every input to every output.

        `weights` has shape (n, outputs, 1 + inputs): each output's bias, and then its weights.
        """
        values = as_numbers(weights, "weights")
        if values.ndim != 3 or values.shape[2] < 2:
            raise SearchError(f"weights must be (n, outputs, 1 + inputs), not {values.shape}")
        _, outputs, width = values.shape
        genes = np.ones(values.shape, GENE)
        genes["source"], genes["target"] = [BIAS, *range(1 - width, 0)], np.arange(outputs)[:, None]
        genes["value"] = values[..., [0, *range(width - 1, 0, -1)]]
        return Genomes.of(list(genes.reshape(len(genes), -1)), Shape(width - 1, outputs))

    @property
    def weights(self) -> np.ndarray:
        """The weights and biases of all the genomes, in one flat array."""
        genes = self.compact().genes
        return genes["value"][genes["source"] >= BIAS]

    def with_weights(self, weights: ArrayLike) -> Genomes:
        """Copies that have these `weights`."""
        copies, values = self.compact(), as_numbers(weights, "weights")
        places = np.flatnonzero(copies.genes["source"] >= BIAS)
        if values.shape != places.shape:
            raise SearchError(f"the genomes have {len(places)} weights, not {values.shape}")
        copies.genes["value"][places] = values
        return copies

    def __iter__(self) -> Iterator[Genome]:
        return (self[row] for row in range(len(self)))

    @overload
    def __getitem__(self, rows: int) -> Genome: ...
    @overload
    def __getitem__(self, rows: Rows) -> Genomes: ...
    def __getitem__(self, rows: int | Rows) -> Genome | Genomes:
        if isinstance(rows, np.ndarray) and rows.dtype.kind != "b":
            spans = self.spans.take(rows, 0)  # faster than indexing
        elif isinstance(rows, int | np.integer):
            first, last = self.spans[rows]
            return Genome(self.genes[first:last].copy(), self.shape)
        else:
            spans = self.spans[rows].copy()
        return Genomes(self.genes, spans, self.shape, self.born[rows])

    def __add__(self, other: Genomes) -> Genomes:
        """Both in a new table, without the genes that neither uses."""
        genes, spans, born = _join(
            (self.genes, self.spans, self.born), (other.genes, other.spans, other.born)
        )
        return Genomes(genes, spans, self.shape, born)

    def __repr__(self) -> str:
        return f"<{len(self)} genomes: {self.shape.inputs} inputs, {self.shape.outputs} outputs>"

    def compact(self) -> Genomes:
        """The same genomes, without the genes of any others."""
        return self + self[:0]

    def named(self, born: np.ndarray) -> Genomes:
        return Genomes(self.genes, self.spans, self.shape, born)

    @property
    def links(self) -> np.ndarray:
        """How many enabled links each genome has, not counting biases."""
        return _count_links(self.genes, self.spans)


@compiled
def _join(first: tuple, second: tuple) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each is (genes, spans, born)."""
    total = 0
    for old in (first[1], second[1]):
        for row in range(len(old)):
            total += old[row, 1] - old[row, 0]
    count = len(first[1]) + len(second[1])
    joined = empty(total, GENE), empty((count, 2), np.int64), empty(count, np.int64)
    _append(second, joined, len(first[1]), _append(first, joined, 0, 0))
    return joined


@inlined
def _append(part: tuple, joined: tuple, rows: int, end: int) -> int:
    """After so many `rows`, whose genes `end` there. Returns the new end."""
    (genes, spans, born), (all_genes, all_spans, all_born) = part, joined
    for row in range(len(spans)):
        genome = window(genes, spans[row, 0], spans[row, 1])
        copy_into(all_genes, end, genome)
        all_spans[rows + row, 0], all_spans[rows + row, 1] = end, end + len(genome)
        all_born[rows + row] = born[row]
        end += len(genome)
    return end


@compiled
def _count_links(genes: np.ndarray, spans: np.ndarray) -> np.ndarray:
    links = empty(len(spans), np.int64)
    for row in range(len(spans)):
        count = 0
        for index in range(spans[row, 0], spans[row, 1]):
            count += genes[index].enabled & (genes[index].source > BIAS)
        links[row] = count
    return links
