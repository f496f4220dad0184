import importlib

import gymnasium as gym
import pygame
import pytest

from mazenav_gym import drawing
from mazenav_gym.drawing.replay import Playback


def test_playback_keys():
    playback = Playback(steps=10)
    times = []
    for key in (
        None,
        pygame.K_UP,
        pygame.K_SPACE,
        pygame.K_RIGHT,
        pygame.K_LEFT,
        pygame.K_r,
        pygame.K_SPACE,
        pygame.K_UP,
        pygame.K_UP,
    ):
        playback.press(key)
        playback.tick()
        times.append(playback.time)
    assert times == [1, 3, 3, 4, 3, 0, 2, 6, 10]


@pytest.mark.parametrize("name", ["HardMaze-v0", "LightEating-v0"])
def test_the_driven_robot_stops_when_the_keys_are_let_go(name):
    env = gym.make(name).unwrapped
    env.reset(seed=0)
    for forward in [1] * 5 + [0] * 5:
        env.step(env.task.steer(env.state, forward, 0))
    assert env.trail[0] != env.trail[-2] == env.trail[-1]


def test_plain_pygame_is_told_from_pygame_ce(monkeypatch):
    monkeypatch.delattr(pygame, "IS_CE")
    with pytest.raises(ImportError, match="pip install pygame-ce"):
        importlib.reload(drawing)
