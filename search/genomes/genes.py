"""Genomes as one table of genes, which is how compiled code breeds and runs them.

A gene gives one value to a `target` node. Its `source` is the node that a link comes from, or
names a trait of the target. Nodes are numbered as in neat-python: inputs from -1 down, outputs
from 0 up, then hidden nodes. A genome's genes are sorted by (target, source), and that pair is
the gene's identity in crossover.
"""

import struct
from collections.abc import Sequence
from itertools import chain, starmap
from typing import Any, NamedTuple, Self

import numpy as np

from search.compiled.jit import inlined
from search.errors import SearchError

GENE = np.dtype([("source", np.int32), ("target", np.int32), ("value", float), ("enabled", bool)])
_pack_gene = struct.Struct("=iid?").pack  # twice as fast as NumPy's reading of tuples

# Sources that are not nodes. A trait without a gene is sigmoid, sum, response 1 and bias 0.
ACTIVATION, AGGREGATION, RESPONSE, BIAS = range(-(2**31), -(2**31) + 4)
MAX_NODE = 2**30
MAX_GENES = 1_000_000
LOW_WORD, SIGN = 2**32 - 1, 2**31


class Shape(NamedTuple):
    inputs: int
    outputs: int
    feed_forward: bool = False


class Table:
    """Genome i is `genes[spans[i, 0]:spans[i, 1]]`. The arrays are never written to."""

    def __init__(self, genes: np.ndarray, spans: np.ndarray, shape: Shape) -> None:
        self.genes, self.spans, self.shape = genes, spans, shape

    @classmethod
    def of(cls, tables: Sequence[np.ndarray], shape: Shape) -> Self:
        genes = np.frombuffer(bytearray().join(table.tobytes() for table in tables), GENE)
        return cls(genes, _spans([len(table) for table in tables]), shape)

    @classmethod
    def sorting(cls, genomes: Sequence[list[tuple]], shape: Shape) -> Self:
        """From a list of (source, target, value, enabled) for each genome, in any order."""
        sizes = [len(genes) for genes in genomes]
        genes = np.frombuffer(b"".join(starmap(_pack_gene, chain.from_iterable(genomes))), GENE)
        owners = np.repeat(np.arange(len(sizes)), sizes)
        order = np.lexsort((genes["source"], genes["target"], owners))
        return cls(genes.take(order), _spans(sizes), shape)

    def __len__(self) -> int:
        return len(self.spans)


def _spans(sizes: list[int]) -> np.ndarray:
    ends = np.cumsum([0, *sizes])
    return np.column_stack([ends[:-1], ends[1:]])


def node_genes(
    node: int, bias: float, response: float, activation: int, aggregation: int
) -> list[tuple]:
    """The genes for a node's bias, and for each trait that is not the default."""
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
    # (target << 32) + source, in a form that the compiler reads with one load.
    return int((np.int64(gene.target) << 32 | np.int64(gene.source) & LOW_WORD) ^ SIGN) - SIGN


@inlined
def put(gene: Any, source: int, target: int, value: float, enabled: bool) -> None:
    gene.source, gene.target, gene.value, gene.enabled = source, target, value, enabled
