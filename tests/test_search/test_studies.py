import csv
import logging
import os
import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, Walk, play
from scipy import stats

from search import (
    Arm,
    Fitness,
    Genome,
    Novelty,
    Search,
    SearchError,
    SeedSearch,
    SteadyState,
    Study,
    Verdict,
    compare,
    resume,
    resume_study,
)
from search.studies import statistics
from search.studies.curves import curve

SMALL = {"engine": SteadyState(population=16, batch=8), "evaluations": 100, "progress": False}


def study(out=None, strategies=("novelty", "fitness"), **changes):
    return compare(
        "HardMaze-v0", strategies, out=out, **{**SMALL, "runs": 2, "workers": 1, **changes}
    )


def timeless(result):
    return [{**run, "seconds": 0} for run in result.runs]


def runs(*times, unsolved=0):
    solved = [{"solved": True, "solved_at": t, "evaluations": t, "fitness": 1} for t in times]
    return (
        solved + [{"solved": False, "solved_at": None, "evaluations": 100, "fitness": 0}] * unsolved
    )


def pair(first, second):
    return statistics.compare_pairs({"a": first, "b": second}, [("a", "b")])[0]


def ending_at(*fitness):
    return [run | {"fitness": value} for value in fitness for run in runs(unsolved=1)]


def test_statistics_by_hand():
    row = statistics.summarise(runs(10, 20, 60, unsolved=2), budget=100)
    assert row["median_evaluations"] == 60  # the third of five, not the second of three
    assert row["restricted_mean_evaluations"] == pytest.approx((10 + 20 + 60 + 100 + 100) / 5)
    assert row["mean_of_solved"] == 30
    assert statistics.summarise(runs(10, unsolved=2), 100)["median_evaluations"] is None
    assert statistics.summarise(runs(unsolved=2), 100)["restricted_mean_evaluations"] == 100
    assert statistics.solved_interval(8, 10) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert pair(runs(1, 2, 3, 4), runs(unsolved=4))["fisher_p"] == pytest.approx(2 / 70)
    assert statistics.mean_interval([1, 2, 3]) == pytest.approx((2, 4.3027 / 3**0.5), abs=1e-3)
    assert statistics.ratio_interval(runs(50, 50), runs(unsolved=2)) == (0.5, 0.5, 0.5)
    assert statistics.against_published(runs(10, 20, 30), 3, 3, mean=20, sd=5) == (1, 1)


def test_small_studies_get_exact_tests_and_large_ones_the_limit():
    # Of the 20 ways to part six runs in two, 2 are as extreme as all-before-all.
    assert pair(runs(1, 2, 3), runs(4, 5, 6))["logrank_p"] == pytest.approx(2 / 20)
    ten_each = pair(runs(*range(1, 11)), runs(unsolved=10))
    assert ten_each["logrank_p"] == pytest.approx(2 / 184_756)
    assert pair(runs(1), runs(unsolved=3))["logrank_p"] == pytest.approx(1 / 4)
    assert pair(runs(5, 5), runs(5, 5))["logrank_p"] == 1
    assert pair(runs(unsolved=2), runs(unsolved=2))["logrank_p"] is None
    # One event, with half of those at risk in each group: z = (1 - 1/2) / sqrt(1/4) = 1.
    large = pair(runs(1, unsolved=29), runs(unsolved=30))
    assert large["logrank_p"] == pytest.approx(0.3173, abs=1e-4)
    first, second = runs(*range(1, 50, 2), unsolved=4), runs(*range(8, 90, 4), unsolved=8)
    censored = [statistics._censored(side, "evaluations") for side in (first, second)]
    limit = stats.logrank(*censored).pvalue
    assert pair(first, second)["logrank_p"] == pytest.approx(limit, abs=0.005)


def test_final_fitness_is_tested_with_an_effect_size():
    first, second = (3, 9, 10, 12, 20), (1, 2, 4, 11)
    row = pair(ending_at(*first), ending_at(*second))
    assert row["fitness_effect"] == (2 + 3 + 3 + 4 + 4) / 20
    exact = stats.mannwhitneyu(first, second, method="exact").pvalue
    assert row["fitness_p"] == pytest.approx(exact)
    tied = pair(ending_at(1, 1), ending_at(1, 1))
    assert (tied["fitness_effect"], tied["fitness_p"]) == (0.5, 1)


