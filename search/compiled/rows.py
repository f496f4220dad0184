"""A table of shape (rows, lanes), seen by compiled code as a flat array of `lanes` numbers."""

import operator
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from search.compiled import gather  # noqa: F401  (it adds operations to lanes)
from search.compiled.lanes import lanes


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
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, values[1], rows.size)
    return builder.gep(rows.data, [values[1]])


@type_callable(operator.getitem)
def _type_read(context: Any) -> Any:
    return lambda rows, index: rows.number(rows, types.intp) if isinstance(rows, Rows) else None


@lower_builtin(operator.getitem, Rows, types.intp)
def _read(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_address(context, builder, signature, values), align=8)


@type_callable(operator.setitem)
def _type_write(context: Any) -> Any:
    return lambda rows, index, value: (
        types.none(rows, types.intp, rows.number) if isinstance(rows, Rows) else None
    )


@lower_builtin(operator.setitem, Rows, types.intp, types.Any)
def _write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    builder.store(values[2], _address(context, builder, signature, values), align=8)
    return context.get_dummy_value()
