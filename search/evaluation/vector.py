"""The vector backend: every slot of a `VectorEnv` plays an episode, and then takes the next."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode

from search.environments.environment import Environment
from search.environments.slots import Slots
from search.environments.threshold import PlainReturn, PlainReturns
from search.errors import SearchError
from search.evaluation.backend import OneByOne, Played
from search.evaluation.episodes import Episode, Episodes, Recording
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
        slots = self.environment.to_step()
        assert isinstance(slots, Slots)
        with slots.playing() as plain:
            batch = _Batch(slots, self.policies, genomes, len(seeds), record, plain)
            played = batch.play(seeds[0])
        self._idle_steps = batch.clock * slots.count - sum(episode.steps for episode, _ in played)
        self.steps_taken += self._idle_steps
        return iter(played)

    def _run(self, genomes: Genomes, seeds: Sequence[int], record: bool) -> Episodes:
        rows = super()._run(genomes, seeds, record)
        rows.idle_steps = self._idle_steps
        return rows


class _Batch:
    """A batch in play. Job j is an episode of genome `j // each`; slots take the jobs in order."""

    def __init__(
        self,
        slots: Slots,
        policies: Policies,
        genomes: Genomes,
        each: int,
        record: bool,
        plain: Sequence[PlainReturn | PlainReturns],
    ) -> None:
        self.slots, self.policies, self.each, self.plain = slots, policies, each, plain
        self.clock = 0
        self._networks, self._total = NetworkBatch(genomes, slots.count), len(genomes) * each
        self._waiting = iter(range(self._total))
        self._running: dict[int, tuple[int, int]] = {}
        """By slot: its job, and the clock when that began."""
        self._played: dict[int, Played] = {}
        self._returns = np.zeros(slots.count)
        self._recorded = [Growing() for _ in range(3 * record)]
        """Every slot's inputs, action and reward at each step."""

    def play(self, seed: int) -> list[Played]:
        slots, envs, networks, returns = self.slots, self.slots.envs, self._networks, self._returns
        encode, decode, inputs = self.policies.encode, self.policies.decode, networks.inputs
        observations, _ = envs.reset(seed=seed)
        free: Sequence[int] = range(slots.count)
        resetting: list[int] = []
        while len(self._played) < self._total:
            for slot in free:
                self._begin(slot)
            encode(observations, inputs)
            actions = decode(*networks.activate())
            for column, values in zip(self._recorded, (inputs, actions), strict=False):
                column.add(values[None])
            observations, rewards, terminated, truncated, info = envs.step(actions)
            if self._recorded:
                self._recorded[-1].add(np.array([rewards], float))
            self.clock += 1
            returns += rewards
            over = terminated | truncated
            if ended := over.nonzero()[0].tolist():
                self._finish(ended, observations, terminated, info)
                if slots.mode == AutoresetMode.DISABLED:
                    observations, _ = envs.reset(options={"reset_mask": over})
            if slots.mode == AutoresetMode.NEXT_STEP:  # the step after an end is the slot's reset
                free, resetting = resetting, ended
            else:
                free = ended
            if self.clock % ENDLESS == 0:
                self._refuse_endless()
        return [self._played[job] for job in range(self._total)]

    def _begin(self, slot: int) -> None:
        if (job := next(self._waiting, None)) is not None:
            self._running[slot], self._returns[slot] = (job, self.clock), 0.0
            self._networks.load(slot, job // self.each)
            if self.plain:
                self.plain[slot].restart(slot)

    def _finish(self, ended: list[int], observations: Any, terminated: Any, info: Any) -> None:
        for slot in filter(self._running.__contains__, ended):
            own = detached(info[slot]) if isinstance(info, list) else _info_of(info, slot)
            if "final_obs" in own:
                self.slots.mode = AutoresetMode.SAME_STEP  # whatever it has said
                last, own = own["final_obs"], own.get("final_info", {})
            elif self.slots.mode == AutoresetMode.SAME_STEP:
                raise SearchError("the autoreset mode is SAME_STEP, but the info has no final_obs")
            else:
                last = self.slots.observation_of(observations, slot)
            job, began = self._running.pop(slot)
            self._networks.rows[slot], fitness = IDLE, self._returns.item(slot)
            recording = self._recording(slot, began, last, bool(terminated[slot]))
            episode = Episode(own, last, fitness, self.clock - began, recording)
            self._played[job] = episode, self.plain[slot].read(slot) if self.plain else fitness

    def _recording(self, slot: int, began: int, last: Any, terminated: bool) -> Recording | None:
        if not self._recorded:
            return None
        inputs, actions, rewards = (column.rows[began:, slot].copy() for column in self._recorded)
        space = self.policies.observations
        path: Any
        if isinstance(space, spaces.Box):
            path = np.append(inputs, last).astype(space.dtype).reshape(-1, *space.shape)
        else:
            path = [*(spaces.unflatten(space, row) for row in inputs), last]
        return Recording(path, actions, rewards, terminated)

    def _refuse_endless(self) -> None:
        if any(self.clock - began >= ENDLESS for _, began in self._running.values()):
            raise endless(ENDLESS)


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
