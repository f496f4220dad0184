"""Strategies and engines by name, and settings to and from plain data."""

import dataclasses
import functools
import hashlib
import inspect
import itertools
import json
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from search.engines import ENGINES, PARTS
from search.errors import SearchError, check_choice
from search.genomes.genome import Genome
from search.parts import is_ours
from search.pool import Strategy
from search.strategies import STRATEGIES

OWN_CODE = "own code"
"""Marks a value that only the user's program can make again. It is a label, never imported."""

OLDER_DEFAULTS = "older defaults"
"""Marks the settings of a search that began under a release with other defaults."""

NAMES = {kind: name for name, kind in (STRATEGIES | ENGINES | PARTS).items()}
PLAIN = (float, int, str, bool, type(None))
SIMPLE = (bool, int, float, str, list, tuple, dict)
DEEPEST = 8


def describe(value: Any, depth: int = 0) -> Any:
    """`value` as JSON holds it."""
    if type(value) in PLAIN:  # first, since a large maze has half a million
        return value if value == value else "nan"  # which equals itself
    if isinstance(value, list | tuple | range):
        return [describe(part, depth) for part in value]
    if isinstance(value, np.ndarray | np.generic):
        return describe(value.tolist(), depth)
    if isinstance(value, PLAIN):  # an enumeration, say
        return json.loads(json.dumps(value))
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, set | frozenset):
        return sorted((describe(part, depth) for part in value), key=str)
    if isinstance(value, Mapping):
        return {str(key): describe(part, depth) for key, part in value.items()}
    if isinstance(value, Genome):
        return hashlib.sha256(json.dumps(value.to_dict()).encode()).hexdigest()[:16]
    if type(value) in NAMES:
        return {"name": NAMES[type(value)], **describe(arguments_of(value), depth)}
    if isinstance(value, functools.partial):
        return {OWN_CODE: "partial", "of": describe([value.func, value.args, value.keywords])}
    if hasattr(value, "__name__"):
        return {OWN_CODE: value.__name__}
    arguments = arguments_of(value) if depth < DEEPEST else {}
    return {OWN_CODE: type(value).__name__, **describe(arguments, depth + 1)}


def arguments_of(value: object) -> dict[str, Any]:
    """What an object was made with, as far as its attributes tell."""
    held = vars(value) if hasattr(value, "__dict__") else {}
    names = list(inspect.signature(type(value).__init__).parameters)
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value) if field.init] + names
    if isinstance(value, Strategy) and not is_ours(value):  # fresh, so nothing in it has changed
        names += [name for name, part in held.items() if isinstance(part, SIMPLE)]
    return {name: held[key] for name in names for key in (f"_{name}", name) if key in held}


def own_code(description: Any) -> list[str]:
    """The names of the user's functions and classes in a description."""
    if isinstance(description, dict):
        if OWN_CODE in description:
            return [str(description[OWN_CODE])]
        return own_code(list(description.values()))
    if isinstance(description, list):
        return [name for part in description for name in own_code(part)]
    return []


def difference(first: Any, second: Any, name: str = "") -> tuple[str, Any, Any] | None:
    """The name of the first place at which two descriptions differ, and their values there."""
    if first == second:
        return None
    if isinstance(first, dict) and isinstance(second, dict):
        places = [(first.get(k), second.get(k), f"{name}.{k}".lstrip(".")) for k in first | second]
    elif isinstance(first, list) and isinstance(second, list) and len(first) == len(second):
        places = [(first[n], second[n], f"{name}[{n}]") for n in range(len(first))]
    else:
        return name, first, second
    return next(filter(None, itertools.starmap(difference, places)), None)


def check_same(place: object, stored: Any, given: Any, name: str = "") -> None:
    """Refuse, by name, any difference between stored settings and those given."""
    if isinstance(stored, dict) and OLDER_DEFAULTS in stored:
        given = _as_recorded(stored, given) | {OLDER_DEFAULTS: True}
    if found := difference(stored, given, name):
        name, there, here = found
        raise SearchError(
            f"{place} was made with other settings: {name} is {there!r:.80} there "
            f"and {here!r:.80} here; choose another directory"
        )


def _as_recorded(stored: Any, given: Any) -> Any:
    """`given` without the details that an older release did not record."""
    if not (isinstance(stored, dict) and isinstance(given, dict)):
        return given
    unrecorded = given.keys() - stored.keys() if OWN_CODE in stored else {"exact"} - stored.keys()
    return {k: _as_recorded(stored.get(k), v) for k, v in given.items() if k not in unrecorded}


def as_begun(stored: Mapping[str, Any], what: str, given: Any) -> Any:
    """A stored search keeps the settings of its "strategy" or "engine" that are left unsaid."""
    table = stored.get(what) if OLDER_DEFAULTS in stored else None
    if not table or "name" not in table:
        return given
    if given is None:
        return build(what, table)
    if NAMES.get(type(given)) != table["name"]:
        return given
    unsaid = [key for key, default in defaults(type(given)).items() if vars(given)[key] == default]
    return dataclasses.replace(given, **{k: table[k] for k in unsaid if not own_code(table[k])})


def defaults(kind: Any) -> dict[str, Any]:
    fields = (field for field in dataclasses.fields(kind) if field.init)
    return {f.name: f.default for f in fields if f.default is not dataclasses.MISSING}


def build(what: str, table: Mapping[str, Any]) -> Any:
    """The "strategy" or "engine" with this `name`, optional `preset`, and settings."""
    settings = dict(table)
    kinds: Mapping[str, Any] = STRATEGIES if what == "strategy" else ENGINES
    if what == "engine" and settings.get("name") == "pair":
        kinds = PARTS
        settings |= {key: build(key, settings.get(key, {})) for key in ("proposer", "rule")}
    elif what in ("proposer", "rule"):
        kinds = PARTS
    name = check_choice(what, settings.pop("name", None), kinds)
    kind, preset = kinds[name], settings.pop("preset", None)
    known = [field.name for field in dataclasses.fields(kind) if field.init]
    for key in settings:
        if key not in known:
            others = f"it has {', '.join(known)}" if known else "it has none"
            raise SearchError(f"the {what} {name} has no setting {key!r}; {others}")
    if preset is None:
        return kind(**settings)
    presets = [name for name, _ in inspect.getmembers(kind, inspect.ismethod) if name[0] != "_"]
    if not presets:
        raise SearchError(f"the {what} {name} has no presets")
    return getattr(kind, check_choice("preset", preset, presets))(**settings)
