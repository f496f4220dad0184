import dataclasses

import gymnasium as gym
import numpy as np
import pytest
from helpers import TASKS, evolved, play

from mazenav_gym import Maze
from mazenav_gym.envs import MazeEnv
from search import MCNS, Fitness, Generational, Novelty, Search, SearchError, SteadyState
from search.environments.environment import Environment
from search.evaluation.evaluator import Evaluator
from search.evaluation.measures import Measures
from search.genomes.neat_config import DEFAULTS

HARD = Maze.load("hard")
SMALL = SteadyState(population=8, batch=4)


def outcomes(env, genomes, backend, seeds=(5,), **measures):
    evaluator = Evaluator(Environment(env), Measures(**measures), None, backend, 1)
    return evaluator.backend.run(genomes, seeds)


def assert_backends_agree(env, genomes):
    ours, theirs = (outcomes(env, genomes, name) for name in ("compiled", "gymnasium"))
    assert ours.info.keys() == theirs.info.keys()
    for key in ours.info:
        np.testing.assert_allclose(ours.info[key], theirs.info[key], atol=1e-3)
    np.testing.assert_allclose(ours.fitness, theirs.fitness, atol=1e-3)
    assert ours.steps.tolist() == theirs.steps.tolist()


@pytest.mark.parametrize("name", TASKS)
def test_the_compiled_path_ends_where_pymunk_does(name):
    assert_backends_agree(name, evolved(name)[-20:])


@pytest.mark.parametrize(
    "settings",
    [
        {"contact": "freeze"},
        {"drive": "velocity", "samples": 7},
        {"max_episode_steps": 200},
        {"maze": dataclasses.replace(HARD, walls=())},
        {"maze": dataclasses.replace(HARD, walls=(*HARD.walls, *HARD.walls, (60, 184, 60, 184)))},
        {
            "maze": Maze(
                np.array(HARD.walls) - 4e6, np.array(HARD.start) - 4e6, np.array(HARD.goals) - 4e6
            )
        },
        {"maze": dataclasses.replace(Maze.generate(0, 33), heading=90), "max_steps": 100},
    ],
    ids=["freeze", "velocity", "limit", "no walls", "odd walls", "millions", "1,000 walls"],
)
def test_settings_and_odd_mazes_work_alike(settings):
    assert_backends_agree(gym.make("HardMaze-v0", **settings), evolved("HardMaze-v0")[-6:])


def test_a_deadline_works_alike():
    env, genomes = gym.make("TwoPointMaze-v0", deadline=400), evolved("TwoPointMaze-v0")
    early, ever = (outcomes(e, genomes, "compiled").viable for e in (env, "TwoPointMaze-v0"))
    assert early.any()
    assert (ever & ~early).any()
    assert_backends_agree(
        env, genomes[np.flatnonzero(early)[:3]] + genomes[np.flatnonzero(~early)[:3]]
    )


def test_other_activations_run_compiled_too():
    text = (
        DEFAULTS.read_text()
        .replace("default = sigmoid", "default = random")
        .replace("= sigmoid", "= tanh relu sigmoid")
    )
    result = Search("HardMaze-v0", Novelty(), engine=Generational(text, 12), seed=0).run(36)
    assert_backends_agree("HardMaze-v0", result.pool.genomes)


def test_an_outcome_does_not_depend_on_batch_mates_or_on_the_memo(monkeypatch):
    monkeypatch.setattr("search.evaluation.fused.STEPS_WORTH_PREPARING", -1)
    genomes = evolved("HardMaze-v0")
    backend = Evaluator(Environment("HardMaze-v0"), Measures(), None, "compiled", 1).backend
    together, simulated = backend.run(genomes, [0]).behaviour, backend.simulated_steps
    assert (backend.run(genomes, [0]).behaviour == together).all()
    assert backend.simulated_steps < 1.2 * simulated
    for row in range(0, 200, 9):
        assert (
            outcomes("HardMaze-v0", genomes[[row]], "compiled").behaviour == together[row]
        ).all()


def test_functions_see_the_same_episode_on_both_backends():
    def behaviour(episode):
        assert len(episode.observations) == episode.steps + 1
        assert (episode.observations[-1] == episode.observation).all()
        return [*episode.observations.mean(0), episode.fitness, *episode.info["final_position"]]

    genomes = evolved("LightEating-v0")[:5]
    ours, theirs = (
        outcomes("LightEating-v0", genomes, b, (1, 2), behaviour=behaviour)
        for b in ("compiled", "gymnasium")
    )
    np.testing.assert_allclose(ours.behaviour, theirs.behaviour, atol=1e-5)


class Doubled(MazeEnv):
    def step(self, action):
        observation, reward, *rest = super().step(action)
        return observation, 2 * reward, *rest


def changed(name, value):
    env = gym.make("HardMaze-v0", max_steps=60)
    setattr(env.unwrapped, name, value(env.unwrapped) if callable(value) else value)
    return env


@pytest.mark.parametrize(
    ("make", "backend"),
    [
        (
            lambda: gym.wrappers.TransformReward(
                gym.make("HardMaze-v0", max_steps=9), lambda r: -r
            ),
            "gymnasium",
        ),
        (lambda: Doubled("hard", max_steps=9), "gymnasium"),
        (
            lambda: changed("step", lambda env: lambda action, step=env.step: step(-action)),
            "gymnasium",
        ),
        (lambda: gym.make("HardMaze-v0", contact="slide", max_steps=40), "gymnasium"),
        (lambda: changed("drive", "velocity"), "compiled"),
        (lambda: changed("maze", Maze.load("medium")), "compiled"),
        (lambda: gym.make("HardMaze-v0", max_episode_steps=20), "compiled"),
    ],
)
def test_auto_honours_what_the_user_changed(make, backend):
    result = Search(make(), Fitness(), engine=SMALL, seed=0).run(8)
    env = make()
    expected = [play(env, genome.policy(env))[0] for genome in result.pool.genomes]
    assert result.backend == backend
    assert result.pool.fitness == pytest.approx(expected)
    if backend == "gymnasium":
        with pytest.raises(SearchError, match="compiled backend cannot"):
            Search(make(), Fitness(), backend="compiled")


def test_threads_change_no_result():
    engine = SteadyState(population=300, batch=256)
    one, two = (
        Search("HardMazeOpen-v0", MCNS(), engine=engine, seed=0, workers=n).run(2000)
        for n in (1, 2)
    )
    assert one == two
