"""`mazenav coevolve`, and the other commands on its directory."""

import shutil
from pathlib import Path

import gymnasium as gym
import pytest
from helpers import ROOT, play

from search import Genome

SETTINGS = "size=3", "agents=20", "tasks=4", "founders=2", "growth=0.2"
SMALL = [word for setting in SETTINGS for word in ("--set", setting)]


def files(directory):
    paths = [*Path(directory).glob("*/*"), Path(directory, "history.csv")]
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


def assert_solved_on_pymunk(directory):
    mazes = sorted(Path(directory, "mazes").iterdir())
    assert len(mazes) == len(list(Path(directory, "solvers").iterdir())) == 4
    for maze in mazes:
        env = gym.make("Maze-v0", maze=maze)
        solver = Genome.load(Path(directory, "solvers", f"{maze.stem}.json"))
        assert play(env, solver.policy(env))[1]["is_success"]


def test_resuming_and_workers_change_nothing_and_every_maze_is_solved(cli):
    begin = "coevolve", *SMALL, "--seed", 3
    assert cli(*begin, "--evaluations", 3000, "--workers", 1, "--out", "whole")[0] == 0
    assert cli(*begin, "--batches", 2, "--workers", 2, "--out", "parts")[0] == 0
    Path("parts/mazes/mine.toml").write_text("kept")
    code, output, _ = cli("resume", "parts", "--evaluations", 3000, "--workers", 3)
    assert code == 0
    assert "Saved 4 mazes" in output
    assert files("parts") == files("whole") | {"mazes/mine.toml": b"kept"}
    assert_solved_on_pymunk("whole")


def test_a_stored_coevolution_opens_whole_and_goes_on(cli):
    stored = ROOT / "tests/stored/format-3/coevolution"
    shutil.copytree(stored, "run")
    assert cli("resume", "run")[0] == 0
    assert files("run").keys() == files(stored).keys()
    for path in stored.glob("solvers/*"):
        assert Genome.load(Path("run/solvers", path.name)) == Genome.load(path)
    assert cli("resume", "run", "--batches", 12)[0] == 0
    assert files("run")["history.csv"].startswith(files(stored)["history.csv"])
    assert files("run").keys() != files(stored).keys()
    assert_solved_on_pymunk("run")
    assert cli("plot", "run")[1].split() == ["Wrote", "run/growth.png", "Wrote", "run/gallery.png"]
    solver = next(Path("run/solvers").iterdir())
    assert cli("replay", solver, "--set", "env.max_steps=3", "--gif", "a.gif")[0] == 0


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("coevolve", "--set", "size=1"), "size must be"),
        (("coevolve", "--set", "drive=wheels"), "drive must be"),
        (("coevolve", "--set", "mazes=3"), "unknown setting 'mazes'"),
        (("coevolve", "--batches", "0"), "budget of batches"),
        (("coevolve", "--seed", "-1"), "seed"),
        (("coevolve", "--out", "run"), "already holds a run"),
        (("run", "HardMaze-v0", "--out", "run"), "already has"),
        (("resume", "run", "--keep-going"), "does not apply"),
        (("resume", "other", "--batches", "3"), "for coevolution"),
    ],
)
def test_mistakes(cli, words, cause):
    shutil.copytree(ROOT / "tests/stored/format-3/coevolution", "run")
    code, _, errors = cli(*words)
    assert code == 1
    assert cause in errors
    assert not Path("runs").exists()
