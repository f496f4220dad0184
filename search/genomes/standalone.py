"""The parts of an exported policy. `export` copies the source of those that a genome needs.

So each may use only what is imported here, and the parts above it.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Node(NamedTuple):
    """Its value is activation(bias + response * aggregation(each source's value * weight))."""

    activation: Callable[[float], float]
    aggregation: Callable[[list[float]], float]
    bias: float
    response: float
    weights: dict[int, float]
    """By source: -1 is the first input, -2 the second, and the other numbers are nodes."""


class Network:
    """Nodes 0 to `outputs - 1` are the outputs. A recurrent network remembers its nodes' values."""

    def __init__(self, nodes: dict[int, Node], inputs: int, outputs: int, recurrent: bool) -> None:
        self.nodes, self.inputs, self.outputs, self.recurrent = nodes, inputs, outputs, recurrent
        self.values = dict.fromkeys(nodes, 0.0)

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        if inputs.shape != (self.inputs,) or not np.isfinite(inputs).all():
            raise ValueError(f"the network takes {self.inputs} finite numbers, not {inputs}")
        for index, value in enumerate(inputs.tolist()):
            self.values[-1 - index] = value
        sources = dict(self.values) if self.recurrent else self.values
        for number, node in self.nodes.items():
            terms = [sources[source] * weight for source, weight in node.weights.items()]
            if terms or not self.recurrent:  # a recurrent node with no links stays at 0
                total = node.aggregation(terms)
                self.values[number] = node.activation(node.bias + node.response * total)
        return np.array([self.values[number] for number in range(self.outputs)])


def finite(z: float) -> float:
    """An overflow becomes the largest float."""
    largest = 1.7976931348623157e308
    return max(-largest, min(largest, z))


def sigmoid_activation(z: float) -> float:
    """1 / (1 + exp(-5z)), rounded as it was in evolution, so that outputs near 1 tie alike."""
    x = max(-60.0, min(60.0, -5 * z))
    doublings = round(x / math.log(2))
    r = x - doublings * math.log(2)
    even = 1 + r**2 * 5 / 44 + r**4 / 792 + r**6 / 665280
    odd = r / 2 + r**3 / 66 + r**5 / 15840
    above, below = even + odd, even - odd  # their ratio is exp(r)
    return below / (below + above * 2.0**doublings)


def gauss_activation(z: float) -> float:
    return math.exp(-5 * max(-3.4, min(3.4, z)) ** 2)


def hat_activation(z: float) -> float:
    return max(0.0, 1 - abs(z))


def tanh_activation(z: float) -> float:
    """tanh(2.5z)."""
    return 2 * sigmoid_activation(finite(z)) - 1


def sin_activation(z: float) -> float:
    return math.sin(max(-60.0, min(60.0, 5 * z)))


def clamped_activation(z: float) -> float:
    return max(-1.0, min(1.0, z))


def relu_activation(z: float) -> float:
    return max(0.0, finite(z))


def elu_activation(z: float) -> float:
    return z if z > 0 else math.exp(z) - 1


def lelu_activation(z: float) -> float:
    return z if z > 0 else 0.005 * z


def selu_activation(z: float) -> float:
    scale, alpha = 1.0507009873554805, 1.6732632423543772
    return scale * z if z > 0 else scale * alpha * (math.exp(z) - 1)


def softplus_activation(z: float) -> float:
    return 0.2 * math.log(1 + math.exp(max(-60.0, min(60.0, 5 * z))))


def identity_activation(z: float) -> float:
    return finite(z)


def inv_activation(z: float) -> float:
    return 1 / z if z else 0.0


def log_activation(z: float) -> float:
    return math.log(max(1e-7, z))


def exp_activation(z: float) -> float:
    return math.exp(max(-60.0, min(60.0, z)))


def abs_activation(z: float) -> float:
    return abs(finite(z))


def square_activation(z: float) -> float:
    return z * z


def cube_activation(z: float) -> float:
    return z * z * z


def noise_activation(z: float) -> float:
    """A hash of z's whole part, uniform on [0, 1)."""
    bits = int(min(abs(z), 2.0**30))
    for _ in range(3):
        bits = (bits ^ bits >> 16) * 0x45D9F3B % 2**32
    return bits / 2**32


def sum_aggregation(terms: list[float]) -> float:
    return sum(terms, 0.0)


def mean_aggregation(terms: list[float]) -> float:
    return sum((term / len(terms) for term in terms), 0.0)


def product_aggregation(terms: list[float]) -> float:
    return math.prod(terms, start=1.0)


def max_aggregation(terms: list[float]) -> float:
    return max(terms, default=0.0)


def min_aggregation(terms: list[float]) -> float:
    return min(terms, default=0.0)


def maxabs_aggregation(terms: list[float]) -> float:
    return max(terms, key=abs, default=0.0)


def median_aggregation(terms: list[float]) -> float:
    ranked = sorted(terms) or [0.0]
    return ranked[(len(ranked) - 1) // 2] / 2 + ranked[len(ranked) // 2] / 2


def numbers(values: ArrayLike, dtype: str) -> np.ndarray:
    return np.asarray(values, dtype).ravel()


def one_hot(chosen: ArrayLike, starts: Sequence[int], sizes: Sequence[int]) -> np.ndarray:
    """For each choice, a 1 among its options."""
    choices = zip(np.ravel(chosen).tolist(), starts, sizes, strict=True)
    hot = np.concatenate([np.arange(size) == choice - start for choice, start, size in choices])
    if hot.sum() != len(sizes):
        raise ValueError(f"the observation {chosen!r} is not among its space's options")
    return hot


def letters(text: str, alphabet: str, length: int) -> np.ndarray:
    """Each letter's place in the alphabet, and then the alphabet's size."""
    places = [alphabet.index(letter) for letter in text]
    return np.array(places + [len(alphabet)] * (length - len(text)))


def one_of(
    choice: tuple[int, object], readers: Sequence[Callable[..., np.ndarray]], size: int
) -> np.ndarray:
    """Which alternative it is, and then its numbers, padded with the first of them."""
    which, value = choice
    flat = readers[which](value)
    return np.concatenate([[which], flat, np.full(size - 1 - len(flat), flat[0])])
