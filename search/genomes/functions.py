"""neat-python's built-in activation and aggregation functions, and one of ours, compiled."""

import math
import sys
from typing import Any

import numpy as np

from search.compiled.bits import fused, low_bits_as_exponent
from search.compiled.jit import helper, inlined

# A function's place in its tuple is its code. The ranges are [0, 1], [-1, 1] and unbounded.
UNIT_RANGE = ("sigmoid", "gauss", "hat")
BUILT_IN = (
    *UNIT_RANGE,
    *("tanh", "sin", "clamped"),
    *("relu", "elu", "lelu", "selu", "softplus", "identity", "inv", "log", "exp", "abs"),
    *("square", "cube"),
)
ACTIVATIONS = (*BUILT_IN, "noise")
AGGREGATIONS = ("sum", "mean", "product", "max", "min", "maxabs", "median")
SIGMOID, GAUSS, HAT, TANH, SIN, CLAMPED, RELU, ELU, LELU, SELU = range(10)
SOFTPLUS, IDENTITY, INV, LOG, EXP, ABS, SQUARE, CUBE, NOISE = range(10, len(ACTIVATIONS))
SUM, MEAN, PRODUCT, MAX, MIN, MAXABS, MEDIAN = range(len(AGGREGATIONS))
# Outputs that are never negative. From 0 to 1, they are centred on an action's range.
ONE_SIDED = (RELU, SOFTPLUS, EXP, ABS, SQUARE)
CENTRED = sum(1 << code for code in (SIGMOID, GAUSS, HAT, *ONE_SIDED))
UNCENTRED = 32
"""Added to the code of a node from a genome of format 1, which centred none of the five."""

BLENDABLE = sum(1 << code for code in (SIGMOID, TANH, CLAMPED, RELU, IDENTITY, ABS))

LN2 = math.log(2)
ROUNDER = (
    1.5 * 2**52 + 1023
)  # adding it leaves an integer, plus the exponent's bias, in the low bits
HUGE = sys.float_info.max  # in place of infinity, which a bundle's zero weights would turn to NaN
SELU_SCALE, SELU_ALPHA = 1.0507009873554805, 1.6732632423543772


@inlined
def sigmoid(z: Any) -> Any:
    """1 / (1 + exp(-5z)) to rounding error, with one division and no library call.

    exp(x) = 2^n exp(r) for a small r, and exp(r) = (even + odd) / (even - odd) by Padé.
    """
    x = within(-5.0 * z, 60.0)
    rounded = fused(x, 1 / LN2, ROUNDER)
    r = fused(rounded - ROUNDER, -LN2, x)
    q = r * r
    even = fused(fused(fused(q, 1 / 665280, 1 / 792), q, 5 / 44), q, 1.0)
    odd = r * fused(fused(q, 1 / 15840, 1 / 66), q, 1 / 2)
    below = even - odd
    return below / fused(low_bits_as_exponent(rounded), even + odd, below)


@inlined
def within(value: Any, limit: float) -> Any:
    """`value`, clipped to ±`limit`."""
    return max(-limit, min(limit, value))


@inlined
def can_blend(code: int) -> bool:
    """Whether `blend` can compute this activation."""
    return BLENDABLE >> code % UNCENTRED & 1 == 1


@inlined
def blending(code: int) -> tuple[float, float, float, float]:
    """(gain, mirror, low, high), with which `blend` is the activation of this code."""
    code %= UNCENTRED
    if code == SIGMOID:
        return 1.0, 0.0, 0.0, 0.0
    if code == TANH:
        return 2.0, 0.0, -1.0, -1.0
    if code == CLAMPED:
        return 0.0, 0.0, -1.0, 1.0
    if code == IDENTITY:
        return 0.0, 0.0, -HUGE, HUGE
    return 0.0, -1.0 if code == ABS else 0.0, 0.0, HUGE


@inlined
def blend(z: Any, gain: Any, mirror: Any, low: Any, high: Any) -> Any:
    """The usual activations as one formula, so that each lane may have another."""
    finite = within(z, HUGE)
    return fused(gain, sigmoid(z), max(fused(mirror, finite, low), min(high, finite)))


@helper
def activate(code: int, z: float) -> float:
    code %= UNCENTRED
    if code == SIGMOID:
        return sigmoid(z)
    if can_blend(code):
        return blend(z, *blending(code))
    if code == GAUSS:
        return math.exp(-5.0 * within(z, 3.4) ** 2)
    if code == HAT:
        return max(0.0, 1.0 - abs(z))
    if code == SIN:
        return math.sin(within(5.0 * z, 60.0))
    if code == ELU:
        return z if z > 0.0 else math.exp(z) - 1.0
    if code == LELU:
        return z if z > 0.0 else 0.005 * z
    if code == SELU:
        return SELU_SCALE * z if z > 0.0 else SELU_SCALE * SELU_ALPHA * (math.exp(z) - 1.0)
    if code == SOFTPLUS:
        return 0.2 * math.log(1.0 + math.exp(within(5.0 * z, 60.0)))
    if code == INV:
        return 1.0 / z if z != 0.0 else 0.0
    if code == LOG:
        return math.log(max(1e-7, z))
    if code == EXP:
        return math.exp(within(z, 60.0))
    if code == SQUARE:
        return z * z
    if code == NOISE:
        return noise(z)
    return z * z * z


@inlined
def noise(z: float) -> float:
    """A hash of z's whole part, uniform on [0, 1). Fed by a counter, it gives random numbers."""
    bits = int(abs(within(z, 2.0**30)))
    for _ in range(3):
        bits = (bits ^ bits >> 16) * 0x45D9F3B % 2**32
    return bits / 2**32


@inlined
def aggregate(code: int, links: np.ndarray, values: Any) -> float:
    """Any aggregation but the sum."""
    result, count = 1.0 if code == PRODUCT else 0.0, len(links)
    for index in range(count):
        term = links[index].weight * values[links[index].source]
        if code == PRODUCT:
            result *= term
        elif code == MEAN:
            result += term / count
        elif code == MEDIAN:
            rank = 0  # counting needs no memory, and a node has few inputs
            for other in range(count):
                rival = links[other].weight * values[links[other].source]
                rank += rival < term or (rival == term and other < index)
            for middle in ((count - 1) // 2, count // 2):
                result += term / 2 if rank == middle else 0.0
        elif (
            index == 0
            or (code == MAX and term > result)
            or (code == MIN and term < result)
            or (code == MAXABS and abs(term) > abs(result))
        ):
            result = term
    return result
