"""Whatever is resumed, replayed or copied to a worker is the same task, or is refused by name."""

import dataclasses
import gc
import shutil

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.envs.registration import WrapperSpec
from gymnasium.utils import EzPickle
from helpers import SMALL_ENGINES, Walk, play
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mazenav_gym import Maze
from search import STRATEGIES, Fitness, Genome, Search, SearchError, SteadyState, compare, resume
from search.environments.environment import remake

SMALL = SteadyState(population=8, batch=4)
pytestmark = pytest.mark.usefixtures("few_replays")


class Prizes(Walk):
    def __init__(self, noise=0.0, prizes=None, goal=None, weights=None):
        super().__init__(noise)
        self.prizes, self.goal, self.weights = prizes or {}, goal, weights

    def step(self, action):
        position, reward, *rest = super().step(action)
        bonus = self.prizes.get(self.time, 0) + ((self.time, 1) == self.goal)
        return position.copy(), reward + bonus * position[0], *rest


class Shift(gym.ObservationWrapper):
    def __init__(self, env, by):
        super().__init__(env)
        self.by = by

    def observation(self, observation):
        return observation + self.by[0]


class OwnNoise(gym.ActionWrapper):
    """Its generator ignores the reset's seed."""

    def __init__(self, env):
        super().__init__(env)
        self.rng = np.random.default_rng(0)

    def action(self, action):
        return action + self.rng.normal(0, 0.1, 2)


def halved(**kwargs):
    return wrappers.TransformReward(Prizes(**kwargs), lambda reward: reward / 2)


gym.register("Prizes-v0", Prizes, max_episode_steps=3, disable_env_checker=True)
gym.register("Halved-v0", halved, kwargs={"prizes": {1: 3}}, disable_env_checker=True)


def spec(name="Prizes-v0", shift=None, limit=3, **kwargs):
    added = () if shift is None else (WrapperSpec("Shift", f"{__name__}:Shift", {"by": shift}),)
    kwargs = gym.spec(name).kwargs | kwargs
    return dataclasses.replace(
        gym.spec(name), kwargs=kwargs, max_episode_steps=limit, additional_wrappers=added
    )


def search(env, **more):
    return Search(env, Fitness(), engine=SMALL, seed=0, **more)


@pytest.mark.parametrize(
    "source",
    [
        spec(prizes={2: 1.0}),
        spec(goal=(2, 1)),
        spec(limit=None),
        spec(shift=(0.5,)),
        "Halved-v0",
        spec("Halved-v0", shift=[1]),
    ],
    ids=["number keys", "a tuple", "no limit", "a wrapper", "a wrapping entry point", "both"],
)
def test_resume_and_replay_make_the_same_environment(source):
    search(source, out="run").run(30)
    result = resume("run", 60)
    assert result == search(source).run(60)
    champion = Genome.load("run/champion.json")
    env = remake(champion.environment)
    assert play(env, champion.policy(env))[0] == pytest.approx(result.fitness)


def test_an_argument_that_no_file_can_hold_is_refused():
    search(spec(weights=np.ones(2)), out="run").run(5)
    with pytest.raises(SearchError, match=r"own code .*weights"):
        resume("run")
    with pytest.raises(SearchError, match=r"weights\.value\[1\]"):
        search(spec(weights=np.array([1, 2])), out="run")


def noisy(amount):
    env = gym.make("Prizes-v0")
    env.unwrapped.noise = amount
    return env


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda n: Shift(Walk(), [n]), r"wrappers\[0\]\.kwargs\.by\[0\] is 1 there and 2 here"),
        (lambda n: wrappers.TransformReward(Walk(), lambda r: r * n), "TransformReward.*not the"),
        (noisy, "Prizes-v0 is not the task"),
    ],
)
def test_the_same_directory_refuses_another_task(make, message):
    search(make(1), out="run").run(10)
    with pytest.raises(SearchError, match=message):
        search(make(2), out="run").run(20)
    assert search(make(1), out="run").run(20) == search(make(1)).run(20)


def test_a_stricter_test_of_success_does_not_inherit_a_solver():
    assert search(Walk(), solved=lambda episode: True, out="run").run(10).solved
    with pytest.raises(SearchError, match="another test of success"):
        search(Walk(), solved=lambda episode: False, out="run").run(20)


def test_an_edited_info_is_refused():
    class Reporting(Walk):
        axis = 0

        def step(self, action):
            position, *rest, _ = super().step(action)
            return position, *rest, {"behaviour": position[self.axis]}

    search(Reporting(), out="run").run(10)
    Reporting.axis = 1
    with pytest.raises(SearchError, match="another behaviour"):
        search(Reporting(), out="run").run(20)


def test_a_replay_refuses_an_environment_that_was_changed_by_hand():
    assert remake(search(noisy(0)).run(5).champion.environment)
    with pytest.raises(SearchError, match="not the task that this evolved in"):
        remake(search(noisy(1)).run(5).champion.environment)


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [("HardMaze-v0", "maze", Maze.load("medium")), ("Prizes-v0", "noise", 1)],
)
def test_a_change_between_two_calls_is_refused(name, key, value):
    running = search(env := gym.make(name))
    running.run(10)
    setattr(env.unwrapped, key, value)
    with pytest.raises(SearchError, match="has changed"):
        running.run(20)


