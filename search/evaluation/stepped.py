"""The Gymnasium backend: episodes by `env.step`, for any environment."""

import contextlib
import copy
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from search.environments.environment import Environment
from search.environments.layers import patched
from search.environments.threshold import PlainReturn
from search.errors import SearchError
from search.evaluation.backend import OneByOne, Played
from search.evaluation.episodes import Episode, Recording
from search.evaluation.measures import Measures
from search.genomes.batch import Genomes
from search.genomes.policy import Policy

ENDLESS = 100_000
"""An episode with no stated time limit is taken to be endless after this many steps."""
IMMUTABLE = frozenset((bool, int, float, str, np.bool_, np.int64, np.float32, np.float64))


class Stepped(OneByOne):
    """Plays in this process. `around` is put around the environment's core for each batch."""

    name = "gymnasium"

    def __init__(
        self,
        environment: Environment,
        measures: Measures,
        around: Callable[[Any], Any] | None = None,
    ) -> None:
        super().__init__(measures, environment.policies, width=1)
        self.environment, self._around = environment, around
        # The survey has been through `gym.make`'s checkers, which cost a tenth of a quick step.
        self._unwrapped = not environment.layers.changes

    def play(
        self, genomes: Genomes, seeds: Sequence[int], record: bool, most_steps: int | None = None
    ) -> Iterator[Played]:
        """As the base class's. With `most_steps`, episodes are cut short there."""
        environment, policy_for = self.environment, self.policies.of(genomes)
        env, threshold = environment.to_step(), environment.threshold
        limit = environment.longest_episode(ENDLESS)
        must_end = most_steps is None and not (self._unwrapped and environment.time_limit)
        with contextlib.ExitStack() as stack:
            plain = None
            if threshold and threshold.indirect:
                inner = environment.layers.registered
                plain = PlainReturn(inner.step, threshold.steps)
                stack.enter_context(patched(inner, "step", plain))
            reset, step = env.reset, env.unwrapped.step if self._unwrapped else env.step
            if self._around:
                outer = self._around(env.unwrapped)
                reset, step = outer.reset, outer.step
            for row in range(len(genomes)):
                for seed in seeds:
                    if plain:
                        plain.restart()
                    first, _ = reset(seed=seed)
                    most = min(limit, most_steps or limit)
                    episode = _play(step, first, policy_for(row), most, must_end, record)
                    yield episode, plain.read() if plain else episode.fitness


def _play(
    step: Callable[[Any], Any],
    observation: Any,
    policy: Policy,
    limit: int,
    must_end: bool,
    record: bool,
) -> Episode:
    """One episode from its first observation, for `limit` steps at most."""
    path, actions, rewards = [detached(observation)] if record else [], [], []
    fitness = 0.0
    for steps in range(1, limit + 1):  # noqa: B007 (it is read after the loop)
        action = policy(observation)
        if record:
            actions.append(detached(action))
        observation, reward, terminated, truncated, info = step(action)
        fitness += float(reward)
        if record:
            path.append(detached(observation))
            rewards.append(float(reward))
        if terminated or truncated:
            break
    else:
        if must_end:
            raise endless(limit)
    info = {key: detached(value) for key, value in info.items()}
    recording = None
    if record:
        whole = np.array(path) if isinstance(observation, np.ndarray) else path
        recording = Recording(whole, np.array(actions), np.array(rewards), bool(terminated))
    return Episode(info, detached(observation), fitness, steps, recording)


def endless(steps: int) -> SearchError:
    return SearchError(
        f"an episode did not end in {steps:,} steps: the environment needs a time limit, "
        "such as gym.make(..., max_episode_steps=1000)"
    )


def detached(value: Any) -> Any:
    """A copy, because an environment may go on writing to its arrays, at any depth."""
    if type(value) is np.ndarray:
        return value.copy()
    try:
        return value if type(value) in IMMUTABLE else copy.deepcopy(value)
    except TypeError:  # a handle to a simulator, say
        return value
