"""The tutorial notebook in a real kernel, on small budgets, and an interruption after it."""

import re

import pytest
from helpers import ROOT

nbclient = pytest.importorskip("nbclient")
nbformat = pytest.importorskip("nbformat")

SMALLER = {
    "30_000": "400",
    "200_000": "1000",
    "runs=10": "runs=2",
    'make("HardMaze-v0")': 'make("HardMaze-v0", max_steps=20)',
}
INTERRUPTED = """
import signal
Search(env, seed=1).run(800, progress=lambda done, _: done < 400 or signal.raise_signal(2))
"""
GOES_ON = """
import sys
search = sys.last_value.search
assert search.champion and 400 <= search.spent.evaluations < 800
assert search.run(800).champion == Search(env, seed=1).run(800).champion
"""
BAR = "import time\nSearch(env, seed=1).run(200, show=lambda _: time.sleep(0.6));"


@pytest.fixture(scope="module")
def cells():
    notebook = nbformat.read(ROOT / "docs/tutorial.ipynb", 4)
    notebook.cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for cell in notebook.cells:
        for large, small in SMALLER.items():
            cell.source = cell.source.replace(large, small)
    new_cell = nbformat.v4.new_code_cell
    interrupted = new_cell(INTERRUPTED, metadata={"tags": ["raises-exception"]})
    notebook.cells += [interrupted, new_cell(GOES_ON), new_cell(BAR)]
    nbclient.NotebookClient(notebook, timeout=600).execute()
    return notebook.cells


def shown(cell, kind):
    return [output.data[kind] for output in cell.outputs if kind in output.get("data", ())]


def test_the_tutorial_shows_its_pictures_films_and_tables_and_no_warning(cells):
    tutorial = cells[:-3]
    pictures = [len(shown(cell, "image/png")) for cell in tutorial]
    assert pictures == [int("figures." in cell.source) for cell in tutorial]
    pages = "".join(page for cell in tutorial for page in shown(cell, "text/html"))
    assert (sum(pictures), pages.count("image/gif"), pages.count("<table>")) == (4, 2, 5)
    assert [out.text for cell in tutorial for out in cell.outputs if "text" in out] == []


def test_an_interrupted_search_says_how_to_go_on(cells):
    """The next cell, which went on, would have failed the fixture."""
    (error,) = cells[-3].outputs
    assert error.ename == "KeyboardInterrupt"
    assert "sys.last_value.search" in "".join(error.traceback)


def test_a_slow_search_shows_one_bar(cells):
    (bar,) = shown(cells[-1], "text/plain")
    assert re.match(r"100%.* 200 evaluations", bar)
