"""An environment taken apart: its core, and the wrappers around that."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

CHECKERS = (OrderEnforcing, PassiveEnvChecker)


class Layers:
    """The parts of a single environment.

    Attributes:
        outermost: the environment as it was given.
        wrappers: all of them, from the outside in.
        core: the environment beneath them.
        registered: what the entry point made, which may have wrappers of its own.
        added: the wrappers around what `gym.make` made, from the inside out.
    """

    def __init__(self, env: gymnasium.Env) -> None:
        self.outermost = env
        *self.wrappers, self.core = unwrap(env)
        # `gym.make` puts its checkers straight around what the entry point returns.
        checkers = [place for place, layer in enumerate(self.wrappers) if type(layer) in CHECKERS]
        outside = self.wrappers[: checkers[0] + 1] if checkers else self.wrappers
        self.registered = outside[-1].env if outside else env
        while outside and _is_standard(outside[-1]):
            outside = outside[:-1]
        self.added = outside[::-1]

    @property
    def time_limit(self) -> int | None:
        limits = [w._max_episode_steps for w in self.wrappers if isinstance(w, TimeLimit)]
        return min(limits, default=None)

    @property
    def changes(self) -> list[str]:
        """The names of whatever may make the environment differ from its core's class."""
        names = [type(wrapper).__name__ for wrapper in self.wrappers if not _is_standard(wrapper)]
        return names + [f"a changed {type(self.core).__name__}"] * _is_patched(self.core)


def unwrap(env: Any) -> list[Any]:
    """A single or a vector environment's wrappers from the outside in, and then its core."""
    layers = [env]
    while isinstance(layers[-1], gymnasium.Wrapper | gymnasium.vector.VectorWrapper):
        layers.append(layers[-1].env)
    return layers


@contextlib.contextmanager
def patched(layer: object, method: str, replacement: Callable[..., Any]) -> Iterator[None]:
    """Replace a method of this one object for a while."""
    attributes = vars(layer)
    own = attributes.get(method)
    attributes[method] = replacement
    try:
        yield
    finally:
        del attributes[method]
        if own is not None:
            attributes[method] = own


def _is_standard(wrapper: gymnasium.Wrapper) -> bool:
    return type(wrapper) in (*CHECKERS, TimeLimit) and not _is_patched(wrapper)


def _is_patched(layer: gymnasium.Env) -> bool:
    return any(callable(getattr(type(layer), name, None)) for name in vars(layer))
