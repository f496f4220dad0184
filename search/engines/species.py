"""Dividing a population into species, by one genome's distance to a whole vector of leaders.

distance = unmatched genes + 3 * the mean weight difference of the matched ones.
"""

from typing import Any

import numpy as np

from search.compiled.bits import as_bits, lowest_bit
from search.compiled.jit import compiled, inlined, keep_alive
from search.compiled.lanes import WIDTH
from search.compiled.rows import as_lanes, new_table
from search.genomes.genes import identity

WEIGHT_COEFFICIENT = 3.0
SCATTER = np.uint64(0x9E3779B97F4A7C15)
ABSENT = 1e305  # a leader's weight for a gene that it lacks
SIZES, NOBODY = range(2)  # the first rows of the leaders' table


@compiled
def speciate(genes: np.ndarray, spans: np.ndarray, threshold: float) -> tuple[np.ndarray, int]:
    """Each genome joins the first leader within `threshold`, or leads a new species.

    Returns each genome's species and how many there are. Genomes come oldest first, so a
    species is led by its oldest member, as in rtNEAT.
    """
    longest = 0
    for row in range(len(spans)):
        longest = max(longest, spans[row, 1] - spans[row, 0])
    bits = 4
    while 1 << bits < 4 * WIDTH * longest:
        bits += 1
    # Leaders come a vector at a time: a table with a row for each gene that any of them has.
    table = new_table(WIDTH * longest + 2, WIDTH)
    identities, leaders = np.empty(len(table), np.int64), as_lanes(table)
    species, waiting = np.empty(len(spans), np.int64), np.arange(len(spans))
    count, left = 0, len(spans)
    while left:
        index = np.zeros(1 << bits, np.int32)
        first, rows, unplaced = count, 2, 0
        leaders[SIZES], leaders[NOBODY] = np.inf, ABSENT
        for member in waiting[:left]:
            genome = genes[spans[member, 0] : spans[member, 1]]
            near = as_bits(_distances(genome, leaders, index, identities, bits) < threshold)
            if near:
                species[member] = first + lowest_bit(near)
            elif count - first < WIDTH:
                table[SIZES, count - first] = len(genome)
                for place in range(len(genome)):
                    slot = _slot(identity(genome[place]), index, identities, bits)
                    if not index[slot]:
                        index[slot], identities[rows], leaders[rows] = (
                            rows,
                            identity(genome[place]),
                            ABSENT,
                        )
                        rows += 1
                    table[index[slot], count - first] = genome[place].value
                species[member] = count
                count += 1
            else:
                waiting[unplaced] = member
                unplaced += 1
        left = unplaced
    keep_alive(table)
    return species, count


@inlined
def _slot(key: int, index: np.ndarray, identities: np.ndarray, bits: int) -> int:
    """Where the hash table `index` has, or would have, this gene's row."""
    slot = (np.uint64(key) * SCATTER) >> np.uint64(64 - bits)
    while index[slot] and identities[np.uint64(index[slot])] != key:
        slot = (slot + np.uint64(1)) & np.uint64(len(index) - 1)
    return slot


@inlined
def _distances(
    genome: np.ndarray, leaders: Any, index: np.ndarray, identities: np.ndarray, bits: int
) -> Any:
    matched = difference = 0.0
    for place in range(len(genome)):
        gene = genome[place]
        weights = leaders[max(index[_slot(identity(gene), index, identities, bits)], NOBODY)]
        present = weights < ABSENT
        matched = np.where(present, matched + 1.0, matched)
        difference = np.where(present, difference + abs(weights - gene.value), difference)
    unmatched = leaders[SIZES] + len(genome) - 2.0 * matched
    return unmatched + WEIGHT_COEFFICIENT * difference / max(matched, 1.0)
