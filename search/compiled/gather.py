"""What lanes can do besides arithmetic: read a row each of a table, and be summed up."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload, overload_method

from search.compiled.bits import as_bits
from search.compiled.jit import INLINED
from search.compiled.lanes import DOUBLES, WIDTH, Lanes, call_llvm, lanes

INDEX = ir.IntType(32)
PAIR = ir.VectorType(ir.DoubleType(), 2)
WORDS = ir.VectorType(ir.IntType(64), WIDTH)


def _pick(builder: Any, first: Any, second: Any, places: Sequence[int]) -> Any:
    """The elements at `places` of two vectors laid end to end."""
    return builder.shuffle_vector(first, second, ir.VectorType(INDEX, len(places))(list(places)))


def _join(builder: Any, vectors: list[Any]) -> Any:
    if len(vectors) == 1:
        return vectors[0]
    half = len(vectors) // 2
    first, second = _join(builder, vectors[:half]), _join(builder, vectors[half:])
    return _pick(builder, first, second, range(2 * first.type.count))


def _fence(builder: Any, vector: Any) -> Any:
    """The same vector. LLVM would merge the shuffles on either side of it into slower ones."""
    name, kind = f"llvm.arithmetic.fence.v{vector.type.count}f64", vector.type
    fence = cgutils.get_or_insert_function(builder.module, ir.FunctionType(kind, [kind]), name)
    return builder.call(fence, [vector])


@intrinsic
def _take(typing: Any, table: Any, rows: Any) -> Any:
    """Whole pairs and shuffles cost far less than gather instructions."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(table)(context, builder, values[0]).data
        pairs = _load_each(builder, builder.bitcast(data, PAIR.as_pointer()), values[1])
        evens, odds = (_fence(builder, _join(builder, pairs[odd::2])) for odd in (0, 1))
        firsts = [place + side for place in range(0, WIDTH, 2) for side in (0, WIDTH)]
        columns = [_pick(builder, evens, odds, [at + field for at in firsts]) for field in (0, 1)]
        return context.make_tuple(builder, signature.return_type, columns)

    return types.UniTuple(lanes, 2)(table, rows), emit


def _load_each(builder: Any, data: Any, numbers: Any) -> list[Any]:
    rows = builder.fptosi(numbers, WORDS)
    places = (builder.extract_element(rows, INDEX(lane)) for lane in range(WIDTH))
    return [builder.load(builder.gep(data, [place]), align=8) for place in places]


@intrinsic
def _union(typing: Any, table: Any, rows: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(table)(context, builder, values[0]).data
        return functools.reduce(builder.or_, _load_each(builder, data, values[1]))

    return types.int64(table, rows), emit


@intrinsic
def _largest(typing: Any, numbers: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [DOUBLES])
        reduce = builder.module.declare_intrinsic(f"llvm.vector.reduce.fmax.v{WIDTH}f64", fnty=kind)
        return builder.call(reduce, values, fastmath=["nnan"])

    return types.float64(lanes), emit


@intrinsic
def _floor(typing: Any, numbers: Any) -> Any:
    return lanes(lanes), lambda context, builder, _, values: call_llvm(builder, "floor", *values)


@overload(np.floor, jit_options=INLINED, strict=False)
def _compile_floor(x: Any) -> Any:
    return (lambda x: _floor(x)) if x == lanes else None


@overload(np.take, jit_options=INLINED, strict=False)
def _compile_take(a: Any, indices: Any) -> Any:
    """Lanes for each field. The table is contiguous, and a record is two floats."""
    return (lambda a, indices: _take(a, indices)) if indices == lanes else None


@overload_method(Lanes, "max", jit_options=INLINED, strict=False)
def _compile_max(numbers: Any) -> Any:
    return lambda numbers: _largest(numbers)


@overload_method(Lanes, "differs", jit_options=INLINED, strict=False)
def _compile_differs(numbers: Any, others: Any) -> Any:
    """A bit for each lane in which they are not equal."""
    return lambda numbers, others: as_bits(abs(numbers - others) <= 0.0) ^ (1 << WIDTH) - 1


@overload_method(Lanes, "union", jit_options=INLINED, strict=False)
def _compile_union(rows: Any, table: Any) -> Any:
    """The bits that are set in any lane's row of a table of int64."""
    return lambda rows, table: _union(table, rows)
