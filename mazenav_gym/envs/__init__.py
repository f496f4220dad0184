"""The Gymnasium environments: a task on pymunk, or many robots on the compiled kernel."""

from mazenav_gym.envs.light_eating import LightEatingEnv
from mazenav_gym.envs.maze import MazeEnv
from mazenav_gym.envs.random_maze import RandomMazeEnv

__all__ = ["LightEatingEnv", "MazeEnv", "RandomMazeEnv"]
