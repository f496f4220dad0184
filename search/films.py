"""Films of episodes: they play in a notebook, and are saved as GIF."""

import base64
import contextlib
import functools
import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
lazy from PIL import Image, ImageOps

from search.errors import SearchError, check_count
from search.files import PathLike, write_bytes

Policy = Callable[[Any], Any]
Source = gymnasium.Env | str | Callable[[], gymnasium.Env]
Pixels = tuple[int, int]

MOST_FRAMES, MOST_STEPS = 200, 1_000_000
FRAME_MS, LAST_FRAME_MS = 40, 1500
COLOURS = 128


@dataclass(frozen=True, eq=False, repr=False)
class Film:
    """A film that plays when it ends a notebook's cell. `Genome.film` makes one.

    Attributes:
        frames: RGB arrays of shape (height, width, 3). A long episode keeps 100 to 200 of them.
        frame_ms: how long each is shown, in milliseconds.
        caption: for an episode, its return and its length.
    """

    frames: list[np.ndarray]
    frame_ms: int = FRAME_MS
    caption: str = ""

    def save(self, path: PathLike, size: Pixels | None = None) -> None:
        """Write it as a GIF, fitted into `size` (width, height) if that is given."""
        if (suffix := Path(path).suffix).lower() not in ("", ".gif"):
            raise SearchError(f"{path}: a film is written as GIF, not {suffix}; name the file .gif")
        if size is not None and np.shape(size) != (2,):
            raise SearchError(f"a film's size is (width, height) in pixels, not {size!r:.60}")
        write_bytes(path, self._gif(size))

    def _gif(self, size: Pixels | None = None) -> bytes:
        images = [Image.fromarray(frame).convert("RGB") for frame in self.frames]
        images = [ImageOps.pad(image, size or images[0].size, color="white") for image in images]
        # One palette for all frames lets the file store only what changes.
        samples = [np.asarray(each) for each in images[:: max(len(images) // 4, 1)] + images[-1:]]
        palette = Image.fromarray(np.vstack(samples)).quantize(COLOURS, Image.Quantize.MAXCOVERAGE)
        first, *rest = (each.quantize(palette=palette, dither=Image.Dither.NONE) for each in images)
        timing = {"duration": [self.frame_ms] * len(rest) + [LAST_FRAME_MS], "loop": 0}
        file = io.BytesIO()
        first.save(file, "GIF", save_all=True, append_images=rest, optimize=False, **timing)
        return file.getvalue()

    def _repr_html_(self) -> str:
        return f'<img src="data:image/gif;base64,{base64.b64encode(self._gif()).decode()}">'

    def __repr__(self) -> str:
        return f"<Film: {', '.join(filter(None, [self.caption, f'{len(self.frames)} frames']))}>"


def play(env: gymnasium.Env, policy: Policy, seed: int) -> Iterator[float]:
    """Step through an episode, yielding 0 after the reset and then each reward."""
    observation, _ = env.reset(seed=seed)
    yield 0.0
    for _ in range(MOST_STEPS):
        observation, reward, terminated, truncated, _ = env.step(policy(observation))
        yield float(reward)
        if terminated or truncated:
            return
    raise SearchError(f"the episode has not ended after {MOST_STEPS:,} steps: add a TimeLimit")


def caption(rewards: list[float]) -> str:
    """The return and the length of an episode, from what `play` yielded."""
    return f"fitness {sum(rewards):.6g} in {len(rewards) - 1} steps"


def sample_frames[Moment](
    moments: Iterable[Moment], draw: Callable[[Moment], np.ndarray]
) -> list[np.ndarray]:
    """Draw evenly spaced moments and the last one, in one pass and at most `MOST_FRAMES`."""
    frames: list[np.ndarray] = []
    stride = 1
    for number, moment in enumerate(moments):
        if number % stride == 0:
            frames.append(draw(moment))
        if len(frames) == MOST_FRAMES:
            frames, stride = frames[::2], 2 * stride
    return frames if number % stride == 0 else [*frames, draw(moment)]


def film_episode(source: Source, policy_for: Callable[[gymnasium.Env], Policy], seed: int) -> Film:
    """Film one episode of an environment or an id, under the policy that `policy_for` makes."""
    rewards: list[float] = []
    with _rendering(source) as env:
        episode = play(env, policy_for(env), check_count("seed", seed, 0))
        frames = sample_frames(map(rewards.append, episode), lambda _: _render(env))
        frames_a_second = env.metadata.get("render_fps") or 1000 / FRAME_MS
    return Film(frames, max(round(1000 / frames_a_second), FRAME_MS), caption(rewards))


@contextlib.contextmanager
def _rendering(source: Source) -> Iterator[gymnasium.Env]:
    """The environment in the render mode "rgb_array". One that was passed is left as it was."""
    with contextlib.ExitStack() as stack:
        env = source
        if isinstance(source, str) or callable(source):
            env = stack.enter_context(_make(source) if isinstance(source, str) else source())
        if not isinstance(env, gymnasium.Env):
            raise SearchError(f"a film needs a single environment or its id, not {source!r:.60}")
        core = env.unwrapped
        if "rgb_array" not in env.metadata.get("render_modes", ()):
            raise SearchError(f"{type(core).__name__} has no render mode 'rgb_array' to film")
        if env.render_mode is None:
            stack.callback(setattr, core, "render_mode", None)
            core.render_mode = "rgb_array"
        yield env


def _make(name: str) -> gymnasium.Env:
    make = functools.partial(gymnasium.make, name)
    try:
        with make() as plain:
            can_render = "rgb_array" in plain.metadata.get("render_modes", ())
        return make(render_mode="rgb_array") if can_render else make()
    except (gymnasium.error.Error, ImportError) as error:
        raise SearchError(f"cannot make the environment {name!r}: {error}") from None


def _render(env: gymnasium.Env) -> np.ndarray:
    advice = "if it was not made with render_mode='rgb_array', make it so"
    try:
        frame = env.render()
    except Exception as error:
        raise SearchError(f"the environment cannot render ({error}); {advice}") from error
    if not isinstance(frame, np.ndarray):
        raise SearchError(f"the environment gave no picture; {advice}")
    return np.array(frame, np.uint8)  # a copy, since it may draw into one buffer
