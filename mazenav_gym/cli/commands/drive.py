"""`mazenav drive`: steering the robot from the keyboard."""

import argparse
from typing import cast

import gymnasium

from mazenav_gym.cli.assembly import robot_environment
from mazenav_gym.cli.plan import from_arguments
from mazenav_gym.drawing import pygame  # with its greeting hidden
from mazenav_gym.drawing.scene import Robot, draw_robots, natural_size
from mazenav_gym.drawing.window import Window, require_display
from mazenav_gym.envs.base import RobotEnv

HELP = "arrows drive    R restart    Q quit"


def main(arguments: argparse.Namespace) -> None:
    env = robot_environment(from_arguments(arguments))
    require_display("for a picture of the task, use mazenav show with --png FILE")
    drive(env, arguments.seed)


def drive(env: gymnasium.Env, seed: int) -> None:
    """Run the window until it is closed. The episode begins with the first key."""
    core = cast(RobotEnv, env.unwrapped)
    env.reset(seed=seed)
    window = Window("mazenav drive", natural_size(core.task, 2))
    started = ended = False
    while window.open:
        if pygame.K_r in list(window.presses()):
            env.reset(seed=seed)
            started = ended = False
        held = pygame.key.get_pressed()
        forward = held[pygame.K_UP] - held[pygame.K_DOWN]
        right = held[pygame.K_RIGHT] - held[pygame.K_LEFT]
        started = started or bool(forward or right)
        if started and not ended:
            _, _, terminated, truncated, _ = env.step(core.task.steer(core.state, forward, right))
            ended = terminated or truncated
        note = f"the episode is over    {HELP}" if ended else HELP
        picture = draw_robots(core.task, [Robot(core.state, core.trail)], window.size, [note])
        window.show(picture, core.metadata["render_fps"])
    window.close()
