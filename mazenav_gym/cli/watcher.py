"""`mazenav run --watch`: the population's end points and the archive, as the search runs."""

import time

import gymnasium
import numpy as np

from mazenav_gym.drawing.scene import draw_search, natural_size
from mazenav_gym.drawing.window import Window, require_display
from mazenav_gym.envs import MazeEnv
from mazenav_gym.envs.base import RobotEnv
from search import SearchError, Snapshot

SECONDS_BETWEEN_FRAMES = 0.04
MOST_ARCHIVE_POINTS = 5000


class Watcher:
    """A window that shows a search on its map. Closing it leaves the search running."""

    def __init__(self, env: gymnasium.Env, own_behaviour: bool) -> None:
        if not isinstance(env.unwrapped, RobotEnv):
            raise SearchError("--watch can show only mazes and light rooms")
        require_display(
            "drop --watch, and write the figures to files afterwards with mazenav plot DIR"
        )
        self.task = env.unwrapped.task
        # A maze's behaviour ends with the final position; any other cannot be put on the map.
        self.shows_archive = isinstance(env.unwrapped, MazeEnv) and not own_behaviour
        self.window = Window("mazenav run", natural_size(self.task, 2))

    def update(self, now: Snapshot) -> None:
        if self.window.open:
            self._draw(now, "")

    def linger(self, last: Snapshot) -> None:
        """Keep the last picture up until the window is closed."""
        while self.window.open:
            self._draw(last, "finished: Q quits")
            time.sleep(SECONDS_BETWEEN_FRAMES)

    def _draw(self, now: Snapshot, status: str) -> None:
        stride = len(now.archive) // MOST_ARCHIVE_POINTS + 1
        archive = now.archive[::stride, -2:] if self.shows_archive else np.empty((0, 2))
        notes = [
            f"{now.evaluations:,} evaluations   best fitness {now.fitness:.4g}"
            + "   solved" * now.solved,
            "blue: population    " + "orange: archive    " * bool(len(archive)) + status,
        ]
        ends = now.pool.info["final_position"]
        self.window.show(draw_search(self.task, ends, archive, self.window.size, notes))
        list(self.window.presses())
        if not self.window.open:
            self.window.close()
