"""Whole episodes in compiled code: an environment's kernel and our networks, fused."""

import functools
from collections.abc import Callable

import numpy as np

from search.compiled.arrays import empty, zeros
from search.compiled.bits import keep_loops_rolled, lowest_bit, single, take_ticket
from search.compiled.jit import compiled, helper, inlined
from search.compiled.lanes import WIDTH
from search.compiled.rows import as_floats, as_lanes
from search.evaluation.stepping import CHOICE, Group, Plan, one_by_one, together
from search.genomes.bundle import Bundle, bundle, forward_bundle, signal_of
from search.genomes.functions import within
from search.genomes.network import forward, input_place, signal

MOST_BUNDLED_NODES = 512  # bundling takes time as the square of this
# A job's class is how many nodes its network has fewer than that, or one of these.
ALONE, KNOWN = MOST_BUNDLED_NODES, MOST_BUNDLED_NODES + 1


@compiled
def queue(
    starts: np.ndarray, plain: np.ndarray, steps: np.ndarray, episodes: int
) -> tuple[np.ndarray, np.ndarray]:
    """The jobs with no steps yet: those that can be bundled, and the rest.

    The first are sorted, largest first, since a bundle costs as much as its largest member. So the
    bundle with lanes to spare is the cheapest, and threads end together.
    """
    classes, places = empty(len(steps), np.int64), zeros(KNOWN + 2, np.int64)
    for job in range(len(steps)):
        row = job // episodes
        to_spare = MOST_BUNDLED_NODES - (starts[row + 1] - starts[row])
        if steps[job]:
            classes[job] = KNOWN
        else:
            classes[job] = to_spare if plain[row] and to_spare >= 0 else ALONE
        places[classes[job] + 1] += 1
    for place in range(1, len(places)):
        places[place] += places[place - 1]
    bundled, waiting = places[ALONE], places[KNOWN]
    jobs = empty(len(steps), np.int64)
    for job in range(len(steps)):
        jobs[places[classes[job]]] = job
        places[classes[job]] += 1
    return jobs[:bundled], jobs[bundled:waiting]


@functools.cache
def rollout_for(
    step: Callable[..., None], describe: Callable[..., None], branch_free: bool, bundled: bool
) -> Callable[..., int]:
    """Compile the rollout around a kernel, for `WIDTH` plain networks or one of any kind."""
    width = WIDTH if bundled else 1
    load: Callable[..., tuple] = _load_bundle if bundled else _load_one
    decide: Callable[..., None] = _decide_together if bundled else _decide_alone
    in_lanes = bundled and branch_free
    prepare, sense, advance = (together if in_lanes else one_by_one)(step, describe)

    def rollout(
        parameters: tuple,
        plan: Plan,
        networks: tuple[np.ndarray, np.ndarray, np.ndarray, bool],
        states: np.ndarray,
        steps: np.ndarray,
        paths: np.ndarray,
        moves: np.ndarray,
        jobs: np.ndarray,
        tickets: np.ndarray,
    ) -> int:
        """Run each job's network from `states[job]`, and leave the final state there.

        Threads that share `tickets` share the jobs. Returns the steps that this one took.
        """
        if in_lanes:
            keep_loops_rolled()
        nodes, links, starts, feed_forward = networks
        episodes, total = len(states) // (len(starts) - 1), 0
        members = empty((width, 2), np.int64)
        while True:
            first = width * take_ticket(tickets)
            if first >= len(jobs):
                return total
            own_jobs = jobs[first : first + width]
            for lane in range(width):  # spare lanes repeat the last job
                row = own_jobs[min(lane, len(own_jobs) - 1)] // episodes
                members[lane, 0], members[lane, 1] = starts[row], starts[row + 1]
            network, size = load(nodes, links, members, plan.inputs, feed_forward)
            rows = plan.inputs + 2 * size + 1  # a last pair of nodes may be half empty
            values = zeros((rows, width), np.float64)
            signals = empty((plan.outputs, width), np.float64)
            group = Group(states, own_jobs, values, signals, prepare(plan, states, own_jobs))
            running, time = (1 << len(own_jobs)) - 1, 0
            sense(plan, group, running)
            while running:
                decide(network, plan, values, signals, in_lanes)
                time += 1
                ended = advance(parameters, plan, group, running, time)
                sense(plan, group, running)
                if plan.recording:
                    _record(plan, group, running, paths, moves, time, in_lanes)
                running ^= ended
                while ended:
                    steps[own_jobs[lowest_bit(ended)]] = time
                    total += time
                    ended &= ended - 1

    return compiled(rollout)


@inlined
def _record(
    plan: Plan,
    group: Group,
    running: int,
    paths: np.ndarray,
    moves: np.ndarray,
    time: int,
    in_lanes: bool,
) -> None:
    """A path gets the step's observation; a move, the outputs that decided it and the return."""
    for lane in range(len(group.jobs)):
        if running >> lane & 1:
            job = group.jobs[lane]
            for index in range(plan.inputs):
                paths[job, time, index] = group.values[input_place(plan.inputs, index), lane]
            for output in range(plan.outputs):
                value, signal = (
                    group.values[plan.inputs + output, lane],
                    group.signals[output, lane],
                )
                moves[job, time - 1, output] = value if plan.actions == CHOICE else signal
            moves[job, time - 1, plan.outputs] = (
                group.table[plan.fitness, lane] if in_lanes else group.states[job, plan.fitness]
            )


@helper
def _load_bundle(
    nodes: np.ndarray, links: np.ndarray, members: np.ndarray, inputs: int, feed_forward: bool
) -> tuple[Bundle, int]:
    network = bundle(nodes, links, members, inputs, feed_forward)
    return network, len(network.blended)


@helper
def _load_one(
    nodes: np.ndarray, links: np.ndarray, members: np.ndarray, inputs: int, feed_forward: bool
) -> tuple[tuple, int]:
    own = nodes[members[0, 0] : members[0, 1]]
    return (own, links, feed_forward), len(own)


@inlined
def _decide_together(
    network: Bundle, plan: Plan, table: np.ndarray, signals: np.ndarray, as_actions: bool
) -> None:
    """In lanes, a signal that is rounded to float32 is the action."""
    values = as_lanes(table)
    forward_bundle(network, values, plan.inputs)
    for output in range(plan.outputs):
        value = within(signal_of(network, output, values[plan.inputs + output]), 1.0)
        as_lanes(signals)[output] = single(value) if as_actions else value


@inlined
def _decide_alone(
    network: tuple, plan: Plan, table: np.ndarray, signals: np.ndarray, as_actions: bool
) -> None:
    nodes, links, feed_forward = network
    values = as_floats(table)
    forward(nodes, links, values, plan.inputs, feed_forward)
    for output in range(plan.outputs):
        value = signal(values[plan.inputs + output], nodes[output].activation)
        signals[output, 0] = within(value, 1.0)
