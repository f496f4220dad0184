"""The Gymnasium backend, with worker processes that play some of each batch.

Every process, this one included, gets the whole batch, and takes its next episode whenever it is
free. Whatever a worker does not bring back is played here, so a worker that dies loses nothing,
and an environment's error is raised by this process.
"""

import contextlib
import pickle
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from pathlib import Path

import cloudpickle
import numpy as np
from gymnasium.envs.registration import EnvSpec

from search.environments.environment import Environment, Portable
from search.environments.survey import Fingerprint
from search.errors import SearchError
from search.evaluation.backend import OneByOne, Played
from search.evaluation.measures import Measures
from search.evaluation.stepped import Stepped
from search.genomes.batch import Genomes
from search.interrupts import worker_pool

WAIT_SECONDS = 0.2  # of play before workers start, so that a short search never pays for them
WORTH_A_WORKER = 0.003  # seconds of a batch, since sending it and its results takes a third of that
HANDOVER_SECONDS = 0.0003  # in which the pool's threads send a batch, before play holds them up
EPISODES_EACH = 8  # at least, in a slice of a batch, since each slice waits for its last episode
MOST_POOLS = 3  # after so many have lost a worker, the search goes on alone


class Tickets:
    """The number of a batch's next episode, in a file that all the processes map into memory.

    It has no lock, which a killed worker could hold. Two processes may then take the same number,
    but none is left out.
    """

    def __init__(self, path: Path) -> None:
        self._next = np.memmap(path, np.int64, "r+" if path.exists() else "w+", shape=1)

    def set(self, number: int) -> None:
        self._next[0] = number

    def below(self, count: int) -> Iterator[int]:
        while (number := int(self._next[0])) < count:
            self._next[0] = number + 1
            yield number


class Processes(OneByOne):
    """Shares batches with `workers - 1` other processes.

    For an id or a spec they start in the background once they would pay, and the search does
    without them if they fail. Any other source is copied at once, and refused if it cannot be.
    """

    name = Stepped.name

    def __init__(self, environment: Environment, measures: Measures, workers: int) -> None:
        super().__init__(measures, environment.policies, width=1)
        self.environment, self.others = environment, workers - 1
        self._own = Stepped(environment, measures)
        self._optional = isinstance(environment.source, str | EnvSpec)
        self._closing, self._pools = contextlib.ExitStack(), 0
        self._workers: tuple[Executor, Tickets, Future] | None = None
        """The pool, its tickets, and a job that is done once a worker is ready."""
        self._seconds_alone = self._seconds_each = 0.0

    def play(self, genomes: Genomes, seeds: Sequence[int], record: bool) -> Iterator[Played]:
        count = len(genomes) * len(seeds)
        helpers = min(self.others, count - 1, int(count * self._seconds_each / WORTH_A_WORKER))
        due = not self._optional or (helpers and self._seconds_alone >= WAIT_SECONDS)
        if self._workers is None and due and self._pools < MOST_POOLS:
            self._start(genomes[:1].compact())
        if helpers and self._are_ready():
            yield from self._share(genomes.compact(), seeds, record, helpers)
        else:
            began = time.perf_counter()
            yield from self._own.play(genomes, seeds, record)
            self._seconds_alone += (seconds := time.perf_counter() - began)
            self._seconds_each = seconds / count

    def close(self) -> None:
        self._dismiss()
        self._pools, self._seconds_alone = 0, 0.0

    def _start(self, example: Genomes) -> None:
        self._pools += 1
        try:
            folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
            tickets = Tickets(path := Path(self._closing.enter_context(folder), "tickets"))
            task = self.environment.portable(), self.environment.survey().fingerprint, path, example
            pool = worker_pool(self.others, _load, (cloudpickle.dumps(task),))
            self._closing.callback(pool.shutdown, kill_workers=True)
            self._workers = pool, tickets, (ready := pool.submit(_raise_failure))
            if not self._optional and self._pools == 1:
                ready.result()
        except Exception:
            self._dismiss()
            if not self._optional:
                raise

    def _are_ready(self) -> bool:
        if self._workers is None or not (ready := self._workers[-1]).done():
            return False
        if ready.exception():
            self._dismiss()
            return False
        self.width = EPISODES_EACH * (self.others + 1)
        return True

    def _dismiss(self) -> None:
        self._workers, self.width = None, 1
        self._closing.close()

    def _share(
        self, genomes: Genomes, seeds: Sequence[int], record: bool, helpers: int
    ) -> Iterator[Played]:
        assert self._workers is not None
        (pool, tickets, _), count = self._workers, len(genomes) * len(seeds)
        tickets.set(0)
        played: dict[int, Played] = {}
        futures, failure = [], None
        try:
            for _ in range(helpers):
                futures.append(pool.submit(_work, genomes, seeds, record))
        except BrokenExecutor:
            self._dismiss()
        time.sleep(HANDOVER_SECONDS)
        began = time.perf_counter()
        for job in tickets.below(count):
            try:
                played[job] = _play_job(self._own, genomes, seeds, record, job)
            except Exception as error:
                failure = job, error
                tickets.set(count)
        if played:
            self._seconds_each = (time.perf_counter() - began) / len(played)
        for future in futures:
            if future.cancelled() or future.exception():
                self._dismiss()
            else:
                played = pickle.loads(future.result()) | played
        for job in range(count):
            if failure and job == failure[0]:
                raise failure[1]
            yield played.get(job) or _play_job(self._own, genomes, seeds, record, job)


def _play_job(
    backend: Stepped, genomes: Genomes, seeds: Sequence[int], record: bool, job: int
) -> Played:
    row, seed = divmod(job, len(seeds))
    (played,) = backend.play(genomes[row : row + 1], [seeds[seed]], record)
    return played


# In a worker

_loaded: tuple[Stepped, Tickets] | Exception


def _load(data: bytes) -> None:
    """Do all that is slow before taking a job. A failure is kept for the jobs to raise."""
    global _loaded
    try:
        task: tuple[Portable, Fingerprint, Path, Genomes] = pickle.loads(data)
        source, fingerprint, path, example = task
        environment = Environment(source)
        environment.check_is(fingerprint, "is another task in a worker, so pass the environment")
        environment.policies.of(example)(0)
        _loaded = Stepped(environment, Measures()), Tickets(path)
    except Exception as error:
        _loaded = error if _travels(error) else SearchError(f"a worker failed: {error!r}")


def _raise_failure() -> None:
    if isinstance(_loaded, Exception):
        raise _loaded


def _work(genomes: Genomes, seeds: Sequence[int], record: bool) -> bytes:
    """The episodes that this worker took, by their numbers."""
    played: dict[int, Played] = {}
    if not isinstance(_loaded, Exception):
        backend, tickets = _loaded
        with contextlib.suppress(Exception):
            for job in tickets.below(len(genomes) * len(seeds)):
                played[job] = _play_job(backend, genomes, seeds, record, job)
    try:
        return cloudpickle.dumps(played)
    except Exception:
        for episode, _ in played.values():
            episode.info = {key: value for key, value in episode.info.items() if _travels(value)}
        return cloudpickle.dumps(played)


def _travels(value: object) -> bool:
    try:
        return type(pickle.loads(cloudpickle.dumps(value))) is type(value)
    except Exception:
        return False
