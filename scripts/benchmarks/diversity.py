"""Quality diversity beside pyribs: the maps' scores, the time that they take, and noise.

    PYTHONPATH=scripts python -m benchmarks.diversity [TASK | time | growth | noise ...]

Every learner gets the same evaluations, and all of them are entered in one grid. The peers have
five emitters of 30 and linear policies. Needs `ribs` and `gymnasium[box2d]`.
"""

import argparse
import functools
import itertools
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from benchmarks.diversity_tasks import JOINTS, TASKS, Arm, CompiledArm, Task, arm_outcomes
from benchmarks.yardstick import Rows
from search import Elites, Fitness, Grid, MapElites, Optimiser, Pool, Search
from search.environments.environment import Environment
from search.evaluation.evaluator import Evaluator
from search.evaluation.measures import Measures
from search.genomes.batch import Genomes
from search.genomes.functions import IDENTITY
from search.genomes.genes import ACTIVATION

SEEDS = range(2000, 2005)
PEERS = ("Iso+LineDD", "CMA-ME", "CMA-MAE")
OURS: dict[str, Callable[..., MapElites]] = {
    "MapElites": MapElites,
    "without growth": functools.partial(MapElites, add_node=0, add_link=0),
    "original_2015": MapElites.original_2015,
}

Outcomes = tuple[np.ndarray, np.ndarray]
"""The fitness and the behaviour of each evaluation."""
Evaluate = Callable[[np.ndarray], Outcomes]


def ours(task: Task, seed: int, make: Callable[..., MapElites]) -> Outcomes:
    engine = make(bins=task.bins, bounds=task.bounds)
    search = Search(task.make(), Fitness(), engine=engine, seed=seed, record=True)
    rows = search.run(task.episodes, stop_when_solved=False).individuals
    assert rows is not None
    return rows["fitness"], np.asarray(rows["behaviour"])


def pyribs(task: Task, seed: int, name: str, sigma: float, size: int, play: Evaluate) -> Outcomes:
    from ribs import archives, emitters, schedulers

    cells: dict[str, Any] = {"dims": [task.bins] * len(task.bounds), "ranges": task.bounds}
    make: Any = functools.partial(emitters.EvolutionStrategyEmitter, sigma0=sigma, ranker="2imp")
    if name == "Iso+LineDD":
        make = functools.partial(emitters.IsoLineEmitter, iso_sigma=sigma)
    elif name == "CMA-MAE":
        cells |= {"learning_rate": 0.01, "threshold_min": task.floor}
        make = functools.partial(make, ranker="imp", selection_rule="mu", restart_rule="basic")
    archive = archives.GridArchive(solution_dim=size, seed=seed, **cells)
    five = [make(archive, x0=np.zeros(size), batch_size=30, seed=10 * seed + n) for n in range(5)]
    scheduler = schedulers.Scheduler(archive, five)
    batches: list[Outcomes] = []
    while 150 * len(batches) < task.episodes:
        batches.append(play(scheduler.ask()))
        scheduler.tell(*batches[-1])
    fitness, behaviour = map(np.concatenate, zip(*batches, strict=True))
    return fitness, behaviour


def linear_policies(env: gym.Env) -> tuple[int, Evaluate]:
    """The number of weights, and a function that plays rows of them on our own backends."""
    evaluator = Evaluator(Environment(env), Measures(), 1, "auto", 1)
    inputs, outputs, _ = shape = evaluator.policies.shape
    reach = np.max(getattr(env.action_space, "high", 1))  # an output of 1 is the largest action
    sources = (ACTIVATION, *range(-inputs, 0))
    genes = [(source, output, IDENTITY, True) for output in range(outputs) for source in sources]

    def play(weights: np.ndarray) -> Outcomes:
        tables = np.tile(Genomes.sorting([genes], shape).genes, (len(weights), 1))
        links = weights.reshape(-1, outputs, inputs)[..., ::-1]  # genes list the last input first
        tables["value"][:, tables[0]["source"] != ACTIVATION] = links.reshape(weights.shape) / reach
        played = evaluator.backend.run_whole(Genomes.of(list(tables), shape), [0])
        return played.fitness.copy(), played.behaviour.copy()

    return inputs * outputs, play


