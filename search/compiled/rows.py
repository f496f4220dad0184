"""A table of shape (rows, lanes), seen by compiled code as a flat array of `lanes` numbers.

`rows[row, lane]` is one lane's own number.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from search.compiled import gather  # noqa: F401  (it adds operations to lanes)
from search.compiled.lanes import lanes

ROW_AND_LANE = types.UniTuple(types.intp, 2)


class Rows(types.Type):
    def __init__(self, number: Any) -> None:
        self.number = number
        super().__init__(f"rows({number})")


@register_model(Rows)
class _Model(models.StructModel):
    def __init__(self, manager: Any, kind: Rows) -> None:
        super().__init__(
            manager, kind, [("data", types.CPointer(kind.number)), ("size", types.intp)]
        )


def _viewer(number: Any) -> Any:
    @intrinsic
    def view(typing: Any, table: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            array = context.make_array(table)(context, builder, values[0])
            rows = cgutils.create_struct_proxy(Rows(number))(context, builder)
            rows.data = builder.bitcast(array.data, rows.data.type)
            rows.size = builder.extract_value(array.shape, 0)
            return rows._getvalue()

        return (Rows(number)(table), emit) if table.layout == "C" else None

    return view


# A view does not own its table: take it in a function that was passed the table.
as_lanes = _viewer(lanes)
as_floats = _viewer(types.float64)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    rows = cgutils.create_struct_proxy(signature.args[0])(context, builder, values[0])
    one_lane = signature.args[1] == ROW_AND_LANE
    row, *lane = cgutils.unpack_tuple(builder, values[1]) if one_lane else [values[1]]
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, row, rows.size)
    address = builder.gep(rows.data, [row])
    if one_lane:
        return builder.gep(builder.bitcast(address, ir.DoubleType().as_pointer()), lane)
    return address


def _index_and_number(rows: Rows, index: Any) -> tuple[Any, Any]:
    if isinstance(index, types.BaseTuple):
        return ROW_AND_LANE, types.float64
    return types.intp, rows.number


@type_callable(operator.getitem)
def _type_read(context: Any) -> Any:
    def signature(rows: Any, index: Any) -> Any:
        if not isinstance(rows, Rows):
            return None
        place, number = _index_and_number(rows, index)
        return number(rows, place)

    return signature


@lower_builtin(operator.getitem, Rows, types.Any)
def _read(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_address(context, builder, signature, values), align=8)


@type_callable(operator.setitem)
def _type_write(context: Any) -> Any:
    return lambda rows, index, value: (
        types.none(rows, *_index_and_number(rows, index)) if isinstance(rows, Rows) else None
    )


@lower_builtin(operator.setitem, Rows, types.Any, types.Any)
def _write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    builder.store(values[2], _address(context, builder, signature, values), align=8)
    return context.get_dummy_value()


@type_callable(len)
def _type_length(context: Any) -> Any:
    return lambda rows: types.intp(rows) if isinstance(rows, Rows) else None


@lower_builtin(len, Rows)
def _length(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return cgutils.create_struct_proxy(signature.args[0])(context, builder, values[0]).size
