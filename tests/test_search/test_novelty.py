import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from search import (
    MCNS,
    DominatedNovelty,
    LocalCompetition,
    Novelty,
    Pool,
    Search,
    SearchError,
    SteadyState,
)
from search.strategies.admission import ThresholdSchedule
from search.strategies.neighbours import share_below
from search.strategies.tree import grow_tree


def brute_force(behaviour, archive, k, metric):
    distances = cdist(behaviour, np.concatenate([behaviour, archive]), metric)
    others = np.sort(distances, 1)[:, 1 : k + 1]
    return others.mean(1) if others.size else np.zeros(len(behaviour))


@given(
    st.integers(0, 999), st.sampled_from([1, 2, 6, 40]), st.integers(1, 20), st.integers(1, 150),
    st.sampled_from(["euclidean", "squared"]), st.booleans(),
)  # fmt: skip
def test_novelty_agrees_with_brute_force_as_members_come_and_go(
    seed, dimensions, k, batch, distance, ties
):
    rng = np.random.default_rng(seed)
    strategy = Novelty(k, distance, admission_rate=0.6)
    behaviour, born = np.empty((0, dimensions)), np.empty(0, int)
    for turn in range(8):
        stay = rng.random(len(born)) < 0.7
        fresh = rng.normal(size=(batch, dimensions))
        behaviour = np.concatenate([behaviour[stay], fresh.round() if ties else fresh])
        born = np.r_[born[stay], turn * batch + 1 + np.arange(batch)]
        archive = np.reshape(strategy.archive.points, (-1, dimensions))
        pool = Pool.of(np.zeros(len(born)), behaviour, born=born, new=born > turn * batch, rng=rng)
        expected = brute_force(
            behaviour, archive, k, "sqeuclidean" if distance == "squared" else distance
        )
        np.testing.assert_allclose(strategy.judge(pool).score, expected, atol=1e-12)


@pytest.mark.parametrize("dimensions", [2, 6])
def test_novelty_agrees_with_brute_force_in_a_large_archive(dimensions):
    rng, strategy = np.random.default_rng(0), Novelty(15, "euclidean", admission_rate=1)
    for size in (3000, 3000, 20, 20):  # the last are far apart, so each has leaves of its own
        behaviour = rng.normal(size=(size, dimensions))
        archive = np.reshape(strategy.archive.points, (-1, dimensions))
        score = strategy.judge(Pool.of(np.zeros(size), behaviour)).score
    np.testing.assert_allclose(score, brute_force(behaviour, archive, 15, "euclidean"))


@given(st.integers(0, 999), st.integers(1, 100), st.integers(1, 20))
def test_share_below_agrees_with_brute_force(seed, count, k):
    rng = np.random.default_rng(seed)
    points, values = (
        rng.integers(0, 9, (count, 2)).astype(float),
        rng.integers(0, 4, count).astype(float),
    )
    squares = cdist(points, points, "sqeuclidean")
    reach = np.sort(squares)[:, : k + 1][:, -1:]
    near = (squares <= reach) & ~np.eye(count, dtype=bool)
    expected = (near & (values < values[:, None])).sum(1) / np.maximum(near.sum(1), 1)
    np.testing.assert_allclose(share_below(values, k, grow_tree(points)), expected)


@pytest.mark.parametrize("batch", [1, 64, 2500, 6000])
def test_the_threshold_follows_the_papers_schedule_at_any_batch_size(batch):
    novelty = np.zeros(12_000)
    novelty[2500:2504] = 2.9  # none in the first period: 2.85. Four in the second: unchanged.
    novelty[7495:7500] = 2.9  # five in the third: 3.42, from the very next evaluation
    novelty[7500] = 3.4  # so none in the fourth: 3.249
    schedule, born, passed = ThresholdSchedule(3.0), np.arange(1, 12_001), []
    for first in range(0, 12_000, batch):
        part = slice(first, first + batch)
        passed += born[part][schedule.admit(novelty[part], born[part], born[part][-1])].tolist()
    assert passed == [*range(2501, 2505), *range(7496, 7501)]
    assert schedule.threshold == pytest.approx(3 * 0.95 * 1.2 * 0.95)


def test_failures_count_toward_the_schedule_but_never_enter_the_archive():
    strategy = MCNS.paper()
    strategy.judge(Pool.of(np.zeros(2500), np.arange(2500) * 100, viable=np.zeros(2500, bool)))
    assert len(strategy.archive.points) == 0
    assert strategy._state.schedule.threshold == pytest.approx(2.85)


def test_successive_pools_with_the_same_identities_get_fresh_neighbours():
    strategy = Novelty(k=1, distance="euclidean", admission_rate=1)
    strategy.judge(Pool.of([0, 0], [0, 10]))
    strategy.judge(Pool.of([0, 0], [0, 10]))
    assert strategy.judge(Pool.of([0, 0], [100, 300])).score.tolist() == [90, 200]


@pytest.mark.parametrize("kind", [Novelty, MCNS, LocalCompetition, DominatedNovelty])
def test_a_distance_function_gives_what_the_built_in_one_does(kind):
    def run(distance):
        engine = SteadyState(population=16, batch=8)
        return Search("HardMaze-v0", kind(distance=distance), engine=engine, seed=0).run(200)

    assert run(math.dist).pool.born.tolist() == run("euclidean").pool.born.tolist()


def test_a_subclass_may_change_its_distance_between_judgements():
    class Fickle(Novelty):
        pass

    rng, strategy = np.random.default_rng(0), Fickle(k=3, admission_rate=1)
    strategy.judge(Pool.of(np.zeros(40), rng.normal(size=(40, 2))))
    behaviour, archive = rng.normal(size=(40, 2)), strategy.archive.points.copy()
    pool = Pool.of(np.zeros(40), behaviour, new=np.zeros(40, bool))
    expected = brute_force(behaviour, archive, 3, "euclidean")
    for strategy.distance in ("euclidean", math.dist, "euclidean"):
        np.testing.assert_allclose(strategy.judge(pool).score, expected)


def test_a_distance_function_decides_who_is_novel():
    on_a_clock = lambda a, b: min(abs(a[0] - b[0]), 12 - abs(a[0] - b[0]))  # noqa: E731
    verdict = Novelty(k=1, distance=on_a_clock).judge(Pool.of([0, 0, 0], [0, 5, 11]))
    assert verdict.score.tolist() == [1, 5, 1]
    with pytest.raises(SearchError, match="distance function"):
        Novelty(distance=lambda a, b: -1).judge(Pool.of([0, 0], [0, 1]))
