"""A model of a task, learned from its episodes: cells of observations, and moves between them."""

import math

import msgspec
import numpy as np

from search.compiled.jit import compiled
from search.growing import Growing
from search.observations import MEASURED_EPISODES, telling_units
from search.parts import State

STEP = np.dtype(
    [("before", np.int32), ("action", np.int32), ("reward", float), ("after", np.int32)]
)
TERMINAL = -1  # in place of the observation after a step
DISCOUNT = 0.99
STEPS_PER_ACTION = 10  # that a cell has on average, until there are `MOST_CELLS`
MOST_CELLS, MOST_STATES = 300, 2000  # the latter if observations are whole numbers
MOST_WEIGHTS = 400_000  # of the centres, so that they fit in a genome
MOST_SWEEPS, TOLERANCE = 200, 1e-4


class Experience(State, dict=True):
    """Every step so far. An observation is stored once, and a step has its row."""

    observations: Growing = msgspec.field(default_factory=Growing)
    steps: Growing = msgspec.field(default_factory=Growing)
    ends: list[int] = []  # noqa: RUF012 (msgspec copies it)
    """How many steps there were after each episode."""

    def __post_init__(self) -> None:
        self._rows = {row.tobytes(): n for n, row in enumerate(self.observations.rows)}

    def add(
        self, observations: np.ndarray, actions: np.ndarray, rewards: np.ndarray, terminated: bool
    ) -> None:
        """One episode, with one more observation than it has steps."""
        known = len(self._rows)
        rows = [self._rows.setdefault(row.tobytes(), len(self._rows)) for row in observations]
        distinct, first = np.unique(rows, return_index=True)
        self.observations.add(observations[first[distinct >= known]])
        steps = np.empty(len(actions), STEP)
        steps["before"], steps["after"] = rows[:-1], rows[1:]
        steps["action"], steps["reward"] = actions, rewards
        if terminated:
            steps["after"][-1] = TERMINAL
        self.steps.add(steps)
        self.ends.append(len(self.steps.rows))

    def units(self) -> np.ndarray:
        """The `telling_units` of the inputs."""
        points = self.observations.rows
        episodes = np.split(self.steps.rows["before"], self.ends[:-1])
        some = episodes[:: math.ceil(len(episodes) / MEASURED_EPISODES)]
        units = telling_units([points[rows] for rows in some])
        rare = np.ptp(points[np.concatenate(some)], axis=0) == 0  # they may vary in the others
        reach = np.ptp(points, axis=0)
        return np.where(rare & (reach > 0), reach, units)


class Cells(State):
    """An observation belongs to the cell of the nearest centre."""

    centres: np.ndarray
    units: np.ndarray
    """What counts as a distance of 1 along each input."""


