"""What a few short episodes of fixed actions tell about an environment.

They can show that a task is noisy, but never that it is not: the referee goes on checking that.
They can show that it has changed, but only if the difference comes back every time.
"""

import contextlib
import math
import pickle
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.vector import VectorEnv

from search.environments.copying import pickled
from search.environments.layers import patched, unwrap
from search.environments.slots import Slots
from search.errors import SearchError
from search.genomes.policy import Policies, not_finite

PROBE_STEPS = 100
HELD = 5  # steps for which an action is held, so that the probe gets somewhere
STEP = "observation, reward, terminated, truncated, info"
# A refusal rests on a result that came twice, and on n replays that all gave one other result.
# Chance does that less than once in n² times, whatever its odds.
FEWEST_REPLAYS, MOST_REPLAYS, REPLAY_SECONDS = 20, 200, 3.0

Fingerprint = list[float] | None
"""Figures of one episode, by which to know the task again. None if its seed did not repeat."""


class Probe(NamedTuple):
    """The start of one episode."""

    observations: np.ndarray
    rewards: list[float]

    def equals(self, other: Probe) -> bool:
        return self.rewards == other.rewards and np.array_equal(
            self.observations, other.observations
        )

    @property
    def fingerprint(self) -> list[float]:
        sizes = np.abs(self.observations)
        by_place = sizes * np.arange(1, sizes.shape[1] + 1)
        figures = len(self.rewards), sum(self.rewards), self.observations.sum(), by_place.sum()
        return [float(figure) for figure in figures]


class Survey(NamedTuple):
    noisy: bool
    """Whether the same actions were seen to give different episodes."""
    fingerprint: Fingerprint
    observations: list[np.ndarray]
    """(steps, inputs) for each of two episodes."""


class Surveyor:
    """Plays probes, and counts their steps."""

    def __init__(self, policies: Policies, slots: int = 1) -> None:
        self.policies, self.slots = policies, slots
        self.steps_taken = 0

    def survey(self, env: gymnasium.Env) -> Survey:
        first, second = self.probe(env, 0), self.probe(env, 1)
        noisy = not first.equals(second)
        repeats = not noisy or first.equals(self.probe(env, 0))
        seen = [first.observations, second.observations]
        return Survey(noisy, first.fingerprint if repeats else None, seen)

    def recognises(self, env: gymnasium.Env, fingerprint: Fingerprint) -> bool:
        """Whether this can be the task with that fingerprint."""
        if fingerprint is None:
            return True
        probe = self.probe(env, 0)
        pairs = zip(probe.fingerprint, fingerprint, strict=False)
        # Processors round differently.
        if all(math.isclose(now, then, rel_tol=1e-6, abs_tol=1e-9) for now, then in pairs):
            return True
        return not self.always(env, lambda: probe.equals(self.probe(env, 0)))

    def always(self, env: gymnasium.Env, holds: Callable[[], bool]) -> bool:
        """Whether something holds too often to be chance, whatever episode came before."""
        deadline = time.monotonic() + REPLAY_SECONDS
        for count in range(1, MOST_REPLAYS + 1):
            self.probe(env, count)
            if not holds():
                return False
            if count >= FEWEST_REPLAYS and time.monotonic() > deadline:
                break
        return True

    def learning_wrapper(self, env: gymnasium.Env | VectorEnv) -> str | None:
        """The name of a wrapper that turns the same episode beneath it into another each time."""
        try:
            data = pickled(env, reseeded=True)
            first = self._two_episodes(data)
        except Exception:  # with no copy there is no evidence
            return None
        differing = [name for name, (before, after) in first if before != after]
        _, (before, after) = first[0]
        if differing and before == after:
            copies = (self._two_episodes(data) for _ in range(FEWEST_REPLAYS))
            return differing[0] if all(copy == first for copy in copies) else None
        return None

    def probe(self, env: gymnasium.Env, seed: int) -> Probe:
        policies, rng = self.policies, np.random.default_rng(0)
        observation, _ = _checked(env.reset(seed=seed), "reset", "observation, info")
        seen, ended = [self._flat(observation)], False
        rewards: list[float] = []
        while not ended and len(rewards) < PROBE_STEPS:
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
        return Probe(np.array(seen), rewards)

    def _flat(self, observation: object) -> np.ndarray:
        flat = self.policies.flatten(observation)
        if not np.isfinite(flat).all():
            raise not_finite(flat)
        return flat

    def _two_episodes(self, data: bytes) -> list[tuple[str, list[list[bytes]]]]:
        """What each layer of a fresh copy gives in two probes of one seed, from the core out."""
        layers = unwrap(copy := pickle.loads(data))[::-1]
        env = Slots(copy) if isinstance(copy, VectorEnv) else copy
        logs: list[list[list[bytes]]] = [[] for _ in layers]
        with env:
            for _ in range(2):
                with contextlib.ExitStack() as stack:
                    for layer, log in zip(layers, logs, strict=True):
                        log.append([])
                        stack.enter_context(patched(layer, "step", _logged(layer.step, log[-1])))
                    self.probe(env, 0)
        return [(type(layer).__name__, log) for layer, log in zip(layers, logs, strict=True)]


def _logged(step: Callable[[Any], Any], log: list[bytes]) -> Callable[[Any], Any]:
    def logged(action: Any) -> Any:
        result = step(action)
        log.append(pickle.dumps(result[:2]))
        return result

    return logged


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
