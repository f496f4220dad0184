import json
import shlex
from pathlib import Path

import gymnasium as gym
import pytest
from helpers import ROOT, TASKS, play
from PIL import Image

from mazenav_gym import Maze
from mazenav_gym.cli.main import STRATEGY_HELP
from search import STRATEGIES, Genome

SMALL = "--set", "engine.population=16", "--evaluations", "50"


def stored(path):
    return json.loads(Path(path).read_text())


def test_run_says_what_to_type_next_and_that_works(cli):
    code, output, _ = cli(
        "run",
        "HardMazeOpen-v0",
        "--seed",
        1,
        "--set",
        "env.max_steps=30",
        *SMALL,
        "--out",
        "my rún; $x",
    )
    assert code == 0
    assert stored("my rún; $x/result.json").keys() >= {
        "solved",
        "solved_at",
        "evaluations",
        "fitness",
        "backend",
        "seconds",
    }
    window, *others = [
        shlex.split(line)[1:] for line in output.splitlines() if line.startswith("  ")
    ]
    assert "--gif" in cli(*window)[2]
    assert [cli(*words)[0] for words in others] == [0, 0, 0]
    assert stored("my rún; $x/result.json")["evaluations"] == 100
    with Image.open("my rún; $x/champion.gif") as gif:
        assert gif.n_frames == 31
    assert {p.stem for p in Path("my rún; $x").glob("*.png")} == {
        "history",
        "end_points",
        "champion_path",
        "network",
    }


def test_out_never_overwrites(cli):
    assert cli("run", "HardMaze-v0", *SMALL, "--out", "run")[0] == 0
    before = Path("run/champion.json").read_bytes()
    assert "already holds a run" in cli("run", "HardMaze-v0", *SMALL, "--out", "run")[2]
    assert Path("run/champion.json").read_bytes() == before
    for _ in range(2):
        cli("run", "HardMaze-v0", *SMALL, "--seed", 4)
    assert len(list(Path("runs").iterdir())) == 2


@pytest.mark.parametrize("name", STRATEGIES)
def test_every_strategy_is_on_the_command_line(cli, name):
    assert name in STRATEGY_HELP
    code, output, _ = cli("run", "HardMaze-v0", "--strategy", name, *SMALL, "--out", "run")
    assert (code, stored("run/settings.json")["search"]["strategy"]["name"]) == (0, name)
    assert ("never switched" in output) == (name == "noveleat")


def test_another_environment(cli):
    assert (
        cli(
            "run",
            "FrozenLake-v1",
            "--set",
            "env.is_slippery=False",
            "--engine",
            "neat-python",
            *SMALL,
            "--out",
            "run",
        )[0]
        == 0
    )
    settings = stored("run/settings.json")["search"]
    assert settings["environment"]["kwargs"]["is_slippery"] is False
    assert settings["strategy"]["name"] == "fitness"
    assert [
        cli(*words)[0]
        for words in (("replay", "run", "--gif", "a.gif"), ("plot", "run"), ("resume", "run"))
    ] == [0, 0, 0]


def test_a_champion_carries_its_maze(cli):
    Maze.generate(1, 2).save("my.toml")
    assert cli("show", "my.toml", "--png", "my.png")[0] == 0
    for out in "ab":
        cli("run", "my.toml", *SMALL, "--out", out)
    Path("my.toml").unlink()
    code, output, _ = cli("replay", "a", "b/champion.json", "--gif", "both.gif")
    assert code == 0
    assert f"a: fitness {stored('a/result.json')['fitness']:.6g}" in output


@pytest.mark.parametrize("name", TASKS)
def test_bundled_champions(cli, name):
    bundled = ROOT / f"mazenav_gym/champions/{name}.json"
    assert bundled.read_bytes() == (ROOT / f"assets/champions/{name}.json").read_bytes()
    env, champion = gym.make(name), Genome.load(bundled)
    if "Maze" in name:
        assert play(env, champion.policy(env))[1]["is_success"]
    else:
        evolved = sum(play(env, champion.policy(env), seed)[0] for seed in range(20))
        assert evolved > sum(play(env, lambda _: [1, 1], seed)[0] for seed in range(20))
    assert cli("replay", name, "--set", "env.max_steps=3", "--gif", "a.gif")[0] == 0


