"""Dividing a population into species.

distance = unmatched genes + 3 * the mean weight difference of the matched ones.
"""

import math

import numpy as np

from search.compiled.arrays import empty, window
from search.compiled.bits import count_bits
from search.compiled.jit import compiled, inlined
from search.genomes.genes import identity

WEIGHT_COEFFICIENT = 3.0
SCATTER = np.uint64(0x9E3779B97F4A7C15)
WORDS = 4
# What is worth remembering of a member: its last leader's `born`, and its distance from that one.
NOTE = np.dtype(
    [("born", np.int64), ("leader", np.int64), ("distance", float), ("sketch", np.int64, WORDS)]
)
NO_NOTES = np.empty(0, NOTE)
NOBODY = -1


@compiled
def speciate(
    genes: np.ndarray, spans: np.ndarray, born: np.ndarray, threshold: float, known: np.ndarray
) -> tuple[np.ndarray, int, np.ndarray]:
    """Each genome joins the first leader within `threshold`, or leads a new species.

    Returns each genome's species, how many there are, and notes that save time as the next call's
    `known`. Genomes come oldest first, so a species is led by its oldest member, as in rtNEAT.
    """
    species, leaders = empty(len(spans), np.int64), empty(len(spans), np.int64)
    notes, sketches = empty(len(spans), NOTE), empty((len(spans), WORDS), np.int64)
    count, old, limit = 0, 0, math.ceil(threshold)
    for member in range(len(spans)):
        genome, note = window(genes, spans[member, 0], spans[member, 1]), notes[member]
        while old < len(known) and known[old].born < born[member]:
            old += 1
        if old < len(known) and known[old].born == born[member]:
            notes[member] = known[old]
        else:
            note.born, note.leader = born[member], NOBODY
            _sketch(genome, note.sketch)
        kind = _next_candidate(note.sketch, sketches, 0, count, limit)
        while kind < count:
            leader, distance = leaders[kind], note.distance
            if note.leader != born[leader]:
                distance = _distance(genome, window(genes, spans[leader, 0], spans[leader, 1]))
            if distance < threshold:
                note.leader, note.distance = born[leader], distance
                break
            kind = _next_candidate(note.sketch, sketches, kind + 1, count, limit)
        species[member] = kind
        if kind == count:
            leaders[count] = member
            for word in range(WORDS):
                sketches[count, word] = note.sketch[word]
            count += 1
    return species, count, notes


@inlined
def _sketch(genome: np.ndarray, sketch: np.ndarray) -> None:
    """Each gene flips one of 256 bits, so two sketches differ only by unmatched genes."""
    for word in range(WORDS):
        sketch[word] = 0
    for place in range(len(genome)):
        bit = np.int64((np.uint64(identity(genome[place])) * SCATTER) >> np.uint64(56))
        sketch[bit // 64] ^= 1 << bit % 64


@inlined
def _next_candidate(
    sketch: np.ndarray, sketches: np.ndarray, first: int, count: int, limit: int
) -> int:
    """The first leader from `first` on that may have under `limit` unmatched genes, or `count`."""
    for kind in range(first, count):
        unmatched = 0
        for word in range(WORDS):
            unmatched += count_bits(sketch[word] ^ sketches[kind, word])
        if unmatched < limit:
            return kind
    return count


@inlined
def _distance(genome: np.ndarray, other: np.ndarray) -> float:
    matched = own = theirs = 0
    difference = 0.0
    while own < len(genome) and theirs < len(other):
        run = 0  # genes match in long runs, which a loop of their own makes quick
        longest = min(len(genome) - own, len(other) - theirs)
        mine, yours = window(genome, own, len(genome)), window(other, theirs, len(other))
        while run < longest and identity(mine[run]) == identity(yours[run]):
            difference += abs(mine[run].value - yours[run].value)
            run += 1
        matched, own, theirs = matched + run, own + run, theirs + run
        if run < longest:
            behind = identity(mine[run]) < identity(yours[run])
            own, theirs = own + behind, theirs + (not behind)
    unmatched = len(genome) + len(other) - 2 * matched
    return unmatched + WEIGHT_COEFFICIENT * difference / max(matched, 1)
