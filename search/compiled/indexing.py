"""Our compiled code's indices and ranges, without the tests that Python's rules would need.

A computed index never counts from the end: only a literal one, as in `a[-1]`, may be negative.
With NUMBA_BOUNDSCHECK=1, any other raises. Users' code is not compiled this way.
"""

from typing import Any

from numba import types
from numba.core import lowering


class Lower(lowering.Lower):
    def lower_getitem(self, kind: Any, expr: Any, target: Any, index: Any, signature: Any) -> Any:
        return super().lower_getitem(kind, expr, target, index, self._unsigned(signature, index))

    def lower_setitem(self, target: Any, index: Any, value: Any, signature: Any) -> Any:
        return super().lower_setitem(target, index, value, self._unsigned(signature, index))

    def _unsigned(self, signature: Any, index: Any) -> Any:
        target, _, *value = signature.args
        if not isinstance(target, types.Array):
            return signature
        return signature.replace(args=(target, _unsigned(self.typeof(index.name)), *value))

    def lower_expr(self, kind: Any, expr: Any) -> Any:
        """A range counts on even at its end. numba's test for that survives in outer loops."""
        iterator = self.typeof(expr.value.name) if expr.op == "iternext" else None
        if not isinstance(iterator, types.RangeIteratorType):
            return super().lower_expr(kind, expr)
        builder = self.builder
        state = self.context.make_helper(builder, iterator, self.loadvar(expr.value.name))
        number, left = builder.load(state.iter), builder.load(state.count)
        builder.store(builder.add(number, state.step), state.iter)
        builder.store(builder.sub(left, left.type(1)), state.count)
        pair = self.context.make_helper(builder, kind)
        pair.first, pair.second = number, builder.icmp_signed("!=", left, left.type(0))
        return pair._getvalue()


def _unsigned(index: Any) -> Any:
    if isinstance(index, types.BaseTuple):
        return types.BaseTuple.from_types([_unsigned(part) for part in index])
    if isinstance(index, types.IntegerLiteral) and index.literal_value < 0:
        return types.intp
    return types.uintp if isinstance(index, types.Integer) else index
