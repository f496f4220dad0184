import contextlib
import itertools
import json
import shlex
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from gymnasium.envs.classic_control import CartPoleEnv
from helpers import ROOT, TASKS, play
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mazenav_gym import Maze
from mazenav_gym.cli import values
from mazenav_gym.cli.arguments import ENGINE_HELP, STRATEGY_HELP
from mazenav_gym.cli.hints import Hints
from search import ENGINES, STRATEGIES, Fitness, Genome, Search, SearchError, Study
from search.runs.directory import RunDirectory

SMALL = "--set", "engine.population=16", "--evaluations", "50"
STUDY = *SMALL, "--runs", 1, "--workers", 1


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
        "behaviours",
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
    assert settings["strategy"]["name"] == "auto"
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
        ("run a:b:c", "module:Id"),
        ("run nowhere:Task-v0", "cannot import nowhere"),
        ("run HardMaze-v0 --set start_from=3", "start_from must be a file"),
        ("run HardMaze-v0 --set behaviour=[1]", "behaviour must be a key"),
        ("run HardMaze-v0 --set env=3", "env must be a table"),
        ("run HardMaze-v0 --set =3", "KEY=VALUE"),
        ("run hard --set env.maze=medium", "given twice"),
        ("run HardMaze-v0 --out=", "empty"),
        ("compare HardMaze-v0 --strategy fitness --runs 1 --out=", "empty"),
        ("compare HardMaze-v0 --strategy novelty --runs 1 --sweep k=1,2 --out o", "strategy.SET"),
        ("replay HardMaze-v0 --gif a.gif --seed -1", "seed must be"),
        ("run HardMaze-v0 --wrapper os:system", "no Gymnasium wrapper called system"),
        ("run HardMaze-v0 --wrapper ClipReward", "module:Name"),
        ("run HardMaze-v0 --import task.py", "my_task for my_task.py"),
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


@pytest.mark.parametrize(
    "line",
    [
        'env = "tabnanny:CartPole-v1"',
        'env = "hard"\nseed_search.env = "tabnanny:CartPole-v1"',
        'env = "hard"\nsweep.env = ["tabnanny:CartPole-v1"]',
        'env = { id = "hard", wrappers = ["tabnanny:Wrapper"] }',
    ],
)
def test_a_plan_imports_nothing(cli, line):
    Path("plan.toml").write_text(f'runs = 1\nstrategies = ["fitness"]\n{line}')
    assert "may not name a module" in cli("compare", "--config", "plan.toml", "--out", "o")[2]
    assert "tabnanny" not in sys.modules


def test_a_plan_with_a_huge_key_is_refused(cli):
    Path("plan.toml").write_text("a." * 20_000 + "a = 1")
    assert "plan.toml: a dotted key" in cli("run", "--config", "plan.toml")[2]


def test_a_sweep_is_one_command(cli):
    sweeps = "--sweep", "strategy.k=2,4", "--sweep", "engine.start_inputs=[0],[0,1]"
    own = "--set", "fitness.env.contact=freeze"
    sides = "--strategy", "novelty", "--strategy", "fitness"
    assert cli("compare", "hard", *sides, *sweeps, *own, *STUDY, "--out", "out")[0] == 0
    study = Study.load("out")
    assert len(study.runs) == 4 + 2
    settings = study.directory("novelty k=4 start_inputs=[0, 1]", 0).settings()["search"]
    assert (settings["strategy"]["k"], settings["engine"]["start_inputs"]) == (4, [0, 1])
    contacts = [study.environment(name)["kwargs"]["contact"] for name in study.names]
    assert contacts == ["stop"] * 4 + ["freeze"] * 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("5,1e3", [5, 1000.0]),
        ("[5, 10]", [5, 10]),
        ("[0,1],[2]", [[0, 1], [2]]),
        ("[[0,1]]", [[0, 1]]),
        ("stop, none,True", ["stop", None, True]),
        ("[a.txt,random-1],'b,c'", [["a.txt", "random-1"], "b,c"]),
        ("m:W(a=1,b=2),m:V", ["m:W(a=1,b=2)", "m:V"]),
    ],
)
def test_typed_values(text, expected):
    assert values.values(text) == expected


@given(st.text("[](){},'\" a1.:-=\\"))
def test_any_typed_value_is_read_or_refused(text):
    with contextlib.suppress(SearchError):
        assert isinstance(values.values(text), list)


def test_a_grid_takes_what_its_file_does_not_mark(cli):
    Path("grid.txt").write_text("#####\n#   #\n#####\n")
    marks = "--set", "env.start=60,60", "--set", "env.goals=140,60"
    assert cli("run", "grid.txt", *marks, *SMALL, "--out", "run")[0] == 0
    maze = stored("run/settings.json")["search"]["environment"]["kwargs"]["maze"]
    assert (maze["start"], maze["goals"]) == ([60, 60], [[140, 60]])


def test_an_entry_point_may_add_wrappers(cli, monkeypatch):
    def scaled():
        return gym.wrappers.TransformReward(CartPoleEnv(), lambda reward: reward / 10)

    spec = gym.envs.registration.EnvSpec("Scaled-v0", scaled, max_episode_steps=5)
    monkeypatch.setitem(gym.registry, spec.id, spec)
    assert cli("run", "Scaled-v0", *SMALL, "--out", "run")[0] == 0
    assert stored("run/result.json")["fitness"] == pytest.approx(0.5)


