"""One task on every backend: each gets the same checks, thresholds, wrappers and resumes."""

import math

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.spaces import Box
from helpers import play

from search import MCNS, CompiledEnv, Fitness, Search, SearchError, SteadyState

SMALL = SteadyState(population=16, batch=8)
BACKENDS = ("compiled", "gymnasium", "vector")
NAN_READING, NAN_REWARD = 1, 2
everywhere = pytest.mark.parametrize("backend", BACKENDS)
pytestmark = pytest.mark.usefixtures("few_replays")


class Trek(CompiledEnv):
    """Steps of up to 3 along a line. Each costs a tenth of the distance that is left to `goal`."""

    observation_space, action_space, max_steps = Box(-99, 99, (1,)), Box(-3, 3, (1,)), 50
    goal, wind, bet, fault = 6.0, 0.0, 0.0, 0

    def start(self, rng):
        return [self.wind and rng.normal(0, self.wind), self.bet and rng.integers(2)]

    @staticmethod
    def act(state, action, goal, bet, fault):
        state[0] += action[0]
        if fault == NAN_REWARD and state[0] > 8:
            return math.nan, False
        # Going left is a bet, which pays more than anything else if it is won, and less on average.
        won = bet * (3 * state[1] - 2) if state[0] < 0 else 0.0
        return won - abs(goal - state[0]) / 10, False

    @staticmethod
    def observe(state, observation, fault):
        observation[0] = math.nan if fault == NAN_READING and state[0] > 8 else state[0]

    def describe(self, state):
        return {"behaviour": state[:1], "viable": state[0] > 0}


# The best return is -0.3, by two whole steps. With steps of at most 1 it is -1.4.
gym.register("Trek-v0", Trek, reward_threshold=-0.7, max_episode_steps=4, disable_env_checker=True)


def make(backend, wrap=lambda env: env, **kwargs):
    """A wrapper goes around each slot of a vector environment, or in "around" around them all."""
    if backend == "around":
        return wrap(gym.make_vec("Trek-v0", 3, **kwargs))
    if backend == "vector":
        return gym.make_vec("Trek-v0", 3, wrappers=[wrap], **kwargs)
    return wrap(gym.make("Trek-v0", **kwargs))


def search(backend, env=None, strategy=None, **more):
    named = "vector" if backend == "around" else backend
    env = make(backend) if env is None else env
    return Search(env, strategy or Fitness(), engine=SMALL, seed=0, backend=named, **more)


def true_return(result, episodes=1, **kwargs):
    env = gym.make("Trek-v0", **kwargs)
    return np.mean([play(env, result.champion.policy(env), seed)[0] for seed in range(episodes)])


def test_a_task_without_noise_is_searched_alike():
    results = [search(name, strategy=MCNS()).run(200, False) for name in BACKENDS]
    assert tuple(result.backend for result in results) == BACKENDS
    assert len({result.pool.fitness.tobytes() for result in results[:2]}) == 1
    for result in results:
        assert result.fitness == pytest.approx(true_return(result))


@everywhere
def test_the_threshold_is_met_by_a_solver_and_by_nobody_else(backend):
    result = search(backend).run(2000)
    assert result.solved
    assert true_return(result) >= -0.7
    assert not search(backend, make(backend, goal=9.0)).run(200).solved  # the best is -0.9


@everywhere
def test_an_episode_that_is_cut_short_cannot_solve(backend):
    result = search(backend, make(backend, max_episode_steps=1, wind=0.1)).run(50)
    assert result.fitness > -0.7
    assert (result.solved, result.success_rate) == (False, 0)


@everywhere
def test_a_longer_episode_is_judged_by_its_first_steps(backend):
    result = search(backend, make(backend, max_episode_steps=50, wind=0.1)).run(2000)
    assert result.solved
    assert true_return(result, 20, wind=0.1) >= -0.7 > result.fitness


class Counting:
    def __init__(self, env, steps=0, log=None):
        super().__init__(env)
        self.steps, self.log = steps, [] if log is None else log

    def step(self, action):
        self.steps += getattr(self, "num_envs", 1)
        self.log.append(self.steps)
        return self.env.step(action)


class Counted(Counting, gym.Wrapper): ...


class AllCounted(Counting, gym.vector.VectorWrapper): ...


def wrapper(name, backend, *arguments):
    """Gymnasium's wrapper of this name or our counter, for a single or a vector environment."""
    module = wrappers.vector if backend == "around" else wrappers
    kind = getattr(module, name, AllCounted if backend == "around" else Counted)
    return lambda env: kind(env, *arguments)


wrappable = pytest.mark.parametrize("backend", ["gymnasium", "vector", "around"])


