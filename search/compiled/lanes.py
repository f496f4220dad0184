"""A numba type that is `WIDTH` floats at once, and behaves like one.

Branch-free scalar code, given such numbers, runs `WIDTH` copies of itself in vector registers. That
does not depend on a compiler's loop vectoriser, and LLVM splits the vectors to fit any processor.
Lanes support arithmetic, comparisons, `&`, `|`, `abs`, `min`, `max`, `math.sqrt`, `np.where` and
`np.any`, and mix with ordinary numbers.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.core.typeconv import Conversion
from numba.extending import lower_builtin, lower_cast, models, register_model, type_callable

# Two vector registers' worth. With more, values no longer fit in the registers.
WIDTH = 16 if "+avx512f" in (config.CPU_FEATURES or codegen.get_host_cpu_features()) else 8
DOUBLES = ir.VectorType(ir.DoubleType(), WIDTH)
BITS = ir.VectorType(ir.IntType(1), WIDTH)
SCALARS = (types.Float, types.Integer, types.Boolean)


class Lanes(types.Type):
    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, (*SCALARS, Mask)) else None


class Mask(types.Type):
    """A truth value for each lane."""

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, types.Boolean) else None


lanes, mask = Lanes("lanes"), Mask("mask")
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, DOUBLES))
register_model(Mask)(lambda manager, kind: models.PrimitiveModel(manager, kind, BITS))


def like(value: Any, element: ir.Type) -> ir.Type:
    """`element`, or a vector of it if `value` is a vector."""
    return ir.VectorType(element, WIDTH) if isinstance(value.type, ir.VectorType) else element


def call_llvm(builder: Any, name: str, *values: Any) -> Any:
    kind = values[0].type
    name = f"llvm.{name}.{f'v{WIDTH}' if kind == DOUBLES else ''}f64"
    signature = ir.FunctionType(kind, [kind] * len(values))
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def _broadcast(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    value = context.cast(builder, value, source, types.boolean if target == mask else types.float64)
    blank = ir.Constant(ir.VectorType(value.type, WIDTH), ir.Undefined)
    first = builder.insert_element(blank, value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(ir.IntType(32), WIDTH)(None))


for _scalar in SCALARS:
    lower_cast(_scalar, Lanes)(_broadcast)
lower_cast(types.Boolean, Mask)(_broadcast)


@lower_cast(Mask, Lanes)
def _ones_and_zeros(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    return builder.select(value, DOUBLES([1.0] * WIDTH), DOUBLES(None))


def _define(function: Any, signature: Any, emit: Callable[..., Any]) -> None:
    """Teach numba `function` for calls in which at least one argument is a vector."""

    def accept(*given: Any) -> Any:
        fits = len(given) == len(signature.args) and all(
            kind == wanted or wanted.can_convert_from(None, kind)
            for kind, wanted in zip(given, signature.args, strict=False)
        )
        return signature if fits and any(kind in (lanes, mask) for kind in given) else None

    typers = lambda a: accept(a), lambda a, b: accept(a, b), lambda a, b, c: accept(a, b, c)
    type_callable(function)(lambda context: typers[len(signature.args) - 1])
    lower_builtin(function, *signature.args)(
        lambda context, builder, _, values: emit(builder, *values)
    )


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(symbol, a, b)


def _extreme(symbol: str) -> Callable[..., Any]:
    # As in Python, the first argument stands unless the second beats it, so a NaN there loses.
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(symbol, b, a), b, a)


def _any(builder: Any, bits: Any) -> Any:
    word = ir.IntType(WIDTH)
    return builder.icmp_unsigned("!=", builder.bitcast(bits, word), word(0))


_define(operator.add, lanes(lanes, lanes), ir.IRBuilder.fadd)
_define(operator.sub, lanes(lanes, lanes), ir.IRBuilder.fsub)
_define(operator.mul, lanes(lanes, lanes), ir.IRBuilder.fmul)
_define(operator.truediv, lanes(lanes, lanes), ir.IRBuilder.fdiv)
_define(operator.neg, lanes(lanes), ir.IRBuilder.fneg)
_define(operator.lt, mask(lanes, lanes), _comparison("<"))
_define(operator.le, mask(lanes, lanes), _comparison("<="))
_define(operator.gt, mask(lanes, lanes), _comparison(">"))
_define(operator.ge, mask(lanes, lanes), _comparison(">="))
_define(operator.and_, mask(mask, mask), ir.IRBuilder.and_)
_define(operator.or_, mask(mask, mask), ir.IRBuilder.or_)
_define(min, lanes(lanes, lanes), _extreme("<"))
_define(max, lanes(lanes, lanes), _extreme(">"))
_define(abs, lanes(lanes), lambda builder, a: call_llvm(builder, "fabs", a))
_define(math.sqrt, lanes(lanes), lambda builder, a: call_llvm(builder, "sqrt", a))
_define(np.where, lanes(mask, lanes, lanes), ir.IRBuilder.select)
_define(np.any, types.boolean(mask), _any)
