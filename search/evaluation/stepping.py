"""The two ways to step a group of episodes: all at once in lanes, or one by one.

Each way is three functions. An episode has a lane, and a set of lanes is the bits of a number.
`prepare` makes room to work in, `sense` gives the networks their inputs, and `advance` takes a step
and returns the lanes that it ended, whose final states it leaves in `states`.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from gymnasium.spaces import Box, Discrete, Space, flatdim

from search.compiled.arrays import empty
from search.compiled.bits import as_bits, lowest_bit, single
from search.compiled.jit import helper, inlined
from search.compiled.lanes import WIDTH
from search.compiled.rows import as_lanes
from search.environments.kernel import Kernel
from search.genomes.network import input_place
from search.genomes.spaces import span_of

Stepping = tuple[Callable[..., np.ndarray], Callable[..., None], Callable[..., int]]
MIDDLE, HALF, LOW, HIGH = range(4)
DOUBLE, SINGLE, WHOLE, CHOICE = range(4)


class Plan(NamedTuple):
    """What all episodes of a search have in common."""

    inputs: int
    outputs: int
    observation: int
    fitness: int
    done: int
    """Where the observation begins, and the return and the terminated flag lie, in a state."""
    room: int
    max_steps: int
    single_observations: bool
    actions: int
    """The kind of number that an action is: `DOUBLE`, `SINGLE`, `WHOLE` or `CHOICE`."""
    bounds: np.ndarray
    """Rows `MIDDLE`, `HALF`, `LOW` and `HIGH`, with a column for each number of an action."""
    recording: bool = False
    """Whether every step's reward is wanted, which takes a call of `describe`."""


def plan_for(kernel: Kernel, observations: Space, actions: Space, max_steps: int) -> Plan:
    if isinstance(actions, Box):
        kind = {"float64": DOUBLE, "float32": SINGLE}.get(str(actions.dtype), WHOLE)
        bounds = np.array(span_of(actions))
    else:
        assert isinstance(actions, Discrete)
        kind, bounds = CHOICE, np.full((4, 1), float(actions.start))
    return Plan(
        flatdim(observations),
        flatdim(actions),
        kernel.observation.start,
        kernel.fitness,
        kernel.done,
        kernel.room,
        max_steps,
        observations.dtype == np.float32,
        kind,
        bounds,
    )


class Group(NamedTuple):
    """The episodes that are being played side by side."""

    states: np.ndarray
    jobs: np.ndarray
    """Each lane's row of `states`."""
    values: np.ndarray
    signals: np.ndarray
    """The networks' values, and their outputs on the scale [-1, 1], with a column for each lane."""
    table: np.ndarray
    """Room to work in, which `prepare` made."""


def together(step: Callable[..., None], describe: Callable[..., None]) -> Stepping:
    @inlined
    def advance(parameters: tuple, plan: Plan, group: Group, running: int, time: int) -> int:
        state, action = as_lanes(group.table), as_lanes(group.signals)
        # A finished lane runs on, unread: that is cheaper than holding it still.
        step(*parameters, state, action, time)
        ended = running if time == plan.max_steps else running & as_bits(state[plan.done] > 0.0)
        if ended or plan.recording:
            describe(parameters[0], state, time)
            for lane in range(len(group.jobs)):
                if ended >> lane & 1:
                    for field in range(group.states.shape[1]):
                        group.states[group.jobs[lane], field] = group.table[field, lane]
        return ended

    return _prepare_together, _sense_together, advance


@helper
def _prepare_together(plan: Plan, states: np.ndarray, jobs: np.ndarray) -> np.ndarray:
    table = empty((states.shape[1] + plan.room, WIDTH), np.float64)
    for field in range(states.shape[1], len(table)):
        as_lanes(table)[field] = np.nan
    for lane in range(WIDTH):
        job = jobs[min(lane, len(jobs) - 1)]
        for field in range(states.shape[1]):
            table[field, lane] = states[job, field]
    return table


@inlined
def _sense_together(plan: Plan, group: Group, running: int) -> None:
    for index in range(plan.inputs):
        reading = as_lanes(group.table)[plan.observation + index]
        as_lanes(group.values)[input_place(plan.inputs, index)] = single(reading)


def one_by_one(step: Callable[..., None], describe: Callable[..., None]) -> Stepping:
    @inlined
    def advance(parameters: tuple, plan: Plan, group: Group, running: int, time: int) -> int:
        ended, action = 0, group.table[0]
        while running:
            lane = lowest_bit(running)
            running &= running - 1
            state = group.states[group.jobs[lane]]
            _decode(plan, group.values, group.signals, lane, action)
            step(*parameters, state, action, time)
            is_over = time == plan.max_steps or state[plan.done] > 0.0
            if is_over or plan.recording:
                describe(parameters[0], state, time)
            ended |= is_over << lane
        return ended

    return _prepare_one_by_one, _sense_one_by_one, advance


@helper
def _prepare_one_by_one(plan: Plan, states: np.ndarray, jobs: np.ndarray) -> np.ndarray:
    return empty((1, plan.bounds.shape[1]), np.float64)


@inlined
def _sense_one_by_one(plan: Plan, group: Group, running: int) -> None:
    while running:
        lane = lowest_bit(running)
        running &= running - 1
        for index in range(plan.inputs):
            reading = group.states[group.jobs[lane], plan.observation + index]
            place = input_place(plan.inputs, index)
            group.values[place, lane] = single(reading) if plan.single_observations else reading


@inlined
def _decode(
    plan: Plan, values: np.ndarray, signals: np.ndarray, lane: int, action: np.ndarray
) -> None:
    """The action that `Policies` would give."""
    bounds = plan.bounds
    if plan.actions == CHOICE:
        largest = 0
        for output in range(plan.outputs):
            if values[plan.inputs + output, lane] > values[plan.inputs + largest, lane]:
                largest = output
        action[0] = bounds[LOW, 0] + largest
        return
    for output in range(plan.outputs):
        value = bounds[MIDDLE, output] + bounds[HALF, output] * signals[output, lane]
        value = min(max(value, bounds[LOW, output]), bounds[HIGH, output])
        if plan.actions == SINGLE:
            value = single(value)
        elif plan.actions == WHOLE:
            value = np.rint(value)
        action[output] = value
