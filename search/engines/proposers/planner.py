"""Networks that follow a plan, which is made in a model of the episodes so far."""

import math
from collections.abc import Sequence

import msgspec
import numpy as np

from search.engines.engine import Proposer, Survival
from search.engines.proposers.model import Cells, Experience, Model, cover
from search.genomes.batch import Genomes
from search.genomes.genes import Shape
from search.genomes.lookup import SEEDS, Lookup
from search.parts import State, settings
from search.pool import Batch, Choices, Pool, Trajectory, Verdict

REFIT = 1.1  # the growth in steps from one model to the next
MOST_STEPS, MOST_NUMBERS = 400_000, 4_000_000  # that it remembers; the latter of observations
# Each exploring network draws these, evenly on a logarithmic scale.
OPTIMISM, CHANCE, HOLDS = (1e-3, 1.0), (0.1, 0.9), (1, 2, 4, 8)
HOPE = 0.3  # how far above the best known value an untried action is, as a share of their range
CAUTION = 0.1  # the tries at the worst known value that the best plan adds to each action
TEST_EVERY = 3  # networks
TEST_CHANCES = (0.0, 0.1)  # of a random action, which frees a plan that goes round in circles
RECENT = 0.25  # the weight of the latest test in a running mean


class Plan(State, dict=True):
    """A model, the values of its cells, and the best action in each."""

    cells: Cells
    model: Model
    values: np.ndarray
    actions: np.ndarray
    steps: int
    """How many the model rests on."""

    def __post_init__(self) -> None:
        self._lookup: Lookup | None = None

    def lookup(self, choices: Choices) -> Lookup:
        self._lookup = self._lookup or Lookup(self.cells.centres, self.cells.units, choices.outputs)
        return self._lookup


class PlannerState(State):
    experience: Experience = msgspec.field(default_factory=Experience)
    plan: Plan | None = None
    proposed: int = 0
    tested: list[float | None] = msgspec.field(default_factory=lambda: [None] * len(TEST_CHANCES))
    """The running mean fitness of the best plan, with each of the `TEST_CHANCES`."""


@settings
class Planner(Proposer):
    """Learns what each action does in each cell of observations, and plans by value iteration.

    Most of its networks explore: their plans take untried actions to be better than any other, and
    they act at random now and then. The rest test the best plan. All of them read raw inputs.
    """

    def start(self, shape: Shape, rng: np.random.Generator) -> int:
        self.state = PlannerState()
        return super().start(shape._replace(feed_forward=True), rng)

    def use(self, choices: Choices) -> None:
        """Give it the task's actions."""
        self._choices = choices

    def propose(self, pool: Pool | None, rule: Survival) -> Batch:
        first = self.state.proposed
        self.state.proposed += pool.facts.slots if pool else 1
        genes = [self._network(number) for number in range(first, self.state.proposed)]
        batch = Batch.of(Genomes.of(genes, self.shape))
        batch.recorded = len(genes)
        return batch

    def observe(self, trajectories: Sequence[Trajectory]) -> None:
        if self.is_full:
            return
        state, known = self.state, self._choices.actions
        for observations, actions, rewards, terminated in map(
            msgspec.structs.astuple, trajectories
        ):
            taken = np.abs(actions[:, None] - known).sum(2).argmin(1)
            state.experience.add(observations.astype(float), taken, rewards, terminated)
        if state.plan is None or state.experience.ends[-1] >= REFIT * state.plan.steps:
            state.plan = self._planned()

    def learn(self, pool: Pool, verdict: Verdict) -> None:
        state = self.state
        for number, fitness in enumerate(pool.fitness.tolist(), state.proposed - len(pool)):
            if (test := _test_of(number)) is not None:
                mean = state.tested[test]
                state.tested[test] = fitness if mean is None else mean + RECENT * (fitness - mean)

    @property
    def level(self) -> float | None:
        """The fitness that its guess may be expected to have."""
        return max((mean for mean in self.state.tested if mean is not None), default=None)

    @property
    def is_full(self) -> bool:
        experience = self.state.experience
        steps = len(experience.steps.rows)
        return steps > MOST_STEPS or experience.observations.rows.size > MOST_NUMBERS

    def guess(self) -> Genomes | None:
        state, plan = self.state, self.state.plan
        if plan is None or self.level is None:
            return None
        chance = TEST_CHANCES[state.tested.index(self.level)]
        return Genomes.of([plan.lookup(self._choices).genes(plan.actions, chance)], self.shape)

    def report(self) -> dict[str, int]:
        return {"cells": len(self.state.plan.values) if self.state.plan else 0}

    def _planned(self) -> Plan:
        steps, actions = self.state.experience.steps.rows, len(self._choices.actions)
        cells, cell_of = cover(self.state.experience, actions, self.rng)
        model = Model.of(steps, cell_of, len(cells.centres), actions)
        values = model.values()
        worst = values.min() - 1e-3 * _range_of(values)
        return Plan(
            cells, model, values, model.action_values(worst, CAUTION, values).argmax(1), len(steps)
        )

    def _network(self, number: int) -> np.ndarray:
        plan, rng = self.state.plan, self.rng
        seed, hold = int(rng.integers(SEEDS)), int(rng.choice(HOLDS))
        if plan is None:
            anywhere = np.zeros((1, self.shape.inputs)), np.ones(self.shape.inputs)
            return Lookup(*anywhere, self._choices.outputs).genes(np.zeros(1, int), 1.0, hold, seed)
        lookup = plan.lookup(self._choices)
        if (test := _test_of(number)) is not None:
            return lookup.genes(plan.actions, TEST_CHANCES[test], 1, seed)
        optimism, chance = (math.exp(rng.uniform(*np.log(ends))) for ends in (OPTIMISM, CHANCE))
        reach = _range_of(plan.values)
        values = plan.model.action_values(plan.values.max() + HOPE * reach, optimism, plan.values)
        actions = (values + 1e-9 * reach * rng.random(values.shape)).argmax(1)  # ties at random
        return lookup.genes(actions, chance, hold, seed)


def _test_of(number: int) -> int | None:
    """Which of the `TEST_CHANCES` the network of this number tests, if it is a test."""
    turn, place = divmod(number, TEST_EVERY)
    return turn % len(TEST_CHANCES) if place == TEST_EVERY - 1 else None


def _range_of(values: np.ndarray) -> float:
    """Where all are equal, any positive number will do."""
    size = float(np.abs(values).max())
    return float(np.ptp(values)) if np.ptp(values) > 1e-6 * size else size or 1.0
