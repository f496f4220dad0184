"""Lanes that each read their own row of a table, by `np.take` or `union`; and `np.max(lanes)`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload, overload_method

from search.compiled.jit import INLINED
from search.compiled.lanes import DOUBLES, WIDTH, Lanes, call_llvm, lanes

INDEX = ir.IntType(32)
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


def _transpose(builder: Any, rows: list[Any], fields: int) -> list[Any]:
    """A vector for each field. Whole rows and shuffles cost far less than gather instructions.

    Neighbouring rows are interleaved first, as processors have a quick instruction for that.
    """
    evens, odds = (_fence(builder, _join(builder, rows[odd::2])) for odd in (0, 1))
    size = evens.type.count
    columns = []
    for field in range(fields):
        pairs = [place + side for place in range(field % 2, size, 2) for side in (0, size)]
        mixed = _fence(builder, _pick(builder, evens, odds, pairs))
        own = [place + side for place in range(field - field % 2, size, fields) for side in (0, 1)]
        columns.append(_pick(builder, mixed, mixed, own))
    return columns


@intrinsic
def _take(typing: Any, table: Any, rows: Any) -> Any:
    fields = len(table.dtype.fields)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(table)(context, builder, values[0]).data
        start = builder.bitcast(data, ir.IntType(8).as_pointer())
        offsets = builder.mul(builder.fptosi(values[1], WORDS), WORDS([table.dtype.size] * WIDTH))
        record = ir.VectorType(ir.DoubleType(), fields).as_pointer()
        records = []
        for lane in range(WIDTH):
            address = builder.gep(start, [builder.extract_element(offsets, INDEX(lane))])
            records.append(builder.load(builder.bitcast(address, record), align=8))
        columns = _transpose(builder, records, fields)
        return context.make_tuple(builder, signature.return_type, columns)

    return types.UniTuple(lanes, fields)(table, rows), emit


@intrinsic
def _union(typing: Any, table: Any, rows: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(table)(context, builder, values[0]).data
        union = ir.IntType(64)(0)
        rows = builder.fptosi(values[1], WORDS)
        for lane in range(WIDTH):
            address = builder.gep(data, [builder.extract_element(rows, INDEX(lane))])
            union = builder.or_(union, builder.load(address))
        return union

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
    """A tuple with lanes for each field. The table is contiguous; a record is 2 or 4 floats."""
    return (lambda a, indices: _take(a, indices)) if indices == lanes else None


@overload(np.max, jit_options=INLINED, strict=False)
def _compile_max(a: Any) -> Any:
    return (lambda a: _largest(a)) if a == lanes else None


@overload_method(Lanes, "union", jit_options=INLINED, strict=False)
def _compile_union(rows: Any, table: Any) -> Any:
    """The bits that are set in any lane's row of a table of int64."""
    return lambda rows, table: _union(table, rows)
