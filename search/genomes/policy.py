"""Networks that Python steps: one at a time as a policy, or a batch in one compiled call."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from search.compiled.jit import compiled, inlined, specialised
from search.errors import SearchError
from search.genomes.functions import within
from search.genomes.genes import Shape, Table
from search.genomes.network import LINK, NODE, express, forward, set_input, signal
from search.genomes.spaces import MISFITS, count_inputs, decoder_for, encoder_for

Policy = Callable[[Any], Any]

NOT_FINITE = IDLE = -1


class Policies:
    """Makes policies for one pair of spaces. Each step of a policy is one compiled call."""

    def __init__(self, observations: spaces.Space, actions: spaces.Space) -> None:
        self.observations, self.actions = observations, actions
        outputs, self.decode = decoder_for(actions)
        self.shape = Shape(count_inputs(observations), outputs)
        self._is_flat = isinstance(observations, spaces.Box) and len(observations.shape) == 1
        # A flat Box is read as it comes, and not rounded to its declared type.
        unrounded = spaces.Box(-np.inf, np.inf, (1,), np.float64)
        self._encode = encoder_for(unrounded if self._is_flat else observations)

    def check(self, shape: Shape) -> None:
        """Refuse a genome of another shape."""
        if shape[:2] != self.shape[:2]:
            raise SearchError(
                f"the genome has {shape.inputs} inputs and {shape.outputs} outputs, "
                f"but the environment needs {self.shape.inputs} and {self.shape.outputs}"
            )

    def encode(self, observation: Any, into: np.ndarray) -> None:
        """Write an observation into an array of shape (inputs,), or a batch into (n, inputs)."""
        try:
            self._encode(observation, into)
        except MISFITS:
            given, space = (" ".join(repr(x).split()) for x in (observation, self.observations))
            raise SearchError(
                f"the observation {given:.80} does not fit the observation space {space:.120}"
            ) from None

    def flatten(self, observation: Any) -> np.ndarray:
        """An observation as the network's inputs."""
        self.encode(observation, inputs := np.empty(self.shape.inputs))
        return inputs

    def of(self, genomes: Table) -> Callable[[int], Policy]:
        """A function that gives a fresh policy for any row of `genomes`."""
        network_for, encode, decode = networks_of(genomes), self.encode, self.decode
        flat_shape = self.observations.shape if self._is_flat else None

        def policy_for(row: int) -> Policy:
            activate, given, outputs, signals = network_for(row)

            def policy(observation: Any) -> Any:
                if type(observation) is np.ndarray and observation.shape == flat_shape:
                    given[...] = observation
                else:
                    encode(observation, given)
                largest = activate()
                if largest == NOT_FINITE:
                    raise not_finite(given)
                return decode(largest, outputs, signals)

            return policy

        return policy_for


class Network(NamedTuple):
    """Write into `inputs` and call `activate`, which fills in `outputs` and `signals`."""

    activate: Callable[[], int]
    inputs: np.ndarray
    outputs: np.ndarray
    signals: np.ndarray


def networks_of(genomes: Table) -> Callable[[int], Network]:
    """A function that gives a fresh network for any row of `genomes`."""
    networks = express(genomes)
    inputs, outputs, feed_forward = genomes.shape

    def network_for(row: int) -> Network:
        nodes = networks.nodes[networks.starts[row] : networks.starts[row + 1]]
        memory = np.zeros(_memory_size(genomes.shape, len(nodes)))
        activate = functools.partial(
            _entry_point(), nodes, networks.links, memory, inputs, outputs, feed_forward
        )
        results = memory[inputs:]
        return Network(activate, memory[:inputs], results[:outputs], results[outputs:][:outputs])

    return network_for


class NetworkBatch:
    """Steps a network for each slot of a vector environment, in one compiled call.

    Attributes:
        rows: (slots,) the row of each slot's genome, or `IDLE`.
        inputs: (slots, inputs) to be written before each `activate`.
    """

    def __init__(self, genomes: Table, slots: int) -> None:
        networks, (inputs, outputs, _) = express(genomes), genomes.shape
        most_nodes = int(np.diff(networks.starts).max())
        self.rows = np.full(slots, IDLE)
        self._memory = np.zeros((slots, _memory_size(genomes.shape, most_nodes)))
        largest = np.zeros(slots, np.int64)
        self.inputs, results = self._memory[:, :inputs], self._memory[:, inputs:]
        self._results = largest, results[:, :outputs], results[:, outputs : 2 * outputs]
        tables = networks.nodes, networks.links, networks.starts
        arguments = *tables, self.rows, self._memory, largest, *genomes.shape
        self._activate = functools.partial(specialised(_activate_all, *arguments), *arguments)

    def load(self, slots: Any, rows: Any) -> None:
        """Give these slots fresh networks of these genomes."""
        self.rows[slots], self._memory[slots] = rows, 0.0

    def activate(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each slot: its largest output's index, its outputs, and their signals."""
        if (slot := self._activate()) != IDLE:
            raise not_finite(self.inputs[slot])
        return self._results


def not_finite(inputs: np.ndarray) -> SearchError:
    number = int(np.argmin(np.isfinite(inputs)))
    return SearchError(
        f"input {number} of an observation is {inputs[number]}: a network needs finite numbers"
    )


@inlined
def _activate(
    nodes: np.ndarray,
    links: np.ndarray,
    memory: np.ndarray,
    inputs: int,
    outputs: int,
    feed_forward: bool,
) -> int:
    """One pass. Returns the largest output's index, or `NOT_FINITE` if an input is not.

    `memory` is the observation, the outputs, their signals, then the network's values: one
    array, because each argument costs as much time as a small network does.
    """
    values = memory[inputs + 2 * outputs :]
    for index in range(inputs):
        if not math.isfinite(memory[index]):
            return NOT_FINITE
        set_input(values, inputs, index, memory[index])
    forward(nodes, links, values, inputs, feed_forward)
    largest = 0
    for output in range(outputs):
        value = values[inputs + output]
        memory[inputs + output] = value
        memory[inputs + outputs + output] = within(signal(value, nodes[output].activation), 1.0)
        if value > values[inputs + largest]:
            largest = output
    return largest


@compiled
def _activate_all(
    nodes: np.ndarray,
    links: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
    memory: np.ndarray,
    largest: np.ndarray,
    inputs: int,
    outputs: int,
    feed_forward: bool,
) -> int:
    """Returns the first slot with an input that is not finite, or `IDLE`."""
    for slot in range(len(rows)):
        row = rows[slot]
        if row != IDLE:
            own = nodes[starts[row] : starts[row + 1]]
            largest[slot] = _activate(own, links, memory[slot], inputs, outputs, feed_forward)
            if largest[slot] == NOT_FINITE:
                return slot
    return IDLE


def _memory_size(shape: Shape, nodes: int) -> int:
    return 2 * (shape.inputs + shape.outputs + nodes)


@functools.cache
def _entry_point() -> Callable[..., int]:
    example = np.empty(0, NODE), np.empty(0, LINK), np.empty(0), 0, 0, False
    return specialised(compiled(_activate), *example)
