"""A result says what is true, and the environment is read as it meant."""

import itertools
import os
import signal
import types

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces, wrappers
from helpers import Walk

from search import MCNS, Fitness, Novelty, Search, SearchError, SteadyState, Verdict
from search.runs import loop

SMALL = SteadyState(population=16, batch=8)


class Counted(gym.Wrapper):
    steps = 0

    def step(self, action):
        self.steps += 1
        return self.env.step(action)


class Impatient(Counted):
    def step(self, action):
        *rest, _, info = super().step(action)
        return *rest, self.steps % 20 == 0, info

    def reset(self, **arguments):
        self.steps = 0
        return self.env.reset(**arguments)


@pytest.mark.parametrize(
    "make",
    [
        lambda: wrappers.TransformReward(gym.make("MountainCar-v0"), lambda r: r / 100),
        lambda: Impatient(gym.make("MountainCar-v0")),
        lambda: gym.make("FrozenLake-v1", reward_schedule=(1, 1, 1)),
    ],
    ids=["rewards", "own time limit", "reward keyword"],
)
def test_the_threshold_is_for_plain_rewards_over_the_registered_limit(make):
    result = Search(make(), Fitness(), engine=SMALL, seed=0).run(4)
    assert (result.solved, result.success_rate) == (False, 0)


class Unlucky(Walk):
    """Fails in the survey's three episodes and the first eight evaluations, and never later."""

    episodes = 0

    def reset(self, **arguments):
        self.episodes += 1
        return super().reset(**arguments)

    def step(self, action):
        *rest, _ = super().step(action)
        return *rest, {"is_success": self.episodes > 11}


def test_a_champion_that_always_succeeds_has_solved():
    result = Search(Unlucky(0.1), Fitness(), engine=SMALL, seed=0).run(8)
    assert (result.success_rate, result.solved) == (1, True)


@pytest.mark.parametrize("strategy", [Novelty(), Fitness()])
@pytest.mark.parametrize("seed", range(3))
def test_in_a_deterministic_task_nobody_beats_the_champion(strategy, seed):
    result = Search(Walk(), strategy, seed=seed, record=True).run(700)
    assert result.fitness == result.individuals["fitness"].max()
    assert result.fitness_error == 0


def test_a_stop_in_the_solving_batch_changes_nothing():
    for seed in range(3):
        whole = Search("MediumMaze-v0", Novelty(), seed=seed).run(100_000)
        search = Search("MediumMaze-v0", Novelty(), seed=seed)
        assert search.run(whole.solved_at).solved
        assert search.run(100_000) == whole


def test_the_history_counts_every_step_and_every_failure():
    env = Counted(Walk(noise=0.5))
    engine = SteadyState(population=16, retest=0)
    result = Search(env, MCNS(), engine=engine, record=True, seed=0).run(480)
    history = result.history
    assert history["steps"][-1] == result.steps == env.steps > 4 * 480
    assert (np.array(history["mean_fitness"]) <= history["best_fitness"]).all()
    assert history["best_fitness"][-1] == result.individuals["fitness"].max()
    assert history["viable"] == result.individuals["viable"].reshape(-1, 16).mean(1).tolist()
    assert min(history["viable"]) < 1


@pytest.mark.parametrize("workers", [1, 2])
def test_a_budget_of_steps(workers, quick_workers):
    def search(**more):
        return Search(Walk(0.1), Fitness(), engine=SMALL, seed=0, **more)

    stopped = search(workers=workers)
    stopped.run(steps=333)
    assert stopped.spent.steps >= 333
    assert stopped.run(steps=1500) == search().run(10**6, steps=1500)
    assert search().run(stopped.spent.evaluations - 1, steps=1500).evaluations < 375
    assert search().run(20, steps=1500).evaluations == 20


def test_a_budget_of_seconds_and_a_signal_both_cut_a_long_batch(monkeypatch):
    env = Counted(Walk())
    clock = types.SimpleNamespace(perf_counter=lambda: env.steps / 400)  # 100 episodes a second
    monkeypatch.setattr(loop, "time", clock)
    engine = SteadyState(population=5000)
    assert Search(env, Fitness(), engine=engine).run(seconds=1.2).evaluations in (120, 121)

    episodes = itertools.count()

    def interrupt(episode):
        if next(episodes) == 500:
            os.kill(os.getpid(), signal.SIGINT)
        return episode.observation

    env.steps, search = 0, Search(env, Fitness(), engine=engine, behaviour=interrupt)
    with pytest.raises(KeyboardInterrupt):
        search.run(5000)
    assert search.spent.evaluations < 600


