"""When a search ends."""

from typing import Annotated, NamedTuple

import msgspec

from search.errors import SearchError, check_count
from search.parts import checked

Seconds = Annotated[float, msgspec.Meta(gt=0, le=1e12)]


class Spent(NamedTuple):
    evaluations: int
    steps: int
    seconds: float


class Budget(msgspec.Struct, frozen=True):
    """Totals, those of earlier calls included. A search ends at the first that is spent."""

    evaluations: int | None = None
    steps: int | None = None
    seconds: float | None = None
    stop_when_solved: bool = True

    @classmethod
    def of(
        cls,
        evaluations: int | None = None,
        steps: int | None = None,
        seconds: float | None = None,
        stop_when_solved: bool = True,
    ) -> Budget:
        """From a user's arguments."""
        if evaluations is None and steps is None and seconds is None:
            raise SearchError("give the search a budget: evaluations, steps or seconds")
        return cls(
            _count("evaluations", evaluations),
            _count("steps", steps),
            None if seconds is None else checked("the budget of seconds", seconds, Seconds),
            bool(stop_when_solved),
        )

    def share(self, spent: Spent) -> float:
        """How much of the nearest limit has been spent, from 0 to 1."""
        limits = self.evaluations, self.steps, self.seconds
        shares = (used / limit for used, limit in zip(spent, limits, strict=True) if limit)
        return min(max(shares, default=0.0), 1)

    def allows(self, spent: Spent) -> bool:
        return (
            (self.evaluations is None or spent.evaluations < self.evaluations)
            and (self.steps is None or spent.steps < self.steps)
            and (self.seconds is None or spent.seconds < self.seconds)
        )


def _count(name: str, value: float | None) -> int | None:
    if isinstance(value, float) and value.is_integer():  # as 1e6 is
        value = int(value)
    return None if value is None else check_count(f"the budget of {name}", value, 1)
