"""Machine operations that Python has no name for. Those on numbers take floats and lanes alike."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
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
def window(typing: Any, array: Any, start: Any, stop: Any) -> Any:
    """`array[start:stop]`, unchecked. It keeps nothing alive, so threads share no counter."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        view = context.make_array(array)(context, builder, values[0])
        view.meminfo, view.parent = view.meminfo.type(None), view.parent.type(None)
        view.data = builder.gep(view.data, [values[1]])
        view.nitems = builder.sub(values[2], values[1])
        view.shape = builder.insert_value(view.shape, view.nitems, 0)
        return view._getvalue()

    return (array(array, types.intp, types.intp), emit) if array.layout == "C" else None


@intrinsic
def copy_into(typing: Any, target: Any, start: Any, source: Any) -> Any:
    """`target[start:][:len(source)] = source`, unchecked. That takes numba seconds to compile."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        into = context.make_array(target)(context, builder, values[0])
        part = context.make_array(source)(context, builder, values[2])
        first = builder.gep(into.data, [values[1]])
        cgutils.raw_memcpy(builder, first, part.data, part.nitems, part.itemsize)
        return context.get_dummy_value()

    fits = target.dtype == source.dtype and target.layout == source.layout == "C"
    return (types.none(target, types.intp, source), emit) if fits else None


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
