"""Genomes to and from neat-python's."""

from collections.abc import Collection, Iterable

import neat
import numpy as np

from search.errors import SearchError
from search.genomes.functions import AGGREGATIONS, BUILT_IN, ONE_SIDED, UNCENTRED
from search.genomes.genes import Shape, Table, node_genes
from search.genomes.neat_config import build_config, check_built_in, not_built_in
from search.genomes.record import links_of, nodes_of

MARK = "*"  # after the activation of an uncentred node, so that its offspring inherit that
ACTIVATION_CODES = {name: code for code, name in enumerate(BUILT_IN)}
ACTIVATION_CODES |= {BUILT_IN[code] + MARK: code + UNCENTRED for code in ONE_SIDED}
AGGREGATION_CODES = {name: code for code, name in enumerate(AGGREGATIONS)}


def shape_of(config: neat.Config) -> Shape:
    settings = config.genome_config
    return Shape(settings.num_inputs, settings.num_outputs, settings.feed_forward)


def from_neat(genomes: Collection[neat.DefaultGenome], config: neat.Config) -> Table:
    """Genomes that compute what these do under `config`."""
    nodes = [node for genome in genomes for node in genome.nodes.values()]
    check_built_in(config, "activation", {node.activation for node in nodes})
    check_built_in(config, "aggregation", {node.aggregation for node in nodes})
    return tabulate(genomes, shape_of(config))


def tabulate(genomes: Iterable[neat.DefaultGenome], shape: Shape) -> Table:
    """Their genes, with each function taken for the built-in one of its name."""
    tables = []
    for genome in genomes:
        links = genome.connections.items()
        genes = [(source, target, link.weight, link.enabled) for (source, target), link in links]
        for key, node in genome.nodes.items():
            try:
                codes = ACTIVATION_CODES[node.activation], AGGREGATION_CODES[node.aggregation]
            except KeyError as error:
                raise not_built_in(error.args[0]) from None
            genes += node_genes(key, node.bias, node.response, *codes)
        tables.append(genes)
    return Table.sorting(tables, shape)


def to_neat(genes: np.ndarray, key: int, config: neat.Config) -> neat.DefaultGenome:
    """A genome of the config's classes, whose links its innovation tracker has numbered."""
    settings = config.genome_config
    result, nodes = config.genome_type(key), nodes_of(genes, settings.num_outputs)
    if any(node.activation not in BUILT_IN for node in nodes):
        raise SearchError("neat-python has no noise nodes, by which this genome samples actions")
    if settings.feed_forward and (genes["enabled"] & (genes["source"] == genes["target"])).any():
        raise SearchError("neat-python's feed-forward networks have no node that reads itself")
    for ours in nodes:
        node = settings.node_gene_type(ours.id)
        node.bias, node.response = ours.bias, ours.response
        node.activation = ours.activation if ours.centred else ours.activation + MARK
        node.aggregation = ours.aggregation
        node.time_constant = 1.0
        result.nodes[node.key] = node
    for wire in links_of(genes):
        ends = wire.source, wire.target
        innovation = settings.innovation_tracker.get_innovation_number(*ends)
        link = settings.connection_gene_type(ends, innovation)
        link.weight, link.enabled = wire.weight, wire.enabled
        result.connections[ends] = link
    return result


def export(genes: np.ndarray, shape: Shape) -> tuple[neat.DefaultGenome, neat.Config]:
    config = build_config(None, shape)
    config.genome_config.innovation_tracker = neat.InnovationTracker()
    genome = to_neat(genes, 0, config)
    for node in genome.nodes.values():
        node.activation = node.activation.removesuffix(MARK)
    return genome, config
