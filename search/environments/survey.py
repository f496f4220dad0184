"""What a few short episodes of fixed actions tell about an environment."""

import math
import pickle
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from search.environments.copying import pickled
from search.environments.layers import Layers
from search.errors import SearchError
from search.genomes.policy import Policies, not_finite
from search.parts import State

SHORT, LONG = 100, 2000  # steps
HELD = 5  # steps for which an action is held, so that the probe gets somewhere
STEP = "observation, reward, terminated, truncated, info"


class Probe(NamedTuple):
    observations: np.ndarray
    rewards: list[float]
    ended: bool

    def equals(self, other: "Probe") -> bool:
        return self.rewards == other.rewards and np.array_equal(
            self.observations, other.observations
        )

    @property
    def fingerprint(self) -> list[float]:
        sizes = np.abs(self.observations)
        by_place = sizes * np.arange(1, sizes.shape[1] + 1)
        figures = len(self.rewards), sum(self.rewards), self.observations.sum(), by_place.sum()
        return [float(figure) for figure in figures]


class Survey(State):
    noisy: bool
    """Whether the same actions can give different episodes."""
    fingerprint: list[float] | None
    """Figures of one episode, by which to know the task again. None if no seed repeats it."""
    carries_over: bool = False
    """Whether an episode depends on those before it, so that a copy goes its own way."""


class Surveyor:
    def __init__(self, policies: Policies, slots: int = 1) -> None:
        self.policies, self.slots = policies, slots
        self.steps_taken = 0

    def survey(self, env: gymnasium.Env) -> tuple[Survey, list[np.ndarray]]:
        """The findings, and the observations of each episode that they rest on."""
        first, second = self.probe(env, 0), self.probe(env, 1)
        seen = [first.observations, second.observations]
        if first.equals(second):  # but chance may come in later
            noisy = not first.ended and not self.probe(env, 2, LONG).equals(
                self.probe(env, 3, LONG)
            )
            return Survey(noisy, first.fingerprint), seen
        if first.equals(self.probe(env, 0)):
            return Survey(True, first.fingerprint), seen
        carries_over = self._copies_agree(env)
        if carries_over and self._copies_agree(env, reseeded=True):
            self._refuse_learning_wrapper(env)
        return Survey(True, None, carries_over), seen

    def recognises(self, env: gymnasium.Env, fingerprint: list[float] | None) -> bool:
        """Whether this can be the task with that fingerprint. Processors round differently."""
        if fingerprint is None:
            return True
        pairs = zip(self.probe(env, 0).fingerprint, fingerprint, strict=False)
        return all(math.isclose(now, then, rel_tol=1e-6, abs_tol=1e-9) for now, then in pairs)

    def probe(self, env: gymnasium.Env, seed: int, limit: int = SHORT) -> Probe:
        policies, rng = self.policies, np.random.default_rng(0)
        observation, _ = _checked(env.reset(seed=seed), "reset", "observation, info")
        seen, ended = [self._flat(observation)], False
        rewards: list[float] = []
        while not ended and len(rewards) < limit:
            if len(rewards) % HELD == 0:
                signals = rng.uniform(-1, 1, policies.shape.outputs)
            action = policies.decode(int(signals.argmax()), signals, signals)
            observation, reward, terminated, truncated, _ = _checked(env.step(action), "step", STEP)
            self.steps_taken += self.slots
            seen.append(self._flat(observation))
            if np.ndim(reward):
                raise SearchError(f"a reward must be a plain number, not {reward!r:.60}")
            rewards.append(float(reward))
            ended = terminated or truncated
        return Probe(np.array(seen), rewards, ended)

    def _flat(self, observation: object) -> np.ndarray:
        flat = self.policies.flatten(observation)
        if not np.isfinite(flat).all():
            raise not_finite(flat)
        return flat

    def _copies_agree(self, env: gymnasium.Env, reseeded: bool = False) -> bool:
        try:
            data = pickled(env, reseeded)
            first, second = pickle.loads(data), pickle.loads(data)
        except Exception:
            return False
        with first, second:
            return self.probe(first, 0).equals(self.probe(second, 0))

    def _refuse_learning_wrapper(self, env: gymnasium.Env) -> None:
        """Find the innermost wrapper at which the same seed stops giving the same episode."""
        layers = Layers(env)
        for layer in (layers.core, *reversed(layers.wrappers)):
            try:
                inner = Surveyor(Policies(layer.observation_space, layer.action_space))
            except SearchError:  # a layer further out makes its spaces usable
                continue
            repeats = inner.probe(layer, 0).equals(inner.probe(layer, 0))
            self.steps_taken += inner.steps_taken
            if not repeats and layer is layers.core:
                return
            if not repeats:
                raise learning(type(layer).__name__)


def _checked(result: Any, method: str, wanted: str) -> tuple[Any, ...]:
    """Environments written for the old Gym return other things."""
    size = wanted.count(",") + 1
    if not (
        isinstance(result, tuple | list) and len(result) == size and isinstance(result[-1], dict)
    ):
        raise SearchError(
            f"the environment's {method} must return ({wanted}), info being a dict, "
            f"not {result!r:.80}"
        )
    return tuple(result)


def learning(wrapper: str) -> SearchError:
    return SearchError(
        f"{wrapper} learns from one episode to the next, so a champion would not score the same "
        "again: remove it or freeze it. A search needs no normalised rewards, and scales its inputs"
    )
