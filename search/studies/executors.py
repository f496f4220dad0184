"""Where jobs run: in this process, on local cores through loky, or on a Dask cluster."""

import concurrent.futures
import dataclasses
import multiprocessing.util
import threading
from collections.abc import Generator

import cloudpickle
import loky

from search.interrupts import cluster_client, worker_pool
from search.studies.jobs import Job, Outcome, carry_out, cause

Finished = Generator[tuple[Job, Outcome]]


class Sandbox:
    """A process for one job at a time: when it crashes, only that job is lost."""

    def __init__(self) -> None:
        self.pool = worker_pool(1)

    def outcome(self, future: concurrent.futures.Future) -> Outcome:
        if isinstance(future.exception(), loky.BrokenProcessPool):
            self.pool = worker_pool(1)
        return _outcome(future)

    def close(self, kill: bool = True) -> None:
        self.pool.shutdown(kill_workers=kill)


def locally(jobs: list[Job], workers: int) -> Finished:
    if min(workers, len(jobs)) <= 1:
        yield from ((job, carry_out(job)) for job in jobs)
        return
    waiting = jobs[::-1]
    running: dict[concurrent.futures.Future, tuple[Sandbox, Job]] = {}
    sandboxes = [Sandbox() for _ in range(min(workers, len(jobs)))]
    idle = list(sandboxes)
    try:
        while waiting or running:
            while waiting and idle:
                sandbox, job = idle.pop(), waiting.pop()
                running[sandbox.pool.submit(carry_out, job)] = sandbox, job
            future = next(concurrent.futures.as_completed(running))
            sandbox, job = running.pop(future)
            idle.append(sandbox)
            yield job, sandbox.outcome(future)
    finally:
        for sandbox in sandboxes:
            sandbox.close(kill=bool(running))


def on_cluster(jobs: list[Job], address: str) -> Finished:
    """Dask gives a lost worker's jobs to another."""
    with cluster_client(address) as client:
        from distributed import as_completed

        # As bytes, which Dask neither looks into nor needs our package on the scheduler to read.
        running = {
            client.submit(_in_sandbox, cloudpickle.dumps(job), pure=False): job for job in jobs
        }
        for future in as_completed(running, loop=client.loop):
            yield running.pop(future), _outcome(future)


_sandboxes: dict[int, Sandbox] = {}
"""On a Dask worker, one for each of its threads."""


def _in_sandbox(job: bytes) -> Outcome:
    """If a run crashed the worker itself, Dask would blame every job that was waiting there."""
    if (thread := threading.get_ident()) not in _sandboxes:
        # A daemon may have no children, lest it orphan them. Ours end when their parent does.
        multiprocessing.current_process().daemon = False
        _sandboxes[thread] = Sandbox()
        # The worker would wait for its children before any `atexit` function ran.
        multiprocessing.util.Finalize(None, _sandboxes[thread].close, exitpriority=100)
    sandbox = _sandboxes[thread]
    return sandbox.outcome(sandbox.pool.submit(_unpack_and_run, job))


def _unpack_and_run(job: bytes) -> Outcome:
    """A cluster's worker shares no disk with us, so it sends the run's files back."""
    return carry_out(dataclasses.replace(cloudpickle.loads(job), out=None))


def _outcome(future: concurrent.futures.Future) -> Outcome:
    try:
        return future.result()
    except Exception as error:
        return cause(error)