def scores(task: Task, outcomes: Outcomes) -> list[float]:
    """The QD score after half of the evaluations, and after all."""
    grid = Grid(bins=task.bins, bounds=task.bounds, floor=task.floor)
    pools = (Pool.of(*(column[: task.episodes // n] for column in outcomes)) for n in (2, 1))
    return [Elites.of(pool, grid).qd_score for pool in pools]


def maps(name: str, task: Task) -> Rows:
    size, play = linear_policies(task.make())
    learners = {
        f"{peer}, sigma {sigma}": functools.partial(
            pyribs, name=peer, sigma=sigma, size=size, play=play
        )
        for peer, sigma in itertools.product(PEERS, task.sigmas)
    } | {label: functools.partial(ours, make=make) for label, make in OURS.items()}
    for label, learner in learners.items():
        half, whole = np.median([scores(task, learner(task, seed)) for seed in SEEDS], 0)
        yield f"{name}: {label}", f"QD score {whole:,.0f}, and {half:,.0f} half way"


def processor_seconds(work: Callable[[], Any]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def arm_times(task: Task) -> Rows:
    """A whole search's processor time, over CMA-ME's. The first round only warms both up."""
    env = Arm()

    def stepped(rows: np.ndarray) -> Outcomes:
        steps = [(env.reset(), env.step(row))[1] for row in rows.clip(-np.pi, np.pi)]
        return np.array([step[1] for step in steps]), np.array([s[4]["behaviour"] for s in steps])

    def search(make: Callable[[], gym.Env]) -> None:
        engine = MapElites(bins=task.bins, bounds=task.bounds)
        Search(make(), Fitness(), engine=engine, seed=0).run(task.episodes)

    peer = functools.partial(pyribs, task, 0, "CMA-ME", 0.1, JOINTS)
    works = {
        "Gymnasium arm": lambda: search(Arm),
        "compiled arm": lambda: search(CompiledArm),
        "pyribs, Gymnasium arm": lambda: peer(stepped),
        "pyribs, NumPy arm": lambda: peer(lambda rows: arm_outcomes(rows.clip(-np.pi, np.pi))),
    }
    rounds = [{name: processor_seconds(work) for name, work in works.items()} for _ in range(4)]
    for name, reference in itertools.product(list(works)[:2], list(works)[2:]):
        ratio = statistics.median(times[name] / times[reference] for times in rounds[1:])
        yield f"time: {name} / {reference}", f"{ratio:.2f}"


def growth() -> Rows:
    """Ask and tell on full maps of two sizes, in turns, where a quarter of children improve."""
    rng = np.random.default_rng(0)

    def advance(optimiser: Optimiser, batches: int) -> None:
        for _ in range(batches):
            size = len(optimiser.ask())
            fitness = np.where(rng.random(size) < 0.25, optimiser.evaluations, -1)
            optimiser.tell(fitness, rng.random((size, 2)))

    engines = (MapElites(bins=n, bounds=((0, 1),) * 2, add_node=0, add_link=0) for n in (32, 325))
    small, large = (Optimiser(1, JOINTS, Fitness(), engine, seed=0) for engine in engines)
    advance(small, 100)
    advance(large, 2400)
    seconds = [
        [processor_seconds(functools.partial(advance, one, 100)) for one in (small, large)]
        for _ in range(40)  # so many that the large archive is compacted
    ]
    first, second = np.sum(seconds, 0)
    sizes = " / ".join(f"{one.report()['elites']:,}" for one in (large, small))
    yield f"time for each evaluation: {sizes} elites", f"{second / first:.2f}"


def noise(task: Task) -> Rows:
    for deviation, (label, make) in itertools.product((0.2, 0.5), list(OURS.items())[::2]):
        figures = []
        for seed in SEEDS:
            engine = make(bins=24, bounds=task.bounds)
            search = Search(Arm(deviation), Fitness(), engine=engine, seed=seed)
            search.run(task.episodes // 2)
            again = search.retest(episodes=32)
            excess = again.recorded.pool.fitness.mean() / again.fresh.fitness.mean() - 1
            figures.append((excess, again.recorded.qd_score, again.corrected.qd_score))
        excess, naive, corrected = np.median(figures, 0)
        text = f"fitness {excess:+.1%}; QD score {naive:.0f}, corrected {corrected:.0f}"
        yield f"noise of {deviation}: {label}", text


def parts(scale: float) -> dict[str, Rows]:
    tasks = {n: t._replace(episodes=max(int(scale * t.episodes), 2)) for n, t in TASKS.items()}
    others = {"time": arm_times(tasks["arm"]), "growth": growth(), "noise": noise(tasks["arm"])}
    return {name: maps(name, task) for name, task in tasks.items()} | others


def diversity(options: argparse.Namespace) -> Rows:
    return itertools.chain.from_iterable(parts(options.scale).values())


if __name__ == "__main__":
    for part in sys.argv[1:] or parts(1):
        for row in parts(1)[part]:
            print("{:<58} {}".format(*row), flush=True)
