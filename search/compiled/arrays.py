"""Arrays made, cut and copied in compiled code. numba's own ways are slow to compile."""

import functools
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

CACHE_LINE = 64


def _maker(zeroed: bool) -> Any:
    @intrinsic
    def make(typing: Any, shape: Any, dtype: Any) -> Any:
        lengths = shape if isinstance(shape, types.BaseTuple) else None
        kind = types.Array(dtype.dtype, len(lengths) if lengths else 1, "C")

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            sizes = cgutils.unpack_tuple(builder, values[0]) if lengths else [values[0]]
            element = context.get_data_type(kind.dtype)
            item = cgutils.intp_t(context.get_abi_sizeof(element))
            size, *strides = (
                functools.reduce(builder.mul, sizes[axis:], item) for axis in range(kind.ndim + 1)
            )
            memory = context.nrt.meminfo_alloc_aligned(builder, size, CACHE_LINE)
            data = context.nrt.meminfo_data(builder, memory)
            if zeroed:
                cgutils.memset(builder, data, size, 0)
            array = context.make_array(kind)(context, builder)
            data = builder.bitcast(data, element.as_pointer())
            populate_array(array, data, sizes, strides, item, memory)
            return array._getvalue()

        return kind(types.UniTuple(types.intp, kind.ndim) if lengths else types.intp, dtype), emit

    return make


# As NumPy's, with a dtype. They begin on a cache line, so that no vector straddles two.
empty, zeros = _maker(zeroed=False), _maker(zeroed=True)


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
    """`target[start:][:len(source)] = source`, unchecked."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        into = context.make_array(target)(context, builder, values[0])
        part = context.make_array(source)(context, builder, values[2])
        first = builder.gep(into.data, [values[1]])
        cgutils.raw_memcpy(builder, first, part.data, part.nitems, part.itemsize)
        return context.get_dummy_value()

    fits = target.dtype == source.dtype and target.layout == source.layout == "C"
    return (types.none(target, types.intp, source), emit) if fits else None
