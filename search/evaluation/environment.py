"""The user's environment: how to copy it, and what a search may assume about it."""

import functools
import io
import pickle
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import cloudpickle
import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils import EzPickle
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from search.errors import SearchError
from search.pool import Facts

STANDARD_WRAPPERS = (OrderEnforcing, PassiveEnvChecker, TimeLimit)
Source = gymnasium.Env | str | EnvSpec | Callable[[], gymnasium.Env]


class Environment:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.env = env = _open(source)
        layers = list(_layers(env))
        core = env.unwrapped
        self.additions = [type(layer).__name__ for layer in layers[:-1] if not _is_standard(layer)]
        if _is_patched(core):
            self.additions.append(f"a changed {type(core).__name__}")
        declared = core.search_facts() if hasattr(core, "search_facts") else {}
        self._settings = declared.get("settings")
        # A wrapper or a subclass can change anything, so neither inherits what is declared.
        self.trusted = not self.additions and "search_facts" in vars(type(core))
        self.declared = declared if self.trusted else {}
        limits = [layer._max_episode_steps for layer in layers if isinstance(layer, TimeLimit)]
        self.time_limit = min(limits, default=None)
        self.deterministic = self.declared.get("deterministic", False)
        self.episodes = env.metadata.get("episodes", 1)

    @property
    def kernel(self) -> Any:
        return self.declared.get("kernel") if _is_unit_box(self.env.action_space) else None

    def facts(self, own_behaviour: bool) -> Facts:
        spec = self.env.unwrapped.spec
        return Facts(
            spec.reward_threshold if spec else None,
            self.declared.get("good_fitness"),
            None if own_behaviour else self.declared.get("behaviour_bounds"),
        )

    def portable(self) -> Source:
        """A source from which another process gets an environment like this one."""
        if isinstance(self.source, str | EnvSpec):
            return self.env.spec or self.source  # a spec needs no registration
        if not isinstance(self.source, gymnasium.Env):
            return self.source
        data = io.BytesIO()
        try:
            _Pickler(data).dump(self.env)
        except Exception as error:
            raise SearchError(
                f"cannot copy the environment to a worker ({error}); pass a factory instead"
            ) from None
        return functools.partial(pickle.loads, data.getvalue())

    def description(self) -> dict[str, Any]:
        """What `remake` needs. `own code` names whatever it cannot make again."""
        core = self.env.unwrapped
        spec = core.spec
        kwargs = self._settings or (spec.kwargs if spec else {})
        description = {
            "id": spec.id if spec else None,
            "kwargs": {key: value for key, value in kwargs.items() if key != "render_mode"},
            "max_episode_steps": self.time_limit,
        }
        if not (isinstance(self.source, str | EnvSpec) or (self.trusted and spec)):
            description["own code"] = ", ".join(
                self.additions or [f"a {type(core).__name__} object"]
            )
        return description


def make(source: str | EnvSpec, **kwargs: Any) -> gymnasium.Env:
    try:
        return gymnasium.make(source, **kwargs)
    except (gymnasium.error.Error, ModuleNotFoundError, TypeError) as error:
        cause = str(error).partition(" was raised from")[0]
        name = source if isinstance(source, str) else source.id
        raise SearchError(f"cannot make the environment {name!r}: {cause}") from None


def remake(description: Mapping[str, Any], **kwargs: Any) -> gymnasium.Env:
    """The environment in a stored description. It must be registered: a file imports nothing."""
    name, stored = description.get("id"), description.get("kwargs", {})
    if not isinstance(name, str) or name not in gymnasium.registry or not isinstance(stored, dict):
        raise SearchError(f"the stored environment {name!r} is not a registered one")
    return make(name, max_episode_steps=description.get("max_episode_steps"), **stored | kwargs)


def _open(source: Source) -> gymnasium.Env:
    if isinstance(source, str | EnvSpec):
        return make(source)
    env = source() if callable(source) and not isinstance(source, gymnasium.Env) else source
    if not isinstance(env, gymnasium.Env):
        raise SearchError(
            f"env must be one Gymnasium environment, its id or a factory, not {env!r}"
        )
    return env


def _layers(env: gymnasium.Env) -> Iterator[Any]:
    yield env
    if isinstance(env, gymnasium.Wrapper):
        yield from _layers(env.env)


def _is_standard(wrapper: Any) -> bool:
    return type(wrapper) in STANDARD_WRAPPERS and not _is_patched(wrapper)


def _is_patched(layer: Any) -> bool:
    return any(callable(getattr(type(layer), name, None)) for name in vars(layer))


def _is_unit_box(space: gymnasium.Space) -> bool:
    return space == gymnasium.spaces.Box(-1, 1, space.shape or (1,), np.float32)


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """`EzPickle` would rebuild from the arguments alone, forgetting changed attributes."""
        if not isinstance(value, EzPickle):
            return super().reducer_override(value)
        plain = bool | int | float | str | np.ndarray | np.generic | EnvSpec | gymnasium.Space
        attributes = {key: part for key, part in vars(value).items() if isinstance(part, plain)}
        return _rebuild, (type(value), value._ezpickle_args, value._ezpickle_kwargs, attributes)


def _rebuild(kind: type, args: tuple, kwargs: dict[str, Any], attributes: dict[str, Any]) -> Any:
    value = kind(*args, **kwargs)
    vars(value).update(attributes)
    return value
