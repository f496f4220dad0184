"""The rules of a maze of cells that the robot has never seen.

Distance to the goal misleads in such a maze, and success is too rare to climb. But a robot that
keeps to the right-hand wall passes every cell. So it is paid for each move of that tour, until its
first wrong turn, and paid in full only if it is slow enough to turn round the end of a wall.
"""

from typing import Any, NamedTuple

from mazenav_gym.arithmetic import State, differing, lowest_lane, read, rule, where, write
from mazenav_gym.physics.cells import WORD, cell_at
from mazenav_gym.tasks import navigation_rules
from mazenav_gym.tasks.navigation_rules import TOP_SPEED, Rules
from mazenav_gym.tasks.robot import DONE, FITNESS, MAZE, SUCCESS, X, Y

MOVES_A_WORD = WORD // 2
SAFE_SPEED = 1.2  # the tightest circle then has a radius of 23, and a cell is 40 wide
HASTE = 0.9  # the share of a move's pay that is lost at top speed
PRIZE = 0.4


class Exploring(NamedTuple):
    """Two settings, and where each field begins."""

    size: int
    patience: int
    """The episode ends after so many steps without a new cell."""
    cell: int
    explored: int
    """How many cells the robot has been in."""
    explored_at: int
    """The step at which that last rose."""
    moves: int
    kept: int
    """How many times it has changed cells, and how many of those came before a wrong turn."""
    pay: int
    behaviour: int
    tour_length: int
    tour: int
    """Two bits for each move: east, south, west or north."""
    visited: int
    """A bit for each cell."""


@rule
def step(rules: Rules, world: Any, state: State, action: State, steps: int) -> None:
    near = world.around(state[MAZE], state[X], state[Y], state)
    navigation_rules.drive(rules, near, state, action)
    sense(rules, world.around(state[MAZE], state[X], state[Y], state), state, steps)


@rule
def sense(rules: Rules, near: Any, state: State, steps: int) -> None:
    navigation_rules.sense(rules, near, state, steps)
    at = rules.exploring
    cell = cell_at(at.size, state[X], state[Y])
    moved = differing(cell, state[at.cell])
    while moved:
        enter(rules, state, lowest_lane(moved), steps)
        moved &= moved - 1
    state[DONE] = where(steps - state[at.explored_at] > at.patience, 1.0, state[DONE])


@rule
def enter(rules: Rules, state: State, lane: int, steps: int) -> None:
    """Take note of the cell that one robot has just entered."""
    at = rules.exploring
    cell = int(cell_at(at.size, read(state, X, lane), read(state, Y, lane)))
    if steps:
        pay_for_move(rules, state, lane, cell - int(read(state, at.cell, lane)))
    write(state, at.cell, lane, cell)
    word, bit = at.visited + cell // WORD, 1 << cell % WORD
    visited = int(read(state, word, lane))
    if not visited & bit:
        write(state, word, lane, visited | bit)
        write(state, at.explored, lane, read(state, at.explored, lane) + 1)
        write(state, at.explored_at, lane, steps)


@rule
def pay_for_move(rules: Rules, state: State, lane: int, move: int) -> None:
    """`move` is the difference between the numbers of the two cells."""
    at = rules.exploring
    made = int(read(state, at.moves, lane))
    write(state, at.moves, lane, made + 1)
    if made == read(state, at.kept, lane) and made < read(state, at.tour_length, lane):
        ways = int(read(state, at.tour + made // MOVES_A_WORD, lane))
        if move == (1, at.size + 1, -1, -at.size - 1)[ways >> 2 * (made % MOVES_A_WORD) & 3]:
            excess = max(abs(read(state, rules.at.speed, lane)) - SAFE_SPEED, 0.0)
            pay = 1.0 - HASTE * excess / (TOP_SPEED - SAFE_SPEED)
            write(state, at.pay, lane, read(state, at.pay, lane) + pay)
            write(state, at.kept, lane, made + 1)


@rule
def describe(rules: Rules, state: State, steps: int) -> None:
    navigation_rules.describe(rules, state, steps)
    at = rules.exploring
    length = max(state[at.tour_length], 1.0)
    state[SUCCESS] = state[rules.at.flags]
    state[FITNESS] = state[at.pay] / length + PRIZE * state[SUCCESS]
    state[at.behaviour] = state[at.explored] / (at.size * at.size)
    state[at.behaviour + 1] = state[at.kept] / length
