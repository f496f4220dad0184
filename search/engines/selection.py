"""rtNEAT's choice of who is removed and who breeds, compiled."""

import numpy as np

from search.compiled.bits import window
from search.compiled.draws import uniform
from search.compiled.jit import compiled, inlined, keep_alive

ACROSS_SPECIES = 0.001


Survivors = tuple[np.ndarray, np.ndarray, tuple[np.ndarray, ...]]


def cull(
    score: np.ndarray, viable: np.ndarray, species: np.ndarray, count: int, population: int
) -> Survivors:
    """Remove failures, oldest first; then, one at a time, the lowest score / species size.

    Scores are first raised until no viable one is negative. Returns the surviving rows, their
    scores, and the fields of their `Species`.
    """
    keys = _sort_keys(score, viable)
    keys.sort()
    return _cull(score, viable, species, count, keys, population)


@inlined
def _floor(score: np.ndarray, viable: np.ndarray) -> float:
    floor = 0.0
    for row in range(len(score)):
        floor = min(floor, score[row] if viable[row] else 0.0)
    return floor


@inlined
def _row_bits(rows: int) -> int:
    bits = 0
    while bits < rows:
        bits = 2 * bits + 1
    return bits


@compiled
def _sort_keys(score: np.ndarray, viable: np.ndarray) -> np.ndarray:
    """They sort by rising score and, among equals, oldest first.

    The row number stands in for a score's last bits: a plain sort is far faster than a stable one.
    """
    floor, row_bits = _floor(score, viable), _row_bits(len(score))
    keys = np.empty(len(score), np.int64)
    for row in range(len(score)):
        keys[row] = np.float64(score[row] - floor).view(np.int64) & ~row_bits | row
    return keys


@compiled
def _cull(
    given: np.ndarray,
    viable: np.ndarray,
    species: np.ndarray,
    count: int,
    keys: np.ndarray,
    population: int,
) -> Survivors:
    floor, row_bits, score = _floor(given, viable), _row_bits(len(given)), np.empty(len(given))
    for row in range(len(score)):
        score[row] = given[row] - floor
    alive, surplus = np.ones(len(score), np.bool_), len(score) - population
    ends = np.zeros(count + 1, np.int64)
    for row in range(len(score)):
        if viable[row]:
            ends[species[row] + 1] += 1
        elif surplus > 0:
            alive[row], surplus = False, surplus - 1
    for kind in range(count):
        ends[kind + 1] += ends[kind]
    members, firsts = np.empty(ends[count], np.int64), ends[:count].copy()
    for key in keys:
        row = key & row_bits
        if viable[row]:
            members[firsts[species[row]]] = row
            firsts[species[row]] += 1

    firsts, weakest = ends[:count].copy(), np.empty(count)
    for kind in range(count):
        weakest[kind] = _weakest(score, window(members, firsts[kind], ends[kind + 1]))
    for _ in range(surplus):
        loser = 0
        for kind in range(count):
            loser = kind if weakest[kind] < weakest[loser] else loser
        alive[members[firsts[loser]]] = False
        firsts[loser] += 1
        weakest[loser] = _weakest(score, window(members, firsts[loser], ends[loser + 1]))

    survivors, places, size = np.empty(len(score), np.int64), np.empty(len(score), np.int64), 0
    for row in range(len(score)):
        survivors[size], places[row] = row, size
        size += alive[row]
    ranked, limits, means = np.empty(size, np.int64), np.zeros(count + 1, np.int64), np.zeros(count)
    living = 0
    for kind in range(count):
        kin = window(members, firsts[kind], ends[kind + 1])
        for rank, row in enumerate(kin):
            ranked[limits[living] + rank] = places[row]
            means[living] += score[row] / len(kin)
        if len(kin):
            limits[living + 1] = limits[living] + len(kin)
            living += 1
    keep_alive(members)
    for kind in range(1, living):
        means[kind] += means[kind - 1]
    kinds = np.empty(size, np.int64)
    for place in range(size):
        kinds[place], score[place] = species[survivors[place]], score[survivors[place]]
    fields = kinds, ranked[: limits[living]], limits[: living + 1], means[:living]
    return survivors[:size], score[:size], fields


@inlined
def _weakest(score: np.ndarray, kin: np.ndarray) -> float:
    # The last term breaks ties at 0 against the largest species.
    return (score[kin[0]] + 1e-300) / len(kin) if len(kin) else np.inf


@compiled
def choose_couples(
    ranked: np.ndarray,
    limits: np.ndarray,
    wheel: np.ndarray,
    score: np.ndarray,
    survival: float,
    count: int,
    rng: int,
) -> np.ndarray:
    """Species by the cumulative weights `wheel`; parents from a species' best `survival` share.

    `rng` is a generator's address.
    """
    couples = np.empty((count, 2), np.int64)
    for child in range(count):
        luck = uniform(rng), uniform(rng), uniform(rng), uniform(rng), uniform(rng)
        kind = _spin(wheel, luck[0])
        mother = _elite(window(ranked, limits[kind], limits[kind + 1]), survival, luck[1])
        if luck[2] < ACROSS_SPECIES:
            kind = _spin(wheel, luck[3])
        father = _elite(window(ranked, limits[kind], limits[kind + 1]), survival, luck[4])
        swap = score[father] > score[mother]
        couples[child, 0], couples[child, 1] = (father, mother) if swap else (mother, father)
    return couples


@inlined
def _spin(wheel: np.ndarray, draw: float) -> int:
    if wheel[-1] <= 0.0:
        return int(draw * len(wheel))
    kind = 0
    for index in range(len(wheel) - 1):
        kind += wheel[index] <= draw * wheel[-1]
    return kind


@inlined
def _elite(rising: np.ndarray, survival: float, draw: float) -> int:
    return rising[len(rising) - 1 - int(draw * min(int(survival * len(rising)) + 1, len(rising)))]
