"""Maze files: our TOML, and Lehman's text. An error names the file, the line and the cause."""

import os
import re
import tomllib
from pathlib import Path

from mazenav_gym.mazes import lehman
from mazenav_gym.mazes.maze import Maze, MazeError

FORMAT = 1
BUILT_IN = ("medium", "hard", "hard-open", "two-point")
GENERATED = re.compile(r"random-(\d+)(?:-(\d+))?")
MAX_BYTES = 16 * 2**20


def is_named(source: str) -> bool:
    return source in BUILT_IN or bool(GENERATED.fullmatch(source))


def load(source: str | os.PathLike[str]) -> Maze:
    if isinstance(source, str) and (generated := GENERATED.fullmatch(source)):
        return Maze.generate(*(int(number) for number in generated.groups() if number))
    path = Path(__file__).with_name(f"{source}.toml") if source in BUILT_IN else Path(source)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise MazeError(f"{path}: larger than the limit of {MAX_BYTES // 2**20} MB")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise MazeError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise MazeError(f"{path}, byte {error.start}: not UTF-8 text") from None
    is_toml = path.suffix.lower() == ".toml" or re.search(r"^[ \t]*walls[ \t]*=", text, re.M)
    try:
        return _parse_toml(text) if is_toml else lehman.parse(text)
    except MazeError as error:
        raise MazeError(f"{path}, {error}") from None


def _parse_toml(text: str) -> Maze:
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise MazeError(f"not valid TOML: {error}") from None
    try:
        version = table.pop("format", FORMAT)
        if version != FORMAT:
            raise MazeError(f"format {version!r} is unknown: this version reads {FORMAT}", "format")
        return Maze.from_dict(table)
    except MazeError as error:
        found = error.key and re.search(rf"^[ \t\[\"']*{re.escape(error.key)}\b", text, re.M)
        line = text.count("\n", 0, found.start() if found else len(text.rstrip())) + 1
        raise MazeError(f"line {line}: {error}") from None


def save(maze: Maze, path: str | os.PathLike[str]) -> None:
    table = maze.to_dict()
    walls = "".join(f"    {_toml(wall)},\n" for wall in table.pop("walls"))
    lines = [f"{key} = {_toml(value)}\n" for key, value in {"format": FORMAT, **table}.items()]
    Path(path).write_text(f"{''.join(lines)}walls = [\n{walls}]\n", encoding="utf-8")


def _toml(value: object) -> str:
    """A maze holds only finite numbers and plain words, which TOML spells as Python does."""
    return f"[{', '.join(map(_toml, value))}]" if isinstance(value, tuple) else repr(value)
