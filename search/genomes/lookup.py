"""Networks that look an action up: each takes the action of the centre nearest to its inputs."""

import numpy as np

from search.genomes.functions import IDENTITY, MAX, NOISE, SIGMOID, SUM
from search.genomes.genes import ACTIVATION, BIAS, GENE, node_genes

SHARP = 1e12  # a weight that makes a sigmoid a step
OVERRIDE = 1e30  # more than any squared distance
SEEDS = 2**29


class Lookup:
    """Builds the genes of feed-forward networks that differ in the action at each centre.

    The nearest centre c to x has the largest 2 c·x - |c|², which one linear node computes. A node
    for each action takes the largest of its centres. An output is on if the largest of those nodes
    belongs to an action that has it on.

    Args:
        centres: (cells, inputs).
        units: (inputs,) what counts as a distance of 1 along each input; infinite to ignore it.
        choices: (actions, outputs) which outputs each action has on.
    """

    def __init__(self, centres: np.ndarray, units: np.ndarray, choices: np.ndarray) -> None:
        self.choices = choices
        actions, outputs = choices.shape
        layers = np.cumsum([outputs, outputs, outputs, actions, actions, actions, 1])
        self._on, self._off, self._action, self._gate, self._noise, self._clock, first = layers
        self._cells = first + np.arange(len(centres))
        # Measuring from the median keeps the sums small, and most weights of one-hot inputs 0.
        origin = np.median(centres, 0)
        scaled = (centres - origin) / units
        weights = 2 * scaled / units
        tie_breaks = 1e-7 * np.arange(len(centres))  # or else rounding would decide
        biases = tie_breaks - np.square(scaled).sum(1) - weights @ origin
        values = np.column_stack((np.full(len(centres), IDENTITY), biases, weights[:, ::-1]))
        sources = np.array([ACTIVATION, BIAS, *range(-centres.shape[1], 0)])
        cell, column = values.nonzero()
        self._centres = _genes(sources[column], self._cells[cell], values[cell, column])

    def genes(
        self, actions: np.ndarray, chance: float = 0, hold: int = 1, seed: int = 0
    ) -> np.ndarray:
        """A network with these actions, one for each centre.

        Every `hold` steps, with this `chance`, it takes a random action instead for so long. The
        random numbers depend on the `seed`, which is below `SEEDS`, and on the step alone.
        """
        few = [*self._output_genes(), *self._sampling_genes(chance, hold, seed)]
        links = _genes(self._cells, self._action + actions, 1.0)
        upper = np.concatenate((np.array(few, GENE), links))
        upper = upper[np.lexsort((upper["source"], upper["target"]))]
        return np.concatenate((upper, self._centres))

    def _output_genes(self) -> list[tuple]:
        genes = []
        for output, is_on in enumerate(self.choices.T.tolist()):
            on, off = self._on + output, self._off + output
            genes += node_genes(output, 0.0, 1.0, SIGMOID, SUM)
            genes += [(on, output, SHARP, True), (off, output, -SHARP, True)]
            for side in (on, off):
                genes += node_genes(side, 0.0, 1.0, IDENTITY, MAX)
            genes += [
                (self._action + n, on if lit else off, 1.0, True) for n, lit in enumerate(is_on)
            ]
        return genes

    def _sampling_genes(self, chance: float, hold: int, seed: int) -> list[tuple]:
        """Each action has a gate, which overrides all centres while its noise is above a bar."""
        count, clock = len(self.choices), self._clock
        bar, genes = (1 - chance) ** (1 / count), []
        for number in range(count):
            action, gate, noise = self._action + number, self._gate + number, self._noise + number
            genes += [*node_genes(action, 0.0, 1.0, IDENTITY, MAX), (gate, action, OVERRIDE, True)]
            genes += node_genes(gate, -bar, 1.0, IDENTITY, SUM)
            if chance:
                genes += node_genes(noise, seed + number * SEEDS // count, 1.0, NOISE, SUM)
                genes += [(clock, noise, 1 / hold, True), (noise, gate, 1.0, True)]
        if chance:
            genes += [*node_genes(clock, 1.0, 1.0, IDENTITY, SUM), (clock, clock, 1.0, True)]
        return genes


def _genes(sources: np.ndarray, targets: np.ndarray, values: np.ndarray | float) -> np.ndarray:
    genes = np.ones(len(sources), GENE)
    genes["source"], genes["target"], genes["value"] = sources, targets, values
    return genes
