"""rtNEAT's choice of who is removed and who breeds, compiled."""

import numpy as np

from search.compiled.jit import compiled, inlined

ACROSS_SPECIES = 0.001


def rising_order(score: np.ndarray) -> np.ndarray:
    """Rows by rising score, of which none is negative; among equals, the oldest comes first.

    The row number stands in for a score's last bits: a plain sort is far faster than a stable one.
    """
    last_bits = (1 << len(score).bit_length()) - 1
    keys = score.view(np.int64) & ~last_bits | np.arange(len(score))
    keys.sort()
    return keys & last_bits


@compiled
def cull(
    score: np.ndarray,
    viable: np.ndarray,
    species: np.ndarray,
    count: int,
    rising: np.ndarray,
    population: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Remove failures, oldest first; then, one at a time, the lowest score / species size.

    `rising` orders the rows by score. Returns the surviving rows; the viable ones' places among
    them, by species and rising score; where each species ends in that list; and its mean score.
    """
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
    for row in rising:
        if viable[row]:
            members[firsts[species[row]]] = row
            firsts[species[row]] += 1

    firsts, weakest = ends[:count].copy(), np.empty(count)
    for kind in range(count):
        weakest[kind] = _weakest(score, members[firsts[kind] : ends[kind + 1]])
    for _ in range(surplus):
        loser = 0
        for kind in range(count):
            loser = kind if weakest[kind] < weakest[loser] else loser
        alive[members[firsts[loser]]] = False
        firsts[loser] += 1
        weakest[loser] = _weakest(score, members[firsts[loser] : ends[loser + 1]])

    survivors, places, size = np.empty(len(score), np.int64), np.empty(len(score), np.int64), 0
    for row in range(len(score)):
        survivors[size], places[row] = row, size
        size += alive[row]
    ranked, limits, means = np.empty(size, np.int64), np.zeros(count + 1, np.int64), np.zeros(count)
    living = 0
    for kind in range(count):
        kin = members[firsts[kind] : ends[kind + 1]]
        for rank, row in enumerate(kin):
            ranked[limits[living] + rank] = places[row]
            means[living] += score[row] / len(kin)
        if len(kin):
            limits[living + 1] = limits[living] + len(kin)
            living += 1
    return survivors[:size], ranked[: limits[living]], limits[: living + 1], means[:living]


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
    luck: np.ndarray,
) -> np.ndarray:
    """Species by the cumulative weights `wheel`; parents from a species' best `survival` share.

    `luck` has five uniform draws for each child.
    """
    couples = np.empty((len(luck), 2), np.int64)
    for child in range(len(luck)):
        kind = _spin(wheel, luck[child, 0])
        mother = _elite(ranked[limits[kind] : limits[kind + 1]], survival, luck[child, 1])
        if luck[child, 2] < ACROSS_SPECIES:
            kind = _spin(wheel, luck[child, 3])
        father = _elite(ranked[limits[kind] : limits[kind + 1]], survival, luck[child, 4])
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
    return rising[-1 - int(draw * min(int(survival * len(rising)) + 1, len(rising)))]
