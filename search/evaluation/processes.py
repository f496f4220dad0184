"""The Gymnasium backend, shared among worker processes. They play, and this process reads."""

import functools
import itertools
import pickle
import traceback
from collections.abc import Iterator, Sequence
from typing import Any

import cloudpickle
import loky

from search.environments.environment import Environment, Portable
from search.environments.survey import Fingerprint
from search.evaluation.backend import OneByOne, Played
from search.evaluation.measures import Measures
from search.evaluation.stepped import Stepped
from search.genomes.batch import Genomes
from search.interrupts import worker_pool

SHARES_EACH = 3  # episodes differ in length, and several shares even that out

_task: tuple[Portable, Fingerprint]  # a worker's own


class Processes(OneByOne):
    name = Stepped.name

    def __init__(self, environment: Environment, measures: Measures, workers: int) -> None:
        super().__init__(measures, environment.policies, width=workers)
        self.environment = environment
        self._executor: loky.ProcessPoolExecutor | None = None

    def play(self, genomes: Genomes, seeds: Sequence[int], record: bool) -> Iterator[Played]:
        if self._executor is None:
            task = self.environment.portable(), self.environment.survey().fingerprint
            self._executor = worker_pool(self.width, _start, task)
        shares = self.width * SHARES_EACH
        if len(genomes) == 1:
            jobs = [(genomes.compact(), seeds[part]) for part in _split(len(seeds), shares)]
        else:
            jobs = [(genomes[part].compact(), seeds) for part in _split(len(genomes), shares)]
        for future in [self._executor.submit(_work, *job, record) for job in jobs]:
            played, error = pickle.loads(future.result())
            yield from played
            if error is not None:
                raise error

    def close(self) -> None:
        if self._executor is not None:
            self._executor.shutdown(kill_workers=True)
            self._executor = None


def _split(count: int, shares: int) -> list[slice]:
    ends = sorted({count * share // shares for share in range(shares + 1)})
    return [slice(*pair) for pair in itertools.pairwise(ends)]


def _start(source: Portable, fingerprint: Fingerprint) -> None:
    global _task
    _task = source, fingerprint


@functools.cache
def _backend() -> Stepped:
    source, fingerprint = _task
    environment = Environment(source)
    environment.check_is(fingerprint, "is another task in a worker, so pass the environment")
    return Stepped(environment, Measures())


def _work(genomes: Genomes, seeds: Sequence[int], record: bool) -> bytes:
    played: list[Played] = []
    failure: object = None
    try:
        played.extend(_backend().play(genomes, seeds, record))
    except Exception as error:
        error.add_note("In a worker:\n" + "".join(traceback.format_tb(error.__traceback__)))
        failure = error if _travels(error) else _Unmade(error)
    try:
        return cloudpickle.dumps((played, failure))
    except Exception:
        for episode, _ in played:
            episode.info = {key: value for key, value in episode.info.items() if _travels(value)}
        return cloudpickle.dumps((played, failure))


def _travels(value: object) -> bool:
    try:
        return type(pickle.loads(cloudpickle.dumps(value))) is type(value)
    except Exception:
        return False


class _Unmade:
    """Unpickles as an exception whose constructor does not take its own `args`."""

    def __init__(self, error: Exception) -> None:
        self.error = error

    def __reduce__(self) -> tuple[Any, ...]:
        args = tuple(arg if _travels(arg) else repr(arg) for arg in self.error.args)
        attributes = {key: value for key, value in vars(self.error).items() if _travels(value)}
        return _remade, (type(self.error), args, attributes)


def _remade(kind: type[Exception], args: tuple, attributes: dict[str, Any]) -> Exception:
    error = kind.__new__(kind)
    error.args = args
    vars(error).update(attributes)
    return error
