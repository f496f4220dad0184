"""rtNEAT's choice of who is removed and who breeds, compiled."""

from typing import NamedTuple

import numpy as np

from search.compiled.arrays import empty, window, zeros
from search.compiled.draws import uniform
from search.compiled.jit import compiled, inlined

ACROSS_SPECIES = 0.001


Survivors = tuple[np.ndarray, np.ndarray, tuple[np.ndarray, ...]]


class Members(NamedTuple):
    """The viable members of species k are `rows[firsts[k]:ends[k]]`, by rising score."""

    rows: np.ndarray
    firsts: np.ndarray
    ends: np.ndarray


def cull(
    score: np.ndarray, viable: np.ndarray, species: np.ndarray, count: int, population: int
) -> Survivors:
    """Remove failures, oldest first; then, one at a time, the lowest score / species size.

    Scores are first raised until no viable one is negative. Returns the surviving rows, their
    scores, and the fields of their `Ranking`.
    """
    score, keys = _raise(score, viable)
    keys.sort()
    return _cull(score, viable, species, count, keys, population)


@inlined
def _row_bits(rows: int) -> int:
    bits = 0
    while bits < rows:
        bits = 2 * bits + 1
    return bits


@compiled
def _raise(given: np.ndarray, viable: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The raised scores, and keys that sort by them and, among equals, oldest first.

    The row number stands in for a score's last bits: a plain sort is far faster than a stable one.
    """
    floor, row_bits = 0.0, _row_bits(len(given))
    for row in range(len(given)):
        floor = min(floor, given[row] if viable[row] else 0.0)
    score, keys = empty(len(given), np.float64), empty(len(given), np.int64)
    for row in range(len(given)):
        score[row] = given[row] - floor
        keys[row] = np.float64(score[row]).view(np.int64) & ~row_bits | row
    return score, keys


@compiled
def _cull(
    score: np.ndarray,
    viable: np.ndarray,
    species: np.ndarray,
    count: int,
    keys: np.ndarray,
    population: int,
) -> Survivors:
    """It overwrites `score`."""
    dead, surplus = empty(len(score), np.bool_), len(score) - population
    for row in range(len(score)):
        dead[row] = surplus > 0 and not viable[row]
        surplus -= dead[row]
    members = Members(empty(len(score), np.int64), empty(count, np.int64), zeros(count, np.int64))
    _group(members, species, viable, keys)
    _remove_weakest(members, score, surplus, dead, empty(count, np.float64))
    survivors, places, size = empty(len(score), np.int64), empty(len(score), np.int64), 0
    for row in range(len(score)):
        survivors[size], places[row] = row, size
        size += not dead[row]
    ranked, limits, wheel = (
        empty(size, np.int64),
        zeros(count + 1, np.int64),
        empty(count, np.float64),
    )
    living = _rank(members, score, places, ranked, limits, wheel)
    kinds = empty(size, np.int64)
    for place in range(size):
        kinds[place], score[place] = species[survivors[place]], score[survivors[place]]
    fields = kinds, ranked[: limits[living]], limits[: living + 1], wheel[:living]
    return survivors[:size], score[:size], fields


@inlined
def _group(members: Members, species: np.ndarray, viable: np.ndarray, keys: np.ndarray) -> None:
    """Fill in `members`, whose `ends` are 0."""
    rows, firsts, ends = members
    for row in range(len(species)):
        ends[species[row]] += viable[row]
    first = 0
    for kind in range(len(ends)):
        firsts[kind], ends[kind], first = first, first, first + ends[kind]
    row_bits = _row_bits(len(keys))
    for rank in range(len(keys)):
        row = keys[rank] & row_bits
        if viable[row]:
            rows[ends[species[row]]] = row
            ends[species[row]] += 1


@inlined
def _remove_weakest(
    members: Members, score: np.ndarray, surplus: int, dead: np.ndarray, weakest: np.ndarray
) -> None:
    for kind in range(len(weakest)):
        weakest[kind] = _weakest(members, kind, score)
    for _ in range(surplus):
        loser, least = 0, np.inf
        for kind in range(len(weakest)):
            if weakest[kind] < least:
                loser, least = kind, weakest[kind]
        dead[members.rows[members.firsts[loser]]] = True
        members.firsts[loser] += 1
        weakest[loser] = _weakest(members, loser, score)


@inlined
def _rank(
    members: Members,
    score: np.ndarray,
    places: np.ndarray,
    ranked: np.ndarray,
    limits: np.ndarray,
    wheel: np.ndarray,
) -> int:
    """Fill in the last three for the species that live on, and return how many those are."""
    living, summed = 0, 0.0
    for kind in range(len(members.firsts)):
        rows, mean = window(members.rows, members.firsts[kind], members.ends[kind]), 0.0
        for rank in range(len(rows)):
            ranked[limits[living] + rank] = places[rows[rank]]
            mean += score[rows[rank]] / len(rows)
        if len(rows):
            summed += mean
            limits[living + 1], wheel[living] = limits[living] + len(rows), summed
            living += 1
    return living


@inlined
def _weakest(members: Members, kind: int, score: np.ndarray) -> float:
    size = members.ends[kind] - members.firsts[kind]
    # The last term breaks ties at 0 against the largest species.
    return (score[members.rows[members.firsts[kind]]] + 1e-300) / size if size else np.inf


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
    couples = empty((count, 2), np.int64)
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
