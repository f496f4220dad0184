"""Genomes to and from neat-python's."""

from collections.abc import Iterable
from typing import Any

import neat
from neat.genes import DefaultConnectionGene, DefaultNodeGene

from search.errors import SearchError
from search.genomes.functions import ACTIVATIONS, AGGREGATIONS
from search.genomes.genes import Genomes, Shape, node_genes
from search.genomes.genome import Genome
from search.genomes.neat_config import build_config

ACTIVATION_CODES = {name: code for code, name in enumerate(ACTIVATIONS)}
AGGREGATION_CODES = {name: code for code, name in enumerate(AGGREGATIONS)}


def shape_of(config: Any) -> Shape:
    settings = config.genome_config
    return Shape(settings.num_inputs, settings.num_outputs, settings.feed_forward)


def from_neat(genomes: Iterable[Any], config: Any) -> Genomes:
    tables = []
    for genome in genomes:
        genes = [(*key, link.weight, link.enabled) for key, link in genome.connections.items()]
        for key, node in genome.nodes.items():
            try:
                codes = ACTIVATION_CODES[node.activation], AGGREGATION_CODES[node.aggregation]
            except KeyError as name:
                raise SearchError(
                    f"{name} is not one of neat-python's built-in functions"
                ) from None
            genes += node_genes(key, node.bias, node.response, *codes)
        tables.append(genes)
    return Genomes.sorting(tables, shape_of(config))


def to_neat(genome: Genome, key: int, innovations: Any) -> Any:
    """`innovations` is the `InnovationTracker` that numbers the links."""
    result = neat.DefaultGenome(key)
    for traits in genome.nodes:
        node = DefaultNodeGene(traits.pop("id"))
        vars(node).update(traits, time_constant=1.0)
        result.nodes[node.key] = node
    for link in genome.links:
        ends = link["source"], link["target"]
        gene = DefaultConnectionGene(ends, innovations.get_innovation_number(*ends))
        gene.weight, gene.enabled = link["weight"], link["enabled"]
        result.connections[ends] = gene
    return result


def export(genome: Genome) -> tuple[Any, Any]:
    config = build_config(None, genome.shape)
    innovations = config.genome_config.innovation_tracker = neat.InnovationTracker()
    return to_neat(genome, 0, innovations), config
