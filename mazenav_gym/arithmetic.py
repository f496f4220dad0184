"""The dialect in which the rules are written, so that one text runs three ways.

A rule is called as plain Python by the pymunk environment, compiled for one robot by the vector
environment, and compiled by a search for many robots at once, each number then being a vector.
So a rule never branches on a robot's state: it uses `where`, `anywhere`, `min`, `max`, `&` and `|`.
"""

from collections.abc import Callable, MutableSequence
from typing import Any, TypeVar

import numpy as np
from numba import types
from numba.extending import overload, register_jitable

State = MutableSequence[Any]
"""One robot's numbers, indexed by its task's named constants."""

Function = TypeVar("Function", bound=Callable[..., Any])

# A rule takes its other options, such as being inlined, from the compiled code that calls it.
OPTIONS = {"no_cfunc_wrapper": True}


def rule(function: Function) -> Function:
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


@rule
def clamp(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)
