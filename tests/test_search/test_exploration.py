import itertools
import runpy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from helpers import Walk, evolved
from hypothesis import given
from hypothesis import strategies as st

from search import MCNS, Auto, Genome, Genomes, Novelty, Pool, Search, SearchError
from search.engines.proposers.gaussian import Plateau
from search.engines.proposers.model import STEP, TERMINAL, Model
from search.genomes.genes import Shape
from search.genomes.lookup import Lookup
from search.genomes.spaces import few_actions
from search.observations import VISITED, Tiling, is_noise, smooth_inputs, telling_units
from search.optimiser.portfolio import Success
from search.optimiser.schedule import Record, weights
from search.strategies.visits import Visits


class Lock(gym.Env):
    """Pays only for eight right choices in a row. A wrong one goes back to the start."""

    observation_space, action_space = spaces.Discrete(9), spaces.Discrete(3)
    code = (2, 0, 1, 1, 2, 0, 0, 1)

    def __init__(self, slip=0.0):
        self.slip = slip

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = self.time = 0
        return 0, {}

    def step(self, action):
        if self.np_random.random() >= self.slip:
            self.place = self.place + 1 if action == self.code[self.place] else 0
        self.time, won = self.time + 1, self.place == 8
        return self.place, float(won), won, self.time == 20, {"is_success": won}


class Dart(Walk):
    """Succeeds near (2, 1), from a start that varies."""

    def step(self, action):
        position, reward, ended, _, _ = super().step(action)
        return position, reward, ended, False, {"is_success": ended and reward > -0.3}


def lookup(centres, actions, space, **sampling):
    choices = few_actions(space)
    genes = Lookup(centres, np.ones(centres.shape[1]), choices).genes(actions, **sampling)
    genome = Genomes.of([genes], Shape(centres.shape[1], choices.shape[1], True))[0]
    env = gym.Env()
    env.observation_space = spaces.Box(-np.inf, np.inf, centres.shape[1:], np.float64)
    env.action_space = space
    return genome, env


@pytest.mark.parametrize(
    ("space", "actions"),
    [
        (spaces.Discrete(3, start=5), [5, 6, 7]),
        (spaces.Box(-2, 4, (2,)), [[-2, -2], [-2, 4], [4, -2], [4, 4]]),
        (spaces.MultiBinary(1), [[0], [1]]),
        (spaces.MultiDiscrete([2, 3]), list(itertools.product(range(2), range(3)))),
    ],
)
@given(seed=st.integers(0, 10**6))
def test_a_lookup_takes_the_action_of_the_nearest_centre(space, actions, seed):
    rng = np.random.default_rng(seed)
    centres, chosen = rng.normal(1000, 1, (7, 3)), rng.integers(len(actions), size=7)
    genome, env = lookup(centres, chosen, space)
    policy = genome.policy(env)
    for point in rng.normal(1000, 1, (5, 3)):
        nearest = np.linalg.norm(centres - point, axis=1).argmin()
        np.testing.assert_allclose(policy(point), actions[chosen[nearest]])


def test_too_many_actions_are_not_planned_with():
    assert few_actions(spaces.Box(-1, 1, (5,))).shape == (32, 5)
    for space in (spaces.Box(-1, 1, (6,)), spaces.Discrete(10**6), spaces.Discrete(1)):
        assert few_actions(space) is None


def test_sampled_actions_have_their_chance_and_repeat_when_loaded_or_exported():
    genome, env = lookup(np.zeros((1, 1)), np.array([0]), spaces.Discrete(4), chance=0.4, hold=2)
    genome.save("g.json")
    genome.export("policy.py", env)
    exported = runpy.run_path("policy.py")["Policy"]()
    first, *others = (
        np.array([policy(np.zeros(1)) for _ in range(4001)])
        for policy in (genome.policy(env), Genome.load("g.json").policy(env), exported)
    )
    assert all(np.array_equal(first, other) for other in others)
    assert np.bincount(first) / 4001 == pytest.approx([0.7, 0.1, 0.1, 0.1], abs=0.03)
    assert np.array_equal(first[1::2], first[2::2])
    with pytest.raises(SearchError, match="no noise nodes"):
        genome.to_neat()