def test_compare_takes_settings_from_a_file_and_from_options(cli):
    Path("plans").mkdir()
    Maze.generate(1, 2).save("plans/my.toml")
    Path("plans/study.toml").write_text(
        '\ufeffenv = "my.toml"\r\nruns = 5\r\n[strategy]\nk = 4\n[strategies]\nfitness = {}\n'
        'wide = { name = "novelty", k = 9, engine.power = 2.0 }\nmcns = {}\n',
        encoding="utf-8",
    )
    words = (
        "compare",
        "--config",
        "plans/study.toml",
        "--runs",
        1,
        "--workers",
        1,
        "--two-point",
        *SMALL,
    )
    code, output, _ = cli(
        *words,
        "--set",
        "mcns.distance=euclidean",
        "--set",
        "seed_search.evaluations=20",
        "--out",
        "out",
    )
    assert code == 0
    assert "fitness / wide" in output
    study = stored("out/study.json")
    arms = study["arms"]
    assert (arms["wide"]["strategy"]["k"], arms["mcns"]["strategy"]["k"], study["seeds"]) == (
        9,
        4,
        [0],
    )
    assert (arms["wide"]["engine"]["power"], arms["wide"]["engine"]["population"]) == (2, 16)
    assert arms["mcns"]["strategy"]["distance"] == "euclidean"
    assert study["shared"]["seed_search"]["solved"] == "viable"


@pytest.mark.parametrize("paper", ["mcns", "novelty", "noveleat", "defaults"])
def test_reproduce(cli, paper, monkeypatch):
    monkeypatch.setattr("mazenav_gym.cli.commands.reproduce.save_figures", lambda out: None)
    code, output, _ = cli(
        "reproduce", paper, "--runs", 1, "--evaluations", 20, "--workers", 1, "--out", "out"
    )
    assert code == 0
    assert output.count("== ") == len(list(Path("out").glob("*/runs.csv"))) > 1


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("run Nowhere-v0", "Nowhere"),
        ("run missing.txt", "missing.txt: No such file"),
        ("run Maze-v0", "maze must be"),
        ("run HardMaze-v0 --strategy luck", "unknown strategy 'luck'"),
        ("run HardMaze-v0 --engine steam", "unknown engine 'steam'"),
        ("run HardMaze-v0 --evaluations -5", "budget"),
        ("run HardMaze-v0 --evaluations many", "--evaluations"),
        ("run HardMaze-v0 --set strategy.kay=3", "no setting 'kay'"),
        ("run HardMaze-v0 --set env.colour=3", "colour"),
        ("run HardMaze-v0 --set budget=3", "unknown setting 'budget'"),
        ("run HardMaze-v0 --set engine.preset=old", "mcns_2010"),
        ("run HardMaze-v0 --start-from nothing.json", "nothing.json"),
        ("run HardMaze-v0 --watch", "mazenav plot"),
        ("compare HardMaze-v0 --strategy fitness --runs 1 --set strategy.k=3 --out o", "k = 3"),
        ("compare HardMaze-v0 --strategy fitness --out o", "--runs"),
        ("replay HardMaze-v0 --env TwoPointMaze-v0 --gif a.gif", "10 inputs"),
        ("replay HardMaze-v0 --gif nowhere/a.gif", "No such file"),
        ("resume .", "not a run directory"),
        ("plot .", "not a run directory"),
        ("show HardMaze-v0", "--png"),
        ("show CartPole-v1 --png a.png", "neither a maze"),
        ("drive HardMaze-v0", "--png"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing_behind(cli, words, cause):
    code, _, errors = cli(*words.split())
    assert code != 0
    assert cause in errors
    assert errors.count("\n") == 1
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize("line", ["env = ", "env.id = ", "seed_search.env = "])
def test_a_plan_imports_nothing(cli, line):
    Path("plan.toml").write_text(f'{line}"tabnanny:CartPole-v1"')
    assert "may not name a module" in cli("compare", "--config", "plan.toml", "--out", "o")[2]
