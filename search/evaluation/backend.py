"""What the two backends share."""

from collections.abc import Sequence

from search.evaluation.measures import Measures, PathNeeded
from search.genomes.genes import Genomes
from search.pool import Outcomes


class CutShort(Exception):
    """An episode raised `error`. `finished` has the rows before it, if there are any."""

    def __init__(self, error: Exception, finished: Outcomes | None) -> None:
        super().__init__(error, finished)
        self.error, self.finished = error, finished


class Backend:
    name: str

    def __init__(self, measures: Measures) -> None:
        self.measures = measures
        self.records_paths = False
        self.simulated_steps = 0

    def run(self, genomes: Genomes, seeds: Sequence[int]) -> Outcomes:
        """A row for each episode: the first genome on every seed, then the second, and so on."""
        try:
            return self._run(genomes, seeds)
        except PathNeeded:
            self.records_paths = True
            return self._run(genomes, seeds)

    def _run(self, genomes: Genomes, seeds: Sequence[int]) -> Outcomes:
        raise NotImplementedError

    def close(self) -> None:
        """Stop any workers. The next run starts them again."""
