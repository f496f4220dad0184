"""Showing a search as it runs: a progress bar, and a picture that is drawn again and again."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

from search.display import LiveOutput, in_notebook, progress_bar
from search.errors import SearchError
from search.runs.budget import Budget
from search.runs.loop import Loop
from search.runs.result import Snapshot

Progress = bool | Callable[[int, float], object] | None
Show = Callable[[Snapshot], object] | None
Update = Callable[[], object]

BAR = "{percentage:3.0f}%|{bar}| {desc} [{elapsed}<{remaining}]"
DRAWING_SHARE = 0.2  # of the time, at most
FRAME_SECONDS = 0.04
AFTER_INTERRUPT = (
    "Nothing is lost: search.champion is the best so far, and search.run(...) goes on. "
    "If the search has no name: import sys; search = sys.last_value.search"
)


@contextlib.contextmanager
def reporting(progress: Progress, loop: Loop, budget: Budget) -> Iterator[Update]:
    """Yields what to call after each batch: it moves a bar, or calls the user's function."""
    if callable(progress):
        yield lambda: progress(loop.evaluations, loop.referee.state.fitness)
    else:
        with share_bar(progress, lambda: budget.share(loop.spent), lambda: _status(loop)) as move:
            yield move


@contextlib.contextmanager
def share_bar(
    shown: bool | None, share: Callable[[], float], status: Callable[[], str]
) -> Iterator[Update]:
    """Yields what moves a bar to the `share` that is done. With None, only a notebook shows it."""
    if not (shown or (shown is None and in_notebook())):
        yield lambda: None
        return
    pause = 0.1 if sys.stderr.isatty() else 30  # a log file needs few lines
    style: dict[str, Any] = {"bar_format": BAR, "leave": False, "delay": 0.1, "miniters": 0}
    with progress_bar(True, total=1, initial=share(), mininterval=pause, **style) as bar:

        def move() -> None:
            bar.set_description_str(status(), refresh=False)
            bar.update(share() - bar.n)

        yield move


@contextlib.contextmanager
def showing(show: Show, snapshot: Callable[[], Snapshot]) -> Iterator[Update]:
    """Yields what to call after each batch: it calls `show` if that is due. So does the end."""
    if show is None:
        yield lambda: None
        return
    if not callable(show):
        raise SearchError(f"show must be a function such as figures.history, not {show!r:.60}")
    output, due = LiveOutput(), 0.0  # `due` stays 0 until a batch has been shown

    def draw() -> None:
        nonlocal due
        began = time.monotonic()
        if (picture := show(snapshot())) is not None and in_notebook():
            output.show(picture)
        due = began + max((time.monotonic() - began) / DRAWING_SHARE, FRAME_SECONDS)

    yield lambda: draw() if time.monotonic() >= due else None
    if due:
        draw()


@contextlib.contextmanager
def recoverable(search: object) -> Iterator[None]:
    """In a notebook, an interruption carries the search with it, and says how to go on."""
    try:
        yield
    except KeyboardInterrupt as interrupt:
        if in_notebook():
            vars(interrupt)["search"] = search
            interrupt.add_note(AFTER_INTERRUPT)
        raise


def _status(loop: Loop) -> str:
    """The search's figures, after any text in its history, such as what a strategy is doing."""
    referee, spent = loop.referee.state, loop.spent
    latest = (column[-1] for column in loop.state.history.columns.values())
    words = ["solved"] if referee.solved_at else [text for text in latest if type(text) is str]
    counts = f"{spent.evaluations:,} evaluations, {spent.steps:,} steps"
    return ", ".join([*words, f"best fitness {referee.fitness:.4g}", counts])
