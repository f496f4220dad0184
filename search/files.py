"""Reading and writing single files: atomically, with a format version and a clear error."""

import contextlib
import csv
import io
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import filelock

from search.errors import SearchError

PathLike = str | os.PathLike[str]
MAX_TEXT_BYTES = 256 * 2**20


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A file that replaces the one at `path` whole, or leaves it as it was."""
    draft = Path(f"{path}.partial")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def write_bytes(path: PathLike, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


def read_text(path: PathLike) -> str:
    try:
        if os.path.getsize(path) > MAX_TEXT_BYTES:
            raise SearchError(f"{path}: larger than the limit of {MAX_TEXT_BYTES // 2**20} MB")
        return Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SearchError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise SearchError(f"{path}, byte {error.start}: not UTF-8 text") from None


def write_json(path: PathLike, kind: str, version: int, record: Mapping[str, Any]) -> None:
    text = json.dumps({"kind": kind, "format": version, **record}, indent=1)
    write_bytes(path, f"{text}\n".encode())


def read_versioned(path: PathLike, kind: str, version: int) -> tuple[int, dict[str, Any]]:
    """The file's format, which is at most `version`, and its record."""
    text = read_text(path)
    try:
        record = json.loads(text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise SearchError(f"{path}: not valid JSON: {error}") from None
    return check_format(record, path, kind, version), record


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for key, value in pairs:
        if key in record:
            raise ValueError(f"the key {key!r} is given twice")
        record[key] = value
    return record


def check_format(record: Any, path: PathLike, kind: str, version: int) -> int:
    """Take the `kind` and the `format` out of a record, and return the format if we can read it."""
    if not isinstance(record, dict) or record.pop("kind", None) != kind:
        raise SearchError(f"{path}: not a {kind} file")
    found = record.pop("format", None)
    if type(found) is not int or found < 1:
        raise SearchError(f"{path}: its format must be a version number, not {found!r}")
    if found > version:
        raise SearchError(f"{path}: format {found} is newer than {version}; upgrade mazenav-gym")
    return found


def write_csv(path: PathLike, columns: Mapping[str, Sequence[Any]]) -> None:
    text = io.StringIO()
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    csv.writer(text).writerows([_as_cell(value) for value in row] for row in rows)
    write_bytes(path, text.getvalue().encode())


def _as_cell(value: Any) -> Any:
    """An apostrophe stops a spreadsheet from taking text for a formula."""
    risky = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if risky else value


def read_columns(path: PathLike) -> dict[str, list[Any]]:
    """A CSV file's columns: as floats, with NaN for an empty cell, or else as text."""
    rows = list(filter(None, csv.reader(io.StringIO(read_text(path)))))
    if len(rows) < 2 or len(set(map(len, rows))) > 1:
        raise SearchError(f"{path}: the table is empty or cut short")
    spelled = {"": "nan", "True": "1", "False": "0"}
    columns: dict[str, list[Any]] = {}
    for name, *cells in zip(*rows, strict=True):
        columns[name] = cells
        with contextlib.suppress(ValueError):
            columns[name] = [float(spelled.get(cell, cell)) for cell in cells]
    return columns


@contextlib.contextmanager
def locked(directory: Path) -> Iterator[None]:
    """Hold a directory. The system lets go of it when the process ends, however that happens."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
    except FileExistsError, NotADirectoryError:
        raise SearchError(f"{directory} cannot be a directory: a file is in the way") from None
    lock = filelock.FileLock(directory / ".lock", timeout=0, thread_local=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise SearchError(f"{directory} is in use by another running search") from None
    try:
        yield
    finally:
        lock.release()
