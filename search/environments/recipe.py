"""How to make an environment again: from its id or spec, and to and from a stored description."""

import ast
import contextlib
import dataclasses
import functools
import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import gymnasium
import msgspec
from gymnasium.envs.registration import EnvSpec, WrapperSpec, load_env_creator

from search.errors import SearchError
from search.storage.catalogue import OWN_CODE, arguments_of, describe

ARGUMENTS = "_saved_kwargs"  # where Gymnasium's wrappers keep theirs
FIRST_VALUES = "_first_values"  # where `WrapperSettings` keeps those of a wrapper's counts


class Call(msgspec.Struct, kw_only=True):
    kwargs: dict[str, Any] = {}
    exact: dict[str, str] = {}
    """As Python literals, the keywords that JSON would change: tuples, sets, numbers as keys."""


class StoredWrapper(Call):
    name: str
    """module:Class."""


class Stored(Call):
    id: str | None
    max_episode_steps: int | None = None
    wrappers: list[StoredWrapper] = []


def make(source: str | EnvSpec, **kwargs: Any) -> gymnasium.Env:
    """As `gym.make`, with short errors. A spec may list any wrappers."""
    name = source if isinstance(source, str) else source.id
    if name.count(":") > 1:
        raise SearchError(f"cannot make the environment {name!r}: write module:Id, with one colon")
    try:
        if isinstance(source, str):
            return gymnasium.make(source, **kwargs)
        env = gymnasium.make(dataclasses.replace(source, additional_wrappers=()), **kwargs)
        return _wrap(env, list(source.additional_wrappers))
    except Exception as error:
        if isinstance(error, ValueError) and type(error) is not ValueError:
            raise  # an environment's own kind of refusal, which its users may be catching
        cause = str(error).partition(" was raised from")[0].partition("\n")[0]
        if isinstance(error, gymnasium.error.NameNotFound):
            cause += " Has the package that registers it been imported?"
        if not isinstance(error, gymnasium.error.Error | ImportError | TypeError):
            cause = f"{type(error).__name__}: {cause}"
        raise SearchError(f"cannot make the environment {name!r}: {cause}") from error


def _wrap(env: gymnasium.Env, wrappers: list[WrapperSpec]) -> gymnasium.Env:
    # An `env.spec` begins with the wrappers that the entry point adds by itself.
    built_in = [wrapper.name for wrapper in env.spec.additional_wrappers] if env.spec else []
    if [wrapper.name for wrapper in wrappers[: len(built_in)]] == built_in:
        wrappers = wrappers[len(built_in) :]
    for wrapper in wrappers:
        if wrapper.kwargs is None:
            raise SearchError(f"the spec lacks {wrapper.name}'s arguments: pass the environment")
        kind: Any = load_env_creator(wrapper.entry_point)
        env = kind(env, **wrapper.kwargs)
        vars(env).setdefault(ARGUMENTS, wrapper.kwargs)
    return env


def describe_call(kwargs: Mapping[str, Any], given_anyway: Mapping[str, Any]) -> dict[str, Any]:
    """Keywords, as a `Call` stores them. The registry will supply those `given_anyway`."""
    described, exact = describe(kwargs), {}
    for key, value in kwargs.items():
        spelled = repr(value)
        if spelled != repr(described[key]) and spelled != repr(given_anyway.get(key)):
            if _literal(spelled) is None:
                described[key] = {OWN_CODE: f"the value of {key}", "value": described[key]}
            else:
                exact[key] = spelled if not isinstance(value, set) else _in_order(value)
    return {"kwargs": described} | ({"exact": exact} if exact else {})


def _in_order(members: set[Any]) -> str:
    """A set's own order differs between processes."""
    return "{" + ", ".join(sorted(map(repr, members))) + "}" if members else "set()"


def describe_wrappers(wrappers: Sequence[object]) -> list[dict[str, Any]]:
    described = []
    for wrapper in wrappers:
        entry = {"name": f"{type(wrapper).__module__}:{type(wrapper).__name__}", "kwargs": {}}
        described.append(functools.reduce(_merged, _arguments(wrapper).values(), entry))
    return described


def _merged(call: dict[str, Any], more: dict[str, Any]) -> dict[str, Any]:
    return call | {part: call.get(part, {}) | keywords for part, keywords in more.items()}


class WrapperSettings:
    """Tells a wrapper's settings from its counts and logs, which change as it is stepped.

    Both are attributes with the name of an argument. One that has changed between `before_steps`
    and `after_steps` is from then on described by its first value.
    """

    def __init__(self) -> None:
        self._before: list[tuple[object, dict[str, Any]]] | None = None

    def before_steps(self, wrappers: Callable[[], Sequence[object]]) -> None:
        if self._before is None:
            self._before = [(wrapper, _arguments(wrapper)) for wrapper in wrappers()]

    def after_steps(self) -> None:
        for wrapper, before in self._before or ():
            for name, now in _arguments(wrapper).items():
                if before.get(name, now) != now:
                    vars(wrapper).setdefault(FIRST_VALUES, {})[name] = before[name]
        self._before = None


def _arguments(wrapper: object) -> dict[str, dict[str, Any]]:
    """A described call for each argument that it recorded, or else holds as an attribute."""
    kwargs, first = vars(wrapper).get(ARGUMENTS), vars(wrapper).get(FIRST_VALUES, {})
    if kwargs is None or set(kwargs) - set(inspect.signature(type(wrapper)).parameters):
        kwargs = arguments_of(wrapper)
    names = [name for name in kwargs if name != "env"]
    return {name: first.get(name) or describe_call({name: kwargs[name]}, {}) for name in names}


def stored_spec(description: Mapping[str, Any]) -> EnvSpec:
    """The spec in a description. All that it names must be here already: a file imports nothing."""
    try:
        stored = msgspec.convert(description, Stored)
    except msgspec.ValidationError as error:
        raise SearchError(f"the stored environment is damaged: {error}") from None
    if stored.id not in gymnasium.registry:
        raise SearchError(
            f"the stored environment {stored.id!r} is not a registered one: "
            "import the module that registers it first (--import MODULE)"
        )
    registered = gymnasium.registry[stored.id]
    return dataclasses.replace(
        registered,
        kwargs=_keywords(stored, registered.kwargs),
        max_episode_steps=stored.max_episode_steps,
        additional_wrappers=tuple(map(_wrapper_spec, stored.wrappers)),
    )


def _wrapper_spec(stored: StoredWrapper) -> WrapperSpec:
    module, _, name = stored.name.partition(":")
    kind = vars(sys.modules[module]).get(name) if module in sys.modules else None
    if not (isinstance(kind, type) and issubclass(kind, gymnasium.Wrapper)):
        advice = "name an environment to use instead"
        if module not in sys.modules:
            advice = f"import {module} first (--import {module})"
        raise SearchError(f"the environment had the wrapper {name}, which is not here: {advice}")
    return WrapperSpec(name, stored.name, _keywords(stored, {}))


def _keywords(stored: Call, registered: Mapping[str, Any]) -> dict[str, Any]:
    keywords = dict(registered)
    for key, value in stored.kwargs.items():
        if key in stored.exact:
            keywords[key] = _literal(stored.exact[key])
        elif key not in registered or describe(registered[key]) != value:
            if isinstance(value, dict) and OWN_CODE in value:
                raise SearchError(f"the environment's {key} was your own code, which is not stored")
            keywords[key] = value
    return keywords


def _literal(text: str) -> Any:
    with contextlib.suppress(ValueError, SyntaxError, RecursionError):
        return ast.literal_eval(text)
    return None
