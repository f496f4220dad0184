"""Mazes of cells: `RandomMaze-v0`, their compiled world, and the maze genome."""

import hashlib
import itertools
import pickle
from types import SimpleNamespace

import gymnasium as gym
import numba
import numpy as np
import pytest
import scipy
from gymnasium.utils.env_checker import check_env
from helpers import ROOT, play
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from mazenav_gym import Maze, MazeError
from mazenav_gym.envs.random_maze import LayoutEnv
from mazenav_gym.mazes.generator import Layout, carve
from mazenav_gym.mazes.genome import MazeGenome
from mazenav_gym.mazes.maze import distance_to_wall
from mazenav_gym.physics import cells
from mazenav_gym.physics.space import Space
from mazenav_gym.tasks.navigation import Navigation
from search import Genome, Genomes, Search
from search.environments.environment import Environment
from search.evaluation.evaluator import Evaluator
from search.evaluation.measures import Measures
from search.evaluation.referee import Referee

BUNDLED = ROOT / "mazenav_gym/champions/RandomMaze-v0.json"
seeds = st.integers(0, 2**32)


def episodes(env, backend, count):
    champion = Genome.load(BUNDLED)
    backend = Evaluator(Environment(env), Measures(), None, backend, 1).backend
    return backend.run(Genomes.of([champion.genes], champion.shape), range(count))


def test_generated_mazes_are_those_of_release_0_2():
    tables = [Maze.generate(seed, size).to_dict() for seed in range(20) for size in (2, 5, 9)]
    assert hashlib.sha256(repr(tables).encode()).hexdigest()[:16] == "60149c490189af91"


def test_an_episode_is_the_generated_maze_that_its_seed_draws():
    env, rng = gym.make("RandomMaze-v0", size=4), np.random.default_rng(0)
    check_env(env.unwrapped)
    numbers = [env.reset(seed=seed)[1]["maze"] for seed in (*range(20), 0)]
    assert len(set(numbers)) == 20
    same = gym.make("Maze-v0", maze=f"random-{numbers[0]}-4", drive="velocity")
    same.reset()
    for action in rng.uniform(-1, 1, (10, 2)).repeat(20, 0):
        assert (env.step(action)[0] == same.step(action)[0]).all()
    assert pickle.loads(pickle.dumps(env)).reset(options={"maze": 7})[1]["maze"] == 7


def test_the_step_limit_is_80_for_each_cell():
    env = gym.make("RandomMaze-v0", size=2)
    assert play(env, lambda _: [0, -1])[0] == 0
    assert env.unwrapped.steps == 320
    env.unwrapped.size = 3
    assert "max_steps" not in env.unwrapped.search_facts()["settings"]
    assert env.unwrapped.task.max_steps == 720


@pytest.mark.parametrize("setting", [{"size": 1}, {"size": 101}, {"size": 2.5}, {"drive": "x"}])
def test_bad_settings(setting):
    with pytest.raises(MazeError, match=next(iter(setting))):
        gym.make("RandomMaze-v0", **setting)


def test_the_tour_by_hand():
    """From the top left: down the dead end on the right, back, and round to the goal."""
    layout = MazeGenome((">>v", "^>v", "^>G")).layout()
    assert list(layout.right_hand_tour()) == [1, 1, 3, 3, 0, 0, 1, 2, 0, 1]


@pytest.mark.parametrize(("speed", "pay"), [(1, 1), (2.1, 0.55), (3, 0.1)])
def test_the_reward_by_hand(speed, pay):
    """In a 2 × 2 maze that is open to the east, the first of three moves is straight ahead."""
    number = next(n for n in itertools.count() if not carve(n, 2).west[1, 1])
    env = gym.make("RandomMaze-v0", size=2, max_steps=30)
    env.reset(options={"maze": number})
    *_, (*_, info) = steps = [env.step([0, speed / 1.5 - 1]) for _ in range(30)]
    assert sum(step[1] for step in steps) == pytest.approx(pay / 3)
    assert (info["cells_visited"], *info["behaviour"]) == (2, 2 / 4, 1 / 3)


