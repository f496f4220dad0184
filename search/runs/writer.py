"""Writing a run's directory while it runs."""

import contextlib
import time
import warnings
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

import msgspec

from search.errors import SearchError
from search.files import locked, write_csv, write_json
from search.genomes.genome import Genome
from search.runs import directory as files
from search.runs.budget import Budget
from search.runs.directory import RunDirectory
from search.runs.loop import Loop
from search.runs.result import Result
from search.storage import checkpoint
from search.storage.catalogue import check_same

LIBRARIES = ("mazenav-gym", "gymnasium", "neat-python", "numba", "numpy")

# Saving waits this long, and longer if it would otherwise take more than this share of the time.
SAVE_SECONDS = 2.0
SAVE_SHARE = 0.01


def library_versions() -> dict[str, dict[str, str]]:
    return {"versions": {name: version(name) for name in LIBRARIES}}


class SaveTimer:
    """Says when to save next."""

    def __init__(self) -> None:
        self._next_save = time.monotonic() + SAVE_SECONDS

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._next_save

    @contextlib.contextmanager
    def saving(self) -> Iterator[None]:
        began = time.monotonic()
        yield
        now = time.monotonic()
        self._next_save = now + max(SAVE_SECONDS, (now - began) / SAVE_SHARE)


class RunWriter:
    def __init__(self, directory: RunDirectory) -> None:
        self.directory, self.path = directory, directory.path
        self._timer = SaveTimer()
        self._finished_at: int | None = None
        self._known_checkpoint: tuple[int, ...] | None = None

    @property
    def has_checkpoint(self) -> bool:
        return (self.path / files.CHECKPOINT).exists()

    @property
    def save_is_due(self) -> bool:
        return self._timer.is_due

    def stored_search(self) -> dict[str, Any]:
        return self.directory.settings()["search"] if self.directory.has_run else {}

    def check(self, settings: dict[str, Any]) -> None:
        """Refuse a directory that holds anything but this same search."""
        if self.path.is_file():
            raise SearchError(f"{self.path} is a file, and a run needs a directory")
        if self.directory.has_run:
            check_same(self.path, self.stored_search(), settings)
        elif found := [name for name in files.FILES if (self.path / name).exists()]:
            raise SearchError(f"{self.path} already has a {found[0]}; choose another directory")

    @contextlib.contextmanager
    def holding(self, settings: dict[str, Any]) -> Iterator[None]:
        with locked(self.path):
            self.check(settings)
            yield

    def catch_up(self, loop: Loop) -> None:
        """Bring the loop up to a checkpoint that it has not written or read itself."""
        if self.has_checkpoint and self._checkpoint_stamp() != self._known_checkpoint:
            stamp = self._checkpoint_stamp()
            loop.restore(self.directory.checkpoint())
            self._known_checkpoint = stamp

    @contextlib.contextmanager
    def begun(
        self, settings: dict[str, Any], budget: Budget, seeds: list[Genome]
    ) -> Iterator[None]:
        """A run that fails before it has found anything leaves the directory free for another."""
        settings = self.stored_search() or settings
        record = {"search": settings, **msgspec.structs.asdict(budget), **library_versions()}
        seed_files = [self.path / files.SEED.format(number) for number in range(len(seeds))]
        for genome, path in zip(seeds, seed_files, strict=True):
            genome.save(path)
        write_json(self.path / files.SETTINGS, "run", files.FORMAT, record)
        self._timer = SaveTimer()
        try:
            yield
        except Exception:
            if not (self.path / files.CHAMPION).exists():
                for path in (self.path / files.SETTINGS, *seed_files):
                    path.unlink()
            raise

    def save(self, loop: Loop, champion: Genome | None) -> None:
        """Checkpoint a run in progress. If its state is torn, the last checkpoint stands."""
        if champion is None or loop.evaluations == self._finished_at:
            return
        with self._timer.saving():
            self._write(loop, champion, loop.state.history.columns)

    def finish(self, loop: Loop, result: Result) -> None:
        for name in self._write(loop, result.champion, result.history):
            warnings.warn(
                f"{self.path / name} is open in another program, so it is out of date: "
                "close it, and resume the run to write it",
                stacklevel=1,
            )
        write_json(self.path / files.RESULT, "result", files.FORMAT, result.summary())
        self._finished_at = loop.evaluations

    def _write(self, loop: Loop, champion: Genome, history: dict[str, list[Any]]) -> list[str]:
        """Returns the tables that could not be replaced, as on Windows while they are open."""
        champion.save(self.path / files.CHAMPION)
        if loop.torn:
            return []
        picked = {"picked": loop.optimiser.settings["engine"]}
        checkpoint.save(self.path / files.CHECKPOINT, loop.parts(), picked)
        self._known_checkpoint = self._checkpoint_stamp()
        held = []
        tables = {files.HISTORY: history, files.END_POINTS: loop.state.history.end_points}
        for name, columns in tables.items():
            try:
                write_csv(self.path / name, columns)
            except PermissionError:
                held.append(name)
        return held

    def _checkpoint_stamp(self) -> tuple[int, ...]:
        status = (self.path / files.CHECKPOINT).stat()
        return status.st_ino, status.st_size, status.st_mtime_ns
