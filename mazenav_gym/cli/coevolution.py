"""The coevolution of mazes and robots."""

import dataclasses
import functools
from typing import Any, Self

import numpy as np

from mazenav_gym.envs.random_maze import LayoutEnv
from mazenav_gym.mazes.genome import FIRST_SIZE, GROWTH, MazeGenome
from search import Coevolution, Pair, SearchError
from search.coevolution.coevolution import seed_for
from search.coevolution.directory import SOLVERS, CoevolutionDirectory
from search.coevolution.queues import MCC
from search.files import PathLike
from search.parts import Share, checked
from search.storage.catalogue import describe

MAZES = "mazes"
FIRST_MAZES = 10


class MazeCoevolution(Coevolution):
    """What `mazenav coevolve` runs. Its tasks are `MazeGenome`s, ten simple ones at first.

    A directory also gets `mazes/NAME.toml` for each `solvers/NAME.json`.

    Args:
        size: the side of the first mazes, in cells.
        growth: the chance that a maze's mutation adds a row and a column.
        drive: the robots', as for `Maze-v0`.
        seed, workers, out, settings: as for `Coevolution`.
    """

    folders = SOLVERS, MAZES

    def __init__(
        self,
        size: int = FIRST_SIZE,
        growth: float = GROWTH,
        drive: str = "force",
        *,
        seed: int | None = None,
        workers: int = 1,
        out: PathLike | None = None,
        **settings: Any,
    ) -> None:
        seed = seed_for(None if out is None else CoevolutionDirectory(out), seed)
        rng = np.random.default_rng(seed)
        self.task_settings = {
            "size": size,
            "growth": checked("growth", growth, Share),
            "drive": drive,
        }
        super().__init__(
            [MazeGenome.simple(rng, size) for _ in range(FIRST_MAZES)],
            functools.partial(MazeGenome.mutated, growth=growth),
            functools.partial(_environment, drive=drive),
            describe=MazeGenome.figures,
            seed=seed,
            workers=workers,
            out=out,
            **settings,
        )

    @classmethod
    def load(cls, out: PathLike, workers: int = 1) -> Self:
        """The coevolution of mazes in a directory."""
        stored = CoevolutionDirectory(out).stored().coevolution
        if not stored.get("task_settings"):
            raise SearchError(
                f"{out} coevolved tasks of your own: to resume, run the same program again"
            )
        settings: dict[str, Any] = {name: stored.get(name) for name in (*MCC.setting_types, "seed")}
        return cls(**stored["task_settings"], **settings, workers=workers, out=out)

    def write_pairs(self, directory: CoevolutionDirectory, pairs: list[Pair]) -> None:
        """Each solver names its maze as its environment, so that it can be replayed."""
        labelled, savers = [], {}
        for name, task, solver in pairs:
            maze, savers[name] = (made := task.maze()).to_dict(), made.save
            keywords = describe({"maze": maze, "drive": self.task_settings["drive"]})
            environment = {"id": "Maze-v0", "kwargs": keywords}
            labelled.append(Pair(name, task, dataclasses.replace(solver, environment=environment)))
        super().write_pairs(directory, labelled)
        directory.replace_files(MAZES, ".toml", savers)


def _environment(genome: MazeGenome, drive: str) -> LayoutEnv:
    return LayoutEnv(genome.layout(), drive)
