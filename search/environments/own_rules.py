"""A `CompiledEnv`'s functions and attributes, checked, and errors that point into them."""

import inspect
import math
import sysconfig
import traceback
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any, Protocol

import numpy as np
from gymnasium.spaces import Box, Discrete, Space
from numba.extending import is_jitted

from search.errors import SearchError

MAX_STEPS = 10**6
FLOATS = (np.float32, np.float64)
DRAWS = "rng"
STARTS_COMPARED = 100
NOT_THE_USERS = (str(Path(__file__).parents[1]), *map(sysconfig.get_path, ("stdlib", "platlib")))


class Written(Protocol):
    """What the user writes."""

    observation_space: Space
    action_space: Space
    max_steps: int
    np_random: np.random.Generator
    act: Any
    observe: Any

    def start(self, rng: np.random.Generator) -> Any: ...

    def describe(self, state: np.ndarray) -> dict[str, Any]: ...


class Rules:
    """The functions of `env`, checked, with its attributes as they stand now."""

    def __init__(self, env: Written) -> None:
        self.env, self.name = env, type(env).__name__
        for attribute in ("observation_space", "action_space", "max_steps"):
            if not hasattr(env, attribute):
                raise SearchError(f"{self.name} needs the attribute {attribute}")
        observations, actions = env.observation_space, env.action_space
        if not isinstance(observations, Box) or observations.dtype not in FLOATS:
            raise SearchError(f"{self.name}.observation_space must be a Box of float32 or float64")
        if not isinstance(actions, Box | Discrete) or actions.dtype == np.float16:
            raise SearchError(f"{self.name}.action_space must be a Box or a Discrete")
        if not isinstance(env.max_steps, int | np.integer) or not 1 <= env.max_steps <= MAX_STEPS:
            raise SearchError(f"{self.name}.max_steps must be a whole number, 1 to {MAX_STEPS:,}")
        self.observation_space, self.action_space = observations, actions
        self.max_steps = int(env.max_steps)
        self.largest = float(np.finfo(np.dtype(observations.dtype)).max)
        self.act = self._function("act", env.act, "state, action")
        self.observe = self._function("observe", env.observe, "state, observation")
        self._wanted = [self._further(function) for function in (self.act, self.observe)]
        self.draws = any(DRAWS in wanted for wanted in self._wanted)

    def parameters(self) -> dict[str, Any]:
        """The attributes that `act` and `observe` take."""
        names = (name for wanted in self._wanted for name in wanted if name != DRAWS)
        return {name: getattr(self.env, name) for name in names if hasattr(self.env, name)}

    def arguments(self, draws: np.random.Generator | None) -> list[tuple]:
        """The further arguments of `act`, and those of `observe`."""
        return [
            tuple(draws if name == DRAWS else value for name, value in wanted.items())
            for wanted in self._wanted
        ]

    def begin(
        self, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, np.random.Generator | None]:
        """An episode's first state and observation, and the generator for its steps."""
        if self.env.np_random is not rng:  # `start` may draw from either
            self.env.np_random = rng
        given = self.env.start(rng)
        try:
            state = np.array(given, float)
        except TypeError, ValueError:
            state = np.empty(())
        if state.ndim != 1 or np.isnan(state).any():
            raise SearchError(
                f"{self.name}.start must return a flat array of numbers, not {given!r:.60}"
            )
        draws = np.random.Generator(np.random.SFC64(rng.integers(2**63))) if self.draws else None
        observation = np.zeros(self.observation_space.low.size)
        try:
            with np.errstate(divide="raise", invalid="raise"):
                self.observe(state, observation, *self.arguments(draws)[1])
        except Exception as error:
            raise at_own_line(error) from error
        self.checked((0.0, False), state, observation)
        return state, observation, draws

    def check_attributes(self) -> None:
        """After a start: compiled episodes run side by side, so they share all attributes."""
        for wanted in self._wanted:
            for name, value in wanted.items():
                if name != DRAWS and not _is_same(getattr(self.env, name, value), value):
                    raise SearchError(
                        f"{self.name}.start changed the attribute {name}, which all episodes "
                        "share: keep whatever differs between episodes in the state"
                    )

    def are_seedless(self) -> bool:
        """Whether nothing is drawn at random, neither at the start nor in a step."""
        used, unused = np.random.default_rng(0), np.random.default_rng(0)
        first = self.begin(used)[0]
        if used.bit_generator.state != unused.bit_generator.state:
            return False
        # It may draw from elsewhere. As many starts as confirm a solver will show that.
        return all(np.array_equal(first, self.env.start(used)) for _ in range(STARTS_COMPARED))

    def checked(
        self, outcome: Any, state: np.ndarray, observation: np.ndarray
    ) -> tuple[float, bool]:
        """(reward, terminated), if a step has left only proper numbers."""
        try:
            reward, terminated = outcome
            reward, terminated = float(reward), bool(terminated)
        except TypeError, ValueError:
            fault = f"must return (reward, terminated), not {outcome!r:.60}"
            raise fault_in(self.act, fault) from None
        if not math.isfinite(reward):
            raise fault_in(self.act, f"returned a reward of {reward}")
        if any(map(math.isnan, state.tolist())):
            raise fault_in(self.act, f"left NaN in state[{np.isnan(state).argmax()}]")
        for index, number in enumerate(observation.tolist()):
            if not abs(number) <= self.largest:
                raise fault_in(self.observe, f"left {number} in observation[{index}]")
        return reward, terminated

    def _function(self, name: str, function: Any, arguments: str) -> FunctionType:
        function = function.py_func if is_jitted(function) else function
        if not isinstance(function, FunctionType) or function.__code__.co_argcount < 2:
            raise SearchError(f"{self.name} needs a @staticmethod {name}({arguments})")
        return function

    def _further(self, function: FunctionType) -> dict[str, Any]:
        code = function.__code__
        if code.co_kwonlyargcount or code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS):
            raise fault_in(function, "may have no * among its arguments")
        names = code.co_varnames[: code.co_argcount]
        defaults = dict(zip(names[::-1], (function.__defaults__ or ())[::-1], strict=False))
        return {
            name: None if name == DRAWS else self._parameter(function, name, defaults)
            for name in names[2:]
        }

    def _parameter(self, function: FunctionType, name: str, defaults: dict[str, Any]) -> Any:
        """As a type that Python and compiled code compute with alike, and cannot change."""
        if not hasattr(self.env, name) and name not in defaults:
            raise fault_in(function, f"takes {name}, but {self.name} has no such attribute")
        value = getattr(self.env, name) if hasattr(self.env, name) else defaults[name]
        try:
            numbers = np.asarray(value)
            kind = {"b": bool, "i": np.int64, "u": np.int64, "f": float}[numbers.dtype.kind]
        except KeyError, ValueError:
            fault = f"takes {name}, which must be a number or an array, not {value!r:.60}"
            raise fault_in(function, fault) from None
        numbers = numbers.astype(kind, order="C")
        numbers.flags.writeable = False
        return numbers if numbers.ndim else numbers.item()


def _is_same(now: Any, before: Any) -> bool:
    return now is before or np.array_equal(now, before, equal_nan=True)


def fault_in(function: Callable[..., Any], fault: str) -> SearchError:
    code = function.__code__
    return SearchError(f"{code.co_filename}, line {code.co_firstlineno}: {code.co_name} {fault}")


def own_place(places: list[tuple[str, int]]) -> str:
    """The innermost (file, line) that is the user's, from a list that has the outermost first."""
    own = [place for place in places if not place[0].startswith(NOT_THE_USERS)]
    return "{}, line {}".format(*(own[-1] if own else places[0]))


def at_own_line(error: Exception) -> SearchError:
    frames = list(traceback.walk_tb(error.__traceback__))
    places = [(frame.f_code.co_filename, line) for frame, line in frames[1:] or frames]
    return SearchError(f"{own_place(places)}: {type(error).__name__}: {error}")
