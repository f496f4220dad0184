"""The compiled backend: whole batches through the environment's kernel."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from search.evaluation.backend import Backend
from search.evaluation.measures import Episode, Measures
from search.evaluation.rollout import rollout_for
from search.genomes.genes import Genomes
from search.genomes.network import express
from search.pool import Outcomes

MOST_BUNDLED_NODES = 512  # bundling takes time as the square of this
NO_PATHS = np.empty((0, 0, 0), np.float32)


class Kernel(Protocol):
    """An environment as compiled code. A state is a row of floats; actions lie in [-1, 1]."""

    step: Callable[..., None]
    """(*parameters, state, action, step number): branch-free, as `search.compiled.lanes` asks."""
    parameters: tuple
    max_steps: int
    observation: slice
    fitness: int
    done: int
    """Where the observation, the return so far and the terminated flag lie in a state."""

    def start(self, generators: Sequence[np.random.Generator]) -> np.ndarray: ...

    def info(self, states: np.ndarray) -> dict[str, np.ndarray]: ...


class Fused(Backend):
    name = "compiled"

    def __init__(
        self, kernel: Kernel, measures: Measures, time_limit: int | None, workers: int
    ) -> None:
        super().__init__(measures)
        self.kernel, self.workers = kernel, workers
        self.max_steps = min(kernel.max_steps, time_limit or kernel.max_steps)
        self._starts = functools.lru_cache(8)(
            lambda seeds: kernel.start([np.random.default_rng(seed) for seed in seeds])
        )

    def _run(self, genomes: Genomes, seeds: Sequence[int]) -> Outcomes:
        kernel = self.kernel
        states = np.tile(self._starts(tuple(seeds)), (len(genomes), 1))
        steps = np.zeros(len(states), np.int64)
        paths = NO_PATHS
        if self.records_paths:
            paths = np.empty((len(states), self.max_steps + 1, genomes.shape.inputs), np.float32)
            paths[:, 0] = states[:, kernel.observation]

        networks = express(genomes)
        owners = np.arange(len(states)) // len(seeds)
        sizes = np.diff(networks.starts)[owners]
        bundled = networks.plain[owners] & (sizes <= MOST_BUNDLED_NODES)
        by_size = sizes.argsort(kind="stable")  # a bundle costs as much as its largest member
        layout = kernel.observation.start, kernel.done, self.max_steps
        for in_lanes in (True, False):
            if len(jobs := by_size[bundled[by_size] == in_lanes]):
                rollout_for(kernel.step, in_lanes)(
                    kernel.parameters, layout, tuple(genomes.shape), networks[:3],
                    jobs, owners, states, steps, paths,
                )  # fmt: skip
        return self._read(states, steps, paths)

    def _read(self, states: np.ndarray, steps: np.ndarray, paths: np.ndarray) -> Outcomes:
        info, fitness = self.kernel.info(states), states[:, self.kernel.fitness].copy()
        made: list[Episode] = []

        def episodes() -> list[Episode]:
            if not made:
                columns = (list(c) if c.ndim > 1 else c.tolist() for c in info.values())
                infos = [dict(zip(info, row, strict=True)) for row in zip(*columns, strict=True)]
                last = states[:, self.kernel.observation].astype(np.float32)
                lengths = steps.tolist()
                cut: list[Any] = [path[: n + 1] for path, n in zip(paths, lengths, strict=False)]
                made.extend(
                    map(Episode, infos, last, fitness.tolist(), lengths, cut or [None] * len(last))
                )
            return made

        return self.measures.read(
            info, fitness, steps, lambda row: episodes()[row].observation, episodes
        )