def test_action_values_by_hand():
    steps = np.array([(0, 0, -1, 0), (0, 0, -1, 1), (1, 1, 10, TERMINAL)], STEP)
    values = Model.of(steps, np.arange(2), 2, 2).action_values(4.0, 1.0, np.zeros(2))
    # (10 + 4) / 2 = 7, and q = (-2 + 4 + 0.99 q + 0.99 * 7) / 3
    assert values == pytest.approx(np.array([[8.93 / 2.01, 4], [4, 7]]))


def episodes_with_odd_inputs():
    """A wave, noise, a constant, a one-hot blip, and a number that is fixed for the episode."""
    rng, time = np.random.default_rng(0), np.arange(200)
    return [
        np.column_stack(
            (np.sin(time / 9 + n), rng.random(200), 0 * time + 3, time == n, 0 * time + n / 7)
        )
        for n in range(8)
    ]


@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_which_inputs_tell(scale):
    episodes = [scale * episode for episode in episodes_with_odd_inputs()]
    assert is_noise(episodes).tolist() == [False, True, False, False, False]
    spread = np.std(np.arange(8) / 7)
    expected = [0.5**0.5, np.inf, np.inf, (199 / 200**2) ** 0.5, 20 * spread]
    assert telling_units(episodes) / scale == pytest.approx(expected, rel=0.03)


def test_cells_ignore_noise_and_units():
    episodes, rng = episodes_with_odd_inputs(), np.random.default_rng(1)
    assert smooth_inputs(episodes) == [0, 4]
    other = [episode * [2.0**30, 0, 1, 1, 2.0**-20] for episode in episodes]
    for episode in other:
        episode[:, 1] = rng.normal(size=200)
    first, second = (
        Tiling.fitted(each, np.random.default_rng(0)).cells(each) for each in (episodes, other)
    )
    assert np.array_equal(first, second) and len(np.unique(first)) > 50


def test_rarity_by_hand():
    visited = np.array([[1, 2, 2], [1, 3, 2]], np.int32)[..., None]
    pool = Pool.of([0, 0], [0, 0], info={VISITED: visited}, steps=np.array([30, 30]))
    # Cells 1, 2 and 3 have 2, 3 and 1 visits, first at steps 10, 20 and 20. To stay adds nothing.
    expected = [10 / 2 + 20 / 3, 10 / 2 + 20 + 20 / 3]
    assert Visits.blank().rarity(pool, np.arange(2)) == pytest.approx(expected)


def test_who_gets_the_steps():
    def shares(climbers_steps, noisy=False, batches=0):
        climber = Record(steps=climbers_steps, gained_at=100, batches=batches)
        return weights({"climb": climber, "plan": Record(), "explore": Record()}, "climb", noisy)

    assert shares(199) == {"climb": 1}
    assert shares(400) == shares(400, True, 300) == {"climb": 0.5, "plan": 1, "explore": 1}
    assert shares(400, True, 299) == {"climb": 4, "plan": 1, "explore": 1}


def test_a_polisher_sees_the_share_of_episodes_that_succeed():
    outcomes = []

    def solved(episode):
        outcomes.append(len(outcomes) % 4 == 0)
        return outcomes[-1]

    pool = Search(Walk(0.1), Novelty(), solved=solved, episodes=4, seed=0).run(20).pool
    assert pool.info["success_rate"].tolist() == [0.25] * 20 and not pool.solved.any()
    rates = {"success_rate": np.array([0.5, 0.25, 0, 0])}
    score = Success().judge(Pool.of([0, 1, 3, 2], np.zeros(4), info=rates)).score
    assert score.argsort().tolist() == [3, 2, 1, 0]


def test_a_collapse_is_a_loss_of_half_the_gain():
    for last, collapsed in ((6, False), (4, True)):
        plateau = Plateau(window=1)
        assert [plateau.stalled(score, 0) for score in (0, 10, last)] == [False, False, True]
        assert plateau.has_collapsed == collapsed


