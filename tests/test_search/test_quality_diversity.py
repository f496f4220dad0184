"""MAP-Elites: its cells, its archive, its proposer, noise, and the map that it hands back."""

import csv
import runpy

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from search import (
    Arm,
    DominatedNovelty,
    Elites,
    Engine,
    Fitness,
    Gaussian,
    Genome,
    Grid,
    LocalCompetition,
    MapElites,
    Novelty,
    Optimiser,
    Pool,
    RunDirectory,
    Search,
    SearchError,
    SteadyState,
    compare,
    figures,
)  # fmt: skip
from search.engines.survival import archive
from search.pool import Facts, Restart

SQUARE = ((-1, 1), (-1, 1))


class Reach(gym.Env):
    """One step. The first two actions are the behaviour, and the others are best at 0.5."""

    observation_space = gym.spaces.Box(0, 1, (1,), np.float64)
    action_space = gym.spaces.Box(-1, 1, (6,), np.float64)

    def __init__(self, noise=0.0):
        self.noise = noise

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.ones(1), {}

    def step(self, action):
        luck = self.noise * np.sin(1e4 * action.sum() + self.np_random.uniform(0, 2 * np.pi))
        reward = 1 - np.abs(action[2:] - 0.5).mean() + luck
        return np.ones(1), reward, True, False, {"behaviour": action[:2]}


def told(engine, fitness, behaviour, strategy=None):
    """An optimiser after one batch, in which these rows repeat."""
    optimiser = Optimiser(1, 1, strategy or Fitness(), engine, seed=0)
    rows = np.arange(len(optimiser.ask())) % len(fitness)
    optimiser.tell(np.asarray(fitness)[rows], np.asarray(behaviour)[rows])
    return optimiser


@pytest.fixture(scope="module")
def reached():
    return Search(Reach(), Fitness(), engine=MapElites(bins=8, bounds=SQUARE), seed=0).run(4000)


def test_each_cell_keeps_its_fittest_and_the_older_of_two_equals():
    optimiser = told(MapElites(bins=4, bounds=[(0, 8)]), [5, 7, 7, 1, 2], [0.5, 1, 1.5, 7, 99])
    assert optimiser.pool.born.tolist() == [2, 5]
    assert optimiser.engine.cells.tolist() == [[0], [3]]
    assert optimiser.engine.rule.report() == {"elites": 2, "coverage": 0.5, "qd_score": 9}


@given(st.integers(1, 300), st.sampled_from([(0, 1), (-1, 1), (-3, 0), (0.1, 0.7)]), st.booleans())
def test_a_behaviour_on_a_border_is_in_the_cell_above(bins, bounds, single):
    borders = np.linspace(*bounds, bins + 1).astype(np.float32 if single else float)[:, None]
    layout = Grid(bins=bins, bounds=[bounds]).layout(borders, Facts())
    assert layout.cells_of(borders.astype(float)).ravel().tolist() == [*range(bins), bins - 1]


@pytest.mark.parametrize("worst", [-11, -100, -1e30])
def test_the_qd_score_depends_on_the_elites_and_the_floor_alone(worst):
    engine = MapElites(bins=3, bounds=[(0, 3)], floor=-5)
    assert told(engine, [-1, -2, -10, worst], [0, 1, 2, 2]).report()["qd_score"] == 4 + 3


@pytest.mark.parametrize("dimensions", [1, 3, 5, 6, 7, 24])
def test_there_are_about_1024_cells_in_any_number_of_dimensions(dimensions):
    behaviour = np.random.default_rng(0).random((8000, dimensions))
    grid = Grid(bounds=[(0, 1)] * dimensions)
    elites = Elites.of(Pool.of(np.ones(8000), behaviour), grid)
    assert 900 < len(elites) <= 1024
    assert len(elites) / elites.coverage == pytest.approx(1024, rel=0.03)


def test_a_grid_without_bounds_ignores_an_outlier_and_merges_cells_as_it_grows():
    optimiser = told(MapElites(bins=10), np.ones(128), [*np.linspace(0, 1, 127), 1e12])
    assert len(optimiser.pool) > 6
    for _ in range(20):
        optimiser.tell(np.ones(len(optimiser.ask())), np.linspace(-50, 50, 128))
    assert 8 < len(optimiser.pool) <= 20
    assert optimiser.pool.behaviour.min() < -40