def test_holm_by_hand():
    corrected = statistics.holm([0.01, 0.04, None, 0.03, 0.005])
    assert corrected == pytest.approx([0.03, 0.06, None, 0.06, 0.02])
    assert statistics.holm([0.6, 0.7]) == [1, 1]


def test_a_curve_keeps_the_runs_that_stopped_early():
    histories = [
        {"steps": [10, 20], "best": [1, 9]},
        {"steps": [5, 30, 40], "best": [2, 3, 4]},
        {"steps": [10, 40], "best": [0, 5]},
    ]
    line = curve(histories, "steps", "best", end=40)
    assert (line.x[0], line.x[-1]) == (10, 40)
    assert (line.low[0], line.median[0], line.high[0]) == (0.5, 1, 1.5)
    assert [line.median[np.searchsorted(line.x, x)] for x in (25, 35, 40)] == [2, 3, 5]


def test_a_task_that_is_never_solved_is_reported_by_its_fitness():
    result = study()
    assert "0/2" not in str(result)
    assert f"{np.median([run['fitness'] for run in result.runs[:2]]):.4g}" in str(result)
    assert result.curves()["novelty"].median[-1] == result.summary[0]["median_fitness"]
    assert result.curves("steps")["novelty"].x[-1] > 100


def test_a_sweep_varies_the_arms_that_have_the_setting():
    sweep = {"strategy.k": np.array([9, 3]), "env.max_steps": [5, 20]}
    result = study("out", sweep=sweep, runs=1)
    assert result.lines("strategy.k") == {
        f"novelty max_steps={n}": [(k, f"novelty k={k} max_steps={n}") for k in (3, 9)]
        for n in (5, 20)
    }
    assert result.baselines("strategy.k") == ["fitness max_steps=5", "fitness max_steps=20"]
    assert len(result.pairs) == 4 + 4 + 1  # the square's edges, each corner's baseline, and those
    env = gym.make("HardMaze-v0", max_steps=20)
    alone = Search(env, Novelty(k=3), engine=SMALL["engine"], seed=0).run(100)
    assert result.champions["novelty k=3 max_steps=20"][0].to_dict() == alone.champion.to_dict()
    assert list(pd.read_csv("out/runs.csv")["strategy.k"][:4]) == [9, 9, 3, 3]
    lists = study(None, ["fitness"], sweep={"engine.start_inputs": [[0], [0, 1]]}, runs=1)
    assert lists.names == ["fitness start_inputs=[0]", "fitness start_inputs=[0, 1]"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"sweep": {"k": [1, 2]}}, r"strategy\.SETTING"),
        ({"sweep": {"strategy.kay": [1, 2]}}, "no arm has"),
        ({"sweep": {"strategy.k": 5}}, "a list of values"),
        ({"sweep": {"strategy.k": [5, 5]}}, "twice"),
        ({"sweep": {"strategy.k": [5, -1]}}, "k"),
        ({"sweep": {"strategy.k": range(1, 10**9)}}, "limit"),
        ({"strategies": "novelty"}, "a list or a dict"),
        ({"out": ""}, "out is empty"),
        ({"episode": 3}, "unknown option 'episode'"),
    ],
)
def test_a_bad_study_is_refused_before_it_begins(arguments, cause):
    with pytest.raises(SearchError, match=cause):
        study(**{"out": "out", **arguments})
    assert os.listdir() == []


def test_only_the_runs_that_a_study_asked_for_count():
    study("out", ["fitness"])
    resume("out/runs/1-fitness/seed-0", 200)
    for reopen in (Study.load, lambda out: study(out, ["fitness"])):
        with pytest.raises(
            SearchError, match=r"seed-0 .* evaluations is 100 there and 200 here; move it"
        ):
            reopen("out")
    resume("out/runs/1-fitness/seed-0", 100)  # which does not undo them
    with pytest.raises(SearchError, match="evaluations is 100 there and 200 here"):
        Study.load("out")
    shutil.rmtree("out/runs/1-fitness/seed-0")
    assert "1 of the 2 runs are not done" in str(Study.load("out"))
    shutil.copytree("out/runs", "other/runs")
    with pytest.raises(SearchError, match=r"seed-1 .* environment"):
        compare("MediumMaze-v0", ["fitness"], runs=2, out="other", **SMALL)
    assert not Path("other/study.json").exists()
    assert len(study("out", ["fitness"]).runs) == 2


