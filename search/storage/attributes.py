"""Saving a user's own object by its attributes, which have no declared types.

They may be numbers, text, arrays, random generators, genomes, containers of those, and other such
objects. Functions, and the attributes named in its `transient`, are left out. An object can offer
`get_state()` and `set_state(state)` instead. State is poured back into objects that the program
has built.
"""

import collections
import functools
import inspect
import io
import random
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np

from search.errors import SearchError
from search.genomes.batch import Genomes
from search.genomes.genes import Shape
from search.genomes.genome import Genome
from search.parts import Part, State, is_ours
from search.pool import Facts, Outcomes, Pool, Restart, Strategy
from search.storage.codec import Codec

RECORDS = {kind.__name__: kind for kind in (Facts, Genome, Genomes, Outcomes, Pool, Restart, Shape)}
CONTAINERS = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
MAPPINGS = {kind.__name__: kind for kind in (dict, collections.Counter, collections.OrderedDict)}
PLAIN = (bool, int, float, str, type(None))
DEEPEST = 40


@runtime_checkable
class Offering(Protocol):
    def get_state(self) -> Any: ...

    def set_state(self, state: Any) -> None: ...


@runtime_checkable
class Choosy(Protocol):
    transient: tuple[str, ...]


def state_of(part: Any, codec: Codec) -> Any:
    """A part of ours has a typed `state`. Anything else is the user's."""
    if _is_typed(part):
        return codec.encode(getattr(part, _holder(part)))
    return _pack(part, codec, 0)


def restore(part: Any, stored: Any, codec: Codec) -> None:
    if _is_typed(part):
        name = _holder(part)
        setattr(part, name, codec.decode(stored, type(getattr(part, name))))
    else:
        _unpack(stored, part, codec)


def _holder(part: object) -> str:
    return "_state" if isinstance(part, Part) and isinstance(part, Strategy) else "state"


def _is_typed(part: object) -> bool:
    if isinstance(part, Part):
        return is_ours(part)
    return type(part).__module__.startswith("search.")


def _is_code(value: object) -> bool:
    """Unlike a callable object, it has no state of its own."""
    return inspect.isroutine(value) or isinstance(value, type | np.ufunc | functools.partial)


def _pack(value: Any, codec: Codec, depth: int) -> Any:
    """Plain values stand for themselves; anything else becomes [tag, content]."""

    def pack(part: Any) -> Any:
        return _pack(part, codec, depth + 1)

    kind = type(value)
    name = kind.__name__
    if kind in PLAIN:
        return value
    if depth > DEEPEST:
        return ["lost", name]
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        tag = "array" if isinstance(value, np.ndarray) else "scalar"
        return [tag, codec.encode(np.asarray(value))]
    if kind is np.random.Generator and type(value.bit_generator) is np.random.PCG64:
        return [name, codec.encode(value)]
    if kind is random.Random:
        return [name, pack(value.getstate())]
    if kind in RECORDS.values():
        return [name, codec.encode(value)]
    if isinstance(value, State):
        return ["State", codec.encode(value)]
    if kind in CONTAINERS.values():
        return [name, [pack(part) for part in value]]
    if kind is collections.deque:
        return [name, [pack(list(value)), value.maxlen]]
    if kind in MAPPINGS.values() or kind is collections.defaultdict:
        return [name, [[pack(key), pack(part)] for key, part in value.items()]]
    if _is_code(value) or isinstance(value, Path):
        return ["kept", name]
    if isinstance(value, Offering):
        return ["offered", pack(value.get_state())]
    if hasattr(value, "__dict__") and not isinstance(value, io.IOBase | dict | list | set):
        skipped = value.transient if isinstance(value, Choosy) else ()
        return ["object", {k: pack(part) for k, part in vars(value).items() if k not in skipped}]
    return ["kept" if callable(value) and not hasattr(kind, "__slots__") else "lost", name]


def _unpack(packed: Any, current: Any, codec: Codec) -> Any:
    """The value that `packed` stands for. `current` is what a fresh object has in its place."""

    def unpack(part: Any, fresh: Any = None) -> Any:
        return _unpack(part, fresh, codec)

    if not isinstance(packed, list):
        return packed
    tag, content = packed
    if tag in ("array", "scalar"):
        array = codec.decode(content, np.ndarray)
        return array if tag == "array" else array[()]
    if tag == "Generator":
        rng = current if isinstance(current, np.random.Generator) else np.random.default_rng()
        rng.bit_generator.state = content
        return rng
    if tag == "Random":
        stream = random.Random()
        stream.setstate(unpack(content))
        return stream
    if tag in RECORDS:
        return codec.decode(content, RECORDS[tag])
    if tag in CONTAINERS:
        same = isinstance(current, list | tuple) and len(current) == len(content)
        return CONTAINERS[tag](
            map(unpack, content, current if same else [None] * len(content), strict=True)
        )
    if tag == "deque":
        return collections.deque(unpack(content[0]), content[1])
    if tag in MAPPINGS or (tag == "defaultdict" and isinstance(current, collections.defaultdict)):
        known = current if isinstance(current, dict) else {}
        keyed = [(unpack(key), part) for key, part in content]
        items = {key: unpack(part, known.get(key)) for key, part in keyed}
        if tag in MAPPINGS:
            return MAPPINGS[tag](items)
        return collections.defaultdict(current.default_factory, items)
    if current is None or tag == "lost":
        raise SearchError(
            "the run cannot be resumed: your code holds state that a checkpoint cannot store; "
            "give it get_state() and set_state(state), or name the attribute in its `transient`"
        )
    if tag == "State":
        return codec.decode(content, type(current))
    if tag == "offered":
        current.set_state(unpack(content))
    elif tag == "object":
        for key, part in content.items():
            vars(current)[key] = unpack(part, vars(current).get(key))
    return current
