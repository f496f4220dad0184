"""The replay window."""

import pygame

from mazenav_gym.drawing.film import Film
from mazenav_gym.drawing.scene import natural_size
from mazenav_gym.drawing.window import Window

FRAMES_A_SECOND = 30
SLOWEST, FASTEST = 1 / 8, 32
HELP = "space pause   arrows step and speed   R restart   Q quit"


class Playback:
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


def view(film: Film) -> None:
    window = Window("mazenav replay", natural_size(film.task, len(film.takes) + 2))
    playback = Playback(film.steps)
    while window.open:
        notes = f"speed {playback.speed:g}x" + ("    paused" if playback.paused else ""), HELP
        window.show(film.frame(int(playback.time), window.size, notes), FRAMES_A_SECOND)
        playback.tick()
        for key in window.presses():
            playback.press(key)
    window.close()
