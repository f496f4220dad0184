"""The dialect in which the rules are written, so that one text runs three ways.

A rule is called as plain Python by the pymunk environment, compiled for one robot by the vector
environment, and compiled by a search for many robots at once, each number then being a vector.
So a rule never branches on a robot's state: it uses `where`, `anywhere`, `min`, `max`, `&` and `|`.
"""

from collections.abc import Callable, MutableSequence
from typing import Any

import numpy as np
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import overload, register_jitable

State = MutableSequence[Any]
"""One robot's numbers, indexed by its task's named constants."""


# A rule takes its other options, such as being inlined, from the compiled code that calls it.
OPTIONS = {"no_cfunc_wrapper": True}


def rule[Function: Callable[..., Any]](function: Function) -> Function:
    """Let compiled code call `function`, which stays plain Python for everyone else."""
    register_jitable(**OPTIONS)(function)
    return function


def where(condition: Any, yes: Any, no: Any) -> Any:
    return yes if condition else no


@overload(where, jit_options=OPTIONS, strict=False)
def _compile_where(condition: Any, yes: Any, no: Any) -> Any:
    if isinstance(condition, types.Boolean):
        return where
    return lambda condition, yes, no: np.where(condition, yes, no)


def anywhere(condition: Any) -> bool:
    """Whether the condition holds for any robot: a way to skip work that none needs."""
    return bool(condition)


@overload(anywhere, jit_options=OPTIONS, strict=False)
def _compile_anywhere(condition: Any) -> Any:
    if isinstance(condition, types.Boolean):
        return anywhere
    return lambda condition: np.any(condition)


def floor(value: float) -> float:
    return value // 1.0


@overload(floor, jit_options=OPTIONS, strict=False)
def _compile_floor(value: Any) -> Any:
    return lambda value: np.floor(value)


def pairs(rows: np.ndarray) -> np.ndarray:
    """A table for `look_up`, from shape (rows, 2)."""
    return np.ascontiguousarray(rows, float).view([("", float)] * 2)[:, 0].copy()


def look_up(table: np.ndarray, row: float) -> tuple[float, float]:
    """One row of a table made by `pairs`. Each robot may ask for another."""
    return table.item(int(row))


@overload(look_up, jit_options=OPTIONS, strict=False)
def _compile_look_up(table: Any, row: Any) -> Any:
    if isinstance(row, types.Number):
        return lambda table, row: (table[int(row)].f0, table[int(row)].f1)
    return lambda table, row: np.take(table, row)


def union(table: np.ndarray, row: float) -> int:
    """The bits that are set in any robot's row of a table of whole numbers."""
    return table.item(int(row))


@overload(union, jit_options=OPTIONS, strict=False)
def _compile_union(table: Any, row: Any) -> Any:
    if isinstance(row, types.Number):
        return lambda table, row: table[int(row)]
    return lambda table, row: row.union(table)


def largest(value: float) -> float:
    """The largest that any robot has."""
    return value


@overload(largest, jit_options=OPTIONS, strict=False)
def _compile_largest(value: Any) -> Any:
    return largest if isinstance(value, types.Number) else lambda value: value.max()


# For work that a robot seldom needs: go through the lanes that do, and use each one's own numbers.


def differing(one: float, other: float) -> int:
    """A bit for each lane in which two numbers differ. A lone robot is in lane 0."""
    return int(one != other)


@overload(differing, jit_options=OPTIONS, strict=False)
def _compile_differing(one: Any, other: Any) -> Any:
    return differing if isinstance(one, types.Number) else lambda one, other: one.differs(other)


def lowest_lane(lanes: int) -> int:
    return (lanes & -lanes).bit_length() - 1


@overload(lowest_lane, jit_options=OPTIONS, strict=False)
def _compile_lowest_lane(lanes: Any) -> Any:
    return lambda lanes: trailing_zeros(lanes)


def read(state: State, field: int, lane: int) -> float:
    return state[field]


@overload(read, jit_options=OPTIONS, strict=False)
def _compile_read(state: Any, field: Any, lane: Any) -> Any:
    return read if isinstance(state, types.Array) else lambda state, field, lane: state[field, lane]


def write(state: State, field: int, lane: int, value: float) -> None:
    state[field] = value


@overload(write, jit_options=OPTIONS, strict=False)
def _compile_write(state: Any, field: Any, lane: Any, value: Any) -> Any:
    def in_lane(state: Any, field: int, lane: int, value: float) -> None:
        state[field, lane] = value

    return write if isinstance(state, types.Array) else in_lane


@rule
def clamp(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)