def test_nothing_but_the_goal_pays_after_a_wrong_turn():
    number = next(n for n in itertools.count() if not carve(n, 2).west[1, 1])
    env = gym.make("RandomMaze-v0", size=2)
    env.reset(options={"maze": number})
    ahead, left = [[0, -1 / 3]] * 40, [[-1, -1]] * 30  # one cell, and a quarter turn
    there_and_back = ahead + 2 * left + ahead + 2 * left
    steps = [
        env.step(action) for action in there_and_back + ahead + left + ahead + left + ahead[:36]
    ]
    assert steps[-1][2]
    assert sum(step[1] for step in steps) == pytest.approx(1 / 3 + 0.4)


@numba.njit(error_model="numpy")
def queries(world, state, x, y, dx, dy):
    near = world.around(0.0, x, y, state)
    return near.fan(x, y, dx, dy), near.move(x, y, 0.03 * dx, 0.03 * dy)


@settings(max_examples=100)
@given(seeds, st.integers(2, 40), st.sampled_from([0.0, 0.2, 0.5]), st.booleans())
def test_the_walls_in_the_state_answer_as_pymunk_does(seed, size, density, on_lines):
    rng = np.random.default_rng(seed)
    north, west = rng.random((2, size, size)) < density
    north[0] = west[:, 0] = True
    layout = Layout(north, west, (0, 0), (1, 1), 2)
    walls = layout.table()["walls"]
    x, y = 20.0 * rng.integers(1, 2 * size, 2) if on_lines else rng.uniform(0, 40 * size, 2)
    assume(all(distance_to_wall((x, y), wall) >= 8 for wall in walls))
    state = np.array(cells.pack(layout) + [np.nan] * cells.ROOM)
    world = cells.Cells(size, 0, cells.words(size), 8.0)
    near = Space([walls], Navigation.reach).around(0, x, y)
    turned = 100 * np.exp(1j * rng.uniform(0, 7, 20))
    for ray in (100 + 0j, 100j, -100 + 0j, -100j) if on_lines else turned:
        fan, move = queries(world, state, x, y, ray.real, ray.imag)
        assert fan == pytest.approx(near.fan(x, y, ray.real, ray.imag), abs=1e-8)
        assert move == near.move(x, y, 0.03 * ray.real, 0.03 * ray.imag)


@pytest.mark.parametrize("settings", [{"size": 3}, {"size": 9, "max_steps": 700, "start_noise": 3}])
def test_the_compiled_path_ends_where_pymunk_does(settings):
    env = gym.make("RandomMaze-v0", **settings)
    ours, theirs = (episodes(env, backend, 5) for backend in ("compiled", "gymnasium"))
    assert ours.info["cells_visited"].min() > 4
    assert ours.steps.tolist() == theirs.steps.tolist()
    np.testing.assert_allclose(ours.fitness, theirs.fitness, atol=1e-5)
    for key, column in theirs.info.items():
        np.testing.assert_allclose(ours.info[key], column, atol=1e-3)


def test_the_vector_environment_steps_as_single_ones_do():
    modes, rng = ("vector_entry_point", "sync"), np.random.default_rng(0)
    ours, theirs = (gym.make_vec("RandomMaze-v0", 3, mode, max_steps=90) for mode in modes)
    assert (ours.reset(seed=0)[0] == theirs.reset(seed=0)[0]).all()
    for actions in rng.uniform(-1, 1, (10, 3, 2)).repeat(20, 0):
        for mine, other in zip(ours.step(actions)[:4], theirs.step(actions)[:4], strict=True):
            np.testing.assert_allclose(mine, other, atol=1e-6)


