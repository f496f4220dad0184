"""The compiled backend: whole batches through the environment's kernel."""

import functools
import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from search.compiled.jit import specialised
from search.compiled.lanes import WIDTH
from search.environments.cross_check import CrossChecked
from search.environments.environment import Environment
from search.environments.kernel import Kernel
from search.environments.own_kernel import OwnKernel
from search.errors import SearchError
from search.evaluation.backend import Backend
from search.evaluation.episodes import Episode, Episodes, Recording
from search.evaluation.measures import Measures
from search.evaluation.memo import Memo
from search.evaluation.rollout import queue, rollout_for
from search.evaluation.stepped import Stepped
from search.evaluation.stepping import CHOICE, plan_for
from search.genomes.batch import Genomes
from search.genomes.network import express

STEPS_WORTH_A_THREAD = 16_000
STEPS_WORTH_PREPARING = 10**6  # before a memo and a specialised call: a brief task gains nothing
# A user's task is cross-checked for so many steps, and for a share of those that follow. Such a
# step takes as long as some hundred compiled ones, and a reset as long as several such steps.
FIRST_CHECKED, CHECKED_SHARE, RESET_COST = 2000, 1e-4, 8
LEAST_CHECKED = 500  # steps at a time, unless the episode is shorter


class Fused(Backend):
    """Plays in compiled code. `reference` plays the same environment through `env.step`."""

    name = "compiled"
    most_assessed = 1000

    def __init__(
        self, kernel: Kernel, environment: Environment, measures: Measures, workers: int
    ) -> None:
        super().__init__(measures, width=WIDTH * workers)
        # Our own kernels are held to their environments by the tests. A user's is, as it runs.
        around = None
        if isinstance(kernel, OwnKernel):
            around = functools.partial(CrossChecked, kernel=kernel)
        self.reference = Stepped(environment, measures, around)
        self._to_check = FIRST_CHECKED if around else -math.inf
        self.kernel, self.workers = kernel, workers
        self.simulated_steps = 0
        """Those of `steps_taken` that the memo did not spare."""
        env, time_limit = environment.env, environment.time_limit
        self.max_steps = min(kernel.max_steps, time_limit or kernel.max_steps)
        self._observations = env.observation_space
        self._plan = plan_for(kernel, env.observation_space, env.action_space, self.max_steps)
        self._decode = environment.policies.decode
        self._code = kernel.step, kernel.describe, kernel.branch_free
        self._starts = functools.lru_cache(8)(
            lambda seeds: kernel.start([np.random.default_rng(seed) for seed in seeds])
        )
        self._memo: Memo | None = None
        self._rollouts: dict[bool, Callable[..., int]] = {}
        self._threads: ThreadPoolExecutor | None = None

    def _run(self, genomes: Genomes, seeds: Sequence[int], record: bool) -> Episodes:
        starts, networks = self._starts(tuple(seeds)), express(genomes)
        states = starts[None].repeat(len(genomes), 0).reshape(-1, starts.shape[1])
        steps = np.zeros(len(states), np.int64)
        recorded = len(states) if record else 0
        paths = np.empty(
            (recorded, self.max_steps + 1, self._plan.inputs), self._observations.dtype
        )
        moves = np.zeros((recorded, self.max_steps, self._plan.outputs + 1))
        if record:
            paths[:, 0] = states[:, self.kernel.observation]
        if self._memo is None and self.steps_taken > STEPS_WORTH_PREPARING:
            self._memo = Memo(starts.shape[1])
        memo = None if record else self._memo
        keys = memo.recall(networks, states, steps) if memo else None
        wiring = networks.nodes, networks.links, networks.starts, genomes.shape.feed_forward
        plain, others = queue(networks.starts, networks.plain, steps, len(seeds))
        plan = self._plan._replace(recording=True) if record else self._plan
        batch = plan, wiring, states, steps, paths, moves
        for bundled, jobs in ((True, plain), (False, others)):
            if len(jobs) and (error := self._simulate(bundled, jobs, *batch)):
                # Compiled code knows no line numbers. Plain Python raises again, and does.
                self.reference.run(genomes, seeds, record)
                raise SearchError(f"only when compiled, the task raised {error!r}") from error
        if memo and keys is not None:
            memo.remember(keys, states, steps)
        self.steps_taken += (taken := sum(steps.tolist()))
        self._to_check += CHECKED_SHARE * taken
        if self._to_check > 0:
            self._spot_check(genomes, seeds, states[:, self.kernel.fitness], steps)
        return self._read(states, steps, paths, moves)

    def verify(self, genome: Genomes, seed: int, most_steps: int | None = None) -> None:
        if isinstance(self.kernel, OwnKernel):
            ((episode, _),) = self.reference.play(genome, [seed], False, most_steps)
            self.steps_taken += episode.steps

    def skip_first_checks(self) -> None:
        """For code that has been cross-checked on another task. The later share still is."""
        self._to_check = min(self._to_check, -LEAST_CHECKED)

    def _spot_check(
        self, genomes: Genomes, seeds: Sequence[int], returns: np.ndarray, steps: np.ndarray
    ) -> None:
        """Verify the best episodes first, since a search exploits any difference that pays."""
        for job in np.argsort(-returns).tolist():
            if self._to_check <= 0:
                break
            length = min(int(steps[job]), max(int(self._to_check), LEAST_CHECKED))
            self._to_check -= length + RESET_COST
            self.verify(genomes[[job // len(seeds)]], seeds[job % len(seeds)], length)

    def _simulate(self, bundled: bool, jobs: np.ndarray, *batch: object) -> Exception | None:
        """Run these episodes of the batch. Returns whatever the task's code raised."""
        arguments = self.kernel.parameters, *batch, jobs, np.zeros(1, np.int64)
        rollout = self._rollouts.get(bundled) or rollout_for(*self._code, bundled)
        if bundled not in self._rollouts and self.steps_taken > STEPS_WORTH_PREPARING:
            self._rollouts[bundled] = rollout = specialised(rollout, *arguments)
        threads = min(self.workers, len(jobs) * self.max_steps // STEPS_WORTH_A_THREAD)
        others = []
        for _ in range(threads - 1):
            others.append(self._pool().submit(rollout, *arguments))
        try:
            self.simulated_steps += rollout(*arguments)
            for other in others:
                self.simulated_steps += other.result()
        except Exception as error:
            return error
        return None

    def _pool(self) -> ThreadPoolExecutor:
        if self._threads is None:
            self._threads = ThreadPoolExecutor(self.workers - 1)
        return self._threads

    def close(self) -> None:
        if self._threads is not None:
            self._threads.shutdown()
            self._threads = None

    def _read(
        self, states: np.ndarray, steps: np.ndarray, paths: np.ndarray, moves: np.ndarray
    ) -> Episodes:
        info, returns = self.kernel.info(states), states[:, self.kernel.fitness].copy()
        made: list[Episode] = []
        shape, lengths = self._observations.shape or (), steps.tolist()

        if len(paths):
            path, outputs = paths.reshape(*paths.shape[:2], *shape), moves[..., :-1]
            largest = outputs.argmax(-1) if self._plan.actions == CHOICE else None
            actions = self._decode(largest, outputs, outputs)
            rewards, done = np.diff(moves[..., -1], prepend=0), states[:, self.kernel.done] > 0

        def recording(job: int) -> Recording:
            end = lengths[job]
            return Recording(
                path[job, : end + 1], actions[job, :end], rewards[job, :end], done.item(job)
            )

        def last() -> np.ndarray:
            return states[:, self.kernel.observation].astype(paths.dtype)

        def episodes() -> list[Episode]:
            if not made:
                infos = _rows(info, len(steps))
                cut = [recording(job) if len(paths) else None for job in range(len(steps))]
                made.extend(
                    map(
                        Episode,
                        infos,
                        last().reshape(-1, *shape),
                        returns.tolist(),
                        lengths,
                        cut,
                        strict=True,
                    )
                )
            return made

        rows = self.measures.read(info, returns, steps, last, episodes, complete=True)
        rows.recording = recording
        return rows


class Retimed(Fused):
    """For a task with another time limit than the one that its reward threshold is stated for."""

    def __init__(
        self, kernel: Kernel, environment: Environment, measures: Measures, workers: int
    ) -> None:
        super().__init__(kernel, environment, measures, workers)
        assert environment.threshold is not None
        limit = min(kernel.max_steps, environment.threshold.steps or kernel.max_steps)
        self._stated = stated = Fused(kernel, environment, Measures(), workers=1)
        stated.max_steps, stated._plan = limit, stated._plan._replace(max_steps=limit)

    def _run(self, genomes: Genomes, seeds: Sequence[int], record: bool) -> Episodes:
        rows = super()._run(genomes, seeds, record)
        if rows.steps.max() >= min(self.max_steps, self._stated.max_steps):
            stated = self._stated.run(genomes, seeds)
            self.steps_taken += stated.cost
            rows.returns = np.where(rows.steps < stated.steps, np.nan, stated.fitness)
        return rows


def _rows(columns: dict[str, np.ndarray], count: int) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = [{} for _ in range(count)]
    for key, column in columns.items():
        for row, value in zip(rows, column if column.ndim > 1 else column.tolist(), strict=True):
            row[key] = value
    return rows
