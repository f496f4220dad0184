"""The states of a search's parts, to and from one .npz file: a JSON record, and its arrays.

A part's `state` is a typed record, which is checked field by field when it is read. A user's own
object is saved by its attributes instead. Either way a file never names code.
"""

import contextlib
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from search.errors import SearchError
from search.files import check_format, replacing
from search.storage import attributes
from search.storage.codec import Codec

FORMAT = 3
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    ValueError,
    LookupError,
    TypeError,
    RuntimeError,
)


def save(path: Path, parts: Mapping[str, object], settings: dict[str, Any] | None = None) -> None:
    codec = Codec({})
    states = {name: attributes.state_of(part, codec) for name, part in parts.items()}
    record = {"kind": "checkpoint", "format": FORMAT, "settings": settings or {}, "state": states}
    arrays: dict[str, Any] = {"record": np.frombuffer(json.dumps(record).encode(), np.uint8)}
    with replacing(path) as file:
        np.savez(file, allow_pickle=False, **arrays, **codec.arrays)


class Checkpoint:
    def __init__(self, path: Path) -> None:
        self.path = path
        with self.checking():
            with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
                self.codec = Codec(dict(archive))
            record = json.loads(self.codec.arrays["record"].tobytes())
            self.format = check_format(record, path, "checkpoint", FORMAT)
            self.settings: dict[str, Any] = record.get("settings", {})
            self.states: Any = record["state"]

    def read[Record](self, name: str, kind: type[Record]) -> Record:
        with self.checking():
            return self.codec.decode(self.states[name], kind)

    def restore(self, parts: Mapping[str, object]) -> None:
        """Pour the states into fresh parts."""
        with self.checking():
            for name, part in parts.items():
                attributes.restore(part, self.states[name], self.codec)

    @contextlib.contextmanager
    def checking(self) -> Iterator[None]:
        try:
            yield
        except SearchError:
            raise
        except (*DAMAGE, OSError) as error:
            if isinstance(error, OSError) and error.filename:
                raise SearchError(f"{self.path}: {error.strerror}") from None
            raise SearchError(
                f"{self.path} is truncated or damaged ({error}); "
                "remove it to repeat the run from its start"
            ) from None
