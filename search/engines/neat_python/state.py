"""A neat-python population as plain data, because its own checkpoints are pickles."""

import copy
import copyreg
import itertools
import random
from collections.abc import Mapping
from typing import Any

import neat
import numpy as np

from search.engines.neat_python.population import Population
from search.parts import State

NODE = np.dtype(
    [
        ("owner", np.int64),
        ("key", np.int64),
        ("bias", float),
        ("response", float),
        ("activation", "U9"),
        ("aggregation", "U8"),
        ("time_constant", float),
    ]
)
LINK = np.dtype(
    [
        ("owner", np.int64),
        ("source", np.int64),
        ("target", np.int64),
        ("innovation", np.int64),
        ("weight", float),
        ("enabled", bool),
    ]
)


class SpeciesState(State):
    key: int
    last_improved: int
    fitness_history: list[float]
    representative: int
    members: list[int]


class NeatState(State):
    """Order is kept throughout, since neat-python's random choices depend on it."""

    feed_forward: bool
    generation: int
    members: list[int]
    """Their keys, by which nodes, links and species name them."""
    parents: np.ndarray
    nodes: np.ndarray
    links: np.ndarray
    species: list[SpeciesState]
    next_genome: int
    next_species: int
    next_node: int | None
    innovations: int
    recent_innovations: list[tuple[int, int, str, int]]
    """This generation's: source, target, the kind of mutation, and its number."""
    random_words: list[int]
    spare_gauss: float | None


def capture(live: Population) -> NeatState:
    settings = live.config.genome_config
    nodes = [
        (
            owner,
            key,
            node.bias,
            node.response,
            node.activation,
            node.aggregation,
            node.time_constant,
        )
        for owner, genome in live.members.items()
        for key, node in genome.nodes.items()
    ]
    links = [
        (owner, *key, link.innovation, link.weight, link.enabled)
        for owner, genome in live.members.items()
        for key, link in genome.connections.items()
    ]
    _, random_words, spare_gauss = live.random.getstate()
    tracker = live.reproduction.innovation_tracker
    state = NeatState(
        feed_forward=settings.feed_forward,
        generation=live.generation,
        members=list(live.members),
        parents=live.parents,
        nodes=np.array(nodes, NODE),
        links=np.array(links, LINK),
        species=[_species_state(kind) for kind in live.species.species.values()],
        next_genome=next(live.reproduction.genome_indexer),
        next_species=next(live.species.indexer),
        next_node=next(settings.node_indexer) if settings.node_indexer else None,
        innovations=tracker.global_counter,
        recent_innovations=[(*key, n) for key, n in tracker.generation_innovations.items()],
        random_words=list(random_words),
        spare_gauss=spare_gauss,
    )
    _set_counters(live, state)  # reading them has moved them on
    return state


def restore(live: Population, state: NeatState) -> None:
    settings = live.config.genome_config
    settings.feed_forward = state.feed_forward
    members = {key: live.config.genome_type(key) for key in state.members}
    for owner, key, *traits in state.nodes.tolist():
        node = members[owner].nodes[key] = settings.node_gene_type(key)
        node.bias, node.response, node.activation, node.aggregation, node.time_constant = traits
    for owner, source, target, innovation, weight, enabled in state.links.tolist():
        link = settings.connection_gene_type((source, target), innovation)
        link.weight, link.enabled = weight, enabled
        members[owner].connections[link.key] = link
    live.species.species = {}
    for saved in state.species:
        kind = live.species.species[saved.key] = neat.species.Species(
            saved.key, saved.last_improved
        )
        kind.fitness_history = list(saved.fitness_history)
        kind.update(members[saved.representative], {key: members[key] for key in saved.members})
    live.replace_members(members, state.parents)
    live.generation = state.generation
    live.reproduction.innovation_tracker.generation_innovations = {
        (source, target, kind): number for source, target, kind, number in state.recent_innovations
    }
    live.random.setstate((random.Random.VERSION, tuple(state.random_words), state.spare_gauss))
    _set_counters(live, state)


def from_format_1(old: Mapping[str, Any], feed_forward: bool) -> NeatState:
    """From a checkpoint of format 1, which kept no parents."""
    nodes = [(owner, *node) for owner, owned in old["nodes"].items() for node in owned]
    next_genome, next_species, next_node = old["counters"]
    _, random_words, spare_gauss = old["random"]
    return NeatState(
        feed_forward=feed_forward,
        generation=old["generation"],
        members=list(old["nodes"]),
        parents=np.zeros((len(old["nodes"]), 2), np.int64),
        nodes=np.array(nodes, NODE),
        links=old["links"],
        species=[SpeciesState(*fields) for fields in old["species"]],
        next_genome=next_genome,
        next_species=next_species,
        next_node=next_node,
        innovations=old["innovation"],
        recent_innovations=[],
        random_words=list(random_words),
        spare_gauss=spare_gauss,
    )


def _species_state(kind: neat.species.Species) -> SpeciesState:
    history = list(kind.fitness_history)
    return SpeciesState(
        kind.key, kind.last_improved, history, kind.representative.key, list(kind.members)
    )


def _set_counters(live: Population, state: NeatState) -> None:
    live.reproduction.genome_indexer = itertools.count(state.next_genome)
    live.reproduction.innovation_tracker.global_counter = state.innovations
    live.species.indexer = itertools.count(state.next_species)
    nodes = None if state.next_node is None else itertools.count(state.next_node)
    live.config.genome_config.node_indexer = nodes


def _reduce(live: Population) -> tuple[Any, ...]:
    """A population pickles as its state, since neat-python's counters cannot."""
    state, config = capture(live), copy.deepcopy(live.config)
    _set_counters(live, state)  # copying a config uses up a node id
    return _rebuild, (config, state)


def _rebuild(config: neat.Config, state: NeatState) -> Population:
    restore(live := Population(config, config.genome_type, seed=0), state)
    return live


copyreg.pickle(Population, _reduce)
