"""Reading and writing maze files."""

import os
import tomllib
from pathlib import Path

from mazenav_gym.mazes.maze import Maze

BUILT_IN = ("medium", "hard", "hard-open", "two-point")


def load(source: str | os.PathLike[str]) -> Maze:
    path = Path(__file__).with_name(f"{source}.toml") if source in BUILT_IN else Path(source)
    table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    table.pop("format", 1)
    return Maze.from_dict(table)
