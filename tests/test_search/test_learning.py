"""The evolution strategy, input scaling, the choice of engine, and the referee under noise."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box
from gymnasium.wrappers import TransformObservation
from helpers import Walk, evolved, play
from hypothesis import given, settings
from hypothesis import strategies as st

from search import (
    MCNS,
    EvolutionStrategy,
    Fitness,
    MapElites,
    Noveleat,
    Novelty,
    Optimiser,
    Search,
    SearchError,
    SteadyState,
)
from search.engines.proposers.distribution import Distribution
from search.engines.proposers.gaussian import Plateau, shares, without_wages
from search.genomes.batch import Genomes
from search.genomes.functions import ABS, TANH

EVERYONE = np.ones(4, bool)


def cart_pole(change=lambda observation: observation):
    size = len(change(np.zeros(4)))
    space = Box(-np.inf, np.inf, (size,), np.float64)
    return TransformObservation(gym.make("CartPole-v1"), lambda o: change(o.astype(float)), space)


def unconfirmed(env, seed=0, **more):
    return Search(env, Fitness(), solved=lambda _: False, seed=seed, **more)


class Lottery(Walk):
    """Every episode adds luck of its own, which no seed shares out fairly."""

    def step(self, action):
        observation, reward, ended, _, info = super().step(action)
        luck = np.random.default_rng([self.np_random.integers(2**31), *action.view(np.uint32)])
        return observation, reward + ended * luck.normal(), ended, False, info


def test_shares_go_to_the_better_half_by_their_lead():
    # The leads over the lower median, 2, are 1 and 4, and their powers of 1.5 are 1 and 8.
    assert shares(np.array([3.0, 0, 6, 2]), EVERYONE) == pytest.approx([1 / 9, 0, 8 / 9, 0])
    assert shares(np.array([5.0, 5, 5, 1]), EVERYONE) == pytest.approx([1 / 3] * 3 + [0])
    assert shares(np.full(4, -200.0), EVERYONE) is None


@given(st.lists(st.tuples(st.floats(-1e9, 1e9), st.booleans()), min_size=2, max_size=12))
def test_a_failure_never_has_a_share(members):
    score, viable = map(np.array, zip(*members, (0.0, True), strict=True))
    pull = shares(score, viable)
    assert viable.all() if pull is None else pull[viable].sum() == pytest.approx(1)


def test_wages_favour_the_mover_and_change_nothing_where_only_lasting_counts():
    steps = np.array([1000.0, 400, 100, 50])
    standing, moving = without_wages(np.array([1000.0, 800, 100, 50]), steps, 0.75)[:2]
    assert moving > standing
    assert shares(without_wages(steps, steps, 0.75), EVERYONE) == pytest.approx(
        shares(steps, EVERYONE)
    )
    costs = np.array([-1.0, -4, -5, -9])
    assert (without_wages(costs, steps, 0.75) == costs).all()


def test_a_plateau_is_a_window_that_sets_no_record():
    plateau = Plateau(2)
    stalls = [plateau.stalled(score, 0) for score in (0, 2, 4, 6, 3, 6, 4, 6, 0, 12)]
    assert np.flatnonzero(stalls).tolist() == [5, 7]


@settings(max_examples=20, deadline=None)
@given(st.integers(0, 199))
def test_growth_changes_nothing_at_first(row):
    genome, rng = evolved("MediumMaze-v0")[row], np.random.default_rng(row)
    distribution = Distribution.around(genome.genes, genome.shape)
    grown = distribution.grown([TANH, ABS], genome.shape, rng).grown([ABS], genome.shape, rng)
    before, after = (
        each.network() for each in (genome, Genomes.of([grown.genes], genome.shape)[0])
    )
    assert grown.hidden(genome.shape) == distribution.hidden(genome.shape) + 3
    for inputs in rng.random((5, genome.shape.inputs)):
        assert after(inputs) == pytest.approx(before(inputs))


def test_it_starts_minimal_and_grows_to_solve_exclusive_or():
    def fitness(genome):
        error = 0.0
        for *inputs, wanted in ((0, 0, 0), (0, 1, 1), (1, 0, 1), (1, 1, 0)):
            network = genome.network()
            network(inputs)  # a hidden node is a step late
            error += (network(inputs)[0] - wanted) ** 2
        return -error

    optimiser = Optimiser(2, 1, Fitness(), EvolutionStrategy(), seed=0)
    assert {len(genome.nodes) for genome in optimiser.ask()} == {1}
    while optimiser.best_fitness < -0.2 and optimiser.evaluations < 3000:
        optimiser.tell([fitness(genome) for genome in optimiser.ask()])
    assert optimiser.best_fitness >= -0.2
    assert any(link["source"] == link["target"] for link in optimiser.best.links)


def test_cart_pole_is_learned_alike_in_any_units():
    def odd_units(observation):
        return observation * [1000, 0.001, 30, 0.05] + [-5000, 7, 100, 0.3]

    plain, odd = (unconfirmed(env).run(steps=6000) for env in (cart_pole(), cart_pole(odd_units)))
    assert plain.history["mean_fitness"] == odd.history["mean_fitness"]
    env = cart_pole(odd_units)
    assert np.mean([play(env, odd.champion.policy(env), seed)[0] for seed in range(5)]) > 475


def test_a_reward_that_luck_often_hides_gets_more_episodes():
    search = unconfirmed("FrozenLake-v1")
    assert search.engine.proposer.repeats == 1
    search.run(steps=20_000)
    assert search.engine.proposer.repeats > 2


@pytest.mark.parametrize(
    ("env", "strategy", "engine"),
    [
        (Walk, Fitness(), "evolution-strategy"),
        ("LightEating-v0", Noveleat(), "evolution-strategy"),
        ("LightEating-v0", Novelty(), "steady-state"),
        ("MediumMaze-v0", Fitness(), "steady-state"),
    ],
)
def test_the_engine_is_picked_to_suit(env, strategy, engine):
    assert Search(env, strategy, seed=0).run(10).engine == engine


def test_a_full_grown_run_resumes_exactly():
    def search(**more):
        engine = EvolutionStrategy(window=1, hidden=3, population=16)
        return Search("LightEating-v0", Fitness(), engine=engine, seed=1, **more)

    unbroken = search()
    whole = unbroken.run(2500)
    assert unbroken.engine.proposer.repeats > 1 and len(whole.champion.nodes) == 2 + 3
    assert search(out="run").run(2201).evaluations == 2201
    assert search(out="run", workers=2).run(2500) == whole


def test_it_goes_on_from_the_best_of_its_seeds():
    good = Search(Walk(), Fitness(), engine=SteadyState(), seed=0).run(1500)
    poor = Search(Walk(), Fitness(), seed=0).run(1).champion
    result = Search(Walk(), Fitness(), start_from=[poor, good.champion], seed=1, record=True).run(
        40
    )
    assert result.individuals["fitness"][1] == good.fitness <= result.fitness
    assert result.individuals["parent"][2] == 2


def test_the_mean_moves_to_where_the_criterion_holds():
    strategy = MCNS(lambda episode: episode.observation[1] < -1)
    viable = Search(Walk(), strategy, engine=EvolutionStrategy(), seed=0).run(300).history["viable"]
    assert viable[0] < 0.5 < np.mean(viable[-15:])


@pytest.mark.parametrize(
    "engine", [EvolutionStrategy(), SteadyState()], ids=["distribution", "population"]
)
def test_choosing_the_champion_takes_under_a_tenth_of_the_steps(engine):
    result = unconfirmed(Lottery(noise=0.1), engine=engine, record=True).run(steps=12_000)
    searched = 4 * len(result.individuals["born"])
    assert 0.9 * result.history["steps"][-1] < searched < result.history["steps"][-1]
    assert result.fitness > -1  # standing still scores -2.2


@pytest.mark.parametrize("kind", [SteadyState, MapElites])
def test_luck_does_not_linger(kind):
    def flattery(**settings):
        """By how much the best members' recorded fitness exceeds their true one."""
        search = Search(Lottery(noise=0.01), Fitness(), engine=kind(**settings), seed=0)
        pool, env = search.run(4000).pool, Walk()
        best = pool.fitness.argsort()[-10:].tolist()
        return np.mean([pool.fitness[i] - play(env, pool.genomes[i].policy(env))[0] for i in best])

    assert flattery() < 0.7 * flattery(retest=0)


@pytest.mark.parametrize("wrong", [{"population": 7}, {"step": 0}, {"wages": 1}, {"hidden": -1}])
def test_bad_settings_are_refused(wrong):
    with pytest.raises(SearchError, match=next(iter(wrong))):
        EvolutionStrategy(**wrong)
