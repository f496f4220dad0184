"""Minimal criterion coevolution, on a task that is one number."""

import collections
import dataclasses
import signal
from pathlib import Path

import numpy as np
import pytest
from gymnasium.spaces import Box
from helpers import Walk, play

from search import Coevolution, Genome, Genomes, SearchError
from search.coevolution import queues
from search.coevolution.queues import Turn
from search.coevolution.trials import Arena, Trial, hold
from search.files import locked

SMALL = {"agents": 12, "tasks": 6, "agent_batch": 5, "task_batch": 2, "founders": 2, "seed": 0}


class Reach(Walk):
    """Solved by ending within `radius` of x = `target`."""

    def __init__(self, target, radius=0.5):
        super().__init__()
        self.target, self.radius = target, radius

    def step(self, action):
        position, _, ended, _, _ = super().step(action)
        miss = abs(position[0] - self.target)
        return position, -miss * ended, ended, False, {"is_success": ended and miss < self.radius}


def drift(target, rng):
    return target + rng.normal(0.2, 0.3)


def small(first=(0.0, 0.3), mutate=drift, make_env=Reach, **changes):
    return Coevolution(
        first, mutate, make_env, **SMALL | {"describe": lambda x: {"x": x}} | changes
    )


def outcome(result):
    return result.pairs, list(result.agents), result.history


def test_tasks_get_harder_and_each_is_solved_by_the_genome_beside_it():
    result = small().run(batches=60)
    assert (len(result.pairs), len(result.agents), result.batches) == (6, 12, 60)
    assert result.history["mean_x"][-1] > 1
    assert result.history["max_x"][-1] == max(pair.task for pair in result.pairs)
    for _, target, solver in result.pairs:
        assert play(env := Reach(target), solver.policy(env))[1]["is_success"]


def test_parents_take_turns_in_a_queue_that_changes():
    turn = Turn()
    assert turn.take(np.array([1, 2, 5]), 2).tolist() == [0, 1]
    assert turn.take(np.array([2, 5, 7]), 3).tolist() == [1, 2, 0]
    assert turn.take(np.array([8, 9]), 3).tolist() == [0, 1, 0]


def test_an_agent_uses_the_first_task_that_it_solves_and_that_has_a_place():
    genome = small().run(batches=1).pairs[0].solver
    agents = Genomes.of([genome.genes] * 6, genome.shape)
    arenas = [Arena(radius, lambda radius: Reach(0, radius), None) for radius in (9, 0, 9, 9)]
    accepted = hold(Trial(agents, arenas, [2, 5, 0, 3]))
    assert accepted.rows == [[0, 1], [], [], [2, 3, 4]]
    assert (accepted.evaluations, accepted.steps) == (2 + 4 + 0 + 3, 9 * 4)


@pytest.mark.parametrize(("limit", "agents"), [(1, 2), (3, 6), (None, 12)])
def test_the_resource_limit(limit, agents):
    """Everyone solves the two first tasks, and nobody any other."""
    arguments = [9, 9], lambda radius, rng: 0, lambda radius: Reach(0, radius)
    result = small(*arguments, resource_limit=limit).run(batches=3)
    assert (len(result.agents), len(result.pairs)) == (agents, 2)


def test_stopping_and_workers_change_nothing():
    whole = small().run(600)
    assert 500 < whole.evaluations <= 600
    for budget in (1, 250):
        small(out="run").run(budget)
    assert outcome(small(out="run", seed=None).run(600)) == outcome(whole)
    stored = {path.stem: Genome.load(path) for path in Path("run/solvers").iterdir()}
    assert stored == {pair.name: pair.solver for pair in whole.pairs}
    assert outcome(small(workers=2).run(600)) == outcome(whole)
    assert outcome(small(seed=1).run(600)) != outcome(whole)


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_an_interruption_or_an_error_loses_nothing(error):
    calls = []

    def failing(target, rng):
        calls.append(target)
        if len(calls) == 7 and error is KeyboardInterrupt:
            signal.raise_signal(signal.SIGINT)
        return drift(target, rng) + 0 / (len(calls) != 7 or error is KeyboardInterrupt)

    with pytest.raises(error):
        small(mutate=failing, out="run").run(batches=9)
    calls.clear()
    assert small(mutate=failing, out="run").run(batches=3).batches >= 3
    assert not calls
    assert outcome(small(out="run").run(batches=9)) == outcome(small().run(batches=9))


@dataclasses.dataclass
class Goal:
    place: np.ndarray
    notes: dict


def test_a_task_may_be_a_record_that_is_changed_in_place():
    def mutate(goal, rng):
        goal.place += rng.normal(0, 0.2, 1)
        goal.notes["age"] += (1,)
        return goal

    def tasks(batches, **out):
        arguments = [Goal(np.zeros(1), {"age": ()})], mutate, lambda goal: Reach(goal.place[0])
        result = small(*arguments, describe=None, **out).run(batches=batches)
        return [(goal.place.tolist(), goal.notes) for _, goal, _ in result.pairs]

    tasks(3, out="run")
    assert tasks(6, out="run") == tasks(6)


def test_the_history_is_thinned(monkeypatch):
    monkeypatch.setattr(queues, "MOST_ROWS", 4)
    assert small().run(batches=13).history["batches"] == [0, 4, 8, 12, 13]


class Wider(Reach):
    action_space = Box(-1, 1, (3,), np.float32)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"first": []}, "one task or more"),
        ({"mutate": None}, "mutate must be a function"),
        ({"mutate": lambda task, rng: None}, "must return the new task"),
        ({"make_env": lambda task: 3}, "must be a Gymnasium environment"),
        ({"make_env": lambda x: Reach(x) if x in (0, 0.3) else Wider(x)}, "needs 2 and 3"),
        ({"describe": lambda task: task}, "dict of numbers"),
        ({"first": [50.0], "founder_budget": 20}, "easier"),
        ({"resource_limit": 0}, "resource_limit"),
        ({"founders": 13}, "founders"),
        ({"population": 5}, "no setting 'population'"),
        ({"first": [collections.namedtuple("T", "x")(0)], "make_env": lambda t: Reach(0)}, "store"),
    ],
)
def test_bad_arguments(changes, cause):
    with pytest.raises(SearchError, match=cause):
        small(**changes, out="run").run(batches=2)


def test_a_directory_holds_one_coevolution():
    with pytest.raises(SearchError, match="easier"):
        small([50.0], founder_budget=20, out="run").run(batches=1)
    small(out="run").run(batches=2)
    with pytest.raises(SearchError, match="tasks is 6 there and 7 here"):
        small(tasks=7, out="run")
    with pytest.raises(SearchError, match="make_env has changed"):
        small(make_env=lambda target: Reach(target + 9), out="run").run(batches=3)
    with locked(Path("run")), pytest.raises(SearchError, match="in use"):
        small(out="run").run(batches=3)