def cover(
    experience: Experience, actions: int, rng: np.random.Generator
) -> tuple[Cells, np.ndarray]:
    """Cells for the observations so far, and the cell of each.

    Each centre is the observation that is furthest from those before it, so that a place which was
    seen once gets as fine cells as one that was seen often.
    """
    points, units = experience.observations.rows, experience.units()
    used = np.isfinite(units)
    count = min(experience.ends[-1] // (STEPS_PER_ACTION * actions), MOST_CELLS)
    if are_whole(points[:, used]):
        count = MOST_STATES
    count = max(min(count, MOST_WEIGHTS // len(units)), 4)
    columns = np.ascontiguousarray(((points - points[0])[:, used] / units[used]).T, np.float32)
    centres, cell_of = _furthest_first(columns, count, int(rng.integers(len(points))))
    return Cells(points[centres].astype(float), units), cell_of


def are_whole(observations: np.ndarray) -> bool:
    return not (observations % 1).any()


class Model(State):
    """Counts of what each action did in each cell.

    Pair p is action p % actions in cell p // actions.

    Attributes:
        tries, rewards: (cells, actions) how often it was taken, and the sum of its rewards.
        starts, targets, counts: pair p led `counts[i]` times to the cell `targets[i]`, for each i
            in `range(starts[p], starts[p + 1])`.
    """

    tries: np.ndarray
    rewards: np.ndarray
    starts: np.ndarray
    targets: np.ndarray
    counts: np.ndarray

    @staticmethod
    def of(steps: np.ndarray, cell_of: np.ndarray, cells: int, actions: int) -> Model:
        pairs, goes_on = cell_of[steps["before"]] * actions + steps["action"], steps["after"] >= 0
        tries, rewards = (
            np.bincount(pairs, weights, cells * actions).reshape(cells, actions).astype(float)
            for weights in (None, steps["reward"])
        )
        moves, counts = np.unique(
            (pairs * cells + cell_of[steps["after"]])[goes_on], return_counts=True
        )
        starts = np.searchsorted(moves // cells, np.arange(cells * actions + 1))
        return Model(tries, rewards, starts, moves % cells, counts.astype(float))

    def values(self) -> np.ndarray:
        """Each cell's value. An untried action counts as leading to the usual cost for ever."""
        usual = min(self.rewards.sum() / self.tries.sum(), 0) / (1 - DISCOUNT)
        return self.action_values(usual, 1e-3, np.zeros(len(self.tries))).max(1)

    def action_values(self, prior: float, weight: float, start: np.ndarray) -> np.ndarray:
        """(cells, actions) by value iteration, from the cells' values `start`.

        Each pair counts as having been tried `weight` more times, with the return `prior`. So a
        high prior draws a policy to what has seldom been tried, and a low one keeps it away.
        """
        counts = self.tries, self.rewards, self.starts, self.targets, self.counts
        return _iterate(*counts, prior, weight, start.copy())


@compiled
def _iterate(
    tries: np.ndarray,
    rewards: np.ndarray,
    starts: np.ndarray,
    targets: np.ndarray,
    counts: np.ndarray,
    prior: float,
    weight: float,
    values: np.ndarray,
) -> np.ndarray:
    cells, actions = tries.shape
    action_values = np.empty((cells, actions))
    for _ in range(MOST_SWEEPS):
        change, low, high = 0.0, math.inf, -math.inf
        for cell in range(cells):
            best = -math.inf
            for action in range(actions):
                total, count = rewards[cell, action] + weight * prior, tries[cell, action] + weight
                for move in range(
                    starts[cell * actions + action], starts[cell * actions + action + 1]
                ):
                    if targets[move] == cell:  # solved for, since most moves stay in their cell
                        count -= DISCOUNT * counts[move]
                    else:
                        total += DISCOUNT * counts[move] * values[targets[move]]
                action_values[cell, action] = total / count
                best = max(best, total / count)
            change, low, high = (
                max(change, abs(best - values[cell])),
                min(low, best),
                max(high, best),
            )
            values[cell] = best
        if change <= TOLERANCE * (high - low):
            break
    return action_values


@compiled
def _furthest_first(columns: np.ndarray, most: int, centre: int) -> tuple[np.ndarray, np.ndarray]:
    """Up to `most` centres among the points, which are `columns`, and each point's nearest."""
    axes, points = columns.shape
    centres, nearest = np.empty(most, np.int64), np.zeros(points, np.int64)
    gaps, squares = np.empty(points, np.float32), np.empty(points, np.float32)
    for cell in range(most):
        centres[cell] = centre
        squares[:] = 0
        for axis in range(axes):
            column, middle = columns[axis], columns[axis, centre]
            for point in range(points):
                squares[point] += (column[point] - middle) * (column[point] - middle)
        widest = np.float32(0)
        for point in range(points):
            if cell == 0 or squares[point] < gaps[point]:
                gaps[point], nearest[point] = squares[point], cell
            if gaps[point] > widest:
                widest, centre = gaps[point], point
        if widest == 0:
            return centres[: cell + 1], nearest
    return centres, nearest
