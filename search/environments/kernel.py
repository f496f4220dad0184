"""What an environment offers a search through its `search_facts` method."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypedDict

import numpy as np


class Kernel(Protocol):
    """An environment as code that numba can compile.

    An episode's state is a row of floats, which with the actions fixes the rest of it.
    """

    @property
    def step(self) -> Callable[..., None]:
        """(*parameters, state, action, step number from 1). An action is a row of floats."""

    @property
    def describe(self) -> Callable[..., None]:
        """(parameters[0], state, step number): does what only an episode's end needs."""

    @property
    def parameters(self) -> tuple: ...

    @property
    def max_steps(self) -> int: ...

    @property
    def branch_free(self) -> bool:
        """Whether `step` and `describe` run on `search.compiled.lanes`, many episodes at once.

        The actions must then be a float32 Box from -1 to 1, and the observations float32.
        """

    @property
    def room(self) -> int:
        """In lanes, how many more numbers a state has, for `step`'s own use. They begin as NaN."""

    @property
    def observation(self) -> slice:
        """Where the observation lies in a state."""

    @property
    def fitness(self) -> int:
        """Where the return so far lies in a state."""

    @property
    def done(self) -> int:
        """Where a state has a number above 0 once its episode has terminated."""

    def start(self, generators: Sequence[np.random.Generator]) -> np.ndarray:
        """The state after a reset with each generator: shape (episodes, fields)."""

    def info(self, states: np.ndarray) -> dict[str, np.ndarray]:
        """The environment's `info` for each state, as columns."""


class Declared(TypedDict, total=False):
    """What a search may assume about an environment while nothing wraps or overrides it."""

    kernel: Kernel | None
    deterministic: bool
    """Whether it is seedless, and so well known that it needs no survey and no scaled inputs."""
    seedless: bool
    """Whether every seed gives the same episode, so that one episode settles any question."""
    settings: dict[str, Any]
    """The keywords that would make the environment again."""
    input_scale: tuple[float | list[float], float | list[float]] | None
    """A typical input, and a typical change in one: for all inputs, or for each."""
    first_inputs: list[int]
    """The observation's indices that may do better without the others."""
    deceptive: bool
    """False if the reward was made to be climbed, so that exploring would only waste steps."""
    episodes_per_failure: int
    """A solver may fail once in so many episodes, rather than in 25."""
    good_fitness: float | None
    behaviour_bounds: list[tuple[float, float]]
    """(low, high) for each number of the behaviour."""
