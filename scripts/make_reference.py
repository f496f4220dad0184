"""Write docs/reference.md from the docstrings: python scripts/make_reference.py"""

import ast
import functools
import inspect
import itertools
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mazenav_gym
import mazenav_gym.cli.figures
import mazenav_gym.envs
import search
import search.figures
from search import Episode, Film, Genome, Genomes, Result, Snapshot, Study
from search.engines.neat_python.proposer import NeatPythonSettings
from search.engines.proposers.gaussian import GaussianSettings
from search.engines.proposers.line import LineSettings
from search.engines.proposers.mutation import MutationSettings
from search.engines.survival.grid import GridSettings
from search.engines.survival.species import SpeciesSettings

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
MODULES = search, search.figures, mazenav_gym, mazenav_gym.envs, mazenav_gym.cli.figures
MET_INDIRECTLY = (
    GaussianSettings,
    GridSettings,
    LineSettings,
    MutationSettings,
    NeatPythonSettings,
    SpeciesSettings,
)
NEVER_CALLED = *MET_INDIRECTLY, Episode, Film, Genome, Genomes, Result, Snapshot, Study
INTERNAL = {
    "Engine": "kinds",
    "CompiledEnv": "search_facts",
    "Elites": "one_in_each_cell",
    "Genome": "normalised",
    "GridSettings": "layout",
    "LightEatingEnv": "search_facts",
    "MazeEnv": "search_facts",
    "Outcomes": "bare",
    "Optimiser": "parts pool_with begin_attempt",
    "RunDirectory": "checkpoint search_arguments",
    "Study": "in_memory place lines baselines",
}
INTRODUCTION = """# Reference

Every public name and setting. `python scripts/make_reference.py` writes this page from the
docstrings. `mazenav COMMAND --help` lists the options of the [command line](command-line.md)."""

SECTION = re.compile(r"^(?:Args|Attributes):\n((?: {4}.*\n?)+)", re.M)


def page() -> str:
    groups = {
        module.__name__: {name: vars(module)[name] for name in module.__all__} for module in MODULES
    }
    groups["Bases and records"] = {kind.__name__: kind for kind in MET_INDIRECTLY}
    listed = [value for group in groups.values() for value in group.values()]
    docs = {module.__name__: inspect.getdoc(module) or "" for module in MODULES}
    blocks, described = [INTRODUCTION], set[int]()
    for title, group in groups.items():
        names = sorted((name for name in group if id(group[name]) not in described), key=str.lower)
        described.update(map(id, group.values()))
        brief = [name for name in names if is_brief(group[name])]
        heading = f"Module {title}" if title in docs else title
        blocks += [f"## {heading}", docs.get(title, "You meet these through the names above.")]
        blocks.append(table(dict(row(name, group[name], listed) for name in brief)))
        for name in (name for name in names if name not in brief):
            heading, text = row(name, group[name], listed)
            called = f"`{heading}`  \n" * (heading != name)
            blocks += [f"### {name}", called + text, table(dict(details(group[name])))]
    return "\n\n".join(filter(None, blocks)) + "\n"


def is_brief(value: Any) -> bool:
    """Whether one row of a table says it all."""
    return isinstance(value, dict | tuple) or not (inspect.isclass(value) or meanings(value))


def row(name: str, value: Any, listed: list[Any]) -> tuple[str, str]:
    """A name as it is called, and what it is."""
    if isinstance(value, dict):
        return name, ", ".join(f"`{key}` is `{kind.__name__}`" for key, kind in value.items())
    if isinstance(value, tuple):
        return name, ", ".join(f"`{each}`" for each in value)
    if not inspect.isclass(value):
        return call(name, value), prose(value)
    is_called = inspect.isfunction(vars(value).get("__init__")) and value not in NEVER_CALLED
    bases = " and ".join(link(base) for base in value.__mro__[1:] if base in listed)
    inherited = f" It also has the fields and settings of {bases}." * bool(bases)
    return call(name, value) if is_called else name, prose(value) + inherited


def details(value: Any) -> Iterator[tuple[str, str]]:
    """Its arguments and attributes, then its members, each followed by its own arguments."""
    yield from meanings(value).items()
    for heading, member in public_members(value) if inspect.isclass(value) else ():
        yield heading, prose(member)
        for name, meaning in meanings(member).items():
            yield f"{heading.partition('(')[0]}: {name}", meaning


def public_members(kind: type) -> Iterator[tuple[str, Any]]:
    """A method with no docstring implements one that is described elsewhere."""
    for name, member in vars(kind).items():
        if not is_public(kind, name) or not member.__doc__:
            continue
        if isinstance(member, property | functools.cached_property):
            yield name, member
        elif isinstance(member, classmethod | staticmethod):
            yield call(f"{kind.__name__}.{name}", getattr(kind, name)), member.__func__
        elif inspect.isfunction(member):
            yield call(name, member), member


def is_public(kind: type, name: str) -> bool:
    return not name.startswith("_") and name not in INTERNAL.get(kind.__name__, "").split()


def call(name: str, function: Any) -> str:
    given = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in given if each.name != "self"]
    return f"{name}{inspect.Signature(bare)}"


def docstring(value: Any) -> str:
    return inspect.cleandoc(value.__doc__ or "")


def prose(value: Any) -> str:
    return SECTION.sub("", docstring(value)).strip()


def meanings(value: Any) -> dict[str, str]:
    """Of its arguments and attributes. A key may name several, with commas between."""
    rows = {}
    for section in SECTION.findall(docstring(value)):
        for row in re.split(r"\n(?=\S)", textwrap.dedent(section).strip()):
            names, meaning = row.split(": ", 1)
            rows[names] = meaning
    return rows | dict(commented_attributes(value)) if inspect.isclass(value) else rows


def commented_attributes(kind: type) -> Iterator[tuple[str, str]]:
    """Those whose assignment is followed by a string."""
    for node in ast.walk(ast.parse(textwrap.dedent(inspect.getsource(kind)))):
        body = node.body if isinstance(node, ast.ClassDef | ast.FunctionDef) else []
        for pair in itertools.pairwise(body):
            match pair:
                case (
                    ast.AnnAssign(target=target) | ast.Assign(targets=[target]),
                    ast.Expr(value=ast.Constant(value=str(text))),
                ):
                    name = ast.unparse(target).removeprefix("self.")
                    if is_public(kind, name):
                        yield name, text


def table(rows: dict[str, str]) -> str:
    lines = [f"| `{name}` | {cell(text)} |" for name, text in rows.items()]
    return "\n".join(["| name | meaning |", "|---|---|", *lines]) if rows else ""


def cell(text: str) -> str:
    return " ".join(text.split()).replace("|", r"\|")


def link(kind: type) -> str:
    return f"[`{kind.__name__}`](#{kind.__name__.lower()})"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
