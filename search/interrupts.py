"""Holding Ctrl-C and SIGTERM back until a search can stop cleanly."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from typing import Any


@contextlib.contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Yields the signals received so far, and acts on the first on leaving. A second acts at once."""
    received: list[int] = []
    if threading.current_thread() is not threading.main_thread():
        yield received
        return
    handlers = {
        number: handler
        for number in (signal.SIGINT, signal.SIGTERM)
        if (handler := signal.getsignal(number)) not in (signal.SIG_IGN, None)
    }

    def act(number: Any) -> None:
        if not callable(handler := handlers[number]):
            raise SystemExit(128 + number)
        handler(number, None)

    def hold(number: int, frame: Any) -> None:
        received.append(number)
        if len(received) > 1:
            act(number)

    for number in handlers:
        signal.signal(number, hold)
    try:
        yield received
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if received:
        act(received[0])
