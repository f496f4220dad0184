import base64
import io
import re

import gymnasium as gym
import numpy as np
import pytest
from helpers import Walk, play
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from search import Fitness, Optimiser, SearchError, films


class Counter(Walk):
    """Draws its step number as a shade of grey, always into the same buffer."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 4}  # noqa: RUF012
    buffer = np.zeros((8, 12, 3), np.uint8)

    def render(self):
        if self.render_mode == "rgb_array":
            self.buffer[:] = 50 * self.time
            return self.buffer


def genome(inputs, outputs):
    return Optimiser(inputs, outputs, Fitness(), seed=0).ask()[0]


def shades(file):
    with Image.open(file) as gif:
        return [gif.seek(n) or gif.convert("L").getpixel((0, 0)) for n in range(gif.n_frames)]


def test_a_film_has_each_step_at_the_environments_pace_and_leaves_it_as_it_was():
    env = Counter()
    film = genome(2, 2).film(env)
    film.save("walk.gif")
    inline = base64.b64decode(re.search(r"base64,([^\"]+)", film._repr_html_())[1])
    assert shades("walk.gif") == shades(io.BytesIO(inline)) == [0, 50, 100, 150, 200]
    assert (film.frame_ms, env.render_mode) == (250, None)


@pytest.mark.parametrize("as_id", [False, True])
def test_a_film_is_of_the_seeds_episode(as_id):
    env, player = gym.make("CartPole-v1"), genome(4, 2)
    steps = int(play(env, player.policy(env), seed=3)[0])
    film = player.film("CartPole-v1" if as_id else env, seed=3)
    assert repr(film) == f"<Film: fitness {steps} in {steps} steps, {steps + 1} frames>"
    assert film.frames[0].shape == (400, 600, 3)


@given(st.integers(1, 5000))
def test_frames_are_evenly_spaced_and_end_with_the_last(count):
    frames = films.sample_frames(range(count), lambda step: step)
    assert (frames[0], frames[-1]) == (0, count - 1)
    assert len(set(np.diff(frames[:-1]))) <= 1 and len(set(frames)) == len(frames)
    assert min(count, 100) <= len(frames) <= 200


class Endless(Counter):
    def step(self, action):
        return self.position, 0.0, False, False, {}


@pytest.mark.parametrize(
    ("env", "message"),
    [
        (Walk, "Walk has no render mode 'rgb_array'"),
        (lambda: "Nowhere-v0", "cannot make the environment 'Nowhere-v0'"),
        (lambda: "CartPole-v1", "has 2 inputs"),
        (lambda: gym.make_vec("CartPole-v1"), "a single environment"),
        (Endless, "add a TimeLimit"),
    ],
)
def test_what_cannot_be_filmed_is_refused(env, message, monkeypatch):
    monkeypatch.setattr(films, "MOST_STEPS", 10)
    with pytest.raises(SearchError, match=message):
        genome(2, 2).film(env())
