"""From a plan's `env` table to the environment that it describes."""

import dataclasses
from pathlib import Path
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec, WrapperSpec

from mazenav_gym.cli import modules, values
from mazenav_gym.cli.plan import Plan
from mazenav_gym.mazes.formats import Hints, is_named
from mazenav_gym.mazes.maze import Maze
from search import SearchError
from search.environments.recipe import make
from search.studies.arms import with_keywords


def recipe(table: Plan) -> EnvSpec:
    """The spec that a table describes: the registered one, with the table's settings."""
    settings = dict(table)
    name = settings.pop("id", "Maze-v0" if "maze" in settings else None)
    if names_mazes(name):
        if "maze" in settings:
            raise SearchError("the maze is given twice: with env.maze, the environment is Maze-v0")
        name, settings["maze"] = "Maze-v0", name
    elif not isinstance(name, str):
        raise SearchError("name an environment, such as HardMazeOpen-v0")
    elif module := modules.of_id(name):
        modules.imported(module)
        name = name.partition(":")[2]
    elif ":" in name:
        raise SearchError(f"{name!r} is neither an id, nor module:Id, nor a file")
    if name not in gymnasium.registry:
        with make(name) as env:  # Gymnasium finds the latest version, or says what is wrong
            assert env.unwrapped.spec is not None
            name = env.unwrapped.spec.id
    return changed(gymnasium.spec(name), settings)


def changed(spec: EnvSpec, table: Plan) -> EnvSpec:
    """`spec` with a table's keywords and wrappers. Maze files are read now: workers need none."""
    keywords = dict(table)
    wrappers = [_wrapper(text) for text in as_list(keywords.pop("wrappers", []))]
    source = keywords.get("maze")
    if source and all(isinstance(name, str) for name in as_list(source)):
        hints = {key: keywords.pop(key) for key in Hints._fields if key in keywords}
        mazes = [Maze.load(name, **hints) for name in as_list(source)]
        keywords["maze"] = mazes if isinstance(source, list) else mazes[0]
    return dataclasses.replace(
        with_keywords(spec, keywords), additional_wrappers=(*spec.additional_wrappers, *wrappers)
    )


def names_mazes(name: object) -> bool:
    """Whether this is a maze's file or name, or a list of them, rather than an id."""
    if not isinstance(name, str):
        return isinstance(name, list)
    if name in gymnasium.registry or modules.of_id(name):
        return False
    return is_named(name) or Path(name).is_file() or bool(Path(name).suffix)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _wrapper(text: object) -> WrapperSpec:
    module, name, arguments = values.wrapper(str(text))
    kind = vars(modules.imported(module)).get(name)
    if not (isinstance(kind, type) and issubclass(kind, gymnasium.Wrapper)):
        raise SearchError(f"{module} has no Gymnasium wrapper called {name}")
    return WrapperSpec(name, f"{module}:{name}", arguments)
