"""Every figure: those of `search.figures`, and those drawn over the map of one of our tasks.

They take and return the same. In a maze, behaviours are drawn at each robot's final position.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from matplotlib.figure import Figure

from mazenav_gym.cli.figures.coevolution import gallery, growth
from mazenav_gym.cli.figures.ends import end_points, spread
from mazenav_gym.cli.figures.runs import behaviours, champion_path, elites, lineage, network
from search.coevolution.directory import CoevolutionDirectory
from search.errors import SearchError, check_choice
from search.figures import final_fitness, history, learning, save, success, sweep
from search.figures.studies import load_study
from search.figures.style import Size
from search.files import PathLike
from search.runs.directory import RunDirectory
from search.studies.study import STUDY

__all__ = [
    "behaviours",
    "champion_path",
    "elites",
    "end_points",
    "final_fitness",
    "gallery",
    "growth",
    "history",
    "learning",
    "lineage",
    "network",
    "save",
    "save_figures",
    "spread",
    "success",
    "sweep",
]

Draw = Callable[[], Figure | None]


def save_figures(
    directory: PathLike,
    suffix: str = "png",
    size: Size = None,
    against: str | None = None,
    only: Sequence[str] = (),
) -> list[Path]:
    """Write every figure that applies, or `only` those named, into the directory.

    `suffix` is their format, and `against` is "evaluations" or "steps". Returns their paths.
    """
    paths = []
    for name, figure in drawn(directory, size, against, only):
        paths.append(Path(directory, f"{name}.{suffix}"))
        save(figure, paths[-1])
    return paths


def drawn(
    directory: PathLike, size: Size, against: str | None, only: Sequence[str]
) -> Iterator[tuple[str, Figure]]:
    """Each figure that applies to a directory, or `only` those named, with its name."""
    table = _of_study if Path(directory, STUDY).exists() else _of_run
    if CoevolutionDirectory(directory).has_run:
        table = _of_coevolution
    draws = table(directory, size, against)
    for name in only:
        check_choice("figure", name, draws)
    for name in only or draws:
        if figure := draws[name]():
            yield name, figure
        elif only:
            raise SearchError(f"{directory} has no {name} figure: that needs {NEEDS[name]}")


NEEDS = {
    "success": "a run that solved the task",
    "sweep": "a study with --sweep",
    "end_points": "one maze or light room",
    "behaviours": "a run that measured behaviours",
    "elites": "a run with --engine map-elites",
    "lineage": "a finished run with --record that measured behaviours",
    "champion_path": "a maze or a light room, with any wrappers at hand (--import MODULE)",
    "gallery": "a coevolution of mazes",
}


def _of_study(directory: PathLike, size: Size, against: str | None) -> dict[str, Draw]:
    study = load_study(directory)
    draws: dict[str, Draw] = {
        "success": lambda: success(study, size) if study.ever_solved else None,
        "learning": partial(learning, study, size, against),
        "final_fitness": partial(final_fitness, study, size),
        "end_points": partial(end_points, study, size),
        "sweep": partial(sweep, study, size),
    }
    for number, setting in enumerate(study.swept[1:], 2):
        draws[f"sweep_{number}"] = partial(sweep, study, size, setting)
    return draws


def _of_run(directory: PathLike, size: Size, against: str | None) -> dict[str, Draw]:
    RunDirectory(directory).settings()  # which says so if it is not a run either
    plain = (end_points, behaviours, elites, lineage, champion_path, network)
    draws: dict[str, Draw] = {draw.__name__: partial(draw, directory, size) for draw in plain}
    return {"history": partial(history, directory, size, against), **draws}


def _of_coevolution(directory: PathLike, size: Size, against: str | None) -> dict[str, Draw]:
    return {
        "growth": partial(growth, directory, size, against),
        "gallery": partial(gallery, directory, size),
    }
