"""Compiling with numba, behind a cache that cannot go stale."""

import functools
import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Inner functions allocate nothing, so they can do without reference counting.
INLINED = {"forceinline": True, "error_model": "numpy", "_nrt": False}


def inlined(function: Function) -> Function:
    """Compile `function` into its compiled callers. It may not allocate."""
    register_jitable(**INLINED)(function)
    return function


def helper(function: Function) -> Function:
    """Let compiled code call `function`."""
    register_jitable(error_model="numpy")(function)
    return function


@inlined
def keep_alive(*tables: Any) -> None:
    """numba frees an array after its last mention, and a view of its lanes is not one."""


def compiled(function: Function, *callees: Callable[..., Any]) -> Function:
    """Compile `function` for Python to call. `callees` are those that it has in other packages.

    numba notices an edit to the function's own file only. So the name under which it caches
    the function carries a digest of every package that the code comes from.
    """
    function.__qualname__ += "".join(_digest(f.__module__) for f in (function, *callees))
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no cache directory can be written
        return numba.njit(**options)(function)


def specialised(function: Any, *example: Any) -> Callable[..., Any]:
    """A `compiled` function for arguments of just these types, which it then need not look up."""
    return function.compile(tuple(map(numba.typeof, example)))


@functools.cache
def _digest(module: str) -> str:
    top = Path(getattr(sys.modules[module.partition(".")[0]], "__file__", None) or sys.executable)
    files = sorted(top.parent.rglob("*.py")) if top.name == "__init__.py" else [top]
    digest = hashlib.sha256(b"bounds checked" if numba.config.BOUNDSCHECK else b"")
    for file in files:
        digest.update(file.read_bytes())
    return "_" + digest.hexdigest()[:12]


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
