"""Attempts that run side by side give the result of running them one by one."""

import os
import signal
import time
from concurrent.futures import Future

import cloudpickle
import numpy as np
import pytest

from search import (
    MCNS,
    Auto,
    DominatedNovelty,
    Fitness,
    Noveleat,
    Novelty,
    RunDirectory,
    Search,
    SearchError,
    SteadyState,
)
from search.runs import side_by_side

IMPATIENT = SteadyState(population=32, patience=150)


class Slow(Future):
    """Done only after it has been asked so many times, so that this process works ahead too."""

    def __init__(self, waits):
        super().__init__()
        self.waits = waits

    def done(self):
        self.waits -= 1
        return self.waits < 0


@pytest.fixture
def taken_over(monkeypatch):
    """Workers that start at once, in this process. Gives the numbers of the attempts taken over."""
    numbers, rng, take_over = [], np.random.default_rng(0), side_by_side.take_over

    class Pool:
        def submit(self, function, *arguments):
            future = Slow(rng.integers(30))
            future.set_result(cloudpickle.loads(cloudpickle.dumps(function(*arguments))))
            return future

        def shutdown(self, kill_workers): ...

    def spy(loop, report):
        numbers.append(report.job.number)
        take_over(loop, report)

    monkeypatch.setattr(side_by_side, "worker_pool", lambda count: Pool())
    monkeypatch.setattr(side_by_side, "take_over", spy)
    monkeypatch.setattr(side_by_side, "WAIT_SECONDS", 0)
    return numbers


def search(strategy=None, env="MediumMaze-v0", **more):
    return Search(env, strategy or MCNS(), engine=IMPATIENT, seed=0, record=True, **more)


def assert_same(one, other):
    assert one == other
    assert list(one.pool.genomes) == list(other.pool.genomes)
    assert np.array_equal(one.pool.parents, other.pool.parents)
    for name, column in one.individuals.items():
        assert np.array_equal(column, other.individuals[name])


@pytest.mark.parametrize(
    ("strategy", "env", "budget"),
    [
        (Auto(), "HardMazeOpen-v0", {"evaluations": 9001}),
        (Novelty(), "MediumMaze-v0", {"evaluations": 10**6}),
        (Novelty(), "MediumMaze-v0", {"evaluations": 15_000, "stop_when_solved": False}),
        (Fitness(), "HardMaze-v0", {"steps": 2_000_000}),
        (DominatedNovelty(), "HardMaze-v0", {"evaluations": 2000}),
    ],
    ids=["evaluations", "to the solver", "past the solver", "steps", "no archive"],
)
def test_any_number_of_workers_gives_one_result(taken_over, strategy, env, budget):
    alone = search(strategy, env, out="1").run(**budget)
    assert alone.solved or env != "MediumMaze-v0"
    for workers in (2, 5):
        taken_over.clear()
        shared = search(strategy, env, workers=workers, out=str(workers)).run(**budget)
        assert_same(shared, alone)
        assert shared.steps == alone.steps or "steps" in budget  # a last slice can overshoot
        assert len(taken_over) > 2
        assert RunDirectory(str(workers)).end_points() == RunDirectory("1").end_points()


def test_a_run_that_is_stopped_after_a_take_over_goes_on_alone(taken_over):
    def stop(evaluations, fitness):
        if len(taken_over) > 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        search(workers=3, out="run").run(4000, False, stop)
    assert_same(search(out="run").run(4000, False), search().run(4000, False))


@pytest.mark.parametrize("strategy", [Noveleat(), Novelty.paper(), MCNS(lambda episode: True)])
def test_attempts_that_depend_on_each_other_run_in_turn(taken_over, strategy):
    assert search(strategy, workers=2).run(1000) == search(strategy).run(1000)
    assert not taken_over
    with pytest.raises(SearchError, match="use workers="):
        search(strategy, scheduler=object()).run(1000)


def test_a_killed_worker_loses_nothing(monkeypatch):
    pools, start = [], side_by_side.worker_pool

    def killed_at_birth(count):
        pools.append(start(count))
        os.kill(next(iter(pools[-1]._processes)), signal.SIGTERM)
        return pools[-1]

    monkeypatch.setattr(side_by_side, "worker_pool", killed_at_birth)
    monkeypatch.setattr(side_by_side, "WAIT_SECONDS", 0)
    assert_same(search(workers=2).run(8000, False), search().run(8000, False))
    assert pools


def test_a_dask_client_takes_the_workers_place(taken_over):
    from distributed import Client, LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "processes": False}
    local |= {"protocol": "tcp://", "scheduler_kwargs": {"dashboard": False}}
    with (
        LocalCluster(n_workers=1, threads_per_worker=2, **local) as cluster,
        Client(cluster) as client,
    ):
        shared = search(scheduler=client).run(
            20_000, False, lambda *_: taken_over or time.sleep(0.02)
        )
    assert_same(shared, search().run(20_000, False))
    assert taken_over
