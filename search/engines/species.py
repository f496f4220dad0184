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
# The leaders' table has two rows for each gene, the first pair being for genes that none has.
PRESENT, WEIGHT, SIZES, FIRST_GENE = range(4)
NOBODY = 0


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
    # Leaders come a vector at a time, in a table of the genes that any of them has.
    table = new_table(FIRST_GENE + 2 * WIDTH * longest, WIDTH)
    identities, leaders = np.empty(len(table), np.int64), as_lanes(table)
    species, waiting = np.empty(len(spans), np.int64), np.arange(len(spans))
    count, left = 0, len(spans)
    while left:
        index = np.zeros(1 << bits, np.uint32)
        first, rows, unplaced = count, FIRST_GENE, 0
        leaders[SIZES] = np.inf
        leaders[NOBODY + PRESENT] = leaders[NOBODY + WEIGHT] = 0.0
        for member in waiting[:left]:
            genome = genes[spans[member, 0] : spans[member, 1]]
            near = as_bits(_distances(genome, leaders, index, identities, bits) < threshold)
            if near:
                species[member] = first + lowest_bit(near)
            elif count - first < WIDTH:
                lane = count - first
                table[SIZES, lane] = len(genome)
                for place in range(len(genome)):
                    key = identity(genome[place])
                    slot = _slot(key, index, identities, bits)
                    if index[slot] == NOBODY:
                        index[slot], identities[rows] = rows, key
                        leaders[rows + PRESENT] = leaders[rows + WEIGHT] = 0.0
                        rows += 2
                    table[index[slot] + PRESENT, lane] = 1.0
                    table[index[slot] + WEIGHT, lane] = genome[place].value
                species[member] = count
                count += 1
            else:
                waiting[unplaced] = member
                unplaced += 1
        left = unplaced
    keep_alive(table)
    return species, count


@inlined
def _slot(key: int, index: np.ndarray, identities: np.ndarray, bits: int) -> np.uint64:
    """Where the hash table `index` has, or would have, this gene's row."""
    slot = (np.uint64(key) * SCATTER) >> np.uint64(64 - bits)
    while (index[slot] != NOBODY) & (identities[index[slot]] != key):
        slot = (slot + np.uint64(1)) & np.uint64(len(index) - 1)
    return slot


@inlined
def _distances(
    genome: np.ndarray, leaders: Any, index: np.ndarray, identities: np.ndarray, bits: int
) -> Any:
    matched = difference = 0.0
    for place in range(len(genome)):
        gene = genome[place]
        row = index[_slot(identity(gene), index, identities, bits)]
        present = leaders[row + PRESENT]
        matched = matched + present
        difference = difference + present * abs(leaders[row + WEIGHT] - gene.value)
    unmatched = leaders[SIZES] + len(genome) - 2.0 * matched
    return unmatched + WEIGHT_COEFFICIENT * difference / max(matched, 1.0)