@pytest.mark.parametrize("kind", [wrappers.NormalizeObservation, wrappers.NormalizeReward])
def test_a_wrapper_that_learns_is_refused_until_it_is_frozen(kind):
    env = Shift(kind(gym.make("Pendulum-v1", max_episode_steps=5)), [0])
    with pytest.raises(SearchError, match=f"{kind.__name__} learns"):
        search(env).run(5)
    env.env.update_running_mean = False
    assert search(env).run(5).evaluations == 5


class Levels(gym.Wrapper):
    """Takes three starts in turn, whatever the seed."""

    played = 0

    def reset(self, *, seed=None, options=None):
        self.played += 1
        return self.env.reset(seed=self.played % 3)


class Worn(Walk):
    """Like a physics engine whose world outlives a reset, it never quite repeats."""

    wear = 0.0

    def step(self, action):
        self.wear += 1e-4
        return super().step(action + self.wear)


@pytest.mark.parametrize(
    "make", [lambda: OwnNoise(Walk()), lambda: Levels(Walk(0.3)), lambda: Shift(Worn(), [1])]
)
def test_a_task_whose_episodes_do_not_repeat_is_resumed_copied_and_studied(make, quick_workers):
    search(make(), out="run").run(10)
    assert search(make(), out="run", workers=2).run(20).evaluations == 20
    study = compare(make(), [Fitness()], runs=2, evaluations=5, workers=1, progress=False)
    assert (len(study.runs), study.failures) == (2, [])


class Rebuilt(Prizes, EzPickle):
    def __init__(self):
        Prizes.__init__(self)
        EzPickle.__init__(self)


class SimulatorError(Exception):
    def __init__(self, code, text):
        super().__init__(f"error {code}: {text}")


class Jamming(gym.Wrapper):
    def step(self, action):
        if action[0] > 0.95:
            raise SimulatorError(7, "joint limit")
        return self.env.step(action)


def test_workers_get_changed_attributes(quick_workers):
    env = Rebuilt()
    env.noise, env.goal, env.prizes = 0.5, (2, 1), {3: 2.0}  # which EzPickle alone would lose
    assert search(env, workers=2).run(30) == search(env).run(30)


def test_a_workers_exception_passes_through(quick_workers):
    with pytest.raises(SimulatorError, match="error 7: joint limit"):
        search(lambda: Jamming(Walk()), workers=2, fitness=lambda e: e.observation[0]).run(2000)


def test_a_factory_that_makes_another_task_each_time_is_refused(quick_workers):
    with pytest.raises(SearchError, match="another task in a worker"):
        search(lambda: Shift(Walk(), np.random.default_rng().random(1)), workers=2).run(5)


def test_what_a_search_makes_it_closes():
    open_ones = set()

    class Tracked(Walk):
        def __init__(self):
            super().__init__()
            open_ones.add(self)

        def close(self):
            open_ones.remove(self)

    running = search(Tracked)
    for budget in (5, 10):
        running.run(budget)
        assert not open_ones
    search(Tracked)
    gc.collect()
    assert not open_ones
    search(users_own := Tracked()).run(5)
    assert open_ones == {users_own}


WRAPPERS = {
    "shift": lambda env: Shift(env, [0.3]),
    "reward": lambda env: wrappers.TransformReward(env, np.tanh),
    "sticky": lambda env: wrappers.StickyAction(env, 0.5),
    "stack": lambda env: wrappers.FrameStackObservation(env, 2),
    "limit": lambda env: wrappers.TimeLimit(env, 2),
    "normalise": wrappers.NormalizeObservation,
}


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from([0, 0.3]),
    st.lists(st.sampled_from(list(WRAPPERS)), max_size=2),
    st.sampled_from(list(SMALL_ENGINES)),
    st.sampled_from([kind for name, kind in STRATEGIES.items() if name != "mcns"]),
    st.integers(1, 99),
)
def test_workers_resume_and_replay_equal_the_plain_run_or_are_refused(
    quick_workers, noise, names, engine, kind, stop
):
    def make():
        env = gym.make("Prizes-v0", noise=noise, prizes={2: 0.5})
        for name in names:
            env = WRAPPERS[name](env)
        return env

    def run(evaluations=100, **more):
        return Search(make(), kind(), engine=SMALL_ENGINES[engine], seed=1, **more).run(evaluations)

    def replayed():
        env, original = remake(plain.champion.environment), make()
        return play(env, plain.champion.policy(env)) == play(original, plain.champion.policy(env))

    shutil.rmtree("run", ignore_errors=True)
    try:
        plain = run()
        assert run(workers=2) == plain
        run(stop, out="run")
        assert run(out="run") == plain
        assert replayed()
    except SearchError as error:
        assert "normalise" in names or ("reward" in names and "own code" in str(error))
