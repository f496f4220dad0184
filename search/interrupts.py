"""Stopping cleanly: on Ctrl-C, on SIGTERM, and in a worker whose parent has died."""

import contextlib
import functools
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from types import FrameType
from typing import Any

import loky

from search.errors import SearchError

CONNECT_SECONDS = 10
MOST_USEFUL_WORKERS = 16  # for one search, whose longest attempt is about a tenth of the whole

Handler = Callable[[int, FrameType | None], object] | int


@contextlib.contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Yields the signals received, and acts on the first on leaving. A second acts at once."""
    received: list[int] = []
    usual = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def act(number: int) -> None:
        handler = usual[signal.Signals(number)]
        (handler if callable(handler) else _exit)(number, None)

    def hold(number: int, frame: FrameType | None) -> None:
        received.append(number)
        if len(received) > 1:
            act(number)

    with _handling(signal.SIGINT, hold), _handling(signal.SIGTERM, hold):
        yield received
    if received:
        act(received[0])


def terminate_by_exception() -> contextlib.AbstractContextManager[None]:
    """Let SIGTERM unwind the program as Ctrl-C does, instead of ending it on the spot."""
    if signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        return contextlib.nullcontext()
    return _handling(signal.SIGTERM, _exit)


def usual_workers() -> int:
    """For one search that may have the whole machine."""
    return min(loky.cpu_count(), MOST_USEFUL_WORKERS)


def worker_pool(
    count: int, initializer: Callable[..., object] | None = None, initargs: tuple = ()
) -> loky.ProcessPoolExecutor:
    """Processes that leave Ctrl-C to this one, and never outlive it."""
    lifeline, _ = _lifeline()
    pool = loky.ProcessPoolExecutor(
        count, initializer=_serve, initargs=(lifeline, initializer, initargs)
    )
    # The first job starts the processes. Born ignoring Ctrl-C, they cannot be caught mid-import.
    with _handling(signal.SIGINT, signal.SIG_IGN):
        pool.submit(int)
    return pool


def cluster_client(scheduler: Any) -> contextlib.AbstractContextManager[Any]:
    """A Dask client for a scheduler's address, or else the user's own, which stays open."""
    try:
        from distributed import Client
    except ImportError:
        raise SearchError('a scheduler needs Dask: install the "cluster" extra') from None
    if isinstance(scheduler, Client):
        return contextlib.nullcontext(scheduler)
    try:
        return Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except OSError, ValueError, TypeError:
        raise SearchError(f"no Dask scheduler answers at {scheduler}") from None


@functools.cache
def _lifeline() -> tuple[Connection, Connection]:
    """A pipe that nobody writes to. The system closes it when this process ends, however."""
    return multiprocessing.Pipe(duplex=False)


def _serve(
    lifeline: Connection, initializer: Callable[..., object] | None, initargs: tuple
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def die_with_parent() -> None:
        with contextlib.suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    threading.Thread(target=die_with_parent, daemon=True).start()
    if initializer:
        initializer(*initargs)


@contextlib.contextmanager
def _handling(number: int, handler: Handler) -> Iterator[None]:
    """Only the main thread may handle signals, and one that is ignored stays so."""
    usual = signal.getsignal(number)
    if threading.current_thread() is not threading.main_thread() or usual in (signal.SIG_IGN, None):
        yield
        return
    signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, usual)


def _exit(number: int, frame: FrameType | None) -> None:
    raise SystemExit(128 + number)
