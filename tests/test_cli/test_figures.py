import dataclasses
import os
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from helpers import ROOT
from PIL import Image

from mazenav_gym import Maze
from mazenav_gym.cli import figures
from search import MCNS, Fitness, MapElites, Novelty, Search, SteadyState, compare
from search.figures.behaviours import Projection
from search.runs.directory import RunDirectory

STORED = ROOT / "tests/stored/format-1"
ENGINE = SteadyState(population=20)
# No walls: most robots leave the small viable region, and some pass through the goal.
FIELD = Maze([], (0, 0), [(40, 0)], max_steps=40, bounds=(-30, -30, 50, 30))
FAR = Maze([], (0, 0), [(900, 0)], max_steps=10)
SIGNATURES = {"png": b"\x89PNG", "jpg": b"\xff\xd8", "pdf": b"%PDF", "svg": b"<?xml"}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("figures") / "run"
    env = gym.make("Maze-v0", maze=FIELD)
    Search(env, MCNS(), engine=ENGINE, seed=0, out=out, record=True).run(
        300, stop_when_solved=False
    )
    return out


def study(maze, sides, **options):
    env = dataclasses.replace(gym.spec("Maze-v0"), kwargs={"maze": maze})
    return compare(env, sides, runs=3, evaluations=100, engine=ENGINE, workers=1, **options)


def key(figure):
    return [text.get_text() for text in figure.legends[0].texts]


def names(paths):
    return {path.stem for path in paths}


def test_failures_are_told_apart_and_the_viable_region_is_drawn(run):
    figure = figures.end_points(run)
    by_marker = {line.get_marker(): line for line in figure.axes[0].lines if line.get_rasterized()}
    inside = {
        marker: (np.abs(line.get_xydata() - (10, 0)) <= (40, 30)).all(1)
        for marker, line in by_marker.items()
    }
    assert (set(inside["o"]), set(inside["x"])) == ({True}, {False})
    assert len(inside["o"]) + len(inside["x"]) == 300
    assert key(figure) == ["viable", "not viable", "viable region"]
    assert figure.axes[0].patches[-1].get_bbox().extents.tolist() == [-30, -30, 50, 30]


def test_the_lineage_runs_from_a_founder_to_the_champion_over_the_map(run):
    where, when = figures.lineage(run).axes
    line = RunDirectory(run).lineage()
    assert np.array_equal(where.collections[0].get_offsets(), line["behaviour"])
    assert when.lines[0].get_ydata()[-1] == pytest.approx(RunDirectory(run).result()["fitness"])
    assert where.yaxis_inverted() and not where.axison


