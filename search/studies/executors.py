"""Where jobs run: in this process, on local cores through loky, or on a Dask cluster."""

import concurrent.futures
import dataclasses
import os
from collections.abc import Generator

import cloudpickle
import loky

from search.errors import SearchError
from search.interrupts import serve
from search.studies.jobs import Job, carry_out

Finished = Generator[tuple[Job, dict[str, bytes] | str], None, None]
CONNECT_SECONDS = 10


def locally(jobs: list[Job], workers: int) -> Finished:
    if min(workers, len(jobs)) <= 1:
        yield from ((job, carry_out(job)) for job in jobs)
        return
    # A process of its own for each worker: when one crashes, only its job is lost.
    waiting = jobs[::-1]
    running: dict[concurrent.futures.Future, tuple[loky.ProcessPoolExecutor, Job]] = {}
    pools = [_new_worker() for _ in range(min(workers, len(jobs)))]
    idle = list(pools)
    try:
        while waiting or running:
            while waiting and idle:
                pool, job = idle.pop(), waiting.pop()
                running[pool.submit(carry_out, job)] = pool, job
            future = next(concurrent.futures.as_completed(running))
            pool, job = running.pop(future)
            if isinstance(future.exception(), loky.BrokenProcessPool):
                pools.append(pool := _new_worker())
            idle.append(pool)
            yield job, _outcome(future)
    finally:
        for pool in pools:
            pool.shutdown(kill_workers=bool(running))


def on_cluster(jobs: list[Job], address: str) -> Finished:
    """Dask gives a lost worker's jobs to another."""
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise SearchError('a scheduler needs Dask: install the "cluster" extra') from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise SearchError(f"no Dask scheduler answers at {address}") from None
    with client:
        # As bytes, which Dask neither looks into nor needs our package on the scheduler to read.
        running = {
            client.submit(_unpack_and_run, cloudpickle.dumps(job), pure=False): job for job in jobs
        }
        for future in as_completed(running, loop=client.loop):
            yield running.pop(future), _outcome(future)


def _unpack_and_run(job: bytes) -> dict[str, bytes] | str:
    """A cluster's worker shares no disk with us, so it sends the run's files back."""
    return carry_out(dataclasses.replace(cloudpickle.loads(job), out=None))


def _outcome(future: concurrent.futures.Future) -> dict[str, bytes] | str:
    try:
        return future.result()
    except Exception as error:
        return f"{type(error).__name__}: {str(error).partition(chr(10))[0]}"


def _new_worker() -> loky.ProcessPoolExecutor:
    return loky.ProcessPoolExecutor(1, initializer=serve, initargs=(os.getpid(),))