@pytest.mark.parametrize("cells", [{"bins": 6}, {"centres": 30}])
def test_the_archive_holds_the_best_of_all_that_was_told(cells, monkeypatch):
    monkeypatch.setattr(archive, "LEAST_WASTE", 0)
    rng, engine = np.random.default_rng(0), MapElites(bounds=SQUARE, population=9, batch=9, **cells)
    optimiser, genomes, fitness, behaviour = Optimiser(2, 1, Fitness(), engine, 0), [], [], []
    for _ in range(40):
        genomes += optimiser.ask()
        fitness += rng.random(9).tolist()
        behaviour += rng.uniform(-1, 1, (9, 2)).tolist()
        optimiser.tell(fitness[-9:], behaviour[-9:])
    cell = optimiser.engine.rule.state.layout.cells_of(np.array(behaviour)).tolist()
    best = {tuple(cell[row]): row for row in np.argsort(fitness)}
    assert optimiser.pool.born.tolist() == sorted(row + 1 for row in best.values())
    assert list(optimiser.pool.genomes) == [genomes[born - 1] for born in optimiser.pool.born]


def test_a_batch_meets_only_its_own_cells_unless_scores_depend_on_each_other():
    class Counting(Fitness):
        def judge(self, pool):
            self.seen = len(pool)
            return super().judge(pool)._replace(follows_fitness=self.honest)

    for Counting.honest, expected in ((True, 4 + 1), (False, 4 + 1000)):
        engine = MapElites(population=1000, batch=4, bins=1000, bounds=[(0, 1000)])
        optimiser = told(engine, np.ones(1000), np.arange(1000), Counting())
        optimiser.tell(np.ones(len(optimiser.ask())), [7] * 4)
        assert (optimiser.strategy.seen, len(optimiser.pool)) == (expected, 1000)


def test_a_batch_of_empty_cells_adds_to_the_map_and_a_restart_begins_another():
    class Restarting(Fitness):
        def judge(self, pool):
            return (
                super().judge(pool)._replace(restart=Restart() if pool.evaluations == 4 else None)
            )

    engine = MapElites(population=2, batch=2, bins=6, bounds=[(0, 6)])
    optimiser, sizes = Optimiser(1, 1, Restarting(), engine, seed=0), []
    for behaviour in ([0, 1], [2, 3], [4, 5]):
        optimiser.tell(np.ones(len(optimiser.ask())), behaviour)
        sizes.append(len(optimiser.pool))
    assert sizes == [2, 4, 2]


def test_a_snapshot_keeps_the_elites_of_its_own_time():
    def snapshots():
        engine = MapElites(bins=8, bounds=SQUARE)
        return Search(Reach(), Fitness(), engine=engine, seed=0).steps(640)

    at_once = [snapshot.pool.born.tolist() for snapshot in snapshots()]
    assert [snapshot.pool.born.tolist() for snapshot in list(snapshots())] == at_once
    assert at_once[0] != at_once[-1]


def test_the_defaults_come_near_the_best_map_and_beat_the_original(reached):
    original = MapElites.original_2015(bins=8, bounds=SQUARE)
    before = Search(Reach(), Fitness(), engine=original, seed=0).run(4000).elites.qd_score
    assert reached.elites.coverage == 1
    assert before < 0.9 * 64 < reached.elites.qd_score == reached.details["qd_score"]


def test_a_gaussian_can_feed_the_grid():
    engine = Engine(Gaussian(), Grid(bins=8, bounds=SQUARE))
    assert Search(Reach(), Fitness(), engine=engine, seed=0).run(1000).elites.coverage > 0.5


def test_networks_grow_the_hidden_node_that_a_task_needs():
    inputs = np.linspace(-1, 1, 5)
    optimiser = Optimiser(1, 1, Fitness(), MapElites(bins=2, bounds=[(0, 1)], line=1), seed=0)
    for _ in range(25):
        networks = [genome.network() for genome in optimiser.ask()]
        outputs = np.array([[(net([x]), net([x]))[1][0] for x in inputs] for net in networks])
        optimiser.tell(-np.square(outputs - np.abs(inputs)).mean(1), outputs.mean(1))
    assert optimiser.best_fitness > -0.02  # no rising or falling function beats -0.1


@pytest.mark.parametrize(("retest", "honest"), [(0.5, True), (0, False)])
def test_under_noise_recorded_fitness_is_what_the_elites_score_again(retest, honest):
    engine = MapElites(bins=5, bounds=SQUARE, retest=retest)
    search = Search(Reach(0.3), Fitness(), engine=engine, seed=0)
    elites, again = search.run(4000).elites, search.retest(episodes=40)
    assert again.recorded.qd_score == elites.qd_score
    assert (again.corrected.qd_score > 0.9 * elites.qd_score) == honest


def test_an_elite_moves_to_the_cell_of_its_mean_behaviour():
    engine = MapElites(bins=4, bounds=[(0, 4)], population=2, batch=2)
    optimiser = Optimiser(1, 1, Fitness(), engine, seed=0, facts=Facts(noisy=True))
    optimiser.ask()
    optimiser.tell([8, 0], [0.5, 0.5])
    assert optimiser.ask().born.tolist() == [3, 1]
    optimiser.tell([1, 6], [3.5, 4.5])
    pool = optimiser.pool
    assert (pool.born.tolist(), pool.fitness.tolist()) == ([1, 2, 3], [7, 0, 1])
    assert optimiser.engine.cells.ravel().tolist() == [2, 0, 3]