def test_the_bundled_robot_solves_mazes_larger_than_it_has_seen():
    assert episodes(gym.make("RandomMaze-v0", size=25), "compiled", 48).success.mean() > 0.9


def test_the_default_search_only_climbs_and_gains():
    result = Search("RandomMaze-v0", seed=0).run(1500)
    assert set(result.history["phase"]) == {"climb"}
    assert result.fitness > 0.6


@pytest.mark.parametrize(("failures", "confirmed"), [(0.01, False), (0, True)])
def test_a_solver_fails_less_than_once_in_a_hundred(failures, confirmed, monkeypatch):
    evaluator = Evaluator(Environment("RandomMaze-v0"), Measures(), None, "compiled", 1)
    referee, rng = Referee(evaluator, 0, noisy=True), np.random.default_rng(0)
    monkeypatch.setattr(
        referee,
        "_play",
        lambda backend, genome, seeds: SimpleNamespace(
            success=rng.random(len(seeds)) >= failures, fitness=np.ones(len(seeds))
        ),
    )
    assert referee._confirm(None, 1)[0] == confirmed


def test_replay_puts_it_in_a_drawn_maze(cli, monkeypatch):
    monkeypatch.setattr("mazenav_gym.cli.commands.replay.require_display", lambda advice: None)
    monkeypatch.setattr("mazenav_gym.cli.commands.replay.view", lambda replay: None)
    with open("mine.txt", "w") as file:
        file.write("#######\n#S....#\n#.###.#\n#.#G..#\n#######\n")
    code, output, _ = cli("replay", "RandomMaze-v0", "--env", "mine.txt")
    _, _, fitness, _, steps, _ = output.split()
    assert code == 0
    assert float(fitness) > 295  # within 5 of the goal
    assert int(steps) > 200


@given(seeds, st.integers(2, 8))
def test_a_mutation_is_small_and_leaves_one_way_between_any_two_cells(seed, size):
    rng = np.random.default_rng(seed)
    genome = MazeGenome.simple(rng, size)
    assert genome.figures()["turns"] <= 2
    for _ in range(30):
        parent, genome = genome, genome.mutated(rng, growth=0.1)
        changed = sum(
            old != new
            for rows in zip(parent.arrows, genome.arrows, strict=False)
            for old, new in zip(*rows, strict=False)
        )
        assert changed <= 2 + parent.size**2 // 50
        if genome.size != parent.size:
            assert genome.path[:-2] == parent.path
    layout, side = genome.layout(), genome.size
    free = np.zeros((2 * side, 2 * side), bool)
    free[1::2, 1::2], free[::2, 1::2], free[1::2, ::2] = True, ~layout.north, ~layout.west
    assert scipy.ndimage.label(free)[1] == 1
    assert free.sum() == 2 * side**2 - 1  # the cells, and one doorway fewer: a tree


def test_a_genome_by_hand():
    genome = MazeGenome(("v>v", ">^v", "^>G"))
    assert genome.figures() == {"size": 3, "path": 6, "turns": 4}
    maze = genome.maze()
    assert (maze.start, maze.goals, maze.max_steps) == ((20, 20), ((100, 100),), 6 * 40 + 80)
    assert set(maze.walls[4:]) == {
        (40, 0, 40, 40),
        (80, 40, 80, 80),
        (40, 80, 80, 80),
        (40, 80, 40, 120),
    }


@pytest.mark.parametrize(
    "arrows", [(), (">G",), (">v", ">>"), ("><", ">G"), ("^v", ">G"), ("xv", ">G")]
)
def test_arrows_that_are_no_maze_are_refused(arrows):
    with pytest.raises(MazeError, match="arrow"):
        MazeGenome(arrows)


def test_a_lost_robot_is_stopped_in_coevolution():
    env = LayoutEnv(MazeGenome.simple(np.random.default_rng(0)).layout(), "force")
    assert not play(env, lambda _: [0, 0])[1]["is_success"]
    assert env.steps == 121
