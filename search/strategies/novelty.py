"""Novelty search (Lehman and Stanley 2008, 2011), and the base of its relatives."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from search.errors import check_choice, check_count, check_number
from search.pool import Pool, Restart, Verdict
from search.strategies.admission import ThresholdSchedule
from search.strategies.archive import Archive

MAX_NEIGHBOURS = 10_000
PATIENCE_GROWTH = 1.4  # so that a task which needs one long search gets it in the end


@dataclass(kw_only=True)
class NoveltyBased:
    """A strategy that keeps an archive and measures novelty.

    novelty(x) is the mean of distance(x, m) over the k nearest m among the other members and the
    archive, or over all of them if there are fewer.

    Attributes:
        k: the number of neighbours.
        distance: "euclidean", or "squared" as in the MCNS paper.
        admission: a newcomer enters the archive at "random", or above a novelty "threshold".
        admission_rate: its chance under the random rule.
        admission_threshold: where the threshold begins.
    """

    k: int = 10
    distance: str = "squared"
    admission: str = "random"
    admission_rate: float = 0.15
    admission_threshold: float = 3.0

    def __post_init__(self) -> None:
        check_count("k", self.k, 1, MAX_NEIGHBOURS)
        check_choice("distance", self.distance, ("euclidean", "squared"))
        check_choice("admission", self.admission, ("random", "threshold"))
        check_number("admission_rate", self.admission_rate, 0, 1)
        check_number("admission_threshold", self.admission_threshold, 0)
        self.archive = Archive()
        self.schedule = ThresholdSchedule(self.admission_threshold)
        self.mean_novelty = 0.0
        self.measured = self.restarts = 0

    @classmethod
    def paper(cls, **changes: Any) -> Self:
        """The MCNS paper's distance and threshold rule."""
        settings = {"k": 15, "distance": "squared", "admission": "threshold"}
        return cls(**{**settings, "admission_threshold": 3.0, "admission_rate": 0.01, **changes})  # type: ignore[arg-type]

    def novelty(self, pool: Pool, among: np.ndarray | None = None) -> np.ndarray:
        """Measure the pool, then offer its newcomers to the archive. Call it once a judgement.

        Members outside the mask `among` score 0, are nobody's neighbour and are never admitted.
        """
        rows = np.arange(len(pool)) if among is None else np.flatnonzero(among)
        behaviour, born = pool.behaviour.take(rows, 0), pool.born[rows]
        squares = self.archive.nearest(behaviour, born, self.k)
        distances = squares if self.distance == "squared" else np.sqrt(squares)
        novelty = np.zeros(len(pool))
        novelty[rows] = measured = distances.sum(0) / max(len(distances), 1)
        self.mean_novelty = float(measured.sum()) / max(len(rows), 1)
        new = np.flatnonzero(pool.new[rows])
        self.measured += len(new)
        if self.admission == "random":
            admitted = pool.rng.random(len(new)) < self.admission_rate
        else:
            admitted = self.schedule.admit(measured[new], born[new], pool.evaluations)
        self.archive.add(behaviour.take(new[admitted], 0))
        return novelty

    def restart_if_due(self, pool: Pool) -> Restart | None:
        """Once the patience is spent, forget the archive and ask for a fresh population."""
        if not 0 < pool.patience * PATIENCE_GROWTH**self.restarts <= self.measured:
            return None
        self.archive, self.measured, self.restarts = Archive(), 0, self.restarts + 1
        return Restart()

    def report(self) -> dict[str, Any]:
        report = {
            "novelty": self.mean_novelty,
            "archive": len(self.archive.points),
            "restarts": self.restarts,
        }
        if self.admission == "threshold":
            report["admission_threshold"] = self.schedule.threshold
        return report


@dataclass
class Novelty(NoveltyBased):
    """The score is the novelty. Fitness plays no part."""

    k: int = NoveltyBased.k
    distance: str = NoveltyBased.distance
    admission: str = NoveltyBased.admission

    def judge(self, pool: Pool) -> Verdict:
        return Verdict(self.novelty(pool), restart=self.restart_if_due(pool))
