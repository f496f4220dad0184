"""A Gaussian distribution over networks that share one topology, and how that topology grows."""

import math

import numpy as np

from search.genomes.batch import Genomes
from search.genomes.functions import ABS, SIGMOID, SUM, TANH
from search.genomes.genes import ACTIVATION, BIAS, GENE, Shape, node_genes
from search.parts import State

SLOPE = 2.5  # of neat-python's tanh, and of its sigmoid as an action
# Centred inputs need little bias, and under noise a bias that wanders does much harm.
BIAS_SPREAD = 1.15  # beside a weight's, over the square root of the inputs
BIAS_DECAY = 8  # times a weight's
FIRST_SIZE = {TANH: 0.3 / SLOPE, ABS: 1.5}
"""The typical sum into a new node: a memory begins nearly linear, and an `abs` node well bent."""


class Distribution(State):
    genes: np.ndarray
    """The mean network."""
    spread: np.ndarray
    """Each gene's standard deviation at a step size of 1. It is 0 for those that stay fixed."""

    @staticmethod
    def around(genes: np.ndarray, shape: Shape) -> Distribution:
        genes = genes[np.lexsort((genes["source"], genes["target"]))]
        source, target = genes["source"], genes["target"]
        absolute = target[(source == ACTIVATION) & (genes["value"] == ABS)]
        spread = np.where(np.isin(target, absolute), 1, 1 / SLOPE)
        spread[source == BIAS] *= BIAS_SPREAD / math.sqrt(shape.inputs)
        return Distribution(genes, spread * (genes["enabled"] & (source >= BIAS)))

    @staticmethod
    def minimal(shape: Shape) -> Distribution:
        """Every input joined to every output, with weights of 0."""
        weights = np.zeros(shape.inputs)
        nodes = [_node(output, SIGMOID, 0.0, weights) for output in range(shape.outputs)]
        return Distribution.around(np.concatenate(nodes), shape)

    def networks(self, offsets: np.ndarray, shape: Shape) -> Genomes:
        """A network for each row of `offsets`, which has a column for each gene."""
        genes = np.tile(self.genes.view(np.uint8), len(offsets)).view(GENE)  # bytes copy faster
        genes["value"] += (offsets * self.spread).ravel()
        ends = len(self.genes) * np.arange(len(offsets) + 1)
        return Genomes(genes, np.column_stack((ends[:-1], ends[1:])), shape)

    def directions(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Random rows with a variance of 1, at right angles to each other if there is room."""
        free = np.flatnonzero(self.spread)
        drawn = rng.standard_normal((count, len(free)))
        if count <= len(free):
            drawn = np.linalg.qr(drawn.T).Q.T * math.sqrt(len(free))
        directions = np.zeros((count, len(self.genes)))
        directions[:, free] = drawn
        return directions

    def moved(self, offset: np.ndarray, decay: float) -> Distribution:
        genes = self.genes.copy()
        genes["value"] += offset * self.spread
        fading = np.where(genes["source"] == BIAS, BIAS_DECAY, 1) * (self.spread > 0)
        genes["value"] *= (1 - decay) ** fading
        return Distribution(genes, self.spread)

    def hidden(self, shape: Shape) -> int:
        targets = self.genes["target"]
        return len(np.unique(targets[targets >= shape.outputs]))

    def grown(self, activations: list[int], shape: Shape, rng: np.random.Generator) -> Distribution:
        """With more hidden nodes, and a loop on each output. The mean network acts as before."""
        first = max(int(self.genes["target"].max()) + 1, shape.outputs)
        outputs = range(shape.outputs)
        links = [(output, output) for output in outputs]
        parts = [self.genes]
        for node, activation in enumerate(activations, first):
            size = FIRST_SIZE[activation] / math.sqrt(shape.inputs + 1)
            bias, weights = rng.normal(0, size / 2), rng.normal(0, size, shape.inputs)
            parts.append(_node(node, activation, bias, weights))
            links += [(node, output) for output in outputs]
            if activation == TANH:  # a loop on an unbounded node could overflow
                links.append((node, node))
        present = set(self.genes[["source", "target"]].tolist())
        parts.append(np.array([(*link, 0, True) for link in links if link not in present], GENE))
        return Distribution.around(np.concatenate(parts), shape)


def _node(node: int, activation: int, bias: float, weights: np.ndarray) -> np.ndarray:
    links = [(-1 - index, node, weight, True) for index, weight in enumerate(weights.tolist())]
    return np.array(node_genes(node, bias, 1.0, activation, SUM) + links, GENE)
