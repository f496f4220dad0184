"""Compiling with numba, behind a cache that cannot go stale."""

from collections.abc import Callable
from typing import Any, NoReturn, cast

import numba
from numba.core import event
from numba.extending import register_jitable

from search.compiled.cache import Cache
from search.compiled.pipeline import Compiler
from search.errors import SearchError

OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "pipeline_class": Compiler}
# Inner functions allocate nothing, so they can do without reference counting.
INLINED = {**OPTIONS, "forceinline": True, "_nrt": False}


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` into its compiled callers. It may not allocate."""
    register_jitable(**INLINED)(function)
    return function


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Let compiled code call `function`."""
    register_jitable(**OPTIONS)(function)
    return function


@inlined
def keep_alive(*tables: Any) -> None:
    """numba frees an array after its last mention, and a view of its lanes is not one."""


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` for Python to call, when it is first called, or load it from the cache."""
    if numba.config.DISABLE_JIT:
        return cast(Function, _refuse)
    dispatcher = numba.njit(**OPTIONS, nogil=True)(function)
    dispatcher._cache = Cache(dispatcher.py_func)
    return dispatcher


def specialised(function: Any, *example: Any) -> Callable[..., Any]:
    """A `compiled` function for arguments of just these types, which it then need not look up."""
    if numba.config.DISABLE_JIT:
        _refuse()
    return function.compile(tuple(map(numba.typeof, example)))


def _refuse(*arguments: object) -> NoReturn:
    raise SearchError("this needs numba's compiler, which NUMBA_DISABLE_JIT turns off: unset it")


def on_first_compile(callback: Callable[[], None]) -> None:
    """Call `callback` when something first has to be compiled rather than loaded."""

    class Listener(event.Listener):
        pending = True

        def on_start(self, _: Any) -> None:
            if self.pending:
                self.pending = False
                callback()

        def on_end(self, _: Any) -> None: ...

    event.register("numba:compile", Listener())
