"""Each strategy on a population small enough to work out by hand."""

import numpy as np
import pytest
from helpers import SMALL_ENGINES, Walk, evolved
from hypothesis import given
from hypothesis import strategies as st

from search import (
    MCNS,
    Blend,
    DominatedNovelty,
    Fitness,
    Generational,
    LocalCompetition,
    MultiObjective,
    Noveleat,
    Novelty,
    Pool,
    ProgressiveMCNS,
    RandomSearch,
    Search,
    SearchError,
    SteadyState,
)  # fmt: skip
from search.pool import Facts
from search.strategies.pareto import pareto_score

FITNESS, BEHAVIOUR = [4, 0, 2, 1], [0, 1, 3, 7]
PLAIN = {"distance": "euclidean", "admission_rate": 0}
NOVELTY = [2, 1.5, 2.5, 5]  # with k = 2


def pool(**fields):
    return Pool.of(FITNESS, BEHAVIOUR, **fields)


def test_fitness_and_novelty():
    assert Fitness().judge(pool()).score.tolist() == FITNESS
    assert Novelty(k=2, **PLAIN).judge(pool()).score.tolist() == NOVELTY
    assert Novelty(2, "squared").judge(pool()).score.tolist() == [5, 2.5, 6.5, 26]


def test_mcns_ignores_failures():
    strategy = MCNS(k=15, distance="euclidean", admission_rate=1)
    verdict = strategy.judge(pool(viable=np.array([True, False, True, True])))
    assert verdict.score.tolist() == [5, 0, 3.5, 5.5]
    assert verdict.viable.tolist() == [True, False, True, True]
    assert strategy.archive.points.ravel().tolist() == [0, 3, 7]


def test_blend():
    expected = 0.75 * np.array([1, 0, 0.5, 0.25]) + 0.25 * np.array([1 / 7, 0, 2 / 7, 1])
    assert Blend(0.25, k=2, **PLAIN).judge(pool()).score == pytest.approx(expected)
    assert Blend(0).judge(Pool.of([3, 3], [0, 1])).score.tolist() == [0, 0]


def test_progressive_mcns_raises_its_bar_once_a_turnover():
    strategy = ProgressiveMCNS(k=2, **PLAIN)
    bars = []
    for evaluations in (4, 7, 16):
        verdict = strategy.judge(pool(evaluations=evaluations))
        bars.append(strategy._state.bar)
    assert bars == pytest.approx([0.375, 0.375, 1.5 * (1 - 0.75**4)])  # toward the median, 1.5
    assert verdict.viable.tolist() == [True, False, True, False]
    assert verdict.score.tolist() == [3, 0, 3, 0]


def test_multi_objective():
    assert MultiObjective(k=2, **PLAIN).judge(pool()).score.tolist() == pytest.approx(
        [1, 0.5, 1 / 1.1, 1]
    )


def test_local_competition():
    # Of their two nearest they beat 1, 0, 2 and 0, so the third dominates the first.
    verdict = LocalCompetition(k=2, **PLAIN).judge(Pool.of([4, 1, 5, 0], BEHAVIOUR))
    assert verdict.score.tolist() == [1 / 2, 1 / 3, 1, 1]


def test_random_search_draws_from_the_pools_generator():
    assert (
        RandomSearch().judge(pool()).score.tolist() == np.random.default_rng(0).random(4).tolist()
    )


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1, max_size=30))
def test_pareto_ranks_agree_with_peeling_fronts(points):
    left, rank, front = set(points), {}, 0
    while left:
        best = {p for p in left if not any(q != p and q[0] >= p[0] and q[1] >= p[1] for q in left)}
        rank |= dict.fromkeys(best, front)
        left, front = left - best, front + 1
    first, second = np.array(points, float).T.copy()
    assert np.floor(1 / pareto_score(first, second) + 1e-9).tolist() == [
        1 + rank[p] for p in points
    ]


def test_noveleat_fills_its_buffer_then_switches():
    genomes = evolved("HardMaze-v0")[:4]
    strategy = Noveleat(threshold=2, buffer_size=3, k=2, **PLAIN)
    first = strategy.judge(pool(genomes=genomes))
    assert (first.score.tolist(), first.restart) == (NOVELTY, None)
    second = strategy.judge(pool(genomes=genomes, born=np.arange(5, 9)))
    assert list(second.restart.genomes) == [genomes[0], genomes[2], genomes[0]]
    assert strategy._state.switched_at == 5
    strategy._state.archive = None  # novelty can no longer be computed
    assert strategy.judge(pool()).score.tolist() == FITNESS


@pytest.mark.parametrize(
    ("facts", "evaluations", "bar"),
    [(Facts(100, 50), 4, 50), (Facts(11.5), 4, 7.5), (Facts(), 4, None), (Facts(), 20, 2)],
)
def test_noveleats_default_threshold(facts, evaluations, bar):
    strategy = Noveleat(buffer_size=2)
    strategy.judge(pool(facts=facts, evaluations=evaluations, genomes=evolved("HardMaze-v0")[:4]))
    assert strategy._state.bar == pytest.approx(bar)


@pytest.mark.parametrize("engine", ["steady-state", "neat-python"])
def test_at_the_switch_the_population_is_made_anew(engine):
    search = Search(Walk(), Noveleat(threshold=-1), engine=SMALL_ENGINES[engine], seed=0)
    steps = search.steps(5000, stop_when_solved=False)
    switch = next(s for s in steps if search.strategy._state.switched_at)
    if isinstance(search.engine, Generational):
        old = {kind.created for kind in search.engine.proposer.live.species.species.values()}
        assert old == {search.engine.proposer.live.generation}
    elif isinstance(search.engine, SteadyState):
        assert search.engine.report()["species"] == 0
    after = next(steps)
    assert after.pool.born.min() > switch.evaluations
    assert list(after.genomes[:5]) == list(search.strategy._state.buffer)
    assert len(after.archive) == len(switch.archive)
    result = search.run(after.evaluations + 100)
    assert result.details["switched_at"] <= switch.evaluations
    assert result.history["switched"][-1]


def test_an_unreachable_threshold_never_switches():
    result = Search(Walk(), Noveleat(threshold=1), seed=0).run(400)
    assert (result.details["switched"], result.details["switched_at"]) == (False, None)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Novelty(k=0),
        lambda: MCNS(distance="far"),
        lambda: Blend(rho=2),
        lambda: Noveleat(buffer_size=0),
    ],
)
def test_bad_settings(make):
    with pytest.raises(SearchError):
        make()


def test_dominated_novelty():
    # The fitter ones are: none; at 1, 2 and 6; at 3; at 4 and 7.
    assert DominatedNovelty(k=2).judge(pool()).score.tolist() == [12, 1.5, 3, 5.5]


def test_dominated_novelty_scores_ties_by_their_distances():
    tied = Pool.of([1, 1, 1, 1], [0, 0, 3, 7])
    assert DominatedNovelty(k=1).judge(tied).score.tolist() == [0, 0, 3, 9]


def test_settings_are_frozen_but_a_users_subclass_is_not():
    with pytest.raises(SearchError, match="k is frozen"):
        Novelty().k = 3

    class Annealed(Novelty):
        pass

    (strategy := Annealed()).k = 3
    assert strategy.k == 3
