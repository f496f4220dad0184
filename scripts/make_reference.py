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

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
MODULES = search, search.figures, mazenav_gym, mazenav_gym.envs, mazenav_gym.cli.figures
TOPICS = {
    "Searching": ("runs", "genomes", "films", "errors"),
    "Environments": ("environments", "evaluation"),
    "Strategies": ("strategies",),
    "Engines and their parts": ("engines",),
    "Ask and tell, and your own method": ("optimiser", "pool"),
    "Studies": ("studies",),
    "Coevolving": ("coevolution",),
}
"""The parts of `search` that each section of the page describes."""
FIRST = "Search", "Auto", "Engine", "Optimiser", "compare", "Coevolution"
NEVER_CALLED = "Coevolved Elites Episode Film Genome Genomes Result Retest Snapshot Study"
INTERNAL = {
    "Coevolution": "task_settings write_pairs",
    "Engine": "kinds",
    "Elites": "one_in_each_cell layout",
    "Gaussian": "repeats",
    "Genome": "normalised",
    "GridSettings": "layout",
    "MazeGenome": "layout",
    "Mutation": "breed",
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
    public = {module: {name: vars(module)[name] for name in module.__all__} for module in MODULES}
    listed = [value for names in public.values() for value in names.values()]
    blocks, described = [INTRODUCTION], set[int]()
    for module, names in public.items():
        fresh = {name: value for name, value in names.items() if id(value) not in described}
        described.update(map(id, fresh.values()))
        blocks.append(f"## Module {module.__name__}\n{inspect.getdoc(module)}")
        for topic, group in topics(fresh) if module is search else [("", fresh)]:
            blocks += [f"## {topic}"] * bool(topic) + list(entries(group, listed))
    return "\n\n".join(filter(None, blocks)) + "\n"


def topics(names: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """The names of `search` under their topics, after any that belong to none."""
    topic_of = {f"search.{part}": topic for topic, parts in TOPICS.items() for part in parts}
    groups: dict[str, dict[str, Any]] = {topic: {} for topic in ("", *TOPICS)}
    for name, value in names.items():
        part = ".".join(getattr(value, "__module__", "").split(".")[:2])
        groups[topic_of.get(part, "")][name] = value
    yield from groups.items()


def entries(group: dict[str, Any], listed: list[Any]) -> Iterator[str]:
    """A list of the names that one line explains, then a section for each of the others."""
    names = sorted(group, key=lambda name: (name not in FIRST, name.lower()))
    brief = [name for name in names if is_brief(group[name])]
    yield "\n".join(item(*summary(name, group[name], listed)) for name in brief)
    for name in (name for name in names if name not in brief):
        called, text = summary(name, group[name], listed)
        signature = [f"`{called}`<br>"] * (called != name)
        items = itertools.starmap(item, details(group[name], listed))
        yield "\n".join([f"### {name}", *signature, text, *items])


def is_brief(value: Any) -> bool:
    return isinstance(value, dict | tuple) or not (inspect.isclass(value) or meanings(value))


def summary(name: str, value: Any, listed: list[Any]) -> tuple[str, str]:
    """A name as it is called, and what it is."""
    if isinstance(value, dict):
        return name, ", ".join(f"`{key}` is {link(kind)}" for key, kind in value.items())
    if isinstance(value, tuple):
        return name, ", ".join(f"`{each}`" for each in value)
    if not inspect.isclass(value):
        return call(name, value), prose(value)
    is_called = inspect.isfunction(vars(value).get("__init__")) and name not in NEVER_CALLED.split()
    bases = [base for base in (*getattr(value, "kinds", ()), *value.__mro__[1:]) if base in listed]
    inherited = f" See also {', '.join(map(link, bases))}." * bool(bases)
    return call(name, value) if is_called else name, prose(value) + inherited


def details(value: Any, listed: list[Any]) -> Iterator[tuple[Any, ...]]:
    """Its arguments, settings and attributes, then its members, each with its own arguments."""
    yield from meanings(value).items()
    if not inspect.isclass(value):
        return
    for base in value.__bases__:
        if base.__name__ == f"{value.__name__}Settings":
            yield from meanings(base).items()
    for heading, member in public_members(value, listed):
        yield heading, prose(member)
        for name, meaning in meanings(member).items():
            yield name, meaning, 1


def public_members(kind: type, listed: list[Any]) -> Iterator[tuple[str, Any]]:
    """Those with a docstring, unless they implement what a listed base describes."""
    inherited = {name for base in kind.__mro__[1:] if base in listed for name in vars(base)}
    for name, member in vars(kind).items():
        if not is_public(kind, name) or not member.__doc__ or name in inherited:
            continue
        if isinstance(member, property | functools.cached_property):
            yield name, member
        elif isinstance(member, classmethod | staticmethod):
            yield call(f"{kind.__name__}.{name}", getattr(kind, name)), member.__func__
        elif inspect.isfunction(member):
            yield call(name, member), member


def is_public(kind: type, name: str) -> bool:
    hidden = "search_facts", *INTERNAL.get(kind.__name__, "").split()
    return not name.startswith("_") and name not in hidden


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


def item(name: str, text: str, depth: int = 0) -> str:
    return f"{'  ' * depth}- `{name}`: {' '.join(text.split())}"


def link(kind: type) -> str:
    return f"[`{kind.__name__}`](#{kind.__name__.lower()})"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
