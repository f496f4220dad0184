"""Genomes as one table of genes, which is how compiled code breeds and runs them.

A gene gives one value to a `target` node. Its `source` is the node that a link comes from, or
names a trait of the target. Nodes are numbered as in neat-python: inputs from -1 down, outputs
from 0 up, then hidden nodes. A genome's genes are sorted by (target, source), and that pair is
the gene's identity in crossover.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from search.compiled.jit import compiled, inlined
from search.errors import SearchError

GENE = np.dtype([("source", np.int32), ("target", np.int32), ("value", float), ("enabled", bool)])

# Sources that are not nodes. A trait without a gene is sigmoid, sum, response 1 and bias 0.
ACTIVATION, AGGREGATION, RESPONSE, BIAS = range(-(2**31), -(2**31) + 4)
MAX_NODE = 2**30
MAX_GENES = 1_000_000


class Shape(NamedTuple):
    inputs: int
    outputs: int
    feed_forward: bool = False


@dataclass(frozen=True, eq=False)
class Genomes:
    """Genome i is `genes[spans[i, 0]:spans[i, 1]]`. The arrays are never written to."""

    genes: np.ndarray
    spans: np.ndarray
    shape: Shape

    @classmethod
    def of(cls, tables: Sequence[np.ndarray], shape: Shape) -> "Genomes":
        genes = np.frombuffer(bytearray().join(table.tobytes() for table in tables), GENE)
        return cls(genes, _spans([len(table) for table in tables]), shape)

    @classmethod
    def sorting(cls, genomes: Sequence[list[tuple]], shape: Shape) -> "Genomes":
        """From a list of (source, target, value, enabled) for each genome, in any order."""
        sizes = [len(genes) for genes in genomes]
        genes = np.array(list(chain.from_iterable(genomes)), GENE)
        owners = np.repeat(np.arange(len(sizes)), sizes)
        order = np.lexsort((genes["source"], genes["target"], owners))
        return cls(genes.take(order), _spans(sizes), shape)

    def __len__(self) -> int:
        return len(self.spans)

    def __iter__(self) -> Iterator[Any]:
        return (self[row] for row in range(len(self)))

    def __getitem__(self, rows: Any) -> Any:
        """One `Genome` for an integer; `Genomes` for a slice, a mask or an array of rows."""
        if isinstance(rows, int | np.integer):
            from search.genomes.genome import Genome

            return Genome(self.genes[slice(*self.spans[rows])].copy(), self.shape)
        by_number = isinstance(rows, np.ndarray) and rows.dtype != bool
        spans = self.spans.take(rows, 0) if by_number else self.spans[rows].copy()  # take is faster
        return Genomes(self.genes, spans, self.shape)

    def __add__(self, other: "Genomes") -> "Genomes":
        """Both in a new table, without the genes that neither uses."""
        genes, spans = _join(
            self.genes.view(np.uint8), self.spans, other.genes.view(np.uint8), other.spans
        )
        return Genomes(genes.view(GENE), spans, self.shape)

    def compact(self) -> "Genomes":
        """The same genomes, without the genes of any others."""
        return self + self[:0]

    @property
    def links(self) -> np.ndarray:
        """How many enabled links each genome has, not counting biases."""
        return _count_links(self.genes, self.spans)


def _spans(sizes: list[int]) -> np.ndarray:
    ends = np.cumsum([0, *sizes])
    return np.column_stack([ends[:-1], ends[1:]])


def node_genes(
    node: int, bias: float, response: float, activation: int, aggregation: int
) -> list[tuple]:
    genes = [(BIAS, node, bias, True)]
    if response != 1.0:
        genes.append((RESPONSE, node, response, True))
    if activation:
        genes.append((ACTIVATION, node, activation, True))
    if aggregation:
        genes.append((AGGREGATION, node, aggregation, True))
    return genes


def check_size(genes: int) -> None:
    if genes > MAX_GENES:
        raise SearchError(f"a genome may have {MAX_GENES:,} genes, and this one needs {genes:,}")


@inlined
def identity(gene: Any) -> int:
    """A number that sorts as (target, source) does."""
    return (np.int64(gene.target) << 32) + gene.source


_GENE_BYTES = GENE.itemsize


@compiled
def _join(
    first: np.ndarray, first_spans: np.ndarray, second: np.ndarray, second_spans: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    spans = np.empty((len(first_spans) + len(second_spans), 2), np.int64)
    row = end = 0
    for old in (first_spans, second_spans):
        for index in range(len(old)):
            spans[row, 0] = end
            end += old[index, 1] - old[index, 0]
            spans[row, 1] = end
            row += 1
    joined = np.empty(end * _GENE_BYTES, np.uint8)
    row = 0
    for data, old in ((first, first_spans), (second, second_spans)):
        for index in range(len(old)):
            part = data[old[index, 0] * _GENE_BYTES : old[index, 1] * _GENE_BYTES]
            _copy(part, joined[spans[row, 0] * _GENE_BYTES :])
            row += 1
    return joined, spans


@inlined
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    # Slice assignment takes seconds to compile, and runs slower than this loop.
    for index in range(len(source)):
        target[index] = source[index]


@compiled
def _count_links(genes: np.ndarray, spans: np.ndarray) -> np.ndarray:
    links = np.zeros(len(spans), np.int64)
    for row in range(len(spans)):
        for index in range(spans[row, 0], spans[row, 1]):
            links[row] += genes[index].enabled & (genes[index].source > BIAS)
    return links
