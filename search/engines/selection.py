"""rtNEAT's choice of who is removed and who breeds, compiled."""

import numpy as np

from search.compiled.jit import compiled, inlined
from search.engines.variation import below

ACROSS_SPECIES = 0.001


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
    batch: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Species by the cumulative weights `wheel`; parents from a species' best `survival` share."""
    couples = np.empty((batch, 2), np.int64)
    for child in range(batch):
        kind = _spin(wheel, rng)
        mother = _elite(ranked[limits[kind] : limits[kind + 1]], survival, rng)
        if rng.random() < ACROSS_SPECIES:
            kind = _spin(wheel, rng)
        father = _elite(ranked[limits[kind] : limits[kind + 1]], survival, rng)
        swap = score[father] > score[mother]
        couples[child, 0], couples[child, 1] = (father, mother) if swap else (mother, father)
    return couples


@inlined
def _spin(wheel: np.ndarray, rng: np.random.Generator) -> int:
    if wheel[-1] <= 0.0:
        return below(len(wheel), rng)
    marble, kind = rng.random() * wheel[-1], 0
    for edge in wheel[:-1]:
        kind += edge <= marble
    return kind


@inlined
def _elite(rising: np.ndarray, survival: float, rng: np.random.Generator) -> int:
    return rising[-1 - below(min(int(survival * len(rising)) + 1, len(rising)), rng)]