def test_a_failure_is_remembered_until_its_run_succeeds():
    class Flaky:
        def judge(self, pool):
            return Verdict(pool.fitness + int(Path("mended").read_text()))

    study("out", {"=flaky": Flaky()})
    for result in (study("out", ["fitness"]), Study.load("out")):
        assert [(row["strategy"], row["seed"]) for row in result.failures] == [
            ("=flaky", 0),
            ("=flaky", 1),
        ]
    Path("mended").write_text("0")
    assert len(study("out", {"=flaky": Flaky()}).runs) == 4
    assert not Path("out/failures.csv").exists()


def test_a_budget_of_steps_times_the_runs_in_steps():
    def far_out(episode):
        return episode.observation[0] > 3.9

    budget = {"evaluations": None, "steps": 2000, "stop_when_solved": False}
    result = compare(Walk, ["novelty"], runs=3, workers=1, solved=far_out, **SMALL | budget)
    assert (result.clock, result.budget, "median steps" in str(result)) == ("steps", 2000, True)
    times = [run["solved_at_step"] for run in result.runs]
    assert result.summary[0]["median_steps"] == np.median(times)
    for run in result.runs:  # an episode has four steps
        assert 4 * run["solved_at"] <= run["solved_at_step"] < 2000 <= run["steps"]


def test_champions_are_tested_on_another_environment():
    result = study(None, ["fitness"])
    env = gym.make("MediumMaze-v0")
    expected = [play(env, champion.policy(env))[0] for champion in result.champions["fitness"]]
    assert [row["fitness"] for row in result.assess(env)] == pytest.approx(expected)


def test_every_environment_that_a_study_makes_is_closed():
    made = []

    class Counted(Walk):
        closed = False

        def __init__(self):
            super().__init__()
            made.append(self)

        def close(self):
            self.closed = True

    compare(Counted, ["fitness", "novelty"], runs=2, workers=1, **SMALL).assess(Counted, episodes=1)
    assert {env.closed for env in made} == {True}


def test_a_study_of_the_first_format_opens_and_goes_on_as_it_began():
    for out in ("repeated", "resumed"):
        shutil.copytree(ROOT / "tests/stored/format-1/study", out)
    stored = Study.load("resumed")
    assert [run["fitness"] for run in stored.runs] == [206.263085642248, 259.25242559953335]
    assert stored.curves()["fitness"].median[-1] == 259.25242559953335
    resumed = resume_study("resumed", 2, workers=1)
    settings = {"engine": SteadyState(population=6), "evaluations": 40, "seed": 1}
    assert timeless(study("repeated", **settings)) == timeless(resumed)
    assert resumed.runs[::2] == stored.runs
    # What the first release gives on seed 2.
    assert [run["fitness"] for run in resumed.runs[1::2]] == pytest.approx(
        [260.7667250674567, 215.4215161488859]
    )


def test_workers_ignore_ctrl_c_from_birth_and_die_with_their_parent():
    program = (
        "import os, signal\n"
        "from search.interrupts import worker_pool\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "pool = worker_pool(1)\n"
        "(worker,) = pool._processes\n"
        "os.kill(worker, signal.SIGINT)\n"
        "print(pool.submit(os.getpid).result() == worker, flush=True)\n"
        "os.kill(os.getpid(), signal.SIGKILL)"
    )
    # The output ends only when every process that shares it has.
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=120)
    assert (done.stdout.split(), b"Traceback" in done.stderr) == ([b"True"], False)


