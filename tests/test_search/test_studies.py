import contextlib
import csv
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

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
)
from search.studies import statistics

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


def test_statistics_by_hand():
    row = statistics.summarise(runs(10, 20, 60, unsolved=2), budget=100)
    assert row["median_evaluations"] == 60  # the third of five, not the second of three
    assert row["restricted_mean_evaluations"] == pytest.approx((10 + 20 + 60 + 100 + 100) / 5)
    assert row["mean_of_solved"] == 30
    assert statistics.summarise(runs(10, unsolved=2), 100)["median_evaluations"] is None
    assert statistics.summarise(runs(unsolved=2), 100)["restricted_mean_evaluations"] == 100
    assert statistics.solved_interval(8, 10) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    (pair,) = statistics.compare_pairs({"a": runs(1, 2, 3, 4), "b": runs(unsolved=4)})
    assert pair["fisher_p"] == pytest.approx(2 / 70)
    # One event, with one of two at risk in each group: z = (1 - 1/2) / sqrt(1/4) = 1.
    (pair,) = statistics.compare_pairs({"a": runs(1), "b": runs(unsolved=1)})
    assert pair["logrank_p"] == pytest.approx(0.3173, abs=1e-4)
    assert statistics.mean_interval([1, 2, 3]) == pytest.approx((2, 4.3027 / 3**0.5), abs=1e-3)
    assert statistics.ratio_interval(runs(50, 50), runs(unsolved=2)) == (0.5, 0.5, 0.5)
    assert statistics.against_published(runs(10, 20, 30), 3, 3, mean=20, sd=5) == (1, 1)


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


def test_a_dask_cluster_agrees_and_survives_losing_a_worker(tmp_path):
    class KillsOneWorker(Fitness):
        marker = tmp_path / "killed"

        def judge(self, pool):
            if os.environ.get("IN_CLUSTER") and not self.marker.exists():
                self.marker.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return super().judge(pool)

    def start(*words):
        command = [
            sys.executable,
            "-m",
            "dask",
            *words,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
            "--scheduler-file",
            "cluster.json",
        ]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return subprocess.Popen(command, env={**os.environ, "IN_CLUSTER": "1"}, **quiet)

    worker = "worker", "--nthreads", "1", "--no-nanny"
    processes = [start("scheduler", "--port", "0"), start(*worker), start(*worker)]
    try:
        address = None
        while address is None and processes[0].poll() is None:
            time.sleep(0.1)
            with contextlib.suppress(OSError, ValueError):
                address = json.loads(Path("cluster.json").read_text())["address"]
        strategies = {"novelty": "novelty", "fitness": KillsOneWorker()}
        result = study("out", strategies, scheduler=address)
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert KillsOneWorker.marker.exists()
    assert timeless(result) == timeless(study())
    assert result.directory("novelty", 0).champion().shape.inputs == 10
