"""The Gymnasium backend: episodes by `env.step`, for any environment."""

import contextlib
import copy
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np

from search.errors import SearchError
from search.evaluation.backend import Backend, CutShort
from search.evaluation.measures import Episode, Measures
from search.genomes.genes import Genomes
from search.genomes.policy import Policies
from search.pool import Outcomes

ENDLESS = 100_000
"""An episode with no stated time limit is taken to be endless after this many steps."""
NUMERIC = (bool, int, float, np.ndarray, np.generic, list, tuple)


class Stepped(Backend):
    name = "gymnasium"

    def __init__(self, env: gymnasium.Env, measures: Measures, time_limit: int | None) -> None:
        super().__init__(measures)
        self.env = env
        self.policies = Policies(env.observation_space, env.action_space)
        own_limit = getattr(env.unwrapped, "max_steps", 0)
        self.most_steps = time_limit or max(ENDLESS, own_limit if type(own_limit) is int else 0)

    def _run(self, genomes: Genomes, seeds: Sequence[int]) -> Outcomes:
        policy_for = self.policies.of(genomes)
        episodes = []
        try:
            for row in range(len(genomes)):
                for seed in seeds:
                    episodes.append(self._play(policy_for(row), seed))
            return self._read(episodes)
        except Exception as error:
            raise CutShort(error, self._salvage(episodes)) from None

    def _play(self, policy: Callable[[Any], Any], seed: int) -> Episode:
        step = self.env.step
        observation, _ = self.env.reset(seed=seed)
        path = [copy.copy(observation)] if self.records_paths else None
        fitness = 0.0
        for steps in range(1, self.most_steps + 1):  # noqa: B007
            observation, reward, terminated, truncated, info = step(policy(observation))
            fitness += float(reward)
            if path is not None:
                path.append(copy.copy(observation))
            if terminated or truncated:
                break
        else:
            raise SearchError(
                f"an episode did not end in {steps:,} steps: the environment needs a time limit, "
                "such as gym.make(..., max_episode_steps=1000)"
            )
        self.simulated_steps += steps
        # Copies, because an environment may reuse its arrays and lists in the next episode.
        info = {
            key: copy.copy(v) if isinstance(v, np.ndarray | list | dict) else v
            for key, v in info.items()
        }
        whole = np.array(path) if path and isinstance(observation, np.ndarray) else path
        return Episode(info, copy.copy(observation), fitness, steps, whole)

    def _read(self, episodes: list[Episode]) -> Outcomes:
        return self.measures.read(
            _numeric_columns([episode.info for episode in episodes]),
            np.array([episode.fitness for episode in episodes]),
            np.array([episode.steps for episode in episodes]),
            lambda row: self.policies.flatten(episodes[row].observation),
            lambda: episodes,
        )

    def _salvage(self, episodes: list[Episode]) -> Outcomes | None:
        """The longest run of episodes, from the first, that can be read."""
        readable, low, high = None, 0, len(episodes)
        while low < high:
            middle = (low + high + 1) // 2
            try:
                readable, low = self._read(episodes[:middle]), middle
            except Exception:
                high = middle - 1
        return readable


def _numeric_columns(infos: list[dict[str, Any]]) -> dict[str, np.ndarray]:
    """The entries that are numbers of one shape in every episode."""
    columns = {}
    for key in infos[0]:
        values = [info.get(key) for info in infos]
        if all(isinstance(value, NUMERIC) for value in values):
            with contextlib.suppress(ValueError):
                if (column := np.array(values)).dtype.kind in "biuf":
                    columns[key] = column
    return columns