def test_each_elite_lies_in_a_cell_of_its_fitness():
    engine = MapElites(population=20, batch=20, bins=8, bounds=[(-120, 120)] * 2)
    result = Search(gym.make("Maze-v0", maze=FIELD), Fitness(), engine=engine, seed=0, out="run")
    pool = result.run(200, stop_when_solved=False).pool
    heat = figures.elites("run").axes[0].collections[0]
    cells = zip(heat.get_paths(), heat.get_array(), strict=True)
    drawn = {tuple(cell.vertices[0]): fitness for cell, fitness in cells}
    corners = map(tuple, pool.behaviour // 30 * 30)
    assert drawn == dict(zip(corners, pool.fitness, strict=True))
    assert len(drawn) > 3


def test_a_champion_is_not_drawn_without_the_wrapper_that_it_evolved_in():
    env = gym.wrappers.TransformAction(gym.make("Maze-v0", maze=FAR), lambda action: -action, None)
    Search(env, Fitness(), engine=ENGINE, seed=0, out="run").run(20)
    assert figures.champion_path("run") is None
    assert figures.end_points("run")


def test_behaviours_of_any_environment():
    env = gym.make("Acrobot-v1", max_episode_steps=5)
    Search(env, Novelty(admission_rate=1), engine=ENGINE, seed=0, out="run").run(40)
    figure = figures.behaviours("run")
    assert key(figure) == ["archive", "last population"]
    assert figure.axes[0].get_xlabel().startswith("Behaviour, PC 1")
    assert len(figure.axes[0].collections[0].get_offsets()) == ENGINE.population
    assert [figures.lineage("run"), figures.elites("run"), figures.end_points("run")] == [None] * 3


def test_a_projection_keeps_the_distances_of_points_in_a_plane():
    points = np.array([(0, 0, 0), (2, 2, 1), (4, 4, 2), (4, 0, 2)], float)
    placed = Projection.fitted(points).place(points, np.zeros(4))
    assert np.hypot(*(placed - placed[0]).T) == pytest.approx([0, 3, 6, 20**0.5])
    assert Projection.fitted(points[:1]).place(points[:1], np.ones(1)).tolist() == [[0, 0]]
    assert Projection.fitted(points[:, :1]).place(points[1:2, :1], [7]).tolist() == [[2, 7]]


def test_a_task_that_is_never_solved_is_shown_by_its_fitness():
    swept = study(FAR, {"n": Novelty(), "f": Fitness()}, sweep={"strategy.k": [30, 1]}, out="out")
    written = names(figures.save_figures("out", "svg"))
    assert written == {"learning", "final_fitness", "end_points", "sweep"}
    (axes,) = figures.sweep(swept).axes
    medians = {
        name: np.median([run["fitness"] for run in runs]) for name, runs in swept.groups.items()
    }
    assert (axes.get_xlabel(), axes.get_xscale()) == ("strategy.k", "log")
    assert axes.lines[0].get_xydata().tolist() == [[1, medians["n k=1"]], [30, medians["n k=30"]]]
    assert axes.lines[-1].get_ydata() == [medians["f"]] * 2

    (axes,) = figures.learning(swept, against="steps").axes
    ends = [line.get_xydata()[-1] for line in axes.lines]
    assert [y for _, y in ends] == pytest.approx(list(medians.values()))
    assert all(x >= 100 * FAR.max_steps for x, _ in ends)
    in_grey = {(line.get_linestyle(), line.get_marker()) for line in axes.lines}
    assert len(in_grey) == len({band.get_hatch() for band in axes.collections}) == 3


def test_a_sweep_of_a_solved_task_shows_how_often_and_how_soon():
    swept = study(FIELD, {"f": Fitness()}, sweep={"env.drive": ["force", "velocity"]})
    often, soon = figures.sweep(swept).axes
    assert [label.get_text() for label in soon.get_xticklabels()] == ["force", "velocity"]
    assert often.lines[0].get_ydata().tolist() == [1, 1]
    medians = [np.median([run["solved_at"] for run in runs]) for runs in swept.groups.values()]
    assert soon.lines[0].get_ydata().tolist() == medians
    assert key(figures.success(swept)) == ["f drive=force (3/3)", "f drive=velocity (3/3)"]


def test_a_study_and_a_search_with_no_directory_show_their_end_points():
    running = Search(gym.make("Maze-v0", maze=FAR), Fitness(), engine=ENGINE, seed=0)
    running.run(100)
    for source, count in ((running, 100), (study(FAR, {"f": Fitness()}), 300)):
        lines = figures.end_points(source).axes[0].lines
        assert sum(len(line.get_xdata()) for line in lines if line.get_rasterized()) == count


def test_many_arms_get_a_panel_each():
    swept = study(FAR, {"$n^$": Novelty()}, sweep={"strategy.k": range(1, 6)})
    figure = figures.learning(swept)
    figures.save(figure, "learning.svg")
    assert [axes.get_title() for axes in figure.axes] == swept.names


@pytest.mark.parametrize("suffix", SIGNATURES)
def test_the_suffix_is_the_format(suffix, run, cli):
    assert cli("show", "HardMaze-v0", "--png", f"maze.{suffix}")[0] == 0
    assert cli("plot", run, "--only", "end_points", "--out", f"ends.{suffix.upper()}")[0] == 0
    assert [path.read_bytes().startswith(SIGNATURES[suffix]) for path in Path().iterdir()] == [1, 1]


def test_sizes(run, cli):
    cli("plot", run, "--only", "history", "--size", "4x3", "--out", "history.png")
    cli("show", "HardMaze-v0", "--pixels", "300x200", "--out", "maze.png")
    cli("replay", run, "--pixels", "200x100", "--gif", "champion.gif")
    for name, size in {"history": (800, 600), "maze": (300, 200), "champion": (200, 100)}.items():
        with Image.open(next(Path().glob(f"{name}.*"))) as image:
            assert image.size == size


def test_the_film_of_a_run_shows_its_population_spreading(run, cli, monkeypatch):
    monkeypatch.setattr("mazenav_gym.cli.figures.ends.FRAMES", 5)
    assert cli("plot", run, "--gif", "spread.gif")[0] == 0
    with Image.open("spread.gif") as gif:
        inked = []
        for frame in range(gif.n_frames):
            gif.seek(frame)
            inked.append((np.asarray(gif.convert("L")) < 230).sum())
    assert len(inked) == 5
    assert inked[0] < inked[-1]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("replay RUN --gif a.mp4", "as GIF, not .mp4"),
        ("plot RUN --gif a.png", "as GIF, not .png"),
        ("show HardMaze-v0 --png a.mp4", "must end in .png, .pdf, .svg"),
        ("show HardMaze-v0 --pixels 5x5 --png a.png", "100 to 4000"),
        ("plot RUN --out a.png", "--only NAME"),
        ("plot RUN --only succes", "history"),
        ("plot RUN --size 800x600", "in inches"),
        ("plot RUN --size nan", "in inches"),
        ("plot .", "not a run directory"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(words, message, run, cli):
    code, _, error = cli(*(run if word == "RUN" else word for word in words.split()))
    assert code and message in error
    assert os.listdir() == []


@pytest.mark.parametrize(
    "words",
    [
        "replay RUN --gif a.gif",
        "show HardMaze-v0 --png a.png",
        "plot RUN --only network --out a.pdf",
    ],
)
def test_a_full_disk_leaves_the_old_picture(words, run, cli, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    old = Path(words.split()[-1])
    old.write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    assert "No space" in cli(*(run if word == "RUN" else word for word in words.split()))[2]
    assert (os.listdir(), old.read_text()) == ([old.name], "old")


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        (
            "run-map-elites",
            {"history", "end_points", "behaviours", "elites", "champion_path", "network"},
        ),
        ("study", {"learning", "final_fitness", "end_points"}),
    ],
)
def test_what_the_first_release_stored_is_drawn(stored, expected):
    shutil.copytree(STORED / stored, "copy")
    assert names(figures.save_figures("copy", "svg")) == expected
