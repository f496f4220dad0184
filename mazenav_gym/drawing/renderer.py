"""Gymnasium's two render modes."""

from typing import Any

import numpy as np
import pygame

from mazenav_gym.drawing.canvas import as_array
from mazenav_gym.drawing.scene import Robot, draw_robots, natural_size
from mazenav_gym.drawing.window import Window


class Renderer:
    def __init__(self) -> None:
        self.window: Window | None = None

    def render(self, env: Any) -> np.ndarray | None:
        robots, size = [Robot(env.state, env.trail)], natural_size(env.task)
        if env.render_mode == "rgb_array":
            return as_array(draw_robots(env.task, robots, size))
        self.window = self.window or Window("mazenav", size)
        pygame.event.pump()
        self.window.show(
            draw_robots(env.task, robots, self.window.size), env.metadata["render_fps"]
        )
        return None

    def close(self) -> None:
        if self.window:
            self.window.close()
