import subprocess
import sys

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from gymnasium import spaces
from helpers import Walk, play

from search import MCNS, Fitness, Genome, Novelty, Search, SearchError, SteadyState, Verdict
from search.evaluation import stepped

SMALL = SteadyState(population=16, batch=8)


def test_mcns_solves_the_open_maze_and_a_new_process_finds_the_same_champion():
    env = gym.make("HardMazeOpen-v0")
    result = Search(env, MCNS(), seed=0).run(500_000)
    fitness, info = play(env, result.champion.policy(env))
    assert result.solved
    assert info["is_success"]
    assert (result.fitness, result.backend) == (fitness, "compiled")
    assert result.solved_at <= result.evaluations
    assert pd.DataFrame(result.history)["evaluations"].is_monotonic_increasing
    code = "import mazenav_gym, search as s; search = s.Search('HardMazeOpen-v0', s.MCNS(), seed=0)"
    code += "; search.run(500_000).champion.save('c.json')"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert Genome.load("c.json") == result.champion


def test_a_solver_counts_only_after_a_replay_in_pymunk(monkeypatch):
    search = Search(
        "MediumMaze-v0", Novelty(), solved=lambda episode: episode.fitness > 120, seed=0
    )
    monkeypatch.setattr(
        "mazenav_gym.physics.space.Near.move", lambda self, x, y, dx, dy: (x, y, True)
    )
    result = search.run(600)
    assert not result.solved
    assert result.details["rejected"] > 0


def test_steps_is_the_same_loop_as_run():
    snapshots = list(Search("HardMaze-v0", Novelty(admission_rate=0.5), seed=2).steps(1000))
    result = Search("HardMaze-v0", Novelty(admission_rate=0.5), seed=2).run(1000)
    assert snapshots[-1].evaluations == 1000
    assert snapshots[-1].champion == result.champion
    assert 0 < len(snapshots[0].archive) < len(snapshots[-1].archive) == result.details["archive"]


def test_fitness_solves_cart_pole_and_the_champion_holds_up():
    env = gym.make("CartPole-v1")
    result = Search(env, Fitness(), seed=0).run(5000)
    assert result.solved
    assert np.mean([play(env, result.champion.policy(env), seed)[0] for seed in range(20)]) > 475


@pytest.mark.parametrize("name", ["Pendulum-v1", "FrozenLake-v1", "Blackjack-v1"])
def test_other_spaces_run(name):
    assert Search(name, Novelty(), engine=SMALL, episodes=2, seed=0).run(24).evaluations == 24


def test_a_light_eaters_fitness_is_not_that_of_its_lucky_rooms():
    env = gym.make("LightEating-v0")
    result = Search(env, Fitness(), seed=0).run(1500)
    returns = [play(env, result.champion.policy(env), seed)[0] for seed in range(80)]
    assert result.fitness == pytest.approx(np.mean(returns), abs=4 * np.std(returns) / 80**0.5)
    assert result.pool.fitness.max() > result.fitness


class Lottery(Walk):
    def __init__(self, chance, flagged):
        super().__init__()
        self.chance, self.flagged = chance, flagged
        self.spec = gym.envs.registration.EnvSpec("Lottery-v0", reward_threshold=0.8)

    def step(self, action):
        won = self.np_random.random() < self.chance
        return self.position, float(won), True, False, {"is_success": won} if self.flagged else {}


@pytest.mark.parametrize("flagged", [False, True])
@pytest.mark.parametrize("chance", [0.6, 1])
def test_a_lucky_episode_is_not_a_solution(chance, flagged):
    result = Search(Lottery(chance, flagged), Fitness(), engine=SMALL, seed=0).run(200)
    assert result.solved == (chance == 1)
    assert result.fitness == pytest.approx(chance, abs=0.15)


class Faulty(Walk):
    """Goes wrong in the tenth evaluation, which comes after two episodes of the survey."""

    def __init__(self, fault):
        super().__init__()
        self.fault, self.episode = fault, 0

    def reset(self, **arguments):
        self.episode += 1
        return super().reset(**arguments)

    def step(self, action):
        observation, reward, ended, _, info = super().step(action)
        info["behaviour"] = observation
        if self.episode >= 12:
            reward, ended, info = self.fault(reward, ended, info)
        return observation, reward, ended, False, info


@pytest.mark.parametrize(
    ("fault", "error", "message"),
    [
        (lambda r, e, i: (np.nan, e, i), SearchError, "reward that is NaN"),
        (lambda r, e, i: (r, e, {**i, "behaviour": [1, 2, 3]}), SearchError, "behaviour .*shape"),
        (
            lambda r, e, i: (r, e, {**i, "behaviour": [1, np.inf]}),
            SearchError,
            "behaviour .*not finite",
        ),
        (
            lambda r, e, i: (r, e, {"behaviour": [1, 2]}),
            SearchError,
            r"info\['viable'\].*'behaviour'",
        ),
        (lambda r, e, i: (r, False, i), SearchError, "time limit"),
        (lambda r, e, i: 1 / 0, ZeroDivisionError, "division"),
    ],
)
def test_a_fault_is_named_and_loses_nothing(fault, error, message, monkeypatch):
    monkeypatch.setattr(stepped, "ENDLESS", 500)
    search = Search(Faulty(fault), MCNS(), engine=SMALL, seed=0, out="run")
    with pytest.raises(error, match=message):
        search.run(100)
    sound = Search(Walk(), MCNS(), engine=SMALL, seed=0).run(9)
    assert search.champion == Genome.load("run/champion.json") == sound.champion


class Scores:
    def __init__(self, make):
        self.make = make

    def judge(self, pool):
        return self.make(pool)


def with_spaces(**changes):
    env = Walk()
    vars(env).update(changes)
    return env


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Search("Nowhere-v0", MCNS()), "Nowhere"),
        (lambda: Search(Walk(), MCNS), "strategy must be an object"),
        (lambda: Search(Walk(), MCNS()).run(-5), "budget"),
        (lambda: Search(Walk(), MCNS()).steps(0), "budget"),
        (lambda: Search(Walk(), MCNS(), seed=-1), "seed"),
        (lambda: Search(Walk(), MCNS(), backend="gpu"), "backend"),
        (lambda: Search(Walk(), MCNS(), behaviour="mood").run(9), r"info\['mood'\]"),
        (lambda: Search("HardMaze-v0", MCNS("mood")).run(9), r"info\['mood'\]"),
        (lambda: Search(Walk(), MCNS(lambda e: e.observation)).run(9), "true or false"),
        (lambda: Search(with_spaces(action_space=spaces.Text(3)), MCNS()), "action space"),
        (
            lambda: Search(
                with_spaces(observation_space=spaces.Sequence(spaces.Discrete(2))), MCNS()
            ),
            "observation space",
        ),
        (
            lambda: Search(with_spaces(observation_space=spaces.Box(0, 1, (1000, 1000))), MCNS()),
            "genes",
        ),
        (lambda: SteadyState(population=10**9), "population"),
        (
            lambda: Search(Walk(), Scores(lambda pool: Verdict(pool.fitness * np.nan))).run(999),
            "not finite",
        ),
        (lambda: Search(Walk(), Scores(lambda pool: Verdict([1]))).run(999), "one score for each"),
    ],
)
def test_bad_input(attempt, message):
    with pytest.raises(SearchError, match=message):
        attempt()
