"""`mazenav elites`."""

import argparse
import dataclasses
import statistics
from pathlib import Path
from typing import Any

from search import Grid, RunDirectory, Search, SearchError, Study
from search.display import Table
from search.studies.directory import STUDY, write_table

GRID = ("bins", "bounds", "centres", "floor")


def main(arguments: argparse.Namespace) -> None:
    given = {name: value for name in GRID if (value := vars(arguments)[name]) is not None}
    if "bounds" in given:
        if len(numbers := given["bounds"]) % 2:
            raise SearchError("--bounds takes a low and a high for each dimension")
        given["bounds"] = list(zip(numbers[::2], numbers[1::2], strict=True))
    if (Path(arguments.directory) / STUDY).exists():
        if arguments.near or arguments.retest:
            raise SearchError("--near and --retest need a run, and this is a study")
        _of_study(Study.load(arguments.directory), Grid(**given), arguments.out)
    else:
        _of_run(arguments, given)


def _of_run(arguments: argparse.Namespace, given: dict[str, Any]) -> None:
    """What is not given stays as in the run's own map."""
    run = RunDirectory(arguments.directory)
    elites = run.elites()
    if elites is None or given.keys() - {"floor"}:
        own = {} if elites is None else {name: vars(run.engine().rule)[name] for name in GRID}
        if given.keys() & {"bins", "centres"}:
            own |= {"bins": None, "centres": None}
        elites = run.map(Grid(**own | given))
    elif given:
        elites = dataclasses.replace(elites, floor=Grid(**given).floor)
    print(f"{elites}.")
    if arguments.retest is not None:
        search = Search(**run.search_arguments())
        print(f"{search.retest(elites, arguments.retest)}.")
    if arguments.near:
        elite = elites.nearest(arguments.near)
        print(f"{repr(elite).strip('<>')}.")
    if arguments.out:
        (elite.genome.save if arguments.near else elites.save_table)(arguments.out)
        print(f"Wrote {arguments.out}")


def _of_study(study: Study, grid: Grid, out: str | None) -> None:
    rows = study.maps(grid)
    if not rows:
        raise SearchError(f"{study.path} has no finished run")
    medians = []
    for name in study.groups:
        elites, coverage, score = (
            statistics.median(row[key] for row in rows if row["strategy"] == name)
            for key in ("elites", "coverage", "qd_score")
        )
        cells = {"elites": f"{elites:g}", "coverage": f"{coverage:.1%}", "QD score": f"{score:.6g}"}
        medians.append({"medians of": name, **cells})
    print(Table(medians))
    if out:
        write_table(Path(out), rows)
        print(f"Wrote {out}")
