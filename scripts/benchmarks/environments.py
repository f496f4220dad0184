"""Stepping environments: ours by themselves, and other people's under a search."""

import functools
import statistics
from argparse import Namespace
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import neat
import numpy as np

import mazenav_gym
from benchmarks.searches import search
from benchmarks.yardstick import Rows, against_b, timed
from search import Fitness, Search
from search.films import play
from search.genomes.neat_config import build_config
from search.genomes.policy import Policies


def stepping(env: Any, steps: int) -> Callable[[], int]:
    """A bare loop over actions drawn beforehand."""
    space = env.action_space
    if isinstance(env, gym.vector.VectorEnv):  # EnvPool's `action_space` is a single slot's
        space = gym.vector.utils.batch_space(env.single_action_space, env.num_envs)
    space.seed(0)
    actions = [space.sample() for _ in range(min(steps, 1000))]

    def run() -> int:
        env.reset(seed=0)
        for step in range(steps):
            _, _, terminated, truncated, _ = env.step(actions[step % len(actions)])
            if terminated is True or truncated is True:  # a vector environment resets itself
                env.reset()
        return steps

    run()
    return run


def speedup(work: Callable[[], float], reference: Callable[[], float], repeats: int = 3) -> float:
    """Each returns how much it did."""

    def speed(function: Callable[[], float]) -> float:
        seconds, amount = timed(function)
        return amount / seconds

    return statistics.median(speed(work) / speed(reference) for _ in range(repeats))


def our_environments(options: Namespace) -> Rows:
    steps = max(int(8000 * options.scale), 10)
    cases = {name: gym.make(name) for name in mazenav_gym.IDS if name != "Maze-v0"}
    for name, env in (
        cases | {"HardMaze-v0, sliding": gym.make("HardMaze-v0", contact="slide")}
    ).items():
        yield (
            f"{name}: steps over B's steps",
            f"{against_b(stepping(env, steps), steps / 400, 3)[0]:6.2f} ×",
        )
    for name, robots in (("HardMaze-v0", 4), ("HardMaze-v0", 256), ("LightEatingTwoWalls-v0", 256)):
        ours, theirs = gym.make_vec(name, robots), gym.make_vec(name, robots, "sync")
        ratio = speedup(stepping(ours, steps // 8), stepping(theirs, steps // 100 + 1))
        yield f"{name}, {robots} robots: over SyncVectorEnv", f"{ratio:6.0f} ×"
    for name in ("LightEating-v0", "LightEatingTwoWalls-v0"):
        whole, env = search(20_000 * options.scale, name, Fitness(), None), gym.make(name)
        genomes = list(whole()[1].pool.genomes)[:20]

        def in_pymunk(env: Any = env, genomes: list[Any] = genomes) -> int:
            return len([sum(play(env, g.policy(env), seed)) for seed, g in enumerate(genomes)])

        ratio = speedup(functools.partial(lambda run: 3 * run()[1].evaluations, whole), in_pymunk)
        yield f"{name}: a search's episodes over pymunk's", f"{ratio:6.0f} ×"


def other_environments(options: Namespace) -> Rows:
    for name in ("CartPole-v1", "Pendulum-v1"):
        steps = max(int(200_000 * options.scale), 10)
        one = functools.partial(_searching, name, steps, 1)
        bare = stepping(gym.make(name), steps // 2)
        one()
        yield f"{name}: a search's steps over a bare loop's", f"{speedup(one, bare):6.2f} ×"
        yield (
            f"{name}: over stock neat-python's",
            f"{speedup(one, functools.partial(_stock_neat, name, steps // 400), 1):6.2f} ×",
        )
        one, two = (functools.partial(_searching, name, 5 * steps, workers) for workers in (1, 2))
        yield f"{name}: two workers over one", f"{speedup(two, one, 1):6.2f} ×"


def _searching(name: str, steps: int, workers: int) -> int:
    """Every step is counted, those that confirm a solver or a champion too."""
    return Search(name, Fitness(), seed=1000, workers=workers).run(None, False, steps=steps).steps


def _stock_neat(name: str, budget: int) -> int:
    env, steps = gym.make(name), []
    config = build_config(None, Policies(env.observation_space, env.action_space).shape)
    discrete = isinstance(env.action_space, gym.spaces.Discrete)

    def evaluate(genomes: list[Any], config: Any) -> None:
        for key, genome in genomes:
            activate = neat.nn.RecurrentNetwork.create(genome, config).activate

            def policy(observation: np.ndarray, activate: Any = activate) -> Any:
                outputs = activate(observation.tolist())
                return outputs.index(max(outputs)) if discrete else [4 * outputs[0] - 2]

            rewards = list(play(env, policy, key))
            genome.fitness = sum(rewards)
            steps.append(len(rewards) - 1)

    neat.Population(config, seed=0).run(evaluate, budget // config.pop_size + 1)
    return sum(steps)
