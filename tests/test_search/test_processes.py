"""Worker processes share the episodes. One that dies loses nothing, and none is left behind."""

import os
import signal
import time

import gymnasium as gym
import psutil
import pytest
from helpers import Walk

from search import Fitness, Search, SteadyState
from search.evaluation import processes

SMALL = SteadyState(population=8, batch=8)


class Signed(Walk):
    """Says who played it. A worker can be made to die in its tenth episode."""

    def __init__(self, grave=None):
        super().__init__(noise=0.1)
        self.parent, self.grave, self.played = os.getpid(), grave, 0

    def reset(self, **arguments):
        if os.getpid() == self.parent:
            time.sleep(0.001)  # so that a batch is worth sharing
        elif (played := self.played + 1) == 10 and self.grave:
            self.grave.touch()
            os._exit(1)
        else:
            self.played = played
        return super().reset(**arguments)

    def step(self, action):
        *rest, _ = super().step(action)
        return *rest, {"player": str(os.getpid())}


def test_a_worker_that_dies_in_mid_batch_loses_nothing(tmp_path):
    grave = tmp_path / "died"
    shared = Search(Signed(grave), Fitness(), engine=SMALL, seed=0, workers=2)
    count = next(now.evaluations for now in shared.steps(10_000) if grave.exists())
    now = shared.snapshot()
    alone = Search(Signed(), Fitness(), engine=SMALL, seed=0).run(count)
    assert now.pool.fitness.tolist() == alone.pool.fitness.tolist()
    assert list(now.genomes) == list(alone.pool.genomes)


def test_ctrl_c_leaves_no_worker():
    workers = set()

    def interrupt(episode):
        if not workers and (player := int(episode.info["player"])) != os.getpid():
            workers.add(player)
            signal.raise_signal(signal.SIGINT)
        return episode.fitness

    with pytest.raises(KeyboardInterrupt):
        Search(Signed(), Fitness(), engine=SMALL, fitness=interrupt, workers=2).run(10_000)
    assert not any(map(psutil.pid_exists, workers))


def test_a_short_search_of_an_id_starts_no_worker(monkeypatch):
    monkeypatch.setattr(processes, "WAIT_SECONDS", 60)
    monkeypatch.setattr(processes, "worker_pool", lambda *arguments: pytest.fail("it started"))
    assert Search("CartPole-v1", Fitness(), seed=0, workers=4).run(30).evaluations <= 30


def test_an_id_that_is_another_task_in_a_worker_is_searched_alone(quick_workers, monkeypatch):
    def search(workers):
        noises = iter(range(1, 99))
        spec = gym.envs.registration.EnvSpec("Odd-v0", lambda: Walk(next(noises)))
        spec.disable_env_checker = True
        monkeypatch.setitem(gym.registry, spec.id, spec)
        return Search(spec.id, Fitness(), engine=SMALL, seed=0, workers=workers).run(40)

    assert search(2) == search(1)
