"""`mazenav show`."""

import argparse
from pathlib import Path

import pygame

from mazenav_gym.cli.assembly import robot_environment
from mazenav_gym.cli.plan import from_arguments
from mazenav_gym.drawing.scene import Robot, draw_robots, natural_size
from mazenav_gym.drawing.window import Window, require_display


def main(arguments: argparse.Namespace) -> None:
    env = robot_environment(from_arguments(arguments)).unwrapped
    env.reset(seed=arguments.seed)
    robots, size = [Robot(env.state, env.trail)], natural_size(env.task)
    if arguments.png:
        with Path(arguments.png).open("wb") as file:
            pygame.image.save(draw_robots(env.task, robots, size), file, "png")
        print(f"Wrote {arguments.png}")
        return
    require_display("write a file with --png FILE")
    window = Window(arguments.env, size)
    while window.open:
        window.show(draw_robots(env.task, robots, window.size), frames_a_second=10)
        list(window.presses())
    window.close()
