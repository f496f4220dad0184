"""What a user sees of our objects, and of a search as it runs."""

import html
import pickle
import re

import numpy as np
import pytest
from helpers import Walk

import search
from mazenav_gym import Maze
from search import Novelty, Search, SearchError, SteadyState, compare, figures

ENGINE = SteadyState(population=16, batch=8)


def cells(shown):
    return [html.unescape(cell) for cell in re.findall(r"<t[dh] .*?>(.*?)</", shown._repr_html_())]


def test_every_public_object_has_a_short_repr():
    episodes, big = [], SteadyState(population=500)
    measure = lambda episode: episodes.append(episode) or episode.observations[-1]  # noqa: E731
    running = Search(Walk(), Novelty(), engine=big, behaviour=measure, record=True, seed=0)
    result, optimiser = running.run(500), search.Optimiser(2, 2, Novelty(), big)
    made = [
        *(running, result, running.snapshot(), result.pool, result.pool.facts, result.champion),
        *(optimiser, optimiser.batch, optimiser.ask(), running.strategy.archive, episodes[-1]),
        *(search.Verdict(np.arange(900.0)), search.Selection(np.arange(900))),
        *(search.Restart(result.pool.genomes), search.RunDirectory("run"), Maze.generate(0, 30)),
        *(kind() for kind in (search.STRATEGIES | search.ENGINES).values()),
        compare(Walk, ["novelty"], runs=3, evaluations=16, engine=ENGINE, workers=1),
    ]
    assert [text for text in map(repr, made) if len(text) > 500 or " at 0x" in text] == []
    assert repr(running) == "<Search: a Walk object, novelty, seed 0, 500 evaluations so far>"


def test_a_result_and_a_study_are_tables_in_which_labels_stay_text():
    result = Search("CartPole-v1", Novelty(), engine=ENGINE, seed=3).run(16)
    assert cells(result)[:4] == ["search", "CartPole-v1, novelty, seed 3", "outcome", "not solved"]
    assert re.search(r"^evaluations +16 *$", str(result), re.M)
    assert pickle.loads(pickle.dumps(result)) == result

    arms = {"<b>&": Novelty(), "plain": Novelty(k=2)}
    study = compare(Walk, arms, runs=2, evaluations=16, engine=ENGINE, workers=1)
    assert "<b>" not in study._repr_html_()
    assert {"<b>&", "<b>& / plain", "median fitness"} < set(cells(study))


def test_a_snapshot_keeps_its_history_as_the_search_goes_on():
    first, second, *_ = Search(Walk(), Novelty(), engine=ENGINE, seed=0).steps(64)
    assert first.history["evaluations"] == second.history["evaluations"] == [16]
    assert [len(each.end_points["x"]) for each in (first, second)] == [16, 24]


@pytest.mark.parametrize("name", ["history", "behaviours", "lineage", "network"])
def test_a_result_is_drawn_as_its_directory_is(name):
    def drawn(run):
        figure = getattr(figures, name)(run)
        lines = [line.get_xydata() for axes in figure.axes for line in axes.lines]
        return np.concatenate([*lines, *(c.get_offsets() for c in figure.axes[0].collections)])

    result = Search(Walk(), Novelty(), engine=ENGINE, seed=0, record=True, out="run").run(100)
    assert np.array_equal(drawn(result), drawn("run"))


def test_the_history_figure_has_a_row_for_each_phase():
    history = Search(Walk(), seed=0, out="run").run(2000).history
    panel = figures.history("run").axes[-1]
    names = [label.get_text() for label in panel.get_yticklabels()]
    bars = panel.collections[0].get_segments()
    assert [(end, names[int(row)]) for _, (end, row) in bars] == [
        *zip(history["evaluations"], history["phase"], strict=True)
    ]


def test_show_sees_the_first_and_the_last_snapshot_and_changes_nothing():
    seen = []
    shown = Search(Walk(), Novelty(), engine=ENGINE, seed=0).run(64, show=seen.append)
    assert (seen[0].evaluations, seen[-1].evaluations) == (16, 64)
    assert shown == Search(Walk(), Novelty(), engine=ENGINE, seed=0).run(64, progress=True)
    with pytest.raises(SearchError, match="such as figures"):
        Search(Walk(), Novelty()).run(64, show="history")
