"""A NumPy generator in compiled code, by its address: numba takes 20 µs to accept the object."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

POINTER = ir.IntType(8).as_pointer()
NEXT_DOUBLE = ir.FunctionType(ir.DoubleType(), [POINTER]).as_pointer()
BITGEN = ir.LiteralStructType([POINTER, POINTER, POINTER, NEXT_DOUBLE])  # NumPy's `bitgen_t`


def address_of(rng: np.random.Generator) -> int:
    """Good for as long as the caller holds `rng`."""
    return rng.bit_generator.ctypes.bit_generator.value


@intrinsic
def uniform(typing: Any, address: Any) -> Any:
    """`rng.random()`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bitgen = builder.load(builder.inttoptr(values[0], BITGEN.as_pointer()))
        return builder.call(builder.extract_value(bitgen, 3), [builder.extract_value(bitgen, 0)])

    return types.float64(types.intp), emit
