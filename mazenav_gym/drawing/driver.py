"""Steering the robot from the keyboard."""

from typing import Any

import pygame

from mazenav_gym.arithmetic import State, clamp
from mazenav_gym.drawing.scene import Robot, draw_robots, natural_size
from mazenav_gym.drawing.window import Window
from mazenav_gym.tasks import navigation

HELP = "arrows drive    R restart    Q quit"


def drive(env: Any, seed: int) -> None:
    """Time passes only once a key has been pressed."""
    core = env.unwrapped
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
            _, _, terminated, truncated, _ = env.step(
                action_for(core.task.rules, core.state, forward, right)
            )
            ended = terminated or truncated
        note = f"the episode is over    {HELP}" if ended else HELP
        picture = draw_robots(core.task, [Robot(core.state, core.trail)], window.size, [note])
        window.show(picture, core.metadata["render_fps"])
    window.close()


def action_for(rules: Any, state: State, forward: int, right: int) -> list[float]:
    """The action that moves the robot as the keys say, and stops it when they are let go."""
    if not isinstance(rules, navigation.Rules):
        return [clamp(forward + right, 1), clamp(forward - right, 1)]
    if not rules.forces:
        return [right, 0 if forward > 0 else -1]
    spin, speed = navigation.TOP_SPIN * right, navigation.TOP_SPEED / 2 * forward
    return [
        clamp(2 * (spin - state[navigation.SPIN]), 1),
        clamp(2 * (speed - state[navigation.SPEED]), 1),
    ]
