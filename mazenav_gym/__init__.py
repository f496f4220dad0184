"""The novelty-search papers' tasks as Gymnasium environments. Importing registers them."""

import gymnasium

from mazenav_gym.mazes.maze import Maze, MazeError

__all__ = ["IDS", "Maze", "MazeError"]

_TASKS: dict[str, tuple[str, dict[str, str | int]]] = {
    "MediumMaze-v0": ("MazeEnv", {"maze": "medium"}),
    "HardMaze-v0": ("MazeEnv", {"maze": "hard"}),
    "HardMazeOpen-v0": ("MazeEnv", {"maze": "hard-open"}),
    "TwoPointMaze-v0": ("MazeEnv", {"maze": "two-point"}),
    "Maze-v0": ("MazeEnv", {}),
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
