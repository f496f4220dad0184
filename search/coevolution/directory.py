"""What a coevolution leaves in its directory."""

import copy
import re
import types
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from search.coevolution.queues import Queues
from search.coevolution.trials import Arena
from search.errors import SearchError
from search.files import PathLike, read_columns, read_versioned, write_csv, write_json
from search.runs import directory as run
from search.runs.budget import Budget
from search.runs.writer import library_versions
from search.storage import attributes, checkpoint
from search.storage.catalogue import check_same
from search.storage.codec import Codec

FORMAT = 1
SETTINGS, SOLVERS = "coevolution.json", "solvers"
NAME = re.compile(r"\d{6,}")


class Limits(Budget, frozen=True):
    batches: int | None = None


class Stored(Limits, frozen=True):
    coevolution: dict[str, Any] = {}  # noqa: RUF012 (msgspec copies it)


class CoevolutionDirectory:
    """Its settings, checkpoint and history, and a folder of solvers."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)

    def __repr__(self) -> str:
        return f"CoevolutionDirectory({str(self.path)!r})"

    @property
    def has_run(self) -> bool:
        return (self.path / SETTINGS).exists()

    def stored(self) -> Stored:
        """All that decides the result, and the budget that the run was last given."""
        _, record = read_versioned(self.path / SETTINGS, "coevolution", FORMAT)
        return run.validated(record, Stored, self.path / SETTINGS)

    def history(self) -> dict[str, list[float]]:
        return read_columns(self.path / run.HISTORY)

    def check(self, settings: dict[str, Any], folders: Sequence[str]) -> None:
        """Refuse a directory that holds anything of ours but this same run."""
        if self.has_run:
            check_same(self.path, self.stored().coevolution, settings)
        elif found := [name for name in (*run.FILES, *folders) if (self.path / name).exists()]:
            raise SearchError(f"{self.path} already has {found[0]}; choose another directory")

    def begin(self, settings: dict[str, Any], limits: Limits) -> None:
        record = {"coevolution": settings, **msgspec.structs.asdict(limits)}
        del record["stop_when_solved"]
        write_json(self.path / SETTINGS, "coevolution", FORMAT, record | library_versions())

    def save(self, queues: Queues, history: Mapping[str, Sequence[float]]) -> None:
        tasks = types.SimpleNamespace(tasks=[arena.task for arena in queues.arenas])
        checkpoint.save(self.path / run.CHECKPOINT, _parts(queues) | {"tasks": tasks})
        try:
            write_csv(self.path / run.HISTORY, history)
        except PermissionError as error:  # as on Windows, while a spreadsheet has it open
            warnings.warn(f"{error.filename} is in use, so it is out of date", stacklevel=1)

    def restore(self, queues: Queues) -> None:
        """Bring the queues to the checkpoint, if there is one."""
        if not (self.path / run.CHECKPOINT).exists():
            return
        stored, first = checkpoint.Checkpoint(self.path / run.CHECKPOINT), queues.first[0]
        stored.restore(_parts(queues))
        tasks = _blanks(first.task, len(queues.state.living))
        stored.restore({"tasks": tasks})
        queues.arenas = [Arena(task, first.make_env, first.solved) for task in tasks.tasks]

    def replace_files(self, folder: str, suffix: str, savers: Mapping[str, Callable]) -> None:
        """Write a file for each living task by its name, and remove those of the dead."""
        (self.path / folder).mkdir(exist_ok=True)
        for name, save in savers.items():
            save(self.path / folder / f"{name}{suffix}")
        for path in (self.path / folder).glob(f"*{suffix}"):
            if NAME.fullmatch(path.stem) and path.stem not in savers:
                path.unlink()


def check_storable(tasks: Sequence[Any]) -> None:
    codec = Codec({})
    packed = attributes.state_of(types.SimpleNamespace(tasks=list(tasks)), codec)
    try:
        attributes.restore(_blanks(tasks[0], len(tasks)), packed, codec)
    except SearchError:
        raise SearchError(
            f"a checkpoint cannot store the task {tasks[0]!r:.60}: make it of numbers, text, "
            "arrays, lists, tuples and dicts, or a dataclass of those"
        ) from None


def _blanks(example: Any, count: int) -> types.SimpleNamespace:
    """A file names no class, so stored tasks are poured into copies of one that is at hand."""
    return types.SimpleNamespace(tasks=[copy.deepcopy(example) for _ in range(count)])


def _parts(queues: Queues) -> dict[str, object]:
    return queues.optimiser.parts() | {"queues": queues}
