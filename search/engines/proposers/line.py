"""The proposer that steps along the line between two parents (Vassiliades and Mouret 2018)."""

import math
from dataclasses import KW_ONLY

import msgspec
import numpy as np

from search.compiled.arrays import copy_into, empty, window
from search.compiled.draws import address_of, uniform
from search.compiled.jit import compiled
from search.engines.proposers.mutation import Mutation, MutationState
from search.engines.proposers.variation import NEXT_NODE
from search.genomes.batch import Genomes
from search.genomes.functions import ABS, SUM
from search.genomes.genes import BIAS, GENE, Shape, identity, node_genes
from search.parts import Part, Share, settings
from search.pool import Batch, Pool, Restart, Verdict

LINE = 0.13  # the standard deviation of a move along the line, as a share of its length

# A step is the median change of a weight, times the square root of a node's inputs.
USUAL_STEP, FIRST_STEPS = 0.0025, (0.002, 0.1)
HERITABILITY, STEP_SPREAD = 0.83, 0.65  # of the logarithm of a step
LARGEST_CHANGE = 1000  # in steps
REMEMBERED = 16  # batches whose steps are kept

LEAST_SHARE, GAIN_MEMORY = 0.05, 0.9
NODE_SIZE = 1.5  # the typical sum into a new node, so that its bend lies among the inputs


class LineState(MutationState):
    steps: np.ndarray = msgspec.field(default_factory=lambda: np.empty(0))
    """The step that made each of the latest evaluations."""
    proposed: np.ndarray = msgspec.field(default_factory=lambda: np.empty(0))
    """Those of the children in the batch; the last `mutated` of them came from mutation."""
    mutated: int = 0
    gains: tuple[float, float] = (1.0, 0.0)
    """How a child of the line, and one of mutation, lately gained beside the batch's mean."""
    nodes: list[np.ndarray] = []  # noqa: RUF012 (msgspec copies it)
    """The genes of the hidden nodes that any lineage gains, in order."""


@settings
class LineSettings(Part):
    """The setting that `Line` adds to those of `Mutation`.

    Attributes:
        line: the share of children that step along a line; the others come from NEAT's
            mutations. By default the two share each batch by what they have lately gained.
    """

    _: KW_ONLY
    line: Share | None = None


