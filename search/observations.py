"""Telling observations apart: by which inputs, in what units, and in which cells."""

import bisect
import functools
import math
from collections.abc import Sequence

import numpy as np
from msgspec.structs import astuple

from search.compiled.jit import compiled
from search.parts import State

VISITED = "visited"
"""The key in a pool's `info` of `Tiling.cells`, in a task without a behaviour."""
SAMPLES, CELL_BITS = 80, 18
MEASURED_EPISODES = 32  # for the units
GRID_SIZES = (1.0, 1.5, 2.2)
CELL_SIZES = 2 ** np.arange(-4, 6, 0.25)  # in units
CELLS_PER_EPISODE, CELLS_PER_STEP = 20, 0.6  # that a first population visits, at most
LEAST_WEIGHT = 0.05  # of an input that differs only between episodes
SIGNIFICANT = 4  # standard errors of a correlation
LEAST_CORRELATION = 0.3  # episodes may share their noise, so more of them prove little
FEWEST_READINGS = 100  # by which to call an input noise


def telling_units(episodes: Sequence[np.ndarray]) -> np.ndarray:
    """For each input, the change in it that counts as 1 when observations are compared.

    That is its standard deviation, made larger as far as the input holds still within episodes.
    It is infinite for an input that is constant or `is_noise`. An episode is (steps, inputs).
    """
    size, episodes = _normalised(episodes)
    rows = np.concatenate(episodes)
    within = np.concatenate([episode - episode.mean(0) for episode in episodes]).std(0)
    spread, units = rows.std(0), np.full(len(size), np.inf)
    tells = (np.ptp(rows, axis=0) > 0) & ~is_noise(episodes)
    units[tells] = (size * spread)[tells] / np.maximum(within[tells] / spread[tells], LEAST_WEIGHT)
    return units


def is_noise(episodes: Sequence[np.ndarray]) -> np.ndarray:
    """For each input, whether one reading says nothing about the next, while another input's does.

    An input that is mostly at one value, as a one-hot input is, is never noise.
    """
    _, episodes = _normalised(episodes)
    now = np.concatenate([episode[:-1] for episode in episodes])
    then = np.concatenate([episode[1:] for episode in episodes])
    if len(now) < FEWEST_READINGS:
        return np.zeros(now.shape[1], bool)
    covariance = ((now - now.mean(0)) * (then - then.mean(0))).mean(0)
    bar = max(SIGNIFICANT / np.sqrt(len(now)), LEAST_CORRELATION)
    noise = (abs(covariance) < bar * now.var(0)) & ((now == then).mean(0) < 0.6)
    return noise & (np.ptp(now, axis=0) > 0)[~noise].any()


def smooth_inputs(episodes: Sequence[np.ndarray]) -> list[int]:
    """The inputs that are neither noise nor whole numbers; or none, if that is all of them."""
    smooth = (np.concatenate(episodes) % 1).any(0) & ~is_noise(episodes)
    return [] if smooth.all() else np.flatnonzero(smooth).tolist()


class Tiling(State):
    """Grids over the observations, fine to coarse and shifted at random, whose cells are hashed.

    Attributes:
        inputs: those that count.
        origins, sizes: (grids, inputs) a corner of each grid's cells, and their size.
    """

    inputs: np.ndarray
    origins: np.ndarray
    sizes: np.ndarray

    @staticmethod
    def fitted(episodes: Sequence[np.ndarray], rng: np.random.Generator) -> Tiling:
        """With the finest cells in which these episodes still meet each other often."""
        some = episodes[:: math.ceil(len(episodes) / MEASURED_EPISODES)]
        inputs, samples = np.flatnonzero(~is_noise(some)), _sampled(episodes)
        units, shifts = telling_units(some)[inputs], rng.random((len(GRID_SIZES), len(inputs)))
        steps = sum(len(episode) - 1 for episode in episodes)
        most = min(CELLS_PER_EPISODE * len(episodes), CELLS_PER_STEP * steps)

        def tiling(size: float) -> Tiling:
            # An input that has not moved yet, such as a flag, will count once it does.
            sizes = np.where(np.isfinite(units), size * np.outer(GRID_SIZES, units), 0.5)
            return Tiling(inputs, samples[0, 0, inputs] - shifts * sizes, sizes)

        def is_coarse_enough(size: float) -> bool:
            return len(np.unique(_hash(samples, *astuple(tiling(size)))[..., 0])) <= most

        return tiling(CELL_SIZES[bisect.bisect_left(CELL_SIZES[:-1], True, key=is_coarse_enough)])

    def cells(self, episodes: Sequence[np.ndarray]) -> np.ndarray:
        """Shape (episodes, `SAMPLES`, grids): the cells of evenly spaced observations."""
        return _hash(_sampled(episodes), *astuple(self))


def _sampled(episodes: Sequence[np.ndarray]) -> np.ndarray:
    return np.array([episode.take(_spaced(len(episode)), 0) for episode in episodes], float)


@functools.lru_cache(1024)
def _spaced(length: int) -> np.ndarray:
    """The rows to sample, which begin after the reset's and end with the last."""
    return -(np.arange(1, SAMPLES + 1) * (1 - length) // SAMPLES)


@compiled
def _hash(
    samples: np.ndarray, inputs: np.ndarray, origins: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    cells, per_unit = np.empty((len(samples), SAMPLES, len(sizes)), np.int32), 1 / sizes
    for episode in range(len(samples)):
        for sample in range(SAMPLES):
            for grid in range(len(sizes)):
                code = -1 - grid if sample == SAMPLES - 1 else 1 + grid  # to end is not to pass
                for axis in range(len(inputs)):
                    gap = samples[episode, sample, inputs[axis]] - origins[grid, axis]
                    place = max(-1e15, min(1e15, gap * per_unit[grid, axis]))
                    code = code * 1_000_003 + math.floor(place)
                cells[episode, sample, grid] = code * 0x9E3779B97F4A7C1 >> 40 & 2**CELL_BITS - 1
    return cells


def _normalised(episodes: Sequence[np.ndarray]) -> tuple[np.ndarray, list[np.ndarray]]:
    """Each input's largest size, and the episodes in those units, so that no square overflows."""
    episodes = [np.asarray(episode, float) for episode in episodes]
    size = np.max([np.abs(episode).max(0) for episode in episodes], 0)
    size[size == 0] = 1
    return size, [episode / size for episode in episodes]
