"""The small things on which compiled code stands, against NumPy and Python."""

import numpy as np
from helpers import evolved
from hypothesis import given
from hypothesis import strategies as st

from search.compiled.arrays import copy_into, window, zeros
from search.compiled.draws import address_of, uniform
from search.compiled.jit import compiled
from search.evaluation import memo
from search.genomes.genes import BIAS, GENE, identity
from search.genomes.network import express


@compiled
def two_draws(rng):
    return uniform(rng), uniform(rng)


def test_compiled_draws_continue_the_generators_own_stream():
    ours, theirs = np.random.default_rng(5), np.random.default_rng(5)
    assert [ours.random(), *two_draws(address_of(ours)), ours.random()] == list(theirs.random(4))


@compiled
def walk(table, start, stop, step):
    total = table[-1, -2]
    for row in range(start, stop, step):
        total = 2 * total + table[row, -1]
    return total


@given(st.integers(0, 5), st.integers(-1, 6), st.sampled_from([-2, -1, 1, 3]))
def test_ranges_and_literal_indices_from_the_end_are_pythons(start, stop, step):
    table = np.arange(18).reshape(6, 3)
    assert walk(table, start, stop, step) == walk.py_func(table, start, stop, step)


@compiled
def padded(row):
    table = zeros((3, len(row)), np.float64)
    copy_into(table[1], 1, window(row, 0, 2))
    return table


def test_a_new_table_is_aligned_and_takes_a_copy():
    table = padded(np.array([7.0, 8, 9, 10]))
    assert table.tolist() == [[0, 0, 0, 0], [0, 7, 8, 0], [0, 0, 0, 0]]
    assert table.ctypes.data % 64 == 0


@compiled
def first_identity(genes):
    return identity(genes[0])


@given(st.integers(-(2**31), 2**30) | st.just(BIAS), st.integers(0, 2**30))
def test_a_genes_identity_is_the_number_that_checkpoints_store(source, target):
    assert first_identity(np.array([(source, target, 0, True)], GENE)) == (target << 32) + source


def test_the_memo_rests_only_while_it_finds_little(monkeypatch):
    monkeypatch.setattr(memo, "TRIAL", 20)
    monkeypatch.setattr(memo, "REST", 30)
    networks = express(evolved("HardMaze-v0")[:10])

    def looks(starts):
        store, looked = memo.Memo(1), []
        for start in starts:
            states, steps = np.full((10, 1), float(start)), np.zeros(10, np.int64)
            keys = store.recall(networks, states, steps)
            looked.append(keys is not None)
            if keys is not None:
                store.remember(keys, states, steps + 1)
        return looked

    assert looks(range(7)) == [True, True, False, False, False, True, True]
    assert looks([0] * 7) == [True] * 7
