"""The vector backend: every slot of a `VectorEnv` plays an episode, and then takes the next."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode

from search.environments.environment import Environment
from search.environments.slots import Slots
from search.evaluation.backend import OneByOne, Played
from search.evaluation.episodes import Episode, Episodes
from search.evaluation.measures import Measures
from search.evaluation.stepped import ENDLESS, detached, endless
from search.genomes.batch import Genomes
from search.genomes.policy import IDLE, NetworkBatch, Policies
from search.growing import Growing


class Vector(OneByOne):
    name = "vector"
    sliceable = False

    def __init__(self, environment: Environment, measures: Measures) -> None:
        super().__init__(measures, environment.policies, width=environment.slot_count)
        self.environment = environment
        self._idle_steps = 0

    def play(self, genomes: Genomes, seeds: Sequence[int], record: bool) -> Iterator[Played]:
        slots = self.environment.env
        assert isinstance(slots, Slots)
        relay = Relay(slots, self.policies, genomes, len(seeds), record)
        failure = None
        try:
            relay.run(seeds[0])
        except Exception as error:
            failure = error
        episodes = relay.episodes
        in_order = [episodes[job] for job in takewhile(episodes.__contains__, range(relay.total))]
        self._idle_steps = relay.clock * slots.count - sum(episode.steps for episode in in_order)
        self.steps_taken += self._idle_steps
        yield from (Played(episode, episode.fitness) for episode in in_order)
        if failure is not None:
            raise failure

    def _run(self, genomes: Genomes, seeds: Sequence[int], record: bool) -> Episodes:
        rows = super()._run(genomes, seeds, record)
        rows.idle_steps = self._idle_steps
        return rows


class Relay:
    """One batch. Job j is genome `j // each`'s, and slots take the jobs in order."""

    def __init__(
        self, slots: Slots, policies: Policies, genomes: Genomes, each: int, record: bool
    ) -> None:
        self.envs, self.mode, self.policies = slots.envs, slots.mode, policies
        self.crowd, self.each, self.total = (
            NetworkBatch(genomes, slots.count),
            each,
            len(genomes) * each,
        )
        self.episodes: dict[int, Episode] = {}
        self.clock = self._taken = 0
        self._jobs = np.full(slots.count, IDLE)
        self._began = np.zeros(slots.count, np.int64)
        self._returns = np.zeros(slots.count)
        self._seen = Growing() if record else None
        """What every slot's network was given at each step."""

    def run(self, seed: int) -> None:
        envs, crowd, nobody = self.envs, self.crowd, np.empty(0, np.int64)
        observations, _ = envs.reset(seed=seed)
        fresh, resetting = np.arange(len(self._jobs)), nobody
        while len(self.episodes) < self.total:
            if len(fresh):
                self._begin(fresh)
            actions = self._decide(observations)
            observations, rewards, terminated, truncated, info = envs.step(actions)
            self.clock += 1
            self._returns += rewards
            over = terminated | truncated
            ended = over.nonzero()[0]
            if len(ended):
                self._finish(ended[self._jobs[ended] != IDLE], observations, info)
                self._jobs[ended] = crowd.rows[ended] = IDLE
                if self.mode == AutoresetMode.DISABLED:
                    observations, _ = envs.reset(options={"reset_mask": over})
            if self.mode == AutoresetMode.NEXT_STEP:  # the step after an end is the slot's reset
                fresh, resetting = resetting, ended
            else:
                fresh = ended
            if self.clock % ENDLESS == 0:
                self._refuse_endless()

    def _begin(self, free: np.ndarray) -> None:
        free = free[: self.total - self._taken]
        if len(free):
            jobs = np.arange(self._taken, self._taken + len(free))
            self._taken += len(free)
            self._jobs[free], self._began[free], self._returns[free] = jobs, self.clock, 0.0
            self.crowd.load(free, jobs // self.each)

    def _decide(self, observations: Any) -> np.ndarray:
        self.policies.encode(observations, flat := self.crowd.inputs)
        if self._seen is not None:
            self._seen.add(flat[None])
        return self.policies.decode(*self.crowd.activate())

    def _finish(self, ended: np.ndarray, observations: Any, info: Any) -> None:
        same_step = self.mode == AutoresetMode.SAME_STEP
        for slot in ended.tolist():
            own = info[slot] if isinstance(info, list) else _info_of(info, slot)
            if same_step:
                last, own = own["final_obs"], own.get("final_info", {})
            else:
                last = _observation_of(self.policies.observations, observations, slot)
            began = int(self._began[slot])
            self.episodes[int(self._jobs[slot])] = Episode(
                own,
                last,
                float(self._returns[slot]),
                self.clock - began,
                self._path(slot, began, last),
            )

    def _path(self, slot: int, began: int, last: Any) -> Any:
        if self._seen is None:
            return None
        space, rows = self.policies.observations, self._seen.rows[began:, slot]
        if isinstance(space, spaces.Box):
            return np.append(rows, last).astype(space.dtype).reshape(-1, *space.shape)
        return [*(spaces.unflatten(space, row) for row in rows), last]

    def _refuse_endless(self) -> None:
        if (self.clock - self._began[self._jobs != IDLE] >= ENDLESS).any():
            raise endless(ENDLESS)


def _observation_of(space: spaces.Space, batch: Any, slot: int) -> Any:
    if isinstance(space, spaces.Dict):
        return {key: _observation_of(part, batch[key], slot) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(_observation_of(*pair, slot) for pair in zip(space, batch, strict=True))
    return detached(batch[slot])


def _info_of(info: dict[str, Any], slot: int) -> dict[str, Any]:
    """One slot's entries. `_key` says which slots have given `key`."""
    own = {}
    for key, column in info.items():
        is_mask = key.startswith("_") and key[1:] in info
        if not is_mask and (f"_{key}" not in info or info[f"_{key}"][slot]):
            own[key] = (
                _info_of(column, slot) if isinstance(column, dict) else detached(column[slot])
            )
    return own
