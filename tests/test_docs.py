"""Every example in the README and the docs, and every script."""

import importlib.util
import inspect
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT

from mazenav_gym import Maze
from mazenav_gym.envs import MazeEnv
from search import ENGINES, STRATEGIES, Genome, Search

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def examples(language):
    return [
        pytest.param(code, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, code in enumerate(blocks(page, language))
    ]


def run_commands(code, cli):
    for words in (shlex.split(line, comments=True) for line in code.splitlines()):
        if words[:1] == ["mazenav"]:
            in_this_process = ["--workers", 1] * (words[1] == "compare")
            status, _, errors = cli(*words[1:], *in_this_process)
            assert status == 0, errors


@pytest.mark.parametrize("code", examples("python"))
def test_python_examples(code):
    if "stable_baselines3" in code and not importlib.util.find_spec("stable_baselines3"):
        code = re.sub(r".*(stable_baselines3|PPO).*", "", code)  # the rest is ours to check
        code = f"from gymnasium.utils.env_checker import check_env\n{code}".replace(
            "check_env(env)", "check_env(env.unwrapped)"
        )
    code = code.replace(".learn(40_000)", ".learn(1)")  # one rollout shows that it runs
    exec(compile(code, "example", "exec"), {"__name__": "example"})


@pytest.mark.parametrize("code", [e for e in examples("sh") if "mazenav " in e.values[0]])
def test_command_examples(code, cli):
    run_commands(code, cli)


@pytest.mark.parametrize("text", examples("toml"))
def test_toml_examples(text, cli):
    Path("example.toml").write_text(text)
    if "walls" in text:
        assert Maze.load("example.toml").walls
    else:
        smaller = "--runs", 1, "--evaluations", 600, "--workers", 1
        assert cli("compare", "--config", "example.toml", *smaller, "--out", "out")[0] == 0


def links(page):
    return re.findall(r"\]\(([^)]+)\)", page.read_text(encoding="utf-8"))


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    if not anchor or not target.exists():
        return target.exists()
    headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
    return anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    assert [link for link in links(page) if not leads_somewhere(page, link)] == []


@pytest.fixture(scope="module")
def reference():
    return runpy.run_path(str(ROOT / "scripts" / "make_reference.py"))


def test_the_reference_is_current(reference):
    is_current = reference["PAGE"].read_text(encoding="utf-8") == reference["page"]()
    assert is_current, "run: python scripts/make_reference.py"


def test_every_public_name_has_a_docstring(reference):
    for module in reference["MODULES"]:
        assert [name for name in module.__all__ if not vars(module)[name].__doc__] == []


@pytest.mark.parametrize("kind", [*STRATEGIES.values(), *ENGINES.values(), Search, MazeEnv])
def test_every_setting_is_explained(kind, reference):
    ours = [base for base in kind.__mro__ if base.__module__.startswith(("search", "mazenav"))]
    rows = [row for base in ours for row in reference["meanings"](base)]
    assert set(inspect.signature(kind).parameters) <= set(", ".join(rows).split(", "))


@pytest.mark.parametrize("script", sorted(ROOT.glob("scripts/run_*.py")), ids=lambda p: p.stem)
def test_strategy_scripts(script, monkeypatch):
    run = Search.run
    monkeypatch.setattr(Search, "run", lambda search, budget: run(search, min(budget, 1000)))
    result = runpy.run_path(str(script))["result"]
    assert Genome.load(next(Path().glob("*_champion.json"))) == result.champion


def script(name, *words):
    command = [sys.executable, ROOT / "scripts" / name, *words]
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout


def test_replay_script():
    script("replay.py", "MediumMaze-v0", "--set", "env.max_steps=5", "--gif", "a.gif")
    assert Path("a.gif").read_bytes().startswith(b"GIF")


def test_benchmark_script():
    assert script("benchmark.py", "rollouts", "workers", "--scale", "0.001").count(" × ") >= 5
