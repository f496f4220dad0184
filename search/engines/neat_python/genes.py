"""The genome and gene classes that `Generational` gives neat-python.

The `Stock` classes are neat-python's own code, on our random stream. The others change its
crossover, and save the time that it spends on making genes and on generic attribute handling.
"""

import copy

import msgspec
import neat
from neat.attributes import BaseAttribute
from neat.genes import DefaultConnectionGene, DefaultNodeGene
from neat.genome import DefaultGenomeConfig

from search.engines.neat_python.stream import STREAM, on_stream

random, gauss = STREAM.random, STREAM.gauss


def _on_stream(attribute: BaseAttribute) -> BaseAttribute:
    kind = type(attribute)
    own = copy.copy(attribute)
    own.__class__ = on_stream(type(kind.__name__, (kind,), {}))
    return own


@on_stream
class StockNode(DefaultNodeGene):
    _gene_attributes = tuple(map(_on_stream, DefaultNodeGene._gene_attributes))


@on_stream
class StockLink(DefaultConnectionGene):
    _gene_attributes = tuple(map(_on_stream, DefaultConnectionGene._gene_attributes))


@on_stream
class StockGenome(neat.DefaultGenome):
    node_type: type = StockNode
    link_type: type = StockLink


BIAS, RESPONSE, ACTIVATION, AGGREGATION, _TIME_CONSTANT = StockNode._gene_attributes
WEIGHT, ENABLED = StockLink._gene_attributes


class Node(msgspec.Struct, gc=False):
    """Its time constant never changes, since no network of ours reads it."""

    key: int
    bias: float = 0.0
    response: float = 1.0
    activation: str = "sigmoid"
    aggregation: str = "sum"
    time_constant: float = 1.0

    _gene_attributes = (BIAS, RESPONSE, ACTIVATION, AGGREGATION)
    init_attributes = StockNode.init_attributes
    distance = StockNode.distance

    def crossover(self, other: Node) -> Node:
        return Node(
            self.key,
            self.bias if random() < 0.5 else other.bias,
            self.response if random() < 0.5 else other.response,
            self.activation if random() < 0.5 else other.activation,
            self.aggregation if random() < 0.5 else other.aggregation,
        )

    def mutate(self, config: DefaultGenomeConfig) -> None:
        self.bias = BIAS.mutate_value(self.bias, config)
        if config.response_mutate_rate or config.response_replace_rate:
            self.response = RESPONSE.mutate_value(self.response, config)
        if config.activation_mutate_rate:
            self.activation = ACTIVATION.mutate_value(self.activation, config)
        if config.aggregation_mutate_rate:
            self.aggregation = AGGREGATION.mutate_value(self.aggregation, config)


class Link(msgspec.Struct, gc=False):
    key: tuple[int, int]
    innovation: int
    weight: float = 0.0
    enabled: bool = True

    _gene_attributes = (WEIGHT, ENABLED)
    init_attributes = StockLink.init_attributes
    distance = StockLink.distance

    def mutate(self, config: DefaultGenomeConfig) -> None:
        draw = random()
        if draw < config.weight_mutate_rate:
            weight = self.weight + gauss(0.0, config.weight_mutate_power)
            in_range = config.weight_min_value <= weight <= config.weight_max_value
            self.weight = weight if in_range else WEIGHT.clamp(weight, config)
        elif draw < config.weight_mutate_rate + config.weight_replace_rate:
            self.weight = WEIGHT.init_value(config)
        if (
            config.enabled_mutate_rate
            or config.enabled_rate_to_true_add
            or config.enabled_rate_to_false_add
        ):
            self.enabled = ENABLED.mutate_value(self.enabled, config)


class FitterGenome(StockGenome):
    node_type, link_type = Node, Link

    def configure_crossover(self, first: StockGenome, second: StockGenome, *_: object) -> None:
        """The fitter parent's network, with each shared value from either parent.

        neat-python mostly disables a link that either parent has disabled. A link that was split
        then dies out even among those who lack the node that replaced it.
        """
        fitter, mate = (first, second) if first.fitness > second.fitness else (second, first)
        for key, node in fitter.nodes.items():
            self.nodes[key] = node.crossover(mate.nodes.get(key, node))
        links, mates_links = self.connections, mate.connections
        for key, link in fitter.connections.items():
            giver = link if random() < 0.5 else mates_links.get(key, link)
            links[key] = Link(key, link.innovation, giver.weight, link.enabled)

    def distance(self, other: StockGenome, config: DefaultGenomeConfig) -> float:
        """neat-python's distance, without a call for each link."""
        shared_nodes = self.nodes.keys() & other.nodes.keys()
        nodes = sum(self.nodes[key].distance(other.nodes[key], config) for key in shared_nodes)
        links, shared_links, others = 0.0, 0, other.connections
        for key, link in self.connections.items():
            twin = others.get(key)
            if twin is not None:
                shared_links += 1
                links += abs(link.weight - twin.weight)
                if link.enabled is not twin.enabled:
                    links += 1.0
        links *= config.compatibility_weight_coefficient
        by_nodes = _per_gene(nodes, len(shared_nodes), len(self.nodes), len(other.nodes), config)
        by_links = _per_gene(links, shared_links, len(self.connections), len(others), config)
        return by_nodes + by_links


def _per_gene(
    difference: float, shared: int, mine: int, theirs: int, config: DefaultGenomeConfig
) -> float:
    disjoint = mine + theirs - 2 * shared
    total = difference + config.compatibility_disjoint_coefficient * disjoint
    return total / max(mine, theirs, 1)


GENOMES: dict[str, type[StockGenome]] = {"fitter": FitterGenome, "stock": StockGenome}