@settings
class Line(LineSettings, Mutation):
    """Moves a parent by a random part of its difference from a mate, and by a small random step.

    Only the genes that both have move along the line. The step has heavy tails: most weights
    hardly change, and a few change much. A child inherits the size of its step with some change,
    so the sizes that gain spread. With the chance `add_node`, it also gains a hidden node that is
    joined to every input and output.
    """

    centres_inputs = False

    def start(self, shape: Shape, rng: np.random.Generator) -> int:
        population = super().start(shape, rng)
        self.state: LineState = LineState(self.state.ledger)
        return population

    def children(self, pool: Pool, couples: np.ndarray) -> Batch:
        state, rng = self.state, self.rng
        state.mutated = int(rng.binomial(len(couples), 1 - self._share()))
        stepped = len(couples) - state.mutated
        state.proposed = self._steps_of(pool.born[couples[:, 0]], pool.evaluations)
        if not stepped:
            return self.breed(pool.genomes, couples)
        change = np.exp(STEP_SPREAD * rng.standard_normal(len(couples)))
        state.proposed = USUAL_STEP * (state.proposed / USUAL_STEP) ** HERITABILITY * change
        batch = self._stepped(pool, couples[:stepped], state.proposed[:stepped])
        if not state.mutated:
            return batch
        mutants = self.breed(pool.genomes, couples[stepped:])
        parents = np.concatenate((batch.parents, mutants.parents))
        return Batch(batch.genomes + mutants.genomes, parents)

    def learn(self, pool: Pool, verdict: Verdict) -> None:
        state, born = self.state, pool.born[pool.new]
        steps = np.full(pool.evaluations - born[0] + 1, USUAL_STEP)
        steps[: len(state.proposed)] = state.proposed
        state.steps = np.concatenate((state.steps[-REMEMBERED * len(steps) :], steps))
        gain = np.maximum(verdict.score[pool.new], 0)
        if 0 < state.mutated < len(gain) and 0 < (mean := gain.mean()) < np.inf:
            latest = gain[: -state.mutated].mean() / mean, gain[-state.mutated :].mean() / mean
            line, mutation = latest + GAIN_MEMORY * np.subtract(state.gains, latest)
            state.gains = float(line), float(mutation)

    def report(self) -> dict[str, float]:
        return {"line": self._share()}

    def _share(self) -> float:
        if self.line is not None:
            return self.line
        line, mutation = np.square(self.state.gains)
        return float(np.clip(line / (line + mutation), LEAST_SHARE, 1 - LEAST_SHARE))

    def _first_population(self, order: Restart) -> Batch:
        """Fresh networks have weights of many sizes, since nothing says which suits the task."""
        batch, state = super()._first_population(order), self.state
        state.mutated, state.proposed = 0, np.empty(0)
        if order.genomes is None and self.line != 0:
            low, high = np.log(FIRST_STEPS)
            state.proposed = np.exp(self.rng.uniform(low, high, self.population))
            values = batch.genomes.genes["value"].reshape(self.population, -1)
            values *= state.proposed[:, None] / FIRST_STEPS[1]
        return batch

    def _steps_of(self, born: np.ndarray, evaluations: int) -> np.ndarray:
        steps = np.concatenate(([USUAL_STEP], self.state.steps))
        return steps[np.maximum(born - evaluations + len(steps) - 1, 0)]

    def _stepped(self, pool: Pool, couples: np.ndarray, steps: np.ndarray) -> Batch:
        genomes, rows = pool.genomes, couples.copy()
        growing = np.flatnonzero(self.rng.random(len(couples)) < self.add_node)
        if len(growing) and not (pool.steps == 1).all():  # a node first acts on the second step
            grown = [self._grown(genomes[int(row)].genes) for row in couples[growing, 0]]
            rows[growing, 0] = len(genomes) + np.arange(len(grown))
            genomes += Genomes.of(grown, self.shape)
        genes, spans = _step(
            genomes.genes,
            genomes.spans,
            rows,
            LINE * self.rng.standard_normal(len(rows)),
            steps / math.sqrt(self.shape.inputs + 1),
            self.weight_limit,
            address_of(self.rng),
        )
        return Batch(Genomes(genes, spans, self.shape), pool.born[couples])

    def _grown(self, genes: np.ndarray) -> np.ndarray:
        """With the first of `state.nodes` that it lacks, so that lineages share their genes."""
        nodes, present = self.state.nodes, set(genes["target"].tolist())
        node = next((node for node in nodes if node["target"][0] not in present), None)
        if node is None:
            nodes.append(node := self._new_node())
        genes = np.concatenate((genes, node))
        return genes[np.lexsort((genes["source"], genes["target"]))]

    def _new_node(self) -> np.ndarray:
        """An `abs` node whose links to the outputs weigh 0, so that it changes nothing at first."""
        (inputs, outputs, _), ledger = self.shape, self.state.ledger
        node = int(ledger[0, NEXT_NODE])
        ledger[0, NEXT_NODE] += 1
        bias, *weights = self.rng.normal(0, NODE_SIZE / math.sqrt(inputs + 1), inputs + 1)
        links = [(-1 - number, node, weight, True) for number, weight in enumerate(weights)]
        links += [(node, output, 0.0, True) for output in range(outputs)]
        return np.array(node_genes(node, bias / 2, 1.0, ABS, SUM) + links, GENE)


@compiled
def _step(
    genes: np.ndarray,
    spans: np.ndarray,
    couples: np.ndarray,
    moves: np.ndarray,
    steps: np.ndarray,
    limit: float,
    rng: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The genes and spans of a child for each couple. `rng` is a generator's address."""
    room = 0
    for parent in couples[:, 0]:
        room += spans[parent, 1] - spans[parent, 0]
    children, child_spans, end = empty(room, GENE), empty((len(couples), 2), np.int64), 0
    for row in range(len(couples)):
        parent = window(genes, spans[couples[row, 0], 0], spans[couples[row, 0], 1])
        place, last = spans[couples[row, 1], 0], spans[couples[row, 1], 1] - 1
        copy_into(children, end, parent)
        child_spans[row, 0], child_spans[row, 1] = end, end + len(parent)
        for index in range(end, end + len(parent)):
            gene = children[index]
            if gene.source >= BIAS:
                while place < last and identity(genes[place]) < identity(gene):
                    place += 1
                draw = 2 * uniform(rng) - 1
                move = steps[row] * draw / (1 + 1 / LARGEST_CHANGE - abs(draw))
                if place <= last and identity(genes[place]) == identity(gene):
                    move += moves[row] * (genes[place].value - gene.value)
                reach = max(limit, abs(gene.value))
                gene.value = min(max(gene.value + move, -reach), reach)
        end += len(parent)
    return children, child_spans
