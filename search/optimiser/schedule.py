"""Which phase of a search gets the next batch: mostly the best, for as long as it gains."""

import math
from collections.abc import Mapping

import numpy as np

from search.parts import State

CLIMB, PLAN, EXPLORE, POLISH = "climb", "plan", "explore", "polish"
GAIN = 0.03  # of all that a phase has gained, for a rise to count
RECENT = 0.3  # the weight of a Gaussian's latest batch in its running means
GRACE = 4  # batches after its first that a Gaussian gets to show a gain
PATIENCE = 2  # a phase has stalled at so many times the steps of its last gain
LEADER, LEAST = 4.0, 0.05  # weights: a leader's as it stalls, and the least of any phase
FEWEST_BATCHES = {CLIMB: 300, POLISH: 100}  # before it fades under noise, or takes newer finds
PLANNERS_TRIAL = 40_000  # steps, after which it must lead or fade, unless all is flat


class Record(State):
    """What one phase has had and done."""

    steps: float = 0.0
    batches: int = 0
    clock: float = 0.0
    """Its steps, each divided by its weight at the time. The phase with the least is next."""
    level: float | None = None
    """The fitness that its best guess may be expected to have."""
    first: float = 0.0
    best: float = -math.inf
    """Its first level, and the last that was a gain."""
    success: float = 0.0
    best_success: float = 0.0
    """Likewise, the share of its episodes that seem to solve the task."""
    gained_at: float = 0.0
    """Its steps at its last gain in either; 0 if all its scores have been equal."""

    def note(self, steps: float, level: float | None, scores_differ: bool = False) -> None:
        self.steps, self.batches = self.steps + steps, self.batches + 1
        if level is None:
            return
        if self.level is None:
            self.first = self.best = level
        if scores_differ and not self.gained_at:
            self.gained_at = self.steps + GRACE * steps / PATIENCE
        if level - self.best > GAIN * (level - self.first) + 1e-9 * abs(level):
            self.best, self.gained_at = level, max(self.gained_at, self.steps)
        self.level = level

    def note_batch(self, steps: float, fitness: np.ndarray, solved: np.ndarray) -> None:
        """A Gaussian's. Its mean network does about as well as the better half of its samples."""
        better = float(np.sort(fitness)[len(fitness) // 2 :].mean())
        level = better if self.level is None else self.level + RECENT * (better - self.level)
        self.note(steps, level, scores_differ=bool(np.ptp(fitness)))
        self.success += RECENT * (float(solved.mean()) - self.success)
        if self.success > self.best_success + GAIN:
            self.best_success, self.gained_at = self.success, max(self.gained_at, self.steps)

    @property
    def wait(self) -> float:
        """Its steps, as a multiple of those at which it stalls. Under 1, it is gaining."""
        return self.steps / (PATIENCE * self.gained_at) if self.gained_at else math.inf


def leader(records: Mapping[str, Record]) -> str | None:
    """The phase with the highest level."""
    levels = {name: record.level for name, record in records.items() if record.level is not None}
    return max(levels, key=levels.__getitem__, default=None)


def weights(records: Mapping[str, Record], lead: str | None, noisy: bool) -> dict[str, float]:
    """How many steps each phase should get for each of another's.

    While the leader gains, only it and a climber that gains get any. Once it stalls, the others
    begin, and the weight of each falls as the cube of its wait. Under noise a Gaussian often gains
    again after a long pause, so its weight holds for its first batches.
    """
    gaining = {name for name, record in records.items() if record.wait < 1}
    if lead in gaining:
        return {name: 1.0 for name in records if name in gaining and name in (lead, CLIMB)}
    has_slope = any(record.gained_at for record in records.values())
    shares = dict.fromkeys(records, 1.0)
    for name, record in records.items():
        if name == PLAN != lead and has_slope:
            shares[name] = min(PLANNERS_TRIAL / max(record.steps, 1), 1) ** 2
        elif record.gained_at and noisy and record.batches < FEWEST_BATCHES.get(name, 0):
            shares[name] = LEADER if name in (lead, CLIMB) else 1
        elif record.gained_at:
            shares[name] = (LEADER if name == lead else 1) / max(record.wait, 1) ** 3
    return {name: max(share, LEAST) for name, share in shares.items()}
