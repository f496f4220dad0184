"""Networks run sixteen at a time must compute what each computes alone."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from search import Genomes
from search.compiled.jit import compiled
from search.compiled.lanes import WIDTH
from search.compiled.rows import as_lanes
from search.genomes.bundle import bundle, forward_bundle
from search.genomes.functions import ABS, CLAMPED, IDENTITY, RELU, SIGMOID, SUM, TANH
from search.genomes.genes import Shape, node_genes
from search.genomes.network import express, set_input

INPUTS, OUTPUTS, HIDDEN = 3, 2, 5


@compiled
def outputs_together(nodes, links, members, feed_forward, readings, results):
    network = bundle(nodes, links, members, INPUTS, feed_forward)
    table = np.zeros((INPUTS + 2 * len(network.blended) + 1, WIDTH))
    for time in range(len(readings)):
        for index in range(INPUTS):
            set_input(as_lanes(table), INPUTS, index, readings[time, index])
        forward_bundle(network, as_lanes(table), INPUTS)
        for lane in range(len(members)):
            for output in range(OUTPUTS):
                results[lane, time, output] = table[INPUTS + output, lane]


def random_genes(rng, feed_forward, activations, scale):
    order = rng.permutation(OUTPUTS + rng.integers(HIDDEN + 1)).tolist()
    genes = []
    for place, node in enumerate(order):
        genes += node_genes(node, rng.normal(), 1.0, rng.choice(activations), SUM)
        for source in (*range(-INPUTS, 0), *(order[:place] if feed_forward else order)):
            if rng.random() < 0.4:
                genes.append((source, node, scale * rng.normal(), rng.random() < 0.9))
    return genes


@pytest.mark.parametrize("feed_forward", [False, True])
@given(
    seed=st.integers(0, 2**32),
    count=st.integers(1, WIDTH),
    activations=st.sampled_from([[SIGMOID], [SIGMOID, TANH, CLAMPED, RELU, IDENTITY, ABS]]),
    scale=st.sampled_from([1.0, 1e200]),
)
def test_each_lane_computes_its_own_network(feed_forward, seed, count, activations, scale):
    rng = np.random.default_rng(seed)
    genomes = Genomes.sorting(
        [random_genes(rng, feed_forward, activations, scale) for _ in range(count)],
        Shape(INPUTS, OUTPUTS, feed_forward),
    )
    nodes, links, starts, plain = express(genomes)
    readings, results = rng.normal(size=(6, INPUTS)), np.empty((count, 6, OUTPUTS))
    members = np.column_stack([starts[:-1], starts[1:]])
    outputs_together(nodes, links, members, feed_forward, readings, results)
    assert plain.all()
    for genome, together in zip(genomes, results, strict=True):
        network = genome.network()
        assert [list(network(reading)) for reading in readings] == together.tolist()
