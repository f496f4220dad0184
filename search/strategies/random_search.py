"""The control in Lehman and Stanley (2011)."""

from dataclasses import dataclass

from search.pool import Pool, Verdict


@dataclass
class RandomSearch:
    """The score is drawn at random, afresh at every judgement."""

    def judge(self, pool: Pool) -> Verdict:
        return Verdict(pool.rng.random(len(pool)))
