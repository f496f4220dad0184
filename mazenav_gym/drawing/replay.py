"""Recorded episodes of our tasks: any step as a picture, and a window that plays them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pygame

from mazenav_gym.drawing.scene import Robot, draw_robots, natural_size
from mazenav_gym.drawing.window import Window
from mazenav_gym.tasks.robot import POSITION
from mazenav_gym.tasks.task import Task

FRAMES_A_SECOND = 30
SLOWEST, FASTEST = 1 / 8, 32
HELP = "space pause   arrows step and speed   R restart   Q quit"


class Recording(NamedTuple):
    """One robot's episode: `states` has a row for the reset and one for each step."""

    name: str
    states: np.ndarray

    def at(self, step: int) -> Robot:
        past = self.states[: step + 1]
        return Robot(past[-1].tolist(), past[:, POSITION], self.name)


class Replay(NamedTuple):
    """Several robots' episodes in one task, to be shown together."""

    task: Task
    recordings: Sequence[Recording]

    @property
    def steps(self) -> int:
        return max(len(recording.states) for recording in self.recordings) - 1

    def frame(
        self, step: int, size: tuple[int, int] | None = None, notes: Sequence[str] = ()
    ) -> pygame.Surface:
        size = size or natural_size(self.task, len(self.recordings))
        return draw_robots(self.task, [each.at(step) for each in self.recordings], size, notes)


class Playback:
    """The time and the speed of a replay, as the keys change them."""

    def __init__(self, steps: int) -> None:
        self.steps, self.time, self.speed, self.paused = steps, 0.0, 1.0, False

    def press(self, key: int) -> None:
        if key == pygame.K_SPACE:
            self.paused = not self.paused
        elif key in (pygame.K_LEFT, pygame.K_RIGHT):
            self.paused = True
            self._seek(int(self.time) + (1 if key == pygame.K_RIGHT else -1))
        elif key in (pygame.K_UP, pygame.K_DOWN):
            self.speed = min(max(self.speed * (2 if key == pygame.K_UP else 0.5), SLOWEST), FASTEST)
        elif key == pygame.K_r:
            self._seek(0)

    def tick(self) -> None:
        if not self.paused:
            self._seek(self.time + self.speed)

    def _seek(self, time: float) -> None:
        self.time = min(max(time, 0), self.steps)


def view(replay: Replay) -> None:
    """Play it in a window, until that is closed."""
    window = Window("mazenav replay", natural_size(replay.task, len(replay.recordings) + 2))
    playback = Playback(replay.steps)
    while window.open:
        notes = f"speed {playback.speed:g}x" + ("    paused" if playback.paused else ""), HELP
        window.show(replay.frame(int(playback.time), window.size, notes), FRAMES_A_SECOND)
        playback.tick()
        for key in window.presses():
            playback.press(key)
    window.close()