def test_a_study_continues_grows_and_refuses_other_settings():
    first = study("out")
    alone = Search("HardMaze-v0", Fitness(), engine=SMALL["engine"], seed=1).run(100)
    assert first.runs[-1]["fitness"] == alone.fitness
    grown = study("out", ["fitness", "blend"], runs=3)
    assert all(run in grown.runs for run in first.runs)  # their seconds too: they were not rerun
    assert [row["runs"] for row in grown.summary] == [2, 3, 3]
    assert Study.load("out").runs == grown.runs
    with pytest.raises(SearchError, match=r"novelty\.strategy\.k is .* there and 3 here"):
        study("out", [Novelty(k=3)])
    with pytest.raises(SearchError, match="evaluations is 100 there and 200 here"):
        study("out", evaluations=200)


def test_names_stay_text():
    from mazenav_gym.cli.figures import save_figures, success

    names = ["=1+1", "../../up", r"_$\bad{$"]
    result = study("a/out", dict.fromkeys(names, "fitness"), runs=1)
    with open("a/out/runs.csv") as file:
        assert [row["strategy"] for row in csv.DictReader(file)] == ["'=1+1", *names[1:]]
    assert (os.listdir("a"), len(os.listdir("a/out/runs"))) == (["out"], 3)
    assert [text.get_text() for text in success(result).legends[0].texts] == [
        f"{n} (0/1)" for n in names
    ]
    assert len(save_figures("a/out")) == 3


def test_strategies_share_one_evolved_seed_genome():
    seeding = SeedSearch(gym.make("HardMaze-v0", max_steps=50), Arm(Novelty(), SMALL["engine"]), 40)
    result = study("out", seed_search=seeding)
    seeds = [
        Genome.load(result.directory(run["strategy"], run["seed"]).path / "start_from_0.json")
        for run in result.runs
    ]
    assert seeds[0] == seeds[2] != seeds[1] == seeds[3]
    assert result.runs[0]["details"]["seed_evaluations"] == 40


def test_two_workers_agree_with_one_and_survive_a_failing_or_crashing_run():
    class Breaks:
        def __init__(self, hard):
            self.hard = hard

        def judge(self, pool):
            return os._exit(1) if self.hard else Verdict(np.array([1 / 0]))

    result = study(
        "out",
        {"novelty": "novelty", "raises": Breaks(False), "fitness": "fitness", "dies": Breaks(True)},
        workers=2,
        runs=1,
    )
    assert timeless(result) == timeless(study(runs=1))
    assert [row["strategy"] for row in result.failures] == ["raises", "dies"]
    assert "ZeroDivisionError" in Path("out/failures.csv").read_text()


def test_a_dask_cluster_agrees_needs_none_of_our_files_and_blames_only_the_guilty():
    from distributed import LocalCluster

    class Crashes:
        def judge(self, pool):
            os._exit(1)

    class OnlyHere:
        """A file that no other process can find."""

        home = os.getpid()

        def __fspath__(self):
            return str(champion) if os.getpid() == self.home else "elsewhere"

    sides = {"crashes": Crashes(), "novelty": "novelty", "fitness": "fitness"}
    champion = ROOT / "mazenav_gym/champions/MediumMaze-v0.json"
    with LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"allowed_failures": 0, "dashboard": False},
        silence_logs=logging.CRITICAL,
    ) as cluster:
        address = cluster.scheduler_address
        result = study("out", sides, runs=1, start_from=[OnlyHere()], scheduler=address)
    local = study(runs=1, start_from=champion)
    assert [row["strategy"] for row in result.failures] == ["crashes"]
    assert timeless(result) == timeless(local)
    assert result.champions == local.champions


@pytest.mark.parametrize(
    ("noises", "engine"), [([0, 0.01], "steady-state"), ([0.01, 0], "evolution-strategy")]
)
def test_a_sweep_of_the_environment_keeps_to_one_engine(noises, engine):
    def run(runs):
        sweep = {"env.motor_noise": noises}
        more = {"evaluations": 5, "workers": 1, "progress": False, "out": "out"}
        return compare("MediumMaze-v0", [Fitness()], sweep=sweep, runs=runs, **more)

    run(1)
    assert [run["engine"] for run in run(2).runs] == [engine] * 4
    assert "engines" not in str(run(2))


def test_the_report_says_when_strategies_have_different_engines():
    sides = [Fitness(), Novelty()]
    text = str(compare("CartPole-v1", sides, runs=1, evaluations=5, workers=1, progress=False))
    assert "evolution-strategy for fitness; steady-state for novelty" in text
