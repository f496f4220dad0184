import os

os.environ["SDL_VIDEODRIVER"] = "dummy"
os.environ["SDL_AUDIODRIVER"] = "dummy"
os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"

from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from hypothesis import settings

import mazenav_gym  # noqa: F401

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _in_a_scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli(capsys):
    """Runs `mazenav` in this process, and returns (exit code, output, errors)."""
    from mazenav_gym.cli.main import main

    def run(*words):
        try:
            code = main([str(word) for word in words])
        except SystemExit as stop:
            code = stop.code
        return code, *capsys.readouterr()

    return run


@pytest.fixture
def quick_workers(monkeypatch):
    """Workers that get their copy by pickle, as real ones do, but take no seconds to start."""
    from search.evaluation import processes

    class AtOnce(ThreadPoolExecutor):
        """It does each job as it is submitted, and so plays every episode of a shared batch."""

        def __init__(self, count, initializer, task):
            super().__init__(1, initializer=initializer, initargs=task)

        def submit(self, *job):
            wait([future := super().submit(*job)])
            return future

        def shutdown(self, kill_workers):
            super().shutdown(cancel_futures=True)

    monkeypatch.setattr(processes, "worker_pool", AtOnce)
    for name in ("WAIT_SECONDS", "HANDOVER_SECONDS"):
        monkeypatch.setattr(processes, name, 0)
    monkeypatch.setattr(processes, "WORTH_A_WORKER", 1e-9)


@pytest.fixture
def few_replays(monkeypatch):
    """A changed task is refused after the fewest replays, as a slow one would be."""
    monkeypatch.setattr("search.environments.survey.REPLAY_SECONDS", 0)
