"""NOVELEAT (Dinh and Wilikofsky 2012): novelty until a few are fit, then fitness."""

from typing import Any

import msgspec
import numpy as np

from search.errors import check_count
from search.genomes.batch import Genomes
from search.parts import Finite, Positive, Share, settings
from search.pool import Pool, Restart, Verdict
from search.strategies.admission import ThresholdSchedule
from search.strategies.archive import Archive
from search.strategies.novelty import NoveltyBased, NoveltyState

PAPERS_SHARE = 0.6
WATCHED_TURNOVERS = 5  # in a task that states no scale


class NoveleatState(NoveltyState):
    bar: float | None = None
    early_best: np.ndarray = msgspec.field(default_factory=lambda: np.empty(0))
    buffer: Genomes | None = None
    switched_at: int | None = None
    """The evaluation that first filled the buffer."""


@settings
class Noveleat(NoveltyBased):
    """Newcomers with fitness >= `threshold` fill a buffer. When it is full, the population is
    made anew from the buffer, and from then on the score is the fitness. A restart empties it.

    Attributes:
        threshold: by default the environment's own good fitness. Failing that, 60% of the way
            from the first population's median to the reward threshold. Failing that, just above
            the `buffer_size`-th best fitness of the first five turnovers, and after a restart, of
            the whole search so far.
        buffer_size: how many are needed for the switch.
        reseed_add_node, reseed_add_link: mutation rates for the buffer's offspring.
    """

    threshold: Finite | None = None
    buffer_size: Positive = 5
    reseed_add_node: Share = 0.3
    reseed_add_link: Share = 0.3

    climbs = True
    forgets_all = False  # its threshold rises from one attempt to the next

    def __post_init__(self) -> None:
        super().__post_init__()
        schedule = ThresholdSchedule(self.admission_threshold)
        self._state: NoveleatState = NoveleatState(Archive(), schedule)

    @property
    def _room(self) -> int:
        return self.buffer_size - len(self._state.buffer or ())

    def judge(self, pool: Pool) -> Verdict:
        state = self._state
        if state.bar is not None and len(state.early_best):
            self._note_best(pool)
        if not self._room:
            return Verdict(pool.fitness, follows_fitness=True)
        if state.bar is None:
            check_count("buffer_size", self.buffer_size, 1, pool.population)
            state.bar = self._choose_bar(pool)
        if state.bar is not None:
            rows = np.flatnonzero(pool.new & (pool.fitness >= state.bar))[: self._room]
            if len(rows):
                state.buffer = (state.buffer or pool.genomes[:0]) + pool.genomes[rows]
            if not self._room:
                return self._switch(pool, int(pool.born[rows[-1]]))
        return Verdict(self.novelty(pool))

    def _switch(self, pool: Pool, evaluation: int) -> Verdict:
        state = self._state
        state.switched_at, state.mean_novelty = state.switched_at or evaluation, 0.0
        restart = Restart(state.buffer, self.reseed_add_node, self.reseed_add_link)
        return Verdict(pool.fitness, restart=restart, follows_fitness=True)

    def _choose_bar(self, pool: Pool) -> float | None:
        for stated in (self.threshold, pool.facts.good_fitness):
            if stated is not None:
                return float(stated)
        if pool.facts.reward_threshold is not None:
            median = float(np.median(pool.fitness))
            return median + PAPERS_SHARE * (pool.facts.reward_threshold - median)
        self._note_best(pool)
        watching = pool.evaluations < WATCHED_TURNOVERS * pool.population
        return None if watching else self._above_the_best()

    def _note_best(self, pool: Pool) -> None:
        seen = np.concatenate((self._state.early_best, pool.fitness[pool.new]))
        self._state.early_best = np.sort(seen)[-self.buffer_size :]

    def _above_the_best(self) -> float:
        return float(np.nextafter(self._state.early_best[0], np.inf))

    def forget(self) -> None:
        super().forget()
        self._state.buffer = None
        if len(self._state.early_best):  # the same bar would lead into the same dead end
            self._state.bar = self._above_the_best()

    def report(self) -> dict[str, Any]:
        return {
            **super().report(),
            "threshold": self._state.bar,
            "buffered": self.buffer_size - self._room,
            "switched": self._state.switched_at is not None,
            "switched_at": self._state.switched_at,
        }
