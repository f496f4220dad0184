"""A random stream of our own, for neat-python's code to draw from.

neat-python draws from the global `random`, and so may any other thread: Dask's do. Seeding that
one would neither fix a run nor leave the program's own draws alone.
"""

import contextlib
import inspect
import random
import threading
from collections.abc import Iterator
from types import FunctionType

STREAM = random.Random()
_IN_USE = threading.Lock()


@contextlib.contextmanager
def continuing(source: random.Random) -> Iterator[None]:
    """Within it, `STREAM` makes the draws of `source`. Searches in other threads wait."""
    with _IN_USE:
        STREAM.setstate(source.getstate())
        try:
            yield
        finally:
            source.setstate(STREAM.getstate())


def on_stream[Class: type](subclass: Class) -> Class:
    """Make the methods that `subclass` inherits draw from `STREAM`. Its parents are untouched."""
    for name in dir(subclass):
        method = inspect.getattr_static(subclass, name)
        if isinstance(method, FunctionType) and name not in vars(subclass):
            setattr(subclass, name, _redirected(method))
    return subclass


def _redirected(function: FunctionType) -> FunctionType:
    """The same code, among globals in which `random` and its functions are those of `STREAM`."""
    names = dict(function.__globals__)
    for name, value in names.items():
        if value is random:
            names[name] = STREAM
        elif name in random.__all__ and value is vars(random)[name]:
            names[name] = getattr(STREAM, name)
    return FunctionType(function.__code__, names, None, function.__defaults__, function.__closure__)
