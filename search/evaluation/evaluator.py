"""Choosing a backend, and having it play genomes."""

import math
from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np
from gymnasium import spaces

from search.environments.environment import Environment
from search.errors import SearchError, check_choice, check_count
from search.evaluation.backend import Backend, CutShort
from search.evaluation.episodes import Episodes
from search.evaluation.fused import Fused, Retimed
from search.evaluation.measures import OBSERVATIONS, Measures
from search.evaluation.processes import Processes
from search.evaluation.stepped import Stepped
from search.evaluation.vector import Vector
from search.genomes.batch import Genomes
from search.genomes.spaces import few_actions
from search.parts import State
from search.pool import Choices, Facts, Trajectory

MAX_EPISODES = 10_000
MAX_WORKERS = 1024
MOST_PIXELS = 4096
SAMPLED = 8


class Sample(State):
    """Episodes that were played, which a resumed search plays again to check its task."""

    genomes: Genomes
    seeds: list[int]
    columns: list[np.ndarray]
    """Each episode's fitness, behaviour, criterion and success."""

    @staticmethod
    def of(genomes: Genomes, seeds: Sequence[int], rows: Episodes) -> Sample:
        columns = [rows.fitness, rows.behaviour, rows.viable, rows.success]
        return Sample(genomes, list(seeds), columns)

    def first(self, count: int) -> Sample:
        columns = [column[: count * len(self.seeds)] for column in self.columns]
        return Sample(self.genomes[:count].compact(), self.seeds, columns)


class EvaluatorState(State):
    samples: list[Sample] = []  # noqa: RUF012 (msgspec copies it)


