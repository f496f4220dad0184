"""The Gymnasium backend, shared among worker processes."""

import itertools
import signal
import traceback
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import loky

from search.evaluation.backend import Backend, CutShort
from search.evaluation.measures import Measures
from search.evaluation.stepped import Stepped
from search.genomes.genes import Genomes
from search.pool import Outcomes

SHARES_EACH = 3  # episodes differ in length, and several shares even that out
IDLE_SECONDS = 60  # after which a worker ends, so none outlives a killed search for long

_backend: Stepped  # a worker's own


class Processes(Backend):
    name = Stepped.name

    def __init__(
        self,
        recipe: Callable[[], gymnasium.Env],
        measures: Measures,
        time_limit: int | None,
        workers: int,
    ) -> None:
        super().__init__(measures)
        self.workers, self._arguments = workers, (recipe, measures, time_limit)
        self._executor: Any = None

    def _run(self, genomes: Genomes, seeds: Sequence[int]) -> Outcomes:
        if self._executor is None:
            self._executor = loky.ProcessPoolExecutor(
                self.workers, timeout=IDLE_SECONDS, initializer=_start, initargs=self._arguments
            )
        shares = self.workers * SHARES_EACH
        if len(genomes) == 1:
            jobs = [(genomes[:].compact(), seeds[part]) for part in _split(len(seeds), shares)]
        else:
            jobs = [(genomes[part].compact(), seeds) for part in _split(len(genomes), shares)]
        finished = None
        for future in [self._executor.submit(_work, *job) for job in jobs]:
            try:
                rows, error = future.result()
                if rows is not None:
                    finished = rows if finished is None else finished + rows
            except Exception as failure:
                error = failure
            if error is not None:
                raise CutShort(error, finished)
        assert finished is not None
        return finished

    def close(self) -> None:
        if self._executor is not None:
            self._executor.shutdown(kill_workers=True)
            self._executor = None


def _split(count: int, shares: int) -> list[slice]:
    ends = sorted({count * share // shares for share in range(shares + 1)})
    return [slice(*pair) for pair in itertools.pairwise(ends)]


def _start(recipe: Callable[[], gymnasium.Env], measures: Measures, limit: int | None) -> None:
    global _backend
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the search decides when to stop
    _backend = Stepped(recipe(), measures, limit)


def _work(genomes: Genomes, seeds: Sequence[int]) -> tuple[Outcomes | None, Exception | None]:
    try:
        return _backend.run(genomes, seeds), None
    except CutShort as cut:
        cut.error.add_note("In a worker:\n" + "".join(traceback.format_tb(cut.error.__traceback__)))
        return cut.finished, cut.error
