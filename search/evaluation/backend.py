"""What the backends share."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from search.evaluation.episodes import Episode, Episodes, PathNeeded
from search.evaluation.measures import Measures
from search.genomes.batch import Genomes
from search.genomes.policy import Policies

NUMERIC = (bool, int, float, np.ndarray, np.generic, list, tuple)
Played = tuple[Episode, float]
"""An episode, and the return that the reward threshold applies to."""


class CutShort(Exception):
    """An episode raised `error`. `finished` has the rows before it, if there are any."""

    def __init__(self, error: Exception, finished: Episodes | None) -> None:
        super().__init__(error, finished)
        self.error, self.finished = error, finished


class Backend:
    """Plays episodes of genomes, and measures them."""

    name: ClassVar[str]
    most_assessed: ClassVar[int] = 100
    """How many episodes the champion's final fitness rests on, at most."""
    sliceable: ClassVar[bool] = True
    """Whether a batch gives the same episodes when it is run in slices."""

    def __init__(self, measures: Measures, width: int) -> None:
        self.measures = measures
        self.width = width
        """How many episodes it runs at once."""
        self.steps_taken = 0
        self._paths_needed = False

    def run(self, genomes: Genomes, seeds: Sequence[int], record: bool = False) -> Episodes:
        """A row for each episode: the first genome on every seed, then the second, and so on.

        With `record`, each episode has its `observations`.
        """
        try:
            return self._run(genomes, seeds, record or self._paths_needed)
        except PathNeeded:
            self._paths_needed = True
            return self._run(genomes, seeds, True)

    def run_whole(self, genomes: Genomes, seeds: Sequence[int]) -> Episodes:
        """As `run`, for a caller that has no use for part of a batch."""
        try:
            return self.run(genomes, seeds)
        except CutShort as cut:
            raise cut.error from cut.error.__cause__

    def _run(self, genomes: Genomes, seeds: Sequence[int], record: bool) -> Episodes:
        raise NotImplementedError

    def verify(self, genome: Genomes, seed: int) -> None:
        """Raise a `SearchError` if this episode would go otherwise through `env.step`."""

    def close(self) -> None:
        """Stop any workers. The next run starts them again."""


class OneByOne(Backend):
    """A backend whose episodes come out one at a time, each with an `info` of its own."""

    def __init__(self, measures: Measures, policies: Policies, width: int) -> None:
        super().__init__(measures, width)
        self.policies = policies

    def play(self, genomes: Genomes, seeds: Sequence[int], record: bool) -> Iterator[Played]:
        """The episodes, in the order of their rows."""
        raise NotImplementedError

    def _run(self, genomes: Genomes, seeds: Sequence[int], record: bool) -> Episodes:
        played: list[Played] = []
        try:
            played.extend(self.play(genomes, seeds, record))
            return self._read(played)
        except Exception as error:
            raise CutShort(error, self._salvage(played) if self.sliceable else None) from None
        finally:
            self.steps_taken += sum(episode.steps for episode, _ in played)

    def _read(self, played: list[Played]) -> Episodes:
        episodes = [episode for episode, _ in played]
        rows = self.measures.read(
            _numeric_columns([episode.info for episode in episodes]),
            np.array([episode.fitness for episode in episodes]),
            np.array([episode.steps for episode in episodes]),
            lambda: [self.policies.flatten(episode.observation) for episode in episodes],
            lambda: episodes,
        )
        rows.returns = np.array([plain_return for _, plain_return in played])
        return rows

    def _salvage(self, played: list[Played]) -> Episodes | None:
        """The longest run of episodes, from the first, that can be read."""
        readable, low, high = None, 0, len(played)
        while low < high:
            middle = (low + high + 1) // 2
            try:
                readable, low = self._read(played[:middle]), middle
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
                column = np.array(values)
                if column.dtype.kind in "biuf":
                    columns[str(key)] = column
    return columns