@pytest.mark.parametrize("budget", [{}, {"steps": 0}, {"seconds": -1}, {"seconds": np.nan}])
def test_bad_budgets(budget):
    with pytest.raises(SearchError, match="budget"):
        Search(Walk(), Fitness()).run(**budget)


def test_a_fitness_of_ones_own():
    result = Search(Walk(), Fitness(), fitness=lambda e: -e.observation[0], seed=0).run(1000)
    assert result.fitness == pytest.approx(4, abs=0.1)  # four steps to the left


class Nested(Walk):
    observation_space = spaces.Dict({"at": spaces.Tuple([Walk.observation_space])})

    def __init__(self, reuses):
        super().__init__()
        self.reuses, self.at = reuses, np.zeros(2)

    def _see(self, position):
        self.at = self.at if self.reuses else np.zeros(2)
        self.at[:] = position
        return {"at": (self.at,)}

    def reset(self, **arguments):
        return self._see(super().reset(**arguments)[0]), {}

    def step(self, action):
        position, *rest, _ = super().step(action)
        return self._see(position), *rest, {"deep": {"er": [self.at]}}


@pytest.mark.parametrize(
    "behaviour",
    [None, lambda e: e.observations[2]["at"][0], lambda e: e.info["deep"]["er"][0]],
    ids=["final", "midway", "info"],
)
def test_arrays_that_an_environment_reuses(behaviour):
    fresh, reused = (
        Search(Nested(reuses), Novelty(), engine=SMALL, behaviour=behaviour, seed=0).run(40).pool
        for reuses in (False, True)
    )
    assert len(np.unique(reused.behaviour, axis=0)) > 8
    assert np.array_equal(fresh.behaviour, reused.behaviour)


class American(Walk):
    def step(self, action):
        position, *rest, _ = super().step(action)
        return position, *rest, {"behavior": [7, position[0]], "success": position[0] > 1}


def test_the_common_spellings():
    result = Search(American(), Novelty(), engine=SMALL, seed=0).run(500)
    assert result.solved
    assert (result.pool.behaviour[:, 0] == 7).all()


@pytest.mark.parametrize("reading", [np.nan, np.inf])
@pytest.mark.parametrize("where", [-9, 2.7])  # at once, or only for a robot that gets far
def test_an_observation_that_is_not_finite(reading, where):
    env = wrappers.TransformObservation(
        Walk(), lambda seen: np.array([seen[0], reading if seen[0] > where else 0]), None
    )
    with pytest.raises(SearchError, match=f"input 1 .* is {reading}"):
        rightward = lambda episode: episode.observation[0]  # noqa: E731
        Search(env, Fitness(), fitness=rightward, behaviour=rightward, seed=0).run(3000)


@pytest.mark.parametrize(
    ("space", "message"),
    [
        (spaces.Dict({"mission": gym.Space()}), "no flat form"),
        (spaces.Dict({"view": spaces.Box(0, 255, (96, 96, 3), np.uint8)}), "ResizeObservation"),
    ],
)
def test_an_observation_that_cannot_be_used(space, message):
    (env := Walk()).observation_space = space
    with pytest.raises(SearchError, match=message):
        Search(env, Fitness())


@pytest.mark.parametrize(
    ("method", "old", "message"),
    [
        ("step", lambda action: (np.zeros(2), 0, True, {}), "step must return"),
        ("step", lambda action: (np.zeros(2), 0, True, False, None), "step must return"),
        ("step", lambda action: (np.zeros(2), np.ones(1), True, False, {}), "plain number"),
        ("reset", lambda seed: np.zeros(2), "reset must return"),
        ("reset", lambda: np.zeros(2), "must take seed"),
    ],
)
def test_an_environment_for_the_old_gym_is_told_so(method, old, message):
    setattr(env := Walk(), method, old)
    with pytest.raises(SearchError, match=message):
        Search(env, Fitness()).run(1e3)


def test_a_strategy_that_writes_to_its_pool_changes_no_record():
    class Shifting:
        def judge(self, pool):
            pool.fitness -= pool.fitness.min()
            return Verdict(pool.fitness)

    result = Search(Walk(), Shifting(), engine=SMALL, seed=0, record=True).run(100)
    assert result.fitness == result.individuals["fitness"].max() == result.pool.fitness.max() < 0
