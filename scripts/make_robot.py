"""Evolve the bundled robot for any maze, in about a minute.

The default search of `RandomMaze-v0` gives a robot that keeps to a wall, but that sticks in any
corner that is not square. So it is polished, under noise, in mazes that are bent and stretched.
"""

import dataclasses
from pathlib import Path

import gymnasium as gym
import numpy as np

from mazenav_gym import Maze
from search import EvolutionStrategy, Fitness, Genome, Search

ROOT = Path(__file__).parents[1]
SIZE, CELL = 6, 40


def bent(seed: int) -> Maze:
    """A generated maze whose corners have been moved. Half are left square."""
    maze, rng = Maze.generate(seed, SIZE), np.random.default_rng(seed)
    corners = CELL * np.indices((SIZE + 1, SIZE + 1)).transpose(1, 2, 0).astype(float)
    if seed % 2:
        corners[1:-1, 1:-1] += rng.uniform(-14, 14, (SIZE - 1, SIZE - 1, 2))
        corners *= rng.uniform(1.1, 1.5)

    def middle(point: tuple[float, float]) -> np.ndarray:
        x, y = int(point[0] // CELL), int(point[1] // CELL)
        return corners[x : x + 2, y : y + 2].mean((0, 1))

    ends = (np.array(maze.walls) / CELL).astype(int).reshape(-1, 2)
    walls = corners[ends[:, 0], ends[:, 1]].reshape(-1, 4)
    return Maze(walls, middle(maze.start), [middle(maze.goals[0])], rng.uniform(0, 360))


def polished(robot: Genome, steps: int) -> Genome:
    mazes = [bent(seed) for seed in range(300)]
    env = gym.make("Maze-v0", maze=mazes, drive="velocity", max_steps=3200, motor_noise=0.1)
    engine = EvolutionStrategy(population=32, step=0.15, decay=0, hidden=0, wages=0)
    search = Search(
        env, Fitness(), engine=engine, fitness="is_success", episodes=12, start_from=robot, seed=0
    )
    champion = search.run(steps=steps, stop_when_solved=False).champion
    return dataclasses.replace(champion, environment=robot.environment)


if __name__ == "__main__":
    champion = polished(Search("RandomMaze-v0", seed=0).run(steps=10**9).champion, 10**9)
    for folder in ("assets", "mazenav_gym"):
        champion.save(ROOT / folder / "champions/RandomMaze-v0.json")
