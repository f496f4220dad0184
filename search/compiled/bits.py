"""Machine operations that Python has no name for. Those on numbers take floats and lanes alike."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from search.compiled.lanes import WIDTH, call_llvm, lanes, like, mask


@intrinsic
def fused(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, rounded alike for floats and lanes."""
    kind = lanes if lanes in (a, b, c) else types.float64

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return call_llvm(builder, "fmuladd", *values)

    return kind(kind, kind, kind), emit


@intrinsic
def single(typing: Any, number: Any) -> Any:
    """The nearest float32, as observations and actions cross Gymnasium's interface."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (value,) = values
        return builder.fpext(builder.fptrunc(value, like(value, ir.FloatType())), value.type)

    return number(number), emit


@intrinsic
def low_bits_as_exponent(typing: Any, number: Any) -> Any:
    """The power of two whose biased exponent is the lowest bits of `number`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (value,) = values
        words = like(value, ir.IntType(64))
        shift = words([52] * WIDTH if number == lanes else 52)
        return builder.bitcast(builder.shl(builder.bitcast(value, words), shift), value.type)

    return number(number), emit


@intrinsic
def as_bits(typing: Any, condition: Any) -> Any:
    """An integer with a bit set for each lane in which the condition holds."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (value,) = values
        word = builder.bitcast(value, ir.IntType(WIDTH)) if condition == mask else value
        return builder.zext(word, ir.IntType(64))

    return types.int64(condition), emit


@intrinsic
def take_ticket(typing: Any, counter: Any) -> Any:
    """`counter[0]`, which is then counted up. No two threads get the same number."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(counter)(context, builder, values[0]).data
        return builder.atomic_rmw("add", data, ir.IntType(64)(1), "monotonic")

    return types.int64(counter), emit


@intrinsic
def keep_loops_rolled(typing: Any) -> Any:
    """For a function of short loops, which unrolling makes slower to compile and no faster."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.function.attributes.add("optsize")
        return context.get_dummy_value()

    return types.none(), emit


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The number of the lowest lane that `as_bits` set."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(0))

    return types.int64(types.int64), emit


@intrinsic
def count_bits(typing: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, values: builder.ctpop(values[0])