@wrappable
@pytest.mark.parametrize(
    "wrapping",
    [
        ("Counted",),
        ("RecordEpisodeStatistics",),
        ("ClipAction",),
        ("TransformReward", lambda reward: reward / 1000),
        ("TransformReward", lambda reward: reward * 1000),
    ],
    ids=["counter", "statistics", "clipping", "small rewards", "large rewards"],
)
def test_a_wrapped_task_is_solved_by_its_plain_return(backend, wrapping):
    name, *arguments = wrapping
    result = search(backend, make(backend, wrapper(name, backend, *arguments))).run(2000)
    assert result.solved
    assert true_return(result) >= -0.7


def test_compiled_code_never_bypasses_a_wrapper():
    with pytest.raises(SearchError, match="would bypass Counted"):
        search("compiled", make("compiled", Counted))


@wrappable
def test_a_wrapper_that_counts_sees_every_step_and_is_no_change_of_task(backend):
    env = make(backend, wrapper("Counted", backend), wind=0.1)
    running = search(backend, env, out="run")
    running.run(16, False)
    result = running.run(32, False)
    if backend != "vector":  # whose slots do not pass on the step that resets them
        assert result.steps == env.steps
    assert search(backend, env, out="run").run(48, False).evaluations == 48


class Boring:
    steps = 0

    def step(self, action):
        observation, reward, *rest = self.env.step(action)
        self.steps += 1
        return observation, reward / self.steps, *rest


class Bored(Boring, gym.Wrapper): ...


class AllBored(Boring, gym.vector.VectorWrapper): ...


@wrappable
def test_a_wrapper_that_learns_is_refused(backend):
    own = AllBored if backend == "around" else Bored
    for wrap, name in ((own, "Bored"), (wrapper("NormalizeReward", backend), "NormalizeReward")):
        with pytest.raises(SearchError, match=f"{name} learns"):
            search(backend, make(backend, wrap, wind=0.1)).run(5)


@everywhere
def test_a_resumed_run_equals_an_unbroken_one(backend):
    def run(evaluations, out=None):
        return search(backend, make(backend, wind=0.5), out=out).run(evaluations, False)

    run(24, "run")
    assert run(80, "run") == run(80)


@everywhere
def test_a_run_that_an_error_stopped_goes_on_as_if_it_had_not(backend):
    calls = []

    def fitness(episode):
        calls.append(episode)
        if len(calls) == 45:
            raise OSError("the disk is full")
        return episode.fitness

    def run(out=None):
        return search(backend, make(backend, wind=0.5), fitness=fitness, out=out).run(80, False)

    with pytest.raises(OSError, match="disk"):
        run("run")
    assert run("run") == run()


@everywhere
@pytest.mark.parametrize("name", ["fitness", "behaviour", "solved"])
@pytest.mark.parametrize("stop", [17, 24])  # just inside a batch, and between two
def test_an_edited_function_is_refused(backend, name, stop):
    def with_sign(sign):
        def measure(episode):
            return sign * episode.observation[0] if name != "solved" else sign > 0

        return search(backend, make(backend, wind=0.5), out="run", **{name: measure})

    with_sign(1).run(stop, False)
    with pytest.raises(SearchError, match=f"another {name.replace('solved', 'test of success')}"):
        with_sign(-1).run(40, False)
    assert with_sign(1).run(40, False).evaluations == 40


@everywhere
def test_an_edited_task_is_refused(backend, monkeypatch):
    search(backend, out="run").run(16, False)
    monkeypatch.setattr(Trek, "start", lambda self, rng: [1.0, 0.0])
    with pytest.raises(SearchError, match="Trek-v0 is not the task"):
        search(backend, out="run").run(32, False)


@everywhere
@pytest.mark.parametrize(("fault", "words"), [(NAN_READING, "observation"), (NAN_REWARD, "reward")])
def test_a_number_that_is_not_finite_is_refused(backend, fault, words):
    with pytest.raises(SearchError, match=f"nan.*{words}|{words}.*nan"):
        search(backend, make(backend, fault=fault, goal=20.0)).run(500)


@everywhere
@pytest.mark.parametrize("flag", [0.3, -1])
def test_a_distance_is_not_a_success(backend, flag):
    with pytest.raises(SearchError, match=f"solved must be true or false, not {flag}"):
        search(backend, solved=lambda episode: flag).run(5)


@everywhere
def test_a_lucky_bet_is_neither_recorded_nor_a_solver(backend):
    result = search(backend, make(backend, bet=2.0)).run(300)
    truth = true_return(result, 100, bet=2.0)
    assert result.history["best_fitness"][-1] > 4  # a win is 12 above the bet's mean
    assert result.history["champion_fitness"][-1] < min(truth + 4, 1)
    assert truth >= -0.7 or not result.solved
