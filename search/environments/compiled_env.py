"""`CompiledEnv`: a task of one's own, which Gymnasium steps as Python and a search compiles."""

import math
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete

from search.environments.kernel import Declared
from search.environments.own_kernel import OwnKernel
from search.environments.own_rules import Rules, at_own_line
from search.errors import SearchError


class CompiledEnv(gymnasium.Env[np.ndarray, Any]):
    """Subclass it, set the three attributes, and write `start`, `act` and `observe`.

    `act` and `observe` are static methods in the Python that numba compiles: numbers, arrays,
    `if`, loops, `math`, and other such functions. Any further argument of theirs is filled in by
    its name: `rng` is a `np.random.Generator` that the episode's seed fixes, and any other is
    the environment's attribute, a number or an array, as it stood at the reset.

    Attributes:
        observation_space: a Box of float32 or float64.
        action_space: a Box with any bounds, or a Discrete.
        max_steps: an episode is truncated after this many steps.

    Args:
        **attributes: new values for attributes of the class, such as `Darts(wind=0.2)`.
    """

    max_steps: int
    state: np.ndarray
    """The episode's state, from the first reset on."""
    _rules: Rules | None = None

    def __init__(self, **attributes: Any) -> None:
        for name, value in attributes.items():
            if not hasattr(self, name):
                raise SearchError(f"{type(self).__name__} has no attribute {name!r} to set")
            setattr(self, name, value)

    def start(self, rng: np.random.Generator) -> Any:
        """The state after a reset: a list or array of floats. It is plain Python."""
        raise SearchError(f"{type(self).__name__} needs a method start(self, rng)")

    act: Any = None
    """(state, action): changes the state, and returns (reward, terminated).

    The action is a flat array of floats for a Box, and a whole number for a Discrete.
    """
    observe: Any = None
    """(state, observation): fills in the observation, a flat array of floats."""

    def describe(self, state: np.ndarray) -> dict[str, Any]:
        """The `info`: numbers or arrays, under the same keys for any state. It is plain Python."""
        return {}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._rules = rules = Rules(self)
        self.state, self._observation, draws = rules.begin(self.np_random)
        rules.check_attributes()
        self._for_act, self._for_observe = rules.arguments(draws)
        self._steps = 0
        return self._report(rules)

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        rules = self._rules
        if rules is None:
            raise gymnasium.error.ResetNeeded("call reset() before step()")
        action = self._checked(action)
        try:
            # Compiled code raises at a division by zero, so NumPy's numbers must too.
            with np.errstate(divide="raise", invalid="raise"):
                outcome = rules.act(self.state, action, *self._for_act)
                rules.observe(self.state, self._observation, *self._for_observe)
        except Exception as error:
            raise at_own_line(error) from error
        reward, terminated = rules.checked(outcome, self.state, self._observation)
        self._steps += 1
        observation, info = self._report(rules)
        return observation, reward, terminated, self._steps >= rules.max_steps, info

    def _numbers(self) -> list[float]:
        """The observation, unrounded, and then the state."""
        return self._observation.tolist() + self.state.tolist()

    def search_facts(self) -> Declared:
        """What a search may assume: nothing, if a subclass has its own `step` or `reset`."""
        kind = type(self)
        if kind.step is not CompiledEnv.step or kind.reset is not CompiledEnv.reset:
            return {}
        rules = Rules(self)
        declared: Declared = {"kernel": OwnKernel(rules), "seedless": rules.are_seedless()}
        # Attributes are keywords that make it again only for this class's constructor.
        if self.spec is None or kind.__init__ is CompiledEnv.__init__:
            own = set(dir(kind)) - set(dir(CompiledEnv))
            changed = {name: value for name, value in vars(self).items() if name in own}
            declared["settings"] = changed | rules.parameters() | {"max_steps": rules.max_steps}
        return declared

    def _checked(self, action: Any) -> Any:
        space = self.action_space
        if isinstance(space, Discrete):
            if int(action) != action or not space.start <= action < space.start + space.n:
                raise ValueError(f"the action {action!r} is not in {space}")
            return int(action)
        numbers = np.asarray(action, space.dtype).astype(float)
        if numbers.shape != space.shape or not all(map(math.isfinite, numbers.flat)):
            raise ValueError(f"an action is finite and has shape {space.shape}, unlike {action!r}")
        return numbers.ravel()

    def _report(self, rules: Rules) -> tuple[np.ndarray, dict[str, Any]]:
        space = rules.observation_space
        observation = self._observation.astype(space.dtype).reshape(space.shape)
        return observation, self.describe(self.state.copy())