def test_suggested_commands_suit_the_shell(monkeypatch):
    assert Hints(Path("-a b"), ["m"]).command("resume") == "mazenav resume './-a b' --import m"
    monkeypatch.setattr("sys.platform", "win32")
    suggested = Hints(Path("it's&b")).command("replay", "--gif", r"runs\a.gif")
    assert suggested == 'mazenav replay "it\'s&b" --gif runs\\a.gif'


def test_help_names_every_engine():
    assert [name for name in ENGINES if name not in ENGINE_HELP] == []


def test_budgets_in_steps_and_seconds(cli):
    small = "hard", "--set", "engine.population=16", "--set", "env.max_steps=10"
    output = cli("run", *small, "--steps", "1e3", "--record", "--out", "run")[1]
    assert 90 <= stored("run/result.json")["evaluations"] <= 100
    assert "picked" not in output
    assert cli(*shlex.split(output.splitlines()[-1])[1:])[0] == 0
    assert 190 <= len(RunDirectory("run").individuals()["born"]) <= 200
    assert "picked for this task" in cli("run", "hard", "--seconds", 1e-9, "--out", "brief")[1]
    assert stored("brief/result.json")["evaluations"] < 1000


USERS_MODULE = """
import gymnasium as gym

class Bonus(gym.RewardWrapper):
    def __init__(self, env, bonus=0):
        super().__init__(env)
        self.bonus = bonus

    def reward(self, reward):
        return reward + self.bonus

gym.register("Brief-v0", "gymnasium.envs.classic_control:CartPoleEnv", max_episode_steps=4)
"""


def test_a_users_module_is_imported_only_when_the_command_names_it(cli, monkeypatch):
    def forget():
        sys.modules.pop("my_task", None)
        gym.registry.pop("Brief-v0", None)

    monkeypatch.setattr("sys.path", list(sys.path))
    Path("my_task.py").write_text(USERS_MODULE)
    task = "my_task:Brief-v0", "--wrapper", "my_task:Bonus(bonus=2)"
    suggested = cli("run", *task, *SMALL, "--out", "run")[1].splitlines()
    assert stored("run/result.json")["fitness"] == 4 * (1 + 2)
    forget()
    for words in (["resume"], ["replay", "--gif", "a.gif"], ["test"]):
        assert "--import" in cli(*words, "run")[2]
    assert "my_task" not in sys.modules
    assert "fitness 12 in 4 steps" in cli(*shlex.split(suggested[-3])[1:])[1]
    assert cli(*shlex.split(suggested[-1])[1:])[0] == 0
    assert [stored("run/result.json")[key] for key in ("evaluations", "fitness")] == [100, 12]
    study = "compare", *STUDY, "--out", "study", *task[:2]
    assert cli(*study, task[2], "--strategy", "fitness")[0] == 0
    other = cli(*study, "my_task:Bonus(bonus=3)", "--strategy", "random")
    assert "bonus is 2 there and 3 here" in other[2]
    forget()


def test_a_champion_of_the_users_own_code_is_not_replayed_on_another_task(cli):
    env = gym.make("CartPole-v1", max_episode_steps=5)
    Search(env, Fitness(), seed=0).run(5).champion.save("same.json")
    env.unwrapped.gravity = 1.0
    Search(env, Fitness(), seed=0).run(5).champion.save("changed.json")
    assert cli("test", "same.json", "--episodes", 1)[0] == 0
    for words in (["replay", "--gif", "a.gif"], ["test", "--set", "env.max_episode_steps=9"]):
        assert "is not the task" in cli(*words, "changed.json")[2]


def test_champions_are_tested_on_other_mazes_with_their_own_robot(cli):
    robot = "--set", "env.drive=velocity"
    cli("compare", "medium", "hard", *robot, "--strategy", "fitness", *STUDY, "--out", "study")
    mazes, noise = ("--env", "random-1-3", "random-2-6"), ("--sweep", "env.motor_noise=0,0.5")
    code, output, _ = cli("test", "study", *mazes, *noise, "--episodes", 3, "--out", "t.csv")
    assert (code, "mean of 4" in output) == (0, True)
    (champion,) = Study.load("study").champions["fitness"]
    expected = []
    for maze, noise in itertools.product(mazes[1:], (0, 0.5)):
        env = gym.make("Maze-v0", maze=maze, drive="velocity", motor_noise=noise)
        expected.append(np.mean([play(env, champion.policy(env), seed)[0] for seed in range(3)]))
    assert list(pd.read_csv("t.csv")["fitness"]) == pytest.approx(expected)
    assert "100%" in cli("test", "HardMaze-v0")[1]


def test_a_study_is_resumed_whole_and_its_runs_keep_its_budget(cli):
    cli("compare", "hard", "--strategy", "fitness", *STUDY, "--out", "study")
    assert "copy it" in cli("resume", "study/runs/1-fitness/seed-0", "--evaluations", 99)[2]
    assert "keeps its budget" in cli("resume", "study", "--steps", 99)[2]
    assert cli("resume", "study", "--runs", 2, "--workers", 1)[0] == 0
    assert [run["seed"] for run in Study.load("study").runs] == [0, 1]
