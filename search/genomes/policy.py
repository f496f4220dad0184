"""Networks as policies: from any observation to a Box, Discrete, MultiDiscrete or MultiBinary."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

from search.compiled.jit import compiled, specialised
from search.errors import SearchError
from search.genomes.functions import within
from search.genomes.genes import Genomes, Shape, check_size
from search.genomes.network import LINK, NODE, express, set_input, signal, think


class Policies:
    """Makes policies for one pair of spaces. Each step of a policy is one compiled call."""

    def __init__(self, observations: spaces.Space, actions: spaces.Space) -> None:
        if not observations.is_np_flattenable:
            raise SearchError(f"unsupported observation space {observations}: it has no flat form")
        self.observations = observations
        outputs, self._decode = _decoder(actions)
        self.shape = Shape(spaces.flatdim(observations), outputs)

    def check(self, shape: Shape) -> None:
        if shape[:2] != self.shape[:2]:
            raise SearchError(
                f"the genome has {shape.inputs} inputs and {shape.outputs} outputs, "
                f"but the environment needs {self.shape.inputs} and {self.shape.outputs}"
            )

    def flatten(self, observation: Any) -> Any:
        return spaces.flatten(self.observations, observation)

    def of(self, genomes: Genomes) -> Callable[[int], Callable[[Any], Any]]:
        """A function that gives a fresh policy for any row of `genomes`."""
        all_nodes, links, starts, _ = express(genomes)
        inputs, outputs, feed_forward = genomes.shape
        flat = isinstance(self.observations, spaces.Box) and len(self.observations.shape) == 1
        flatten, decode = self.flatten, self._decode

        def policy_for(row: int) -> Callable[[Any], Any]:
            nodes = all_nodes[starts[row] : starts[row + 1]]
            memory = np.zeros(2 * (inputs + outputs + len(nodes)))
            given = memory[:inputs]
            raw, signals = memory[inputs : inputs + outputs], memory[inputs + outputs :][:outputs]
            activate = functools.partial(
                _entry_point(), nodes, links, memory, inputs, outputs, feed_forward
            )

            def policy(observation: Any) -> Any:
                given[...] = observation if flat else flatten(observation)
                return decode(activate(), raw, signals)

            return policy

        return policy_for


@compiled
def _activate(
    nodes: np.ndarray,
    links: np.ndarray,
    memory: np.ndarray,
    inputs: int,
    outputs: int,
    feed_forward: bool,
) -> int:
    """Returns the largest output's number.

    `memory` is the observation, the outputs, their signals, then the network's values: one
    array, because each argument costs as much time as a small network does.
    """
    values = memory[inputs + 2 * outputs :]
    for index in range(inputs):
        set_input(values, inputs, index, memory[index])
    think(nodes, links, values, inputs, feed_forward)
    largest = 0
    for output in range(outputs):
        value = values[inputs + output]
        memory[inputs + output] = value
        memory[inputs + outputs + output] = within(signal(value, nodes[output].activation), 1.0)
        if value > values[inputs + largest]:
            largest = output
    return largest


@functools.cache
def _entry_point() -> Callable[..., int]:
    return specialised(_activate, np.empty(0, NODE), np.empty(0, LINK), np.empty(0), 0, 0, False)


def _decoder(space: spaces.Space) -> tuple[int, Callable[[int, np.ndarray, np.ndarray], Any]]:
    """The number of outputs, and a function of (largest output, outputs, signals)."""
    if isinstance(space, spaces.Discrete):
        check_size(int(space.n))
        choices = list(space.start + np.arange(space.n, dtype=space.dtype))
        return len(choices), lambda largest, raw, signals: choices[largest]
    if isinstance(space, spaces.MultiDiscrete):
        ends = np.cumsum(space.nvec).tolist()
        parts = [slice(*pair) for pair in zip([0, *ends], ends, strict=False)]
        return (
            ends[-1],
            lambda largest, raw, signals: (
                np.array([raw[part].argmax() for part in parts], space.dtype).reshape(space.shape)
                + space.start
            ),
        )
    if isinstance(space, spaces.MultiBinary):
        return spaces.flatdim(
            space
        ), lambda largest, raw, signals: (signals > 0).astype(space.dtype).reshape(space.shape)
    if isinstance(space, spaces.Box):
        return spaces.flatdim(space), _box_decoder(space)
    raise SearchError(
        f"unsupported action space {space}: use Box, Discrete, MultiDiscrete or MultiBinary"
    )


def _box_decoder(space: spaces.Box) -> Callable[[int, np.ndarray, np.ndarray], Any]:
    low, high = space.low.astype(float).ravel(), space.high.astype(float).ravel()
    # A missing bound is put 2 from the other, and two missing bounds at ±1.
    low = np.where(np.isfinite(low), low, np.where(np.isfinite(high), high - 2, -1.0))
    high = np.where(np.isfinite(high), high, low + 2)
    middle, half = low / 2 + high / 2, high / 2 - low / 2
    dtype, shape = space.dtype, space.shape
    whole = not np.issubdtype(dtype, np.floating)
    if len(shape) == 1 and not whole and not middle.any():  # the usual case, in fewer calls
        return lambda largest, raw, signals: (signals * half).astype(dtype)

    def decode(largest: int, raw: np.ndarray, signals: np.ndarray) -> np.ndarray:
        action = np.minimum(np.maximum(middle + half * signals, low), high)
        return (action.round() if whole else action).astype(dtype).reshape(shape)

    return decode
