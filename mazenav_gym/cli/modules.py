"""Importing users' modules. Only the command line can cause an import, and never a file."""

import importlib
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType


class ModuleError(ValueError):
    """Not a `SearchError`, since help must not wait for `search` to load."""


def import_all(names: Iterable[str]) -> None:
    for name in names:
        if not all(part.isidentifier() for part in name.split(".")) or name.endswith(".py"):
            raise ModuleError(f"{name!r} is not a module's name, such as my_task for my_task.py")
        if (here := str(Path.cwd())) not in sys.path:
            sys.path.append(here)  # last, so that a user's search.py shadows nothing
        try:
            importlib.import_module(name)
        except ModuleNotFoundError as error:
            raise ModuleError(f"cannot import {name}: {error}") from None


def imported(name: str) -> ModuleType:
    if name not in sys.modules:
        raise ModuleError(f"a file may not name a module to import: add --import {name!r}")
    return sys.modules[name]


def of_id(name: str) -> str | None:
    """The module in Gymnasium's `module:Id`. A path may hold a colon too."""
    found = re.fullmatch(r"([\w.]+):\w[\w/.-]*", name)
    return found[1] if found and not Path(name).exists() else None
