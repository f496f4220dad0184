import importlib
import os
import subprocess
import sys
from collections import namedtuple

import numba
import numpy as np
import pytest
from numba.extending import overload

from search.compiled import cache
from search.compiled.digest import digest
from search.compiled.jit import compiled, inlined

SOURCE = """
import numpy as np
from search.compiled.jit import inlined

SCALE, UNUSED = 2.0, 1
TABLE = np.arange(3.0)

@inlined
def inner(x, shift=0.5):
    return SCALE * x + TABLE[1] + shift

@inlined
def outer(x):
    return inner(x) + 10

def bystander():
    return 3
"""


def outer_in(source):
    scope = {"__name__": "__main__"}
    exec(source, scope)
    return scope["outer"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    return cache.folder()


def value_and_loads(source):
    outer = outer_in(source)
    function = compiled(lambda x: outer(x))
    return function(1.0), sum(function.stats.cache_hits.values())


@pytest.mark.parametrize(
    ("old", "new", "matters"),
    [
        ("+ 10", "+ 11", True),
        ("+ 10", "+ 10.0", True),
        ("SCALE * x", "SCALE + x", True),
        ("2.0, 1", "3.0, 1", True),
        ("arange(3.0)", "arange(1.0, 4.0)", True),
        ("shift=0.5", "shift=0.25", True),
        ("2.0, 1", "2.0, 7", False),
        ("return 3", "return 4", False),
        ("import numpy as np", "# a comment\n\nimport numpy as np", False),
    ],
)
def test_a_digest_changes_with_what_is_reached_and_nothing_else(old, new, matters):
    assert old in SOURCE
    assert (digest(outer_in(SOURCE)) != digest(outer_in(SOURCE.replace(old, new)))) == matters


def test_a_digest_follows_modules_overloads_and_field_names(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "pyclbr.py").write_text("G = 9.8")  # a name from the standard library
    gravity = importlib.import_module("pyclbr")

    def stub(): ...

    def caller():
        return stub() + gravity.G

    digests = [digest(caller)]
    gravity.G = 1.6
    digests.append(digest(caller))
    overload(stub)(lambda: lambda: 1)
    digests.append(digest(caller))
    for fields in ("x y", "y x"):
        digests.append(digest(numba.typeof(namedtuple("Point", fields)(1.0, 2.0))))
    assert len(set(digests)) == 5


def test_code_is_loaded_until_a_callee_changes(folder):
    assert value_and_loads(SOURCE) == (13.5, 0)
    assert value_and_loads(SOURCE) == (13.5, 1)
    assert value_and_loads(SOURCE.replace("2.0, 1", "3.0, 1")) == (14.5, 0)
    assert max(len(file.name) for file in folder.iterdir()) == 32


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-99], lambda data: data[:999] + data[:998:-1]]
)
def test_a_damaged_entry_is_made_again(folder, damage):
    value_and_loads(SOURCE)
    (file,) = folder.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert value_and_loads(SOURCE) == (13.5, 0)
    assert value_and_loads(SOURCE) == (13.5, 1)


def test_a_cache_that_cannot_be_written_stops_nothing(folder):
    folder.parent.write_text("a file where the folder should be")
    assert value_and_loads(SOURCE) == (13.5, 0)


def test_the_entries_longest_unused_are_dropped(folder, monkeypatch):
    monkeypatch.setattr(cache, "MOST_FILES", 2)
    folder.mkdir(parents=True)
    for age, name in enumerate(("older", "newer")):
        (folder / name).touch()
        os.utime(folder / name, (age, age))
    assert compiled(inlined(lambda x: x + 1))(np.int64(1)) == 2
    assert {"older", "newer"} & {file.name for file in folder.iterdir()} == {"newer"}


def test_a_disabled_compiler_is_named_in_one_line():
    done = subprocess.run(
        [sys.executable, "-m", "mazenav_gym", "run", "HardMaze-v0", "--evaluations", "9"],
        env={**os.environ, "NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode
    assert "NUMBA_DISABLE_JIT" in done.stderr
    assert "Traceback" not in done.stderr


def test_the_program_that_shares_a_first_compilation_reaches_breeding_and_the_tree():
    code = (
        "import runpy; from search.engines.proposers.variation import breed\n"
        "from search.strategies.tree import grow_tree\n"
        "runpy.run_module('mazenav_gym.cli.warm_up', run_name='__main__')\n"
        "assert breed.signatures and grow_tree.signatures"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