def test_a_search_opens_a_lock_that_chance_does_not():
    result = Search(Lock(0.1), seed=0).run(steps=20_000)
    assert result.solved and result.success_rate > 0.9 and result.engine == "planner"
    assert result.history["phase"][0] == "plan"
    again = Search(Lock(0.1), start_from=result.champion, seed=1).run(steps=20_000)
    assert again.solved


def test_while_reward_leads_somewhere_it_only_climbs():
    auto, climber = (
        Search("CartPole-v1", strategy, seed=1).run(steps=1500)
        for strategy in (None, Auto(phases=["climb"]))
    )
    assert set(auto.history["phase"]) == {"climb"} and auto.champion == climber.champion


def test_in_our_mazes_it_is_mcns():
    auto, mcns = (Search("HardMazeOpen-v0", s, seed=3).run(1000) for s in (None, MCNS()))
    assert auto.champion == mcns.champion and auto.history["archive"] == mcns.history["archive"]


def test_a_lucky_success_is_polished():
    polished, plain = (
        Search(Dart(1.5), Novelty(polish=polish), seed=1).run(3000) for polish in (True, False)
    )
    assert polished.solved and "polish" in polished.history["phase"] and not plain.solved


@pytest.mark.parametrize(
    ("env", "strategy", "phases"),
    [(Lock(0.7), None, "climb explore plan"), (Dart(1.5), Novelty(), "explore polish")],
)
def test_stopping_in_any_phase_changes_nothing(env, strategy, phases, monkeypatch):
    monkeypatch.setattr("search.optimiser.portfolio.PLANNERS_START", 100)
    monkeypatch.setattr("search.optimiser.portfolio.TABULAR_WEIGHT", 1)
    whole = Search(env, strategy, seed=1, record=True).run(500, False)
    assert sorted(set(whole.history["phase"])) == phases.split()
    for evaluations in (*range(1, 500, 97), 500):
        parts = Search(env, strategy, seed=1, record=True, out="run").run(evaluations, False)
    assert parts.champion == whole.champion and parts.history == whole.history
    assert parts.individuals["born"].tolist() == whole.individuals["born"].tolist()


def test_the_backends_agree_on_a_search_without_a_behaviour():
    def search(backend):
        options = {"behaviour": "observations", "backend": backend, "seed": 0}
        return Search(gym.make("HardMaze-v0", max_steps=30), Novelty(), **options).run(150)

    compiled, stepped = search("compiled").pool, search("gymnasium").pool
    assert np.array_equal(compiled.info[VISITED], stepped.info[VISITED])
    assert np.array_equal(compiled.score, stepped.score) and compiled.score.all()


@pytest.mark.parametrize("backend", ["compiled", "gymnasium"])
def test_recorded_actions_and_rewards_are_the_episodes_own(backend):
    env, recorded = gym.make("HardMaze-v0", max_steps=25), []
    sampler = Search(env, Auto(phases=["plan"]), seed=0).run(8).pool.genomes[0]
    for genomes in (evolved("HardMaze-v0")[:1], Genomes.of([sampler.genes], sampler.shape)):
        search = Search(
            env, behaviour=lambda e: recorded.append((e.actions, e.rewards)) or 0, backend=backend
        )
        search._setup.evaluator.backend.run(genomes, [0])
        policy, (observation, _) = genomes[0].policy(env), env.reset(seed=0)
        for action, reward in zip(*recorded[-1], strict=True):
            assert action == pytest.approx(policy(observation), abs=1e-6)
            observation, given, *_ = env.step(action)
            assert reward == pytest.approx(given, abs=1e-6)
        assert len(recorded[-1][0]) == 25


def test_impossible_phases_are_refused():
    with pytest.raises(SearchError, match="one or more"):
        Auto(phases=[])
    with pytest.raises(SearchError, match="few actions"):
        Search(Walk(), Auto(phases=["plan"]), fitness=lambda episode: 0).run(1)
