"""A plan is a run's or a study's settings as nested tables, from a TOML file and the options."""

import argparse
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import msgspec

from mazenav_gym.cli import modules, values
from mazenav_gym.files import parse_toml
from search import SearchError
from search.files import read_text

Plan = dict[str, Any]

TABLE = dict[str, Any], "a table of settings"
TEXT = str, "a name"
WHOLE = int, "a whole number"
FLAG = bool, "true or false"
KEYS: dict[str, tuple[Any, str]] = {
    "env": TABLE,
    "engine": TABLE,
    "strategy": TABLE,
    "fitness": (str | None, "a key of the info"),
    "behaviour": (str | None, "a key of the info"),
    "solved": (str | None, "a key of the info"),
    "episodes": (int | None, "a whole number"),
    "backend": TEXT,
    "start_from": (str | list[str] | None, "a file or a list of files"),
    "record": FLAG,
    "evaluations": WHOLE,
    "steps": WHOLE,
    "seconds": (float, "a number"),
    "keep_going": FLAG,
    "seed": (Annotated[int, msgspec.Meta(ge=0)], "a whole number, 0 or more"),
    "workers": WHOLE,
    "runs": WHOLE,
    "strategies": (dict[str, dict[str, Any]], "a list of names, or a table of settings for each"),
    "sweep": TABLE,
    "seed_search": TABLE,
}
"""Each key of a plan, with its type and that type in words."""
LIMITS = ("evaluations", "steps", "seconds")
NAMED_BY = {"env": "id", "engine": "name", "strategy": "name"}
"""The tables that may be given by one name, and its key."""
FILE_KEYS = ("env", "id", "maze", "config", "start_from")


def from_arguments(arguments: argparse.Namespace) -> Plan:
    """The `--config` file, then the options, then `--set`.

    The modules that the options name are imported, and added to `arguments.imports`.
    """
    options = vars(arguments)
    plan = read(Path(options["config"])) if options.get("config") else {}
    if names := options.get("arms"):
        if len(set(names)) < len(names):
            raise SearchError("a strategy is given twice; to vary its settings, use --sweep")
        plan["strategies"] = {name: plan.get("strategies", {}).get(name, {}) for name in names}
    for typed in _typed(options, arms=plan.get("strategies", ())):
        for module in _modules_named(typed):
            if module not in (*arguments.imports, "gymnasium.wrappers"):
                modules.import_all([module])
                arguments.imports = [*arguments.imports, module]
        plan = merge(plan, normalise(typed))
    return plan


def read(path: Path) -> Plan:
    text = read_text(path)
    try:
        return _locate(normalise(parse_toml(text)), path.parent)
    except ValueError as error:
        raise SearchError(f"{path}: {error}") from None


def normalise(plan: Plan) -> Plan:
    """Check the keys and their types, and spell out short forms such as `engine = "learn"`."""
    check_keys(plan, KEYS)
    plan = dict(plan)
    if isinstance(mazes := plan.get("env"), list):
        plan["env"] = {"id": mazes[0] if len(mazes) == 1 else mazes}
    for key, inner in NAMED_BY.items():
        if isinstance(plan.get(key), str):
            plan[key] = {inner: plan[key]}
    if isinstance(names := plan.get("strategies"), list):
        plan["strategies"] = {str(name): {} for name in names}
    for key, value in plan.items():
        kind, in_words = KEYS[key]
        try:
            msgspec.convert(value, kind)
        except msgspec.ValidationError:
            raise SearchError(f"{key} must be {in_words}, not {value!r:.60}") from None
    if "sweep" in plan:
        plan["sweep"] = {
            f"{key}.{NAMED_BY[key]}" if key in NAMED_BY else key: value
            for key, value in _leaves(plan["sweep"])
        }
    return plan


def check_keys(table: Mapping[str, Any], known: Collection[str]) -> None:
    for key in table:
        if key not in known:
            raise SearchError(f"unknown setting {key!r:.60}: choose from {', '.join(known)}")


def merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> Plan:
    merged = dict(base)
    for key, value in changes.items():
        both = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = merge(base[key], value) if both else value
    return merged


def nest(dotted_key: str, value: Any) -> Plan:
    for part in reversed(dotted_key.split(".")):
        value = {part: value}
    return value


def _typed(options: dict[str, Any], arms: Collection[str]) -> Iterator[Plan]:
    """What the command line says, in the order in which it applies."""
    yield {key: options[key] for key in KEYS if options.get(key) not in (None, [])}
    if options.get("wrappers"):
        yield {"env": {"wrappers": options["wrappers"]}}
    if options.get("two_point"):
        yield {"seed_search": {}}
    for text in options.get("sweeps", ()):
        key, rest = values.assignment(text, "--sweep")
        yield {"sweep": {key: values.values(rest)}}
    for text in options.get("set", ()):
        key, rest = values.assignment(text, "--set")
        setting = nest(key, values.value(rest))
        first, dot, _ = key.partition(".")
        yield {"strategies": setting} if dot and first in arms else setting


def _leaves(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """(dotted key, value) for everything that is not itself a table."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _modules_named(value: Any, key: str = "") -> Iterator[str]:
    """The `module` of each `module:Id` and each wrapper."""
    if isinstance(value, dict):
        for name, part in _leaves(value):
            yield from _modules_named(part, name.rpartition(".")[2])
    elif isinstance(value, list):
        for part in value:
            yield from _modules_named(part, key)
    elif isinstance(value, str) and key == "wrappers":
        yield values.wrapper(value)[0]
    elif isinstance(value, str) and key in ("env", "id") and (module := modules.of_id(value)):
        yield module


def _locate(value: Any, folder: Path, key: str = "") -> Any:
    """The plan, with each file that it names looked up in the plan's own folder."""
    if isinstance(value, dict):
        return {
            name: _locate(part, folder, name.rpartition(".")[2]) for name, part in value.items()
        }
    if isinstance(value, list):
        return [_locate(part, folder, key) for part in value]
    names_file = key in FILE_KEYS and isinstance(value, str)
    if names_file and (key == "start_from" or (folder / value).is_file()):
        return str(folder / value)
    return value
