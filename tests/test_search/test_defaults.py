"""The defaults solve hard mazes, and the paper's settings still give the paper's result."""

import gymnasium as gym
import numpy as np
import pytest
from helpers import Walk

from mazenav_gym import Maze
from search import MCNS, Fitness, Novelty, Search, SteadyState

RANGEFINDERS, ALL = set(range(6)), set(range(10))


def joined_inputs(pool):
    sources = pool.genomes.compact().genes["source"]
    return {number for number in range(pool.genomes.shape.inputs) if -1 - number in sources}


def first_populations(env, **settings):
    """The inputs that the first four populations join. No mutation adds a link."""
    engine = SteadyState(population=16, patience=1, add_link=0, **settings)
    snapshots = Search(env, Novelty(), engine=engine, seed=0).steps(320, stop_when_solved=False)
    return [joined_inputs(snapshot.pool) for snapshot in snapshots][::5]


def test_populations_take_turns_to_begin_without_the_radars():
    assert first_populations("HardMaze-v0") == [RANGEFINDERS, ALL, RANGEFINDERS, ALL]


@pytest.mark.parametrize(("given", "joined"), [(None, ALL), ([7, 2], {2, 7})])
def test_given_inputs_hold_for_every_population(given, joined):
    assert first_populations("HardMaze-v0", start_inputs=given) == [joined] * 4


def test_a_task_that_declares_nothing_begins_with_all_its_inputs():
    every = set(range(Walk().observation_space.shape[0]))
    assert first_populations(Walk()) == [every] * 4


@pytest.mark.parametrize(("scale_inputs", "largest"), [(True, 1.5), (False, 0.5)])
def test_first_weights_are_for_the_declared_scale(scale_inputs, largest):
    engine = SteadyState(scale_inputs=scale_inputs)
    pool = Search("HardMaze-v0", Novelty(), engine=engine, seed=0).run(80).pool
    genes = pool.genomes.compact().genes
    weights = genes["value"][np.isin(genes["source"], [-1 - number for number in ALL])]
    assert 0.95 * largest < abs(weights).max() <= largest


def test_each_wait_is_longer_by_the_growth():
    engine = SteadyState(population=10, patience=100, patience_growth=2)
    history = Search(Walk(), Novelty(), engine=engine, seed=0).run(800, False).history
    restarts = np.diff(history["restarts"], prepend=0).nonzero()[0]
    assert [history["evaluations"][row] for row in restarts] == [100, 300, 700]


@pytest.mark.parametrize(
    ("env", "strategy", "budget"),
    [
        (lambda: gym.make("HardMaze-v0"), Novelty(), 20_000),
        (lambda: gym.make("HardMazeOpen-v0"), MCNS(), 50_000),
        (lambda: gym.make("TwoPointMaze-v0"), MCNS(), 300_000),
        (lambda: gym.make("Maze-v0", maze=Maze.generate(0, size=8)), Novelty(), 50_000),
    ],
    ids=["hard", "open", "two-point", "generated"],
)
def test_the_defaults_solve(env, strategy, budget):
    assert Search(env, strategy, seed=0).run(budget).solved


def test_mcns_solves_the_open_maze_more_often_than_novelty_and_fitness():
    """The first five seeds of assets/results/mcns/open-maze, at a tenth of its budget."""

    def solves(strategy, seed):
        search = Search("HardMazeOpen-v0", strategy, engine=SteadyState.mcns_2010(), seed=seed)
        return search.run(50_000).solved

    mcns, novelty, fitness = (
        sum(solves(strategy, seed) for seed in range(1000, 1005))
        for strategy in (MCNS.paper(), Novelty.paper(), Fitness())
    )
    assert mcns > max(novelty, fitness)


def test_a_flag_as_fitness_is_the_share_of_episodes_that_raise_it():
    env = gym.make("HardMazeOpen-v0", motor_noise=0.5)
    pool = Search(env, Novelty(), fitness="viable", episodes=4, seed=0).run(80).pool
    assert {0.0, 1.0} < set(pool.fitness) <= {0.0, 0.25, 0.5, 0.75, 1.0}
