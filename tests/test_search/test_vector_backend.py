import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces, wrappers
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv
from helpers import Walk, evolved, play

from search import MCNS, Fitness, Novelty, Search, SearchError, SteadyState
from search.environments.environment import Environment, remake
from search.evaluation.evaluator import Evaluator
from search.evaluation.measures import Measures

SMALL = SteadyState(population=24, batch=12)


class Wander(Walk):
    """Episodes of many lengths, whose `info` mentions the east only while it is there."""

    def step(self, action):
        position, *_ = super().step(np.resize(action, 2) - self.offset)
        info = {"east": {"by": position[0]}} if position[0] > 0 else {}
        ended = np.abs(position).max() > 2
        return position, position.sum(), ended, self.time == 9, info | {"time": self.time}

    offset = 0


def wander(actions, nested=False):
    env = Wander()
    env.action_space, env.offset = actions, 0 if isinstance(actions, spaces.Box) else 0.7
    if not nested:
        return env
    space = spaces.Dict({"at": Walk.observation_space, "side": spaces.Discrete(2)})
    return wrappers.TransformObservation(env, lambda at: {"at": at, "side": int(at[0] > 0)}, space)


def everything(episode):
    path = [seen["at"] if isinstance(seen, dict) else seen for seen in episode.observations]
    assert len(path) == episode.steps + 1 == episode.info["time"] + 1
    assert len(episode.actions) == episode.steps and sum(episode.rewards) == episode.fitness
    moves = np.arange(episode.steps) @ episode.actions.reshape(episode.steps, -1).sum(1)
    return [moves, *np.sum(path, 0), *path[-1], episode.info.get("east", {"by": -9})["by"]]


def episodes(env, genomes, behaviour=None):
    evaluator = Evaluator(Environment(env), Measures(behaviour), None, "auto", 1)
    return evaluator.backend.run(genomes, [0, 1])


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    ("actions", "nested"),
    [
        (Walk.action_space, False),
        (spaces.Box(-1, 2, (1, 2)), True),
        (spaces.Discrete(3), False),
        (spaces.MultiDiscrete([2, 3]), False),
        (spaces.MultiBinary(2), True),
    ],
)
def test_each_episode_is_the_stepped_backends(mode, actions, nested):
    def make():
        return wander(actions, nested)

    search = Search(make, Novelty(polish=False), engine=SMALL, behaviour=everything, seed=0)
    genomes = search.run(100).pool.genomes
    for behaviour in (None, everything):
        vector = episodes(SyncVectorEnv([make] * 5, autoreset_mode=mode), genomes, behaviour)
        stepped = episodes(make, genomes, behaviour)
        assert len(set(stepped.steps)) > 1
        for column in ("fitness", "behaviour", "steps"):
            assert np.array_equal(getattr(vector, column), getattr(stepped, column))


@pytest.mark.parametrize("mode", AutoresetMode)
def test_our_own_vector_environment_agrees_with_the_compiled_backend(mode):
    genomes = evolved("HardMaze-v0")[:10]
    vector = episodes(gym.make_vec("HardMaze-v0", 7, autoreset_mode=mode), genomes)
    np.testing.assert_allclose(vector.behaviour, episodes("HardMaze-v0", genomes).behaviour)


def test_a_whole_search_equals_the_stepped_one_in_a_deterministic_task():
    envs = AsyncVectorEnv([Walk] * 2)
    vector, stepped = (Search(env, MCNS(), engine=SMALL, seed=0).run(120) for env in (envs, Walk()))
    envs.close()
    assert (vector.backend, vector.champion) == ("vector", stepped.champion)


class Counted(gym.vector.VectorActionWrapper):
    steps = 0

    def actions(self, actions):
        self.steps += len(actions)
        return actions


def test_numpy_cart_pole_is_solved_and_every_slots_steps_count():
    envs = Counted(gym.make_vec("CartPole-v1", 64))
    result = Search(envs, Fitness(), seed=0).run(20_000)
    assert result.solved
    assert result.steps == envs.steps
    assert Search(envs, Fitness(), seed=0).run(20_000).champion == result.champion
    env = gym.make("CartPole-v1")
    assert np.mean([play(env, result.champion.policy(env), seed)[0] for seed in range(10)]) > 450


def test_a_vector_run_resumes_and_replays():
    def search(slots=8, out="run"):
        return Search(gym.make_vec("CartPole-v1", slots), Fitness(), engine=SMALL, seed=0, out=out)

    search().run(36)
    assert (result := search().run(72)) == search(out=None).run(72)
    assert remake(result.champion.environment).spec.max_episode_steps == 500
    with pytest.raises(SearchError, match="vector environment of 8"):
        search(slots=4)


def generous():
    return wrappers.TransformReward(gym.make("CartPole-v1"), lambda reward: 100 * reward)


def scaled(**kwargs):
    envs = gym.make_vec("CartPole-v1", 4, **kwargs)  # one NumPy simulator for all slots
    return wrappers.vector.TransformReward(envs, lambda rewards: 100 * rewards)


@pytest.mark.parametrize(
    ("make", "solved"),
    [
        (lambda: SyncVectorEnv([lambda: gym.make("CartPole-v1"), generous, generous]), True),
        (scaled, True),
        (lambda: scaled(max_episode_steps=490), False),
        (lambda: scaled(sutton_barto_reward=True), False),
    ],
    ids=["slots that differ", "other rewards", "cut short", "reward keyword"],
)
def test_the_threshold_is_for_every_slots_plain_return(make, solved):
    result = Search(make(), Fitness(), seed=0).run(400 if solved else 100)
    assert result.solved == solved
    if solved:
        env = gym.make("CartPole-v1")
        assert np.mean([play(env, result.champion.policy(env), seed)[0] for seed in range(5)]) > 450


def test_there_is_no_threshold_for_plain_returns_that_are_out_of_reach():
    envs = AsyncVectorEnv([lambda: gym.make("CartPole-v1"), generous])
    assert Environment(envs).threshold is None
    envs.close()


class Scored(Walk):
    """Its score is the whole number 0 until the end, which comes after 1 to 4 steps."""

    def reset(self, **arguments):
        position, _ = super().reset(**arguments)
        self.time = self.start = self.np_random.integers(4)
        return position, {"score": 0}

    def step(self, action):
        position, _, ended, *_ = super().step(action)
        info = {"score": 0.75 if ended else 0, "length": self.time - self.start}
        return position, 1.0, ended, False, info


@pytest.mark.parametrize("mode", AutoresetMode)
def test_no_entry_is_rounded_and_no_step_is_lost_whatever_the_metadata_says(mode):
    envs = SyncVectorEnv([Scored] * 4, autoreset_mode=mode)
    envs.metadata = {}
    if mode == AutoresetMode.SAME_STEP:  # whose final_obs gives it away
        envs = gym.vector.VectorWrapper(envs)
        envs.env.autoreset_mode, step = None, envs.env.step

        def hiding(actions):
            envs.env.autoreset_mode = mode
            return step(actions)

        envs.step = hiding
    rows = episodes(envs, Search(Walk(), Novelty(), engine=SMALL, seed=0).run(24).pool.genomes)
    assert set(rows.info["score"]) == {0.75}
    assert rows.fitness.tolist() == rows.info["length"].tolist()


def test_an_environment_that_steps_only_some_of_its_slots_is_refused():
    envs = SyncVectorEnv([lambda: wander(Walk.action_space, nested=True)] * 4)
    envs.num_envs = 8
    envs.reset = lambda seed: (envs.observation_space.sample(), {})
    with pytest.raises(SearchError, match="all of its slots at once"):
        Search(envs, Fitness()).run(8)
