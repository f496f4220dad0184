"""The champions that a command names, and the environment in which they are to play."""

import dataclasses
import re
from pathlib import Path

import gymnasium
from gymnasium.envs.registration import EnvSpec

import mazenav_gym
from mazenav_gym.cli import environments
from mazenav_gym.cli.plan import Plan
from search import Genome, RunDirectory, SearchError
from search.environments.environment import FINGERPRINT, remake
from search.environments.recipe import make, stored_spec
from search.runs.directory import CHAMPION
from search.storage.catalogue import OWN_CODE

BUNDLED = Path(mazenav_gym.__file__).with_name("champions")
RANDOM = "RandomMaze-v0"
UNWRAPPED = re.compile(r"a \w+ object|a vector environment of \d+")
"""How a stored environment is described if it was passed as an object, with no wrappers."""


def load(name: str, near: list[float] | None = None) -> Genome:
    """The champion in a run directory or a file, or the bundled one for one of our ids.

    With `near`, it is the run's elite that is nearest that behaviour.
    """
    path = Path(name)
    if near:
        if (elites := RunDirectory(path).elites()) is None:
            raise SearchError(f"--near needs a run with --engine map-elites, and {name} has no map")
        return elites.nearest(near).genome
    if name in mazenav_gym.IDS and not (path / CHAMPION).exists():
        path = BUNDLED / f"{name}.json"
        if not path.exists():
            raise SearchError(f"no champion of {name} is bundled: evolve one with mazenav run")
    return Genome.load(path / CHAMPION if path.is_dir() else path)


def environment_for(champion: Genome, table: Plan) -> EnvSpec:
    """The environment that `table` names, or else the champion's own with the table's changes.

    A maze file replaces only the maze, so that the champion keeps its robot.
    """
    changes, own = dict(table), champion.environment
    name = changes.pop("id", None)
    in_mazes = own and ("maze" in own.get("kwargs", ()) or own.get("id") == RANDOM)
    if in_mazes and environments.names_mazes(name):
        changes["maze"] = name
    elif name is not None:
        return environments.recipe(table)
    if not own:
        raise SearchError("this genome does not say which environment it is for: pass --env")
    if OWN_CODE in own and not own.get(FINGERPRINT) and not UNWRAPPED.fullmatch(own[OWN_CODE]):
        raise SearchError(
            f"this evolved with {own[OWN_CODE]} from your own program, which is not here: "
            "name an environment with --env, and any wrappers with --wrapper"
        )
    remake(own).close()  # which refuses one that is no longer the same task
    spec = stored_spec(own)
    if "maze" in changes and spec.id == RANDOM:
        return _to_explore(spec, changes)
    if "maze" in changes:
        changes = _maze_settings(spec) | changes
    return environments.changed(spec, changes)


def _to_explore(spec: EnvSpec, changes: Plan) -> EnvSpec:
    """`Maze-v0` with the robot of a `RandomMaze-v0`, and with time to try the wrong ways."""
    robot = {key: value for key, value in spec.kwargs.items() if key not in ("size", "max_steps")}
    plain = gymnasium.spec("Maze-v0")
    spec = dataclasses.replace(plain, kwargs=robot, additional_wrappers=spec.additional_wrappers)
    spec = environments.changed(spec, changes)
    if "max_steps" in changes:
        return spec
    with make(spec) as env:
        mazes = environments.as_list(env.get_wrapper_attr("maze"))
    return environments.changed(spec, {"max_steps": max(maze.steps_to_explore for maze in mazes)})


def _maze_settings(spec: EnvSpec) -> Plan:
    """None for each setting that came from the old maze, so that the new maze supplies it."""
    mazes = [
        maze for maze in environments.as_list(spec.kwargs.get("maze")) if isinstance(maze, dict)
    ]
    return {
        key: None
        for key in ("max_steps", "contact")
        if any(maze.get(key) == spec.kwargs.get(key) for maze in mazes)
    }