@pytest.mark.parametrize(("strategy", "noise"), [(Fitness(), 0.3), (Fitness(), 0), (Novelty(), 0)])
def test_a_map_goes_on_from_its_checkpoint_as_if_unbroken(strategy, noise):
    def search(out=None):
        engine = MapElites(population=32, batch=32, bins=4)
        return Search(Reach(noise), strategy, engine=engine, seed=0, out=out)

    for budget in (5, 300):
        stopped = search("run").run(budget).elites
        assert RunDirectory("run").elites().figures() == stopped.figures()
    resumed, unbroken = search("run").run(700), search().run(700)
    assert resumed == unbroken
    np.testing.assert_equal(resumed.elites.table(), unbroken.elites.table())


def test_the_nearest_elite_does_again_what_the_map_says(reached):
    elite = reached.elites.nearest([0.6, -0.4])
    assert np.abs(elite.behaviour - [0.6, -0.4]).max() < 0.25
    _, reward, _, _, info = (env := Reach()).step(elite.genome.policy(env)(np.ones(1)))
    assert (reward, *info["behaviour"]) == pytest.approx((elite.fitness, *elite.behaviour))
    assert figures.elites(reached).axes[0].get_title() == "64 elites"


def test_any_population_is_scored_on_a_given_grid():
    pool = Pool.of([3, 5, -9, 4], [0.1, 0.2, 0.6, 0.9])
    elites = Elites.of(pool, Grid(bins=4, bounds=[(0, 1)], floor=-1))
    assert elites.figures() == {"elites": 3, "coverage": 0.75, "qd_score": 6 + 0 + 5}
    assert repr(elites) == "<3 elites: coverage 75.0%, QD score 11 from a floor of -1 (1 below it)>"
    assert [elite.born for elite in elites] == elites.table()["born"].tolist() == [2, 3, 4]


def test_a_study_scores_every_method_on_one_grid():
    small, cells = SteadyState(population=32), {"bins": 4, "bounds": SQUARE}
    arms = {"map": Arm(Fitness(), MapElites(**cells)), "local": Arm(LocalCompetition(), small)}
    arms["dominated"] = Arm(DominatedNovelty(), small)
    study = compare(Reach(), arms, evaluations=256, runs=1, workers=1)
    rows = study.maps(Grid(**cells))
    assert rows[0]["qd_score"] == study.runs[0]["details"]["qd_score"]
    alone = Search(Reach(), DominatedNovelty(), engine=small, seed=rows[2]["seed"]).run(256)
    assert rows[2]["qd_score"] == alone.map(Grid(**cells)).qd_score > 0


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda result: result.elites.nearest([0]), "2 numbers"),
        (lambda result: result.elites.nearest([0, np.nan]), "finite"),
        (lambda result: result.map(Grid(bins=4)), "needs bounds"),
        (lambda result: result.map(Grid(bounds=[(0, 1)])), "1 pairs"),
        (lambda result: result.map(50), "must be a Grid"),
        (lambda result: MapElites(bins=4, centres=4), "not both"),
        (lambda result: MapElites(centres=10**6), "centres cannot be"),
    ],
)
def test_mistakes_are_named(reached, mistake, cause):
    with pytest.raises(SearchError, match=cause):
        mistake(reached)


def test_the_command_line_lists_picks_replays_and_exports_elites(cli):
    search = Search("HardMaze-v0", Fitness(), engine=MapElites(), seed=0, out="run")
    elites = search.run(400).elites
    elite = elites.nearest([150, 60])
    assert cli("elites", "run", "--out", "all.csv")[0] == 0
    with open("all.csv") as file:
        assert [float(row["fitness"]) for row in csv.DictReader(file)] == [*elites.pool.fitness]
    assert cli("elites", "run", "--near", 150, 60, "--out", "one.json")[0] == 0
    assert Genome.load("one.json") == elite.genome != search.champion
    assert cli("replay", "run", "--near", 150, 60, "--gif", "one.gif")[0] == 0
    assert cli("export", "run", "one.py", "--near", 150, 60)[0] == 0
    seen, _ = (env := gym.make("HardMaze-v0")).reset(seed=0)
    exported = runpy.run_path("one.py")["Policy"]()
    np.testing.assert_allclose(exported(seen), elite.genome.policy(env)(seen), atol=1e-6)
    printed = cli("elites", "run", "--bins", 1, "--retest", 1)[1]
    best = f"{elites.pool.fitness.max():.6g}"
    assert f"QD score {best} recorded, {best} corrected" in printed
