"""A genome as plain data: the nodes and links that users read, and that its file holds."""

from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta

from search.errors import SearchError, check_choice
from search.genomes import genes as g
from search.genomes.functions import ACTIVATIONS, AGGREGATIONS, ONE_SIDED, UNCENTRED
from search.parts import Finite

Size = Annotated[int, Meta(ge=1, le=g.MAX_GENES)]
NodeId = Annotated[int, Meta(ge=0, le=g.MAX_NODE)]


class Node(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    id: NodeId
    bias: Finite
    response: Finite
    activation: str
    aggregation: str
    centred: bool = True
    """If not, an output that is never negative reaches only the upper half of an action's range."""


class Link(msgspec.Struct, forbid_unknown_fields=True):
    source: int
    target: int
    weight: Finite
    enabled: bool


class Record(msgspec.Struct, forbid_unknown_fields=True):
    inputs: Size
    outputs: Size
    feed_forward: bool
    nodes: list[Node]
    links: list[Link]
    environment: dict[str, Any] | None

    @property
    def shape(self) -> g.Shape:
        return g.Shape(self.inputs, self.outputs, self.feed_forward)


def nodes_of(genes: np.ndarray, outputs: int) -> list[Node]:
    traits = {(target, source): value for source, target, value, on in genes.tolist() if on}
    nodes = []
    for node in sorted({*range(outputs), *genes["target"].tolist()}):
        flagged, activation = divmod(int(traits.get((node, g.ACTIVATION), 0)), UNCENTRED)
        nodes.append(
            Node(
                id=node,
                bias=traits.get((node, g.BIAS), 0.0),
                response=traits.get((node, g.RESPONSE), 1.0),
                activation=ACTIVATIONS[activation],
                aggregation=AGGREGATIONS[int(traits.get((node, g.AGGREGATION), 0))],
                centred=not flagged,
            )
        )
    return nodes


def links_of(genes: np.ndarray) -> list[Link]:
    return [Link(*link) for link in genes[genes["source"] > g.BIAS].tolist()]


def parse(plain: dict[str, Any]) -> Record:
    try:
        return msgspec.convert(plain, Record)
    except msgspec.ValidationError as error:
        raise SearchError(str(error)) from None


def genes_of(record: Record) -> np.ndarray:
    g.check_size(len(record.nodes) + len(record.links))
    _check_ends(record)
    genes = [msgspec.structs.astuple(link) for link in record.links]
    for node in record.nodes:
        activation = ACTIVATIONS.index(check_choice("activation", node.activation, ACTIVATIONS))
        activation += 0 if node.centred else UNCENTRED
        aggregation = AGGREGATIONS.index(
            check_choice("aggregation", node.aggregation, AGGREGATIONS)
        )
        genes += g.node_genes(node.id, node.bias, node.response, activation, aggregation)
    if len({gene[:2] for gene in genes}) < len(genes):
        raise SearchError("a node or a link is listed twice")
    if record.feed_forward:
        _check_acyclic(record.links)
    return g.Table.sorting([genes], record.shape).genes


def uncentred(genes: np.ndarray) -> np.ndarray:
    """Genes that act as these did in format 1, which centred no one-sided activation."""
    genes = genes.copy()
    one_sided = (genes["source"] == g.ACTIVATION) & np.isin(genes["value"], ONE_SIDED)
    genes["value"][one_sided] += UNCENTRED
    return genes


def _check_ends(record: Record) -> None:
    ids = {node.id for node in record.nodes}
    if not ids.issuperset(range(record.outputs)):
        raise SearchError(f"the nodes must include the outputs, 0 to {record.outputs - 1}")
    for link in record.links:
        if link.target not in ids or not (link.source in ids or -record.inputs <= link.source < 0):
            raise SearchError(
                f"the link from {link.source} to {link.target} names a node that is not listed"
            )


def _check_acyclic(links: list[Link]) -> None:
    graph: TopologicalSorter[int] = TopologicalSorter()
    for link in links:
        if link.enabled and link.source != link.target:  # a node may read its own last value
            graph.add(link.target, link.source)
    try:
        graph.prepare()
    except CycleError:
        raise SearchError("the genome is feed-forward, but its links form a cycle") from None
