"""A `CompiledEnv` as a `Kernel`."""

import ctypes
import functools
import math
import os
import re
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Discrete, flatdim

from search.compiled.arrays import window
from search.compiled.jit import compiled, inlined, specialised
from search.compiled.ordinary import lend, snapshot
from search.environments.own_rules import Rules, fault_in, own_place
from search.errors import SearchError

GENERATOR_FIELDS = 5  # NumPy's SFC64 keeps four words, and half a word that it has not yet served
FITNESS, DONE, GENERATOR = range(3)
OBSERVATION = GENERATOR + GENERATOR_FIELDS  # the user's own state comes after it


class OwnKernel:
    """A row holds the return, the terminated flag, a generator, the observation, the state."""

    fitness, done, branch_free, room = FITNESS, DONE, False, 0

    def __init__(self, rules: Rules) -> None:
        self.rules, self.max_steps = rules, rules.max_steps
        self.describe = _nothing_to_add
        self._own = OBSERVATION + rules.observation_space.low.size
        self.observation = slice(OBSERVATION, self._own)
        lent = np.random.Generator(np.random.SFC64(0))
        self.parameters = tuple(rules.arguments(lent))
        self._size = len(rules.begin(np.random.default_rng(0))[0])

    @functools.cached_property
    def step(self) -> Callable[..., None]:
        """Code that cannot be compiled fails here. It also provides `step_once(row, action)`."""
        rules = self.rules
        discrete, row = isinstance(rules.action_space, Discrete), np.empty(0)
        actions = 1 if discrete else flatdim(rules.action_space)
        layout = Layout(self._own, self._own + self._size, actions, discrete, rules.largest)
        try:
            step, alone = _step_for(snapshot(rules.act), snapshot(rules.observe), layout)
            self.step_once = functools.partial(
                specialised(alone, self.parameters, row, row), self.parameters
            )
        except SearchError:
            raise
        except Exception as error:
            for_act, for_observe = self.parameters
            _compile_alone(rules.act, row, 0 if discrete else row, *for_act)
            _compile_alone(rules.observe, row, row, *for_observe)
            raise fault_in(rules.act, "must return (reward, terminated)") from error
        return step

    def start(self, generators: Sequence[np.random.Generator]) -> np.ndarray:
        states = np.zeros((len(generators), self._own + self._size))
        for row, rng in zip(states, generators, strict=True):
            own, row[self.observation], draws = self.rules.begin(rng)
            if len(own) != self._size:
                raise SearchError(f"{self.rules.name}.start must always return as many numbers")
            row[self._own :] = own
            if draws is not None:
                address = draws.bit_generator.ctypes.state_address
                memory = ctypes.string_at(address, 8 * GENERATOR_FIELDS)
                row[GENERATOR:OBSERVATION] = np.frombuffer(memory)
        return states

    def info(self, states: np.ndarray) -> dict[str, np.ndarray]:
        infos = list(map(self.rules.env.describe, states[:, self._own :].copy()))
        try:
            columns = {key: np.array([info[key] for info in infos]) for key in infos[0]}
            alike = sum(map(len, infos)) == len(infos) * len(columns)
            if alike and all(column.dtype.kind in "biuf" for column in columns.values()):
                return columns
        except LookupError, TypeError, ValueError:
            pass
        raise SearchError(
            f"{self.rules.name}.describe must return a dict of numbers or arrays, "
            f"with the same keys and shapes for every state; it gave {infos[0]!r:.80}"
        )


class Layout(NamedTuple):
    """Fixed in the compiled code, which lets it drop most checks of an index."""

    observation_end: int
    state_end: int
    actions: int
    discrete: bool
    largest: float
    """The most that an observation's type can hold."""


@functools.cache
def _step_for(act: Any, observe: Any, layout: Layout) -> tuple[Callable[..., None], Any]:
    observation_end, state_end, actions, discrete, largest = layout
    as_given = _whole_number if discrete else _numbers

    @inlined
    def step(
        for_act: tuple, for_observe: tuple, row: np.ndarray, action: np.ndarray, time: int
    ) -> None:
        generator = window(row, GENERATOR, OBSERVATION)
        observation = window(row, OBSERVATION, observation_end)
        state = window(row, observation_end, state_end)
        given = as_given(window(action, 0, actions))
        reward, terminated = act(state, given, *lend(for_act, generator))
        observe(state, observation, *lend(for_observe, generator))
        row[FITNESS] += float(reward)
        row[DONE] = bool(terminated)
        if not (math.isfinite(row[FITNESS]) and _are_proper(state, observation, largest)):
            raise FloatingPointError("a reward, a state or an observation is NaN or infinite")

    def alone(parameters: tuple, row: np.ndarray, action: np.ndarray) -> None:
        step(parameters[0], parameters[1], row, action, 0)

    return step, compiled(alone)


@inlined
def _are_proper(state: np.ndarray, observation: np.ndarray, largest: float) -> bool:
    proper = True
    for index in range(len(state)):
        proper &= not math.isnan(state[index])
    for index in range(len(observation)):
        proper &= abs(observation[index]) <= largest
    return proper


@inlined
def _whole_number(action: np.ndarray) -> int:
    return int(action[0])


@inlined
def _numbers(action: np.ndarray) -> np.ndarray:
    return action


@inlined
def _nothing_to_add(for_act: tuple, state: np.ndarray, time: int) -> None: ...


def _compile_alone(function: FunctionType, *example: object) -> None:
    """If it cannot be compiled, say why, in one line of the pages that numba reports."""
    try:
        specialised(snapshot(function), *example)
    except Exception as error:
        report = re.sub(r"\x1b\[\d+m", "", str(error))
        cause = next(line for line in report.splitlines() if not line.startswith("Failed in"))
        if call := re.search(r"^No implementation.*\s+>>> (.*)", report, re.MULTILINE):
            cause = f"it has no {call[1]}"
        found = re.findall(r'(?:File "|Raised from )(.+?)(?:", line | \()(\d+)', report)
        places = [(os.path.abspath(file), int(line)) for file, line in reversed(found)]
        code = function.__code__
        place = own_place([(code.co_filename, code.co_firstlineno), *places])
        cause = cause.partition(" Raised from")[0]
        raise SearchError(f"{place}: numba cannot compile this: {cause:.200}") from None
