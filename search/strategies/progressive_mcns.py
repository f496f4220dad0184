"""Progressive minimal criteria novelty search (Gomes, Urbano and Christensen 2012)."""

from typing import Annotated, Any

import msgspec
import numpy as np

from search.parts import Share, settings
from search.pool import Pool, Verdict
from search.strategies.admission import ThresholdSchedule
from search.strategies.archive import Archive
from search.strategies.novelty import NoveltyBased, NoveltyState


class ProgressiveState(NoveltyState):
    bar: float | None = None
    turnovers: int = 0
    recent: np.ndarray = msgspec.field(default_factory=lambda: np.empty(0))
    """The fitness of the last turnover's newcomers."""


@settings
class ProgressiveMCNS(NoveltyBased):
    """MCNS whose criterion is fitness >= bar. The bar begins at the lowest fitness, and at each
    turnover `bar += max(0, smoothing * (percentile of fitness - bar))`.

    The percentile is that of the last turnover's newcomers, failures included, as a generation's
    would be. That of a steady state's survivors could only ever rise.

    Attributes:
        percentile: the level toward which the bar rises.
        smoothing: the share of the gap that it closes at each turnover.
    """

    percentile: Annotated[float, msgspec.Meta(ge=0, le=100)] = 50.0
    smoothing: Share = 0.25

    forgets_all = False  # its turnovers count from the search's start

    def __post_init__(self) -> None:
        super().__post_init__()
        schedule = ThresholdSchedule(self.admission_threshold)
        self._state: ProgressiveState = ProgressiveState(Archive(), schedule)

    def judge(self, pool: Pool) -> Verdict:
        state = self._state
        bar = float(pool.fitness.min()) if state.bar is None else state.bar
        state.recent = np.concatenate((state.recent, pool.fitness[pool.new]))[-pool.population :]
        while state.turnovers < pool.evaluations // pool.population:
            level = float(_percentile(state.recent, self.percentile))
            bar += max(0.0, self.smoothing * (level - bar))
            state.turnovers += 1
        state.bar = bar
        viable = pool.fitness >= bar
        return Verdict(self.novelty(pool, among=viable), viable)

    def forget(self) -> None:
        super().forget()
        self._state.bar, self._state.recent = None, np.empty(0)

    def report(self) -> dict[str, Any]:
        return {**super().report(), "bar": self._state.bar}


def _percentile(values: np.ndarray, percent: float) -> float:
    """As `np.percentile`, which takes as long as a small batch does."""
    return np.interp(percent / 100 * (len(values) - 1), np.arange(len(values)), np.sort(values))
