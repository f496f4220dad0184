"""The strategy that needs no choice."""

from typing import Any, Literal

from search.errors import SearchError
from search.parts import settings
from search.pool import Pool, Verdict
from search.strategies.novelty import NoveltyBased

Phase = Literal["climb", "plan", "explore"]


@settings
class Auto(NoveltyBased):
    """Climbs where reward leads somewhere, and explores where it is flat or has led to a dead end.

    A search gives its steps in turn to up to four phases, and most of them to the one that gains:

    - "climb" is `Fitness()` on an `EvolutionStrategy`;
    - "plan" learns a model of the task from its episodes, if the actions are few, and plans in it;
    - "explore" is novelty among the viable, with the task's own behaviour and criterion if it has
      them. In our mazes without noise it is the only phase, and is then `MCNS()`;
    - "polish" makes the explorer's lucky successes reliable.

    Attributes:
        phases: those that it may use. The setting `polish` decides the fourth.
    """

    phases: tuple[Phase, ...] = ("climb", "plan", "explore")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.phases:
            raise SearchError('phases must name one or more of "climb", "plan" and "explore"')

    def judge(self, pool: Pool) -> Verdict:
        return Verdict(self.novelty(pool, among=pool.viable), pool.viable)

    def report(self) -> dict[str, Any]:
        return {"phase": "explore", **super().report()}