class Evaluator:
    """Plays a search's batches.

    Attributes:
        backend: what plays them.
        reference: plays through the environment's own `step`, and so confirms solvers.
        episodes: how many an evaluation has.
        threshold: the reward threshold, if there is one.
    """

    def __init__(
        self,
        environment: Environment,
        measures: Measures,
        episodes: int | None,
        backend: str,
        workers: int,
    ) -> None:
        check_choice("backend", backend, ("auto", "compiled", "gymnasium", "vector"))
        check_count("workers", workers, 1, MAX_WORKERS)
        episodes = environment.episodes if episodes is None else episodes
        self.episodes = check_count("episodes", episodes, 1, MAX_EPISODES)
        self.environment, self.measures = environment, measures
        self.policies = environment.policies
        self._observes_box = isinstance(self.policies.observations, spaces.Box)
        self.threshold = environment.threshold.value if environment.threshold else None
        self.reference: Backend = Stepped(environment, measures)
        self.backend: Backend = self.reference
        if backend != "auto" and (backend == "vector") != environment.is_vector:
            raise SearchError("the vector backend is for vector environments, and only it is")
        if environment.is_vector and workers > 1:
            raise SearchError('a vector environment has its own workers: use "async", not workers=')
        if environment.is_vector:
            self.backend = self.reference = Vector(environment, measures)
        elif environment.kernel and backend != "gymnasium":
            indirect = environment.threshold and environment.threshold.indirect
            kind = Retimed if indirect and measures.solved is None else Fused
            self.backend = fused = kind(environment.kernel, environment, measures, workers)
            self.reference = fused.reference
        elif backend == "compiled":
            changes = ", ".join(environment.layers.changes)
            cause = f"it would bypass {changes}" if changes else "it offers no compiled kernel"
            raise SearchError(f"the compiled backend cannot run this environment: {cause}")
        elif workers > 1:
            self.backend = self.reference = Processes(environment, measures, workers)
        self._recent: deque[Sample] = deque(maxlen=SAMPLED)

    @property
    def state(self) -> EvaluatorState:
        """The last `SAMPLED` genomes' episodes; or the last batch, if that cannot be sliced."""
        samples, wanted = [], SAMPLED
        for sample in reversed(self._recent):
            if wanted > 0:
                samples.append(sample.first(wanted) if self.backend.sliceable else sample)
                wanted -= len(sample.genomes)
        return EvaluatorState(samples[::-1])

    @state.setter
    def state(self, state: EvaluatorState) -> None:
        self._recent = deque(state.samples, SAMPLED)

    @property
    def steps_taken(self) -> int:
        """By the environment in this process and its workers, for any purpose."""
        played = sum(backend.steps_taken for backend in {self.backend, self.reference})
        return played + self.environment.surveyor.steps_taken

    def facts(self, noisy: bool) -> Facts:
        """What the environment declares holds only for its own fitness and behaviour."""
        declared, measures = self.environment.declared, self.measures
        own_fitness, own_behaviour = measures.fitness is not None, measures.behaviour is not None
        stated = (
            measures.behaviour != OBSERVATIONS if own_behaviour else "behaviour_bounds" in declared
        )
        return Facts(
            has_behaviour=stated,
            reward_threshold=None if own_fitness else self.threshold,
            good_fitness=None if own_fitness else declared.get("good_fitness"),
            behaviour_bounds=None if own_behaviour else declared.get("behaviour_bounds"),
            first_inputs=declared.get("first_inputs", []),
            input_scale=declared.get("input_scale"),
            noisy=noisy,
            slots=self.environment.slot_count,
        )

    def draw_seeds(self, rng: np.random.Generator, count: int) -> list[int]:
        if self.environment.seedless:
            return [0] * count
        return rng.integers(2**31, size=count).tolist()

    def evaluate(
        self, genomes: Genomes, seeds: Sequence[int], record: bool
    ) -> tuple[Episodes | None, Exception | None]:
        """The episodes that could be played, and the error that stopped the rest."""
        try:
            rows = self.backend.run(genomes, seeds, record)
        except CutShort as cut:
            enough = cut.finished is not None and len(cut.finished) >= len(seeds)
            return cut.finished if enough else None, cut.error
        if len(genomes) >= SAMPLED:
            self._recent.clear()
        self._recent.append(Sample.of(genomes, seeds, rows))
        return rows, None

    def trajectory(self, rows: Episodes, row: int) -> Trajectory:
        """A recorded episode as plain numbers."""
        path, actions, rewards, terminated = rows.recording(row)
        if not self._observes_box:
            path = np.array([self.policies.flatten(observation) for observation in path])
        elif type(path) is not np.ndarray or path.ndim != 2:
            path = np.reshape(path, (len(path), -1))
        if not math.isfinite(sum(path[-1].tolist())):  # no network reads it, so it may be NaN
            path = np.vstack((path[:-1], path[-2]))
        actions = actions if actions.ndim == 2 else actions.reshape(len(actions), -1)
        return Trajectory(path, actions, rewards, terminated)

    @property
    def choices(self) -> Choices | None:
        """The actions to plan with. None if they are too many, or the fitness is not the return."""
        outputs = few_actions(self.policies.actions)
        if outputs is None or self.measures.fitness is not None:
            return None
        actions = self.policies.decode(outputs.argmax(1), outputs, 2.0 * outputs - 1)
        return Choices(outputs, actions.reshape(len(outputs), -1).astype(float))

    def close(self) -> None:
        self.backend.close()
        self.environment.close()


def refuse_images(space: spaces.Space) -> None:
    for part in _leaves(space):
        if len(part.shape or ()) > 1 and spaces.flatdim(part) > MOST_PIXELS:
            raise SearchError(
                f"the observation is an image of shape {part.shape}, which needs too many genes: "
                f"shrink it to {MOST_PIXELS:,} numbers or far fewer, with Gymnasium's "
                "GrayscaleObservation and ResizeObservation, or insist with FlattenObservation"
            )


def _leaves(space: spaces.Space) -> Iterator[spaces.Space]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for part in space.values() if isinstance(space, spaces.Dict) else space:
            yield from _leaves(part)
    else:
        yield space
