"""A `CompiledEnv` stepped both as Python and compiled, to find where the two differ.

numba gives some ordinary expressions another value than Python does, and checks fewer indices.
Each step starts both from Python's state, so that rounding errors do not add up to a difference.
"""

import math
from typing import Any

import gymnasium
import numpy as np

from search.environments.compiled_env import CompiledEnv
from search.environments.own_kernel import DONE, FITNESS, OBSERVATION, OwnKernel
from search.environments.own_rules import fault_in
from search.errors import SearchError

# Generous for rounding, since NumPy keeps to float32 in some sums where numba takes float64.
RELATIVE, ABSOLUTE = 1e-5, 1e-7


class CrossChecked(gymnasium.Env):
    """Steps as `env` does, but raises a `SearchError` at a step where `kernel` would not."""

    def __init__(self, env: CompiledEnv, kernel: OwnKernel) -> None:
        self.env, self.kernel = env, kernel

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        result = self.env.reset(seed=seed)
        self._seed, self._steps = seed, 0
        (self._row,) = self.kernel.start([np.random.default_rng(seed)])
        if found := self._difference(self.env._numbers(), self._row[OBSERVATION:].tolist()):
            raise SearchError(
                f"{type(self.env).__name__}.start gave {found[0]} = {found[1]!r} and then "
                f"{found[2]!r} for one seed: draw random numbers only from rng"
            )
        return result

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        row = self._row
        result = self.env.step(action)
        self._steps += 1
        row[FITNESS] = 0.0
        try:
            self.kernel.step_once(row, np.array(action, float).ravel())
        except Exception as error:
            raise self._fault(f"raised {error!r} when compiled, but not as Python") from error
        numbers = self.env._numbers()
        python, compiled = [*numbers, *result[1:3]], row[OBSERVATION:].tolist()
        compiled += row.item(FITNESS), bool(row[DONE])
        if python != compiled:
            if found := self._difference(python, compiled):
                raise self._fault("gave {} = {!r} as Python, but {!r} compiled".format(*found))
            row[OBSERVATION:] = numbers
        return result

    def _difference(self, python: list[Any], compiled: list[Any]) -> tuple[str, Any, Any] | None:
        """The name and both values of a number that differs. The observation is tried last."""
        inputs, size = self.kernel.rules.observation_space.low.size, len(self.env.state)
        for place in (*range(inputs, len(python)), *range(inputs)):
            if not math.isclose(python[place], compiled[place], rel_tol=RELATIVE, abs_tol=ABSOLUTE):
                names = [f"observation[{index}]" for index in range(inputs)]
                names += [*(f"state[{index}]" for index in range(size)), "reward", "terminated"]
                return names[place], python[place], compiled[place]
        return None

    def _fault(self, what: str) -> SearchError:
        return fault_in(
            self.kernel.rules.act,
            f"or observe {what}, at step {self._steps} of seed {self._seed}. Has a global changed, "
            'or does numba compute this otherwise? backend="gymnasium" runs it as Python',
        )
