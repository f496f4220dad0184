"""`mazenav replay`."""

import argparse

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from mazenav_gym.cli import champions
from mazenav_gym.cli.plan import check_keys, from_arguments
from mazenav_gym.drawing.canvas import as_array
from mazenav_gym.drawing.replay import Recording, Replay, view
from mazenav_gym.drawing.window import require_display
from mazenav_gym.envs.base import RobotEnv
from search import Genome, SearchError
from search.environments.recipe import make
from search.films import Film, Pixels, caption, play, sample_frames
from search.runs.directory import CHAMPION


def main(arguments: argparse.Namespace) -> None:
    plan = from_arguments(arguments)
    check_keys(plan, ("env", "seed"))
    table, seed, gif = plan.get("env", {}), plan["seed"], arguments.gif
    genomes = {name: champions.load(name, arguments.near) for name in arguments.champions}
    spec, *others = (champions.environment_for(genome, table) for genome in genomes.values())
    if any(other != spec for other in others):
        raise SearchError("these champions evolved in different environments: give --env an id")
    with make(spec) as env:
        for genome in genomes.values():
            genome.policy(env)  # which refuses one that does not fit
        if not gif:
            require_display("write a file with --gif FILE")
        if isinstance(env.unwrapped, RobotEnv):
            _replay_robots(env, genomes, seed, gif, arguments.pixels)
        elif len(genomes) == 1:
            _replay_other(spec, *genomes.popitem(), seed, gif, arguments.pixels)
        else:
            raise SearchError("only mazes and light rooms can show several champions together")
    if gif:
        print(f"Wrote {gif}")


def _replay_robots(
    env: gymnasium.Env, genomes: dict[str, Genome], seed: int, gif: str | None, size: Pixels | None
) -> None:
    """Draw the robots together, each in its own colour."""
    robot, recordings = env.unwrapped, []
    assert isinstance(robot, RobotEnv)
    for name, genome in genomes.items():
        record = [(reward, list(robot.state)) for reward in play(env, genome.policy(env), seed)]
        rewards, states = zip(*record, strict=True)
        label = _label(name) if len(genomes) > 1 else ""
        recordings.append(Recording(label, np.array(states, float)))
        print(f"{name}: {caption(list(rewards))}")
    replay = Replay(robot.task, recordings)
    if gif:
        steps = range(replay.steps + 1)
        Film(sample_frames(steps, lambda step: as_array(replay.frame(step, size)))).save(gif)
    else:
        view(replay)


def _replay_other(
    spec: EnvSpec, name: str, champion: Genome, seed: int, gif: str | None, size: Pixels | None
) -> None:
    """Let the environment draw itself."""
    with make(spec, render_mode="rgb_array" if gif else "human") as env:
        if gif:
            film = champion.film(env, seed)
            film.save(gif, size)
            print(f"{name}: {film.caption}")
        else:
            print(f"{name}: {caption(list(play(env, champion.policy(env), seed)))}")


def _label(name: str) -> str:
    name = name.removesuffix(f"/{CHAMPION}").removesuffix(".json")
    return name if len(name) <= 24 else f"...{name[-22:]}"
