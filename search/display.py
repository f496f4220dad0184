"""Showing things in a terminal or a notebook: short reprs, tables and progress bars."""

import html
import reprlib
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from tqdm import tqdm

NOTEBOOK_BAR = {"ncols": 120, "ascii": False, "mininterval": 0.25, "delay": 0.5, "disable": False}


class _Brief(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlevel, self.maxother = 2, 100

    def repr_ndarray(self, array: np.ndarray, level: int) -> str:
        return repr(array) if array.size <= 6 else f"<array of shape {array.shape}>"


def short_repr(record: object, fields: Iterable[str]) -> str:
    """`Name(field=value, ...)`, with long arrays and containers cut short."""
    values = (f"{name}={_Brief().repr(getattr(record, name))}" for name in fields)
    return f"{type(record).__name__}({', '.join(values)})"


class Table(str):
    """Rows under headings, as aligned text that `as_html` can also lay out.

    The first `labels` columns are set left, and the others right.
    """

    lines: list[list[str]]
    labels: int

    def __new__(cls, rows: Sequence[Mapping[str, str]], labels: int = 1) -> Self:
        lines = [list(rows[0]), *(list(row.values()) for row in rows)]
        columns = []
        for number, cells in enumerate(zip(*lines, strict=True)):
            align = str.ljust if number < labels else str.rjust
            width = max(map(len, cells))
            columns.append([align(cell, width) for cell in cells])
        text = "\n".join("  ".join(cells).rstrip() for cells in zip(*columns, strict=True))
        table = super().__new__(cls, text)
        table.lines, table.labels = lines, labels
        return table


def as_html(parts: Iterable[str]) -> str:
    """Each `Table` as a table, and any other text as a paragraph."""
    body = "".join(
        _html_table(part) if isinstance(part, Table) else f"<p>{html.escape(part)}</p>"
        for part in parts
    )
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'  # a "$" is not mathematics


def _html_table(table: Table) -> str:
    rows: list[str] = []
    for line in table.lines:
        tag = "td" if rows else "th"
        sides = ["left"] * table.labels + ["right"] * len(line)
        cells = (
            f'<{tag} style="text-align: {side}">{html.escape(cell)}</{tag}>'
            for cell, side in zip(line, sides, strict=False)
        )
        rows.append(f"<tr>{''.join(cells)}</tr>")
    return f"<table><thead>{rows[0]}</thead><tbody>{''.join(rows[1:])}</tbody></table>"


def in_notebook() -> bool:
    """Whether this process is a Jupyter kernel."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


class LiveOutput:
    """One output of a notebook's cell, which each `show` replaces. It is also a file for tqdm."""

    def __init__(self) -> None:
        self._handle: Any = None

    def show(self, value: object, raw: bool = False) -> None:
        if self._handle is None:
            from IPython.display import display  # there, since this is a notebook

            self._handle = display(value, raw=raw, display_id=True)
        else:
            self._handle.update(value, raw=raw)

    def write(self, text: str) -> None:
        if text.strip():
            self.show({"text/plain": text.strip("\r")}, raw=True)

    def flush(self) -> None:
        pass


def progress_bar(shown: bool | None = None, **options: Any) -> tqdm:
    """A tqdm bar that needs no widgets in a notebook. `shown=None` hides it in a log file."""
    if shown is not False and in_notebook():
        return tqdm(**options | NOTEBOOK_BAR | {"file": LiveOutput(), "leave": True})
    return tqdm(**options, disable=None if shown is None else not shown)
