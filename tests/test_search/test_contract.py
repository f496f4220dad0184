"""Every strategy on every engine, on an environment that is not a maze."""

import random

import numpy as np
import pytest
from helpers import SMALL_ENGINES, Walk, play

from search import ENGINES, STRATEGIES, Search


def test_the_suite_covers_every_engine():
    assert SMALL_ENGINES.keys() == ENGINES.keys()


@pytest.mark.parametrize("engine", SMALL_ENGINES.values(), ids=SMALL_ENGINES)
@pytest.mark.parametrize("kind", STRATEGIES.values(), ids=STRATEGIES)
def test_contract(kind, engine):
    strategy, outer_random = kind(), random.getstate()

    def search(**more):
        return Search(Walk(noise=0.05), strategy, engine=engine, seed=3, **more)

    whole = search().run(403)
    assert whole.evaluations == whole.history["evaluations"][-1] == 403
    assert len({len(column) for column in whole.history.values()}) == 1
    assert whole.history["best_fitness"] == sorted(whole.history["best_fitness"])
    env = Walk(noise=0.05)
    returns = [play(env, whole.champion.policy(env), seed)[0] for seed in range(50)]
    assert whole.fitness == pytest.approx(np.mean(returns), abs=0.02 + 6 * whole.fitness_error)

    # The same objects start afresh, and stopping anywhere, even in mid-batch, changes nothing.
    for budget in (5, 101, 250):
        assert search(out="run").run(budget).evaluations == budget
    assert search(out="run").run(403) == whole
    assert random.getstate() == outer_random
