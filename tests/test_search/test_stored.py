"""Whatever a release stored opens, whole, and goes on."""

import json
import shutil
from pathlib import Path

import msgspec
import pytest
from helpers import ROOT, Homesick, Walk

from mazenav_gym import Maze
from search import (
    Fitness,
    Genome,
    Optimiser,
    RunDirectory,
    Search,
    SearchError,
    SteadyState,
    Study,
    resume,
)
from search.optimiser.restarts import Progress

STORED = ROOT / "tests/stored"
RUNS = sorted(STORED.glob("*/run-*"))


@pytest.mark.parametrize("path", RUNS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_stored_run_opens_whole_and_goes_on(path):
    shutil.copytree(path, "run")
    stored = RunDirectory("run").result()
    assert len(RunDirectory("run").population().pool)
    history, settings = RunDirectory("run").history(), RunDirectory("run").settings()["search"]
    result = resume("run")
    assert result.evaluations == stored["evaluations"]
    assert result.champion == Genome.load(path / "champion.json")
    assert result.fitness == pytest.approx(stored["fitness"], abs=3 * result.fitness_error + 1e-9)
    later = resume("run", 150)
    assert later.evaluations == 150
    for name in ("evaluations", "mean_fitness"):  # but for the row that the stop added
        assert later.history[name][: len(history[name]) - 1] == history[name][:-1]
    assert RunDirectory("run").settings()["search"] == settings
    shutil.copytree(path, "unbroken")
    assert resume("unbroken", 150) == later


def test_the_program_that_began_a_stored_run_continues_it():
    shutil.copytree(STORED / "format-1/own-strategy", "run")

    def search():
        engine = SteadyState(population=8, batch=4)
        return Search(Walk(0.1), Homesick(), engine=engine, seed=1, out="run")

    (resumed := search()).run(70)
    assert resumed.engine.patience == 7000  # that release's default
    assert resumed.strategy.visits.total() > 70 and len(resumed.strategy.favourites) == 2
    assert search().run(150).evaluations == 150
    with pytest.raises(SearchError, match="batch is 4"):
        Search(Walk(0.1), Homesick(), engine=SteadyState(population=8, batch=2), seed=1, out="run")


def test_a_field_that_is_renamed_without_a_migration_is_refused():
    renamed = msgspec.defstruct("Progress", [("arrivals", int, 0)], bases=Progress.__bases__)
    stored = RunDirectory(STORED / "format-1/run-restarts").checkpoint()
    stored.states["attempt"] = stored.states["optimiser"]["progress"]
    assert stored.read("attempt", Progress).newcomers == 70
    with pytest.raises(SearchError, match="unknown field `newcomers`"):
        stored.read("attempt", renamed)


@pytest.mark.parametrize("folder", ["format-2", "format-3"])
def test_the_stored_sweep_and_optimiser_still_open(folder):
    assert [run["evaluations"] for run in Study.load(STORED / "format-2/study").runs] == [20, 20]
    optimiser = Optimiser.load(STORED / folder / "optimiser.npz")
    assert (optimiser.evaluations, optimiser.best_fitness, len(optimiser.ask())) == (4, 4, 4)
    optimiser.tell([5, 0, 0, 0], range(4))
    assert (optimiser.evaluations, optimiser.best_fitness) == (8, 5)


def test_the_stored_study_and_maze_still_open():
    study = Study.load(STORED / "format-1/study")
    runs = [(row["strategy"], row["runs"]) for row in study.summary]
    assert runs == [("novelty", 1), ("fitness", 1)]
    assert Maze.load(STORED / "format-1/maze.toml").goals == ((80, 20), (20, 80))


@pytest.mark.parametrize(("own_code", "status"), [("a CartPoleEnv object", 0), ("Noisy", 1)])
def test_an_old_champion_of_an_environment_object_replays_unless_wrapped(own_code, status, cli):
    Search("CartPole-v1", Fitness(), seed=0).run(1).champion.save(path := Path("old.json"))
    old = json.loads(path.read_text()) | {"format": 1}
    old["environment"] |= {"own code": own_code, "max_episode_steps": 3}
    path.write_text(json.dumps(old))
    assert cli("replay", path, "--gif", "old.gif")[0] == status
