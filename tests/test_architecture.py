import ast
import graphlib
import re
import subprocess
import sys

import pytest
from helpers import ROOT

import mazenav_gym
import search

# From the ground up. A module may use its own part and the floors beneath it.
FLOORS = {
    "search": [
        "errors display",
        "interrupts",
        "files parts compiled robust",
        "films",
        "growing genomes observations",
        "pool",
        "strategies engines",
        "storage",
        "optimiser environments",
        "evaluation",
        "runs",
        "studies coevolution",
        "figures",
    ],
    "mazenav_gym": ["files arithmetic", "mazes", "physics", "tasks", "drawing", "envs", "cli"],
}
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for package in FLOORS
    for path in (ROOT / package).rglob("*.py")
}


def imports(module):
    """Every module that it names, inside functions too."""
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in names)


@pytest.mark.parametrize("package", FLOORS)
def test_each_floor_uses_only_those_beneath_it(package):
    height = {part: n for n, floor in enumerate(FLOORS[package]) for part in floor.split()}
    uses = [
        (module, name)
        for module in MODULES
        for name in imports(module)
        if module.startswith(f"{package}.") and name.startswith(f"{package}.")
        if "__main__" not in module
    ]
    assert len(uses) > 50
    for module, name in uses:
        user, used = module.split(".")[1], name.split(".")[1]
        assert user == used or height[used] < height[user], f"{module} imports {name}"


def test_there_are_no_import_circles():
    graph = {module: set(imports(module)) & MODULES.keys() for module in MODULES}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(MODULES)


def test_the_two_packages_meet_only_in_the_command_line_and_the_compile_cache():
    for module in MODULES:
        names = set(imports(module))
        if module.startswith("search"):
            assert not any(n.startswith(("mazenav_gym", "pymunk", "pygame")) for n in names), module
        elif not module.startswith("mazenav_gym.cli"):
            allowed = {"search.compiled.jit"} if module.startswith("mazenav_gym.envs.") else set()
            assert {name for name in names if name.startswith("search")} <= allowed, module


def run_python(code):
    return subprocess.run(
        [sys.executable, "-c", code], check=True, capture_output=True, text=True
    ).stdout


def test_stepping_compiles_nothing_and_heavy_libraries_load_on_use():
    output = run_python(
        "import sys, gymnasium, mazenav_gym.cli.main\n"
        "print('numba' in sys.modules)\n"
        "from numba.core import event\n"
        "with event.install_recorder('numba:compile') as compiled:\n"
        "    for name in 'HardMazeOpen-v0', 'LightEating-v0':\n"
        "        env = gymnasium.make(name); env.reset(); env.step([1, 1])\n"
        "print(len(compiled.buffer), 'search' in sys.modules)\n"
        "import search\n"
        "print([*{'pygame', 'matplotlib', 'distributed', 'scipy.stats'} & set(sys.modules)])"
    )
    assert output.split() == ["False", "0", "False", "[]"]


def test_the_architecture_page_names_every_folder_and_only_real_paths():
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    named = set(re.findall(r"`((?:search|mazenav_gym)/[\w/.]+)`", page))
    assert [name for name in named if not (ROOT / name).exists()] == []
    for package in ("search", "mazenav_gym"):
        for path in (ROOT / package).iterdir():
            if not path.name.startswith("_") and path.name != "py.typed":
                assert f"{package}/{path.name}{'/' * path.is_dir()}" in named


def test_one_version_everywhere():
    assert search.__version__ == mazenav_gym.__version__
    for name, line in (("CHANGELOG.md", "## {}\n"), ("CITATION.cff", "\nversion: {}\n")):
        assert line.format(search.__version__) in (ROOT / name).read_text(encoding="utf-8")
