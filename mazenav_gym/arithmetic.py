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

# Rules allocate nothing, so they can do without reference counting.
INLINED = {"forceinline": True, "error_model": "numpy", "_nrt": False}


def rule(function: Function) -> Function:
    """Let compiled code call `function`, which stays plain Python for everyone else."""
    register_jitable(**INLINED)(function)
    return function


def where(condition: Any, yes: Any, no: Any) -> Any:
    return yes if condition else no


@overload(where, jit_options=INLINED, strict=False)
def _compile_where(condition: Any, yes: Any, no: Any) -> Any:
    if isinstance(condition, types.Boolean):
        return where
    return lambda condition, yes, no: np.where(condition, yes, no)


def anywhere(condition: Any) -> bool:
    """Whether the condition holds for any robot: a way to skip work that none needs."""
    return bool(condition)


@overload(anywhere, jit_options=INLINED, strict=False)
def _compile_anywhere(condition: Any) -> Any:
    if isinstance(condition, types.Boolean):
        return anywhere
    return lambda condition: np.any(condition)


@rule
def clamp(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)
