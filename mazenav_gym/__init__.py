"""The novelty-search papers' tasks as Gymnasium environments. Importing registers them."""

import gymnasium

from mazenav_gym.mazes.checks import MazeError
from mazenav_gym.mazes.formats import BUILT_IN
from mazenav_gym.mazes.genome import MazeGenome
from mazenav_gym.mazes.maze import Maze

__version__ = "0.3.0"
__all__ = ["IDS", "Maze", "MazeError", "MazeGenome"]


def _built_in(name: str) -> dict[str, object]:
    """The maze itself and not its name, so that no file in the working directory can matter."""
    return {"maze": Maze.load(BUILT_IN[name]).to_dict()}


_TASKS: dict[str, tuple[str, dict[str, object]]] = {
    "MediumMaze-v0": ("MazeEnv", _built_in("medium")),
    "HardMaze-v0": ("MazeEnv", _built_in("hard")),
    "HardMazeOpen-v0": ("MazeEnv", _built_in("hard-open")),
    "TwoPointMaze-v0": ("MazeEnv", _built_in("two-point")),
    "Maze-v0": ("MazeEnv", {}),
    "RandomMaze-v0": ("RandomMazeEnv", {}),
    "LightEating-v0": ("LightEatingEnv", {"inner_walls": 0}),
    "LightEatingOneWall-v0": ("LightEatingEnv", {"inner_walls": 1}),
    "LightEatingTwoWalls-v0": ("LightEatingEnv", {"inner_walls": 2}),
}
IDS = tuple(_TASKS)

for _id, (_class, _kwargs) in _TASKS.items():
    gymnasium.register(
        _id,
        entry_point=f"mazenav_gym.envs:{_class}",
        vector_entry_point=f"mazenav_gym.envs.vector:Vector{_class}",
        kwargs=_kwargs,
    )
