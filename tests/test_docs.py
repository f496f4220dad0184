"""Every example in the README and the docs, and every script."""

import importlib.util
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT

from mazenav_gym import Maze
from search import Genome

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def examples(language):
    return [
        pytest.param(code, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, code in enumerate(blocks(page, language))
    ]


@pytest.mark.parametrize("code", examples("python"))
def test_python_examples(code):
    if "stable_baselines3" in code and not importlib.util.find_spec("stable_baselines3"):
        code = re.sub(r".*(stable_baselines3|PPO).*", "", code)  # the rest is ours to check
        code = f"from gymnasium.utils.env_checker import check_env\n{code}".replace(
            "check_env(env)", "check_env(env.unwrapped)"
        )
    exec(compile(code, "example", "exec"), {"__name__": "example"})


@pytest.mark.parametrize("code", [e for e in examples("sh") if "mazenav " in e.values[0]])
def test_command_examples(code, cli):
    for words in (shlex.split(line, comments=True) for line in code.splitlines()):
        if words[:1] == ["mazenav"]:
            assert cli(*words[1:])[0] == 0


@pytest.mark.parametrize("text", examples("toml"))
def test_toml_examples(text, cli):
    Path("example.toml").write_text(text)
    if "walls" in text:
        assert Maze.load("example.toml").walls
    else:
        smaller = "--runs", 1, "--evaluations", 600, "--workers", 1
        assert cli("compare", "--config", "example.toml", *smaller, "--out", "out")[0] == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    links = re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("script", sorted(ROOT.glob("scripts/run_*.py")), ids=lambda p: p.stem)
def test_strategy_scripts(script):
    result = runpy.run_path(str(script))["result"]
    assert Genome.load(next(Path().glob("*_champion.json"))) == result.champion


def script(name, *words):
    command = [sys.executable, ROOT / "scripts" / name, *words]
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout


def test_replay_script():
    script("replay.py", "MediumMaze-v0", "--set", "env.max_steps=5", "--gif", "a.gif")
    assert Path("a.gif").read_bytes().startswith(b"GIF")


def test_benchmark_script():
    assert script("benchmark.py", "rollouts", "threads", "--scale", "0.001").count(" × ") == 6
