"""Novelty search (Lehman and Stanley 2008, 2011), and the base of its relatives."""

from dataclasses import KW_ONLY
from typing import Annotated, Any, Literal, Self

import numpy as np
from msgspec import Meta

from search.observations import VISITED
from search.parts import Part, Share, State, settings
from search.pool import Pool, Verdict
from search.strategies.admission import ThresholdSchedule
from search.strategies.archive import Archive, Members
from search.strategies.distance import Distance
from search.strategies.visits import Visits

Neighbours = Annotated[int, Meta(ge=1, le=10_000)]
Admission = Literal["random", "threshold"]

PAPER: dict[str, Any] = {
    "k": 15,
    "distance": "squared",
    "admission": "threshold",
    "admission_threshold": 3.0,
    "admission_rate": 0.01,
    "polish": False,
}


class ComparesBehaviour(Part):
    """A strategy that cannot do without behaviours."""

    needs_behaviour = True


class NoveltyState(State):
    archive: Archive
    schedule: ThresholdSchedule
    mean_novelty: float = 0.0
    visits: Visits | None = None


@settings
class NoveltyBased(ComparesBehaviour):
    """A strategy that keeps an archive and measures novelty.

    novelty(x) is the mean of distance(x, m) over the k nearest m among the other members and the
    archive, or over all of them if there are fewer. In a task without a behaviour, it is instead
    how rare the episode's observations are, and `k` and `distance` do not apply.

    Attributes:
        k: the number of neighbours.
        distance: "euclidean", "squared" as in the MCNS paper, or a function of two behaviours.
        admission: a newcomer enters the archive at "random", or above a novelty "threshold".
        admission_rate: its chance under the random rule.
        admission_threshold: where the threshold begins.
        polish: whether a search hands lucky successes in a noisy task to a Gaussian, which makes
            them reliable. It takes turns with the population, if that has `Species`.
    """

    _: KW_ONLY
    k: Neighbours = 10
    distance: Distance = "squared"
    admission: Admission = "random"
    admission_rate: Share = 0.15
    admission_threshold: Annotated[float, Meta(ge=0)] = 3.0
    polish: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self._state = NoveltyState(Archive(), ThresholdSchedule(self.admission_threshold))

    @classmethod
    def paper(cls, **changes: Any) -> Self:
        """The MCNS paper's distance and threshold rule."""
        return cls(**(PAPER | changes))

    @property
    def archive(self) -> Archive:
        """Its `points` are the behaviours that were admitted."""
        return self._state.archive

    @property
    def counts_visits(self) -> bool:
        """Whether it goes by whole episodes, in a task without a behaviour."""
        return not callable(self.distance)

    @property
    def forgets_all(self) -> bool:
        return self.admission == "random"  # a threshold carries over

    def novelty(self, pool: Pool, among: np.ndarray | None = None) -> np.ndarray:
        """Measure the pool, then offer its newcomers to the archive. Call it once a judgement.

        Members outside the mask `among` score 0, are nobody's neighbour and are never admitted.
        """
        state = self._state
        rows = np.arange(len(pool.born)) if among is None else np.asarray(among).nonzero()[0]
        behaviour, born = pool.behaviour.take(rows, 0), pool.born[rows]
        if VISITED in pool.info:
            state.visits = state.visits or Visits.blank()
            measured = state.visits.rarity(pool, rows)
        else:
            measured = self._sparseness((born, behaviour), pool.facts.behaviour_units)
        state.mean_novelty = float(np.add.reduce(measured)) / max(len(rows), 1)
        new = pool.new[rows].nonzero()[0]
        if self.admission == "random":
            admitted = pool.rng.random(len(new)) < self.admission_rate
        else:
            admitted = state.schedule.admit(measured[new], born[new], pool.evaluations)
        state.archive.add(behaviour.take(new[admitted], 0))
        novelty = np.zeros(len(pool.born))
        novelty[rows] = measured
        return novelty

    def _sparseness(self, members: Members, units: np.ndarray | None) -> np.ndarray:
        if not len(members[0]):
            return np.empty(0)
        if callable(self.distance):
            return self._state.archive.sparseness_by(members, self.k, self.distance)
        return self._state.archive.sparseness(members, self.k, self.distance, units)

    def forget(self) -> None:
        """At a restart: a fresh population gets an empty archive."""
        self._state.archive, self._state.mean_novelty, self._state.visits = Archive(), 0.0, None

    def report(self) -> dict[str, Any]:
        """Columns for the history."""
        report = {"novelty": self._state.mean_novelty, "archive": len(self.archive.points)}
        if self.admission == "threshold":
            report["admission_threshold"] = self._state.schedule.threshold
        return report


@settings
class Novelty(NoveltyBased):
    """The score is the novelty. Fitness plays no part."""

    k: Neighbours = NoveltyBased.k
    distance: Distance = NoveltyBased.distance
    admission: Admission = NoveltyBased.admission

    def judge(self, pool: Pool) -> Verdict:
        return Verdict(self.novelty(pool))
