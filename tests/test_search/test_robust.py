"""One odd number sets no scale."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from search import Blend, Fitness, Generational, Optimiser, SteadyState
from search.errors import all_finite
from search.optimiser.statistics import KEPT, RunningStatistics
from search.robust import without_outliers


def scaling_of(*updates):
    statistics = RunningStatistics.blank(updates[0].shape[1])
    for rows in updates:
        statistics.update([rows])
    return statistics.scaling()


@pytest.mark.parametrize("size", [1e-200, 1, 1e200])
def test_running_statistics_agree_with_numpy(size):
    rows = np.random.default_rng(0).normal(size=(300, 3)) * [1, 0.2, 50] + 9
    weights = np.repeat([KEPT**2, KEPT, 1], [7, 113, 180])
    scaling = scaling_of(*np.split(size * rows, [7, 120]))
    assert scaling.centre / size == pytest.approx(np.average(rows, 0, weights))
    variances = np.cov(rows.T, aweights=weights, ddof=0).diagonal()
    assert scaling.unit / size == pytest.approx(variances**0.5)


@given(st.integers(0, 999), st.sampled_from([-1e300, -9999, 1e6]), st.integers(1, 40))
def test_a_sentinel_hardly_moves_a_scale(seed, sentinel, count):
    rows = np.random.default_rng(seed).uniform(-1, 1, (400, 1))
    rows[:count] = sentinel
    scaling = scaling_of(rows)
    assert 0.5 < scaling.unit[0] < 1 and abs(scaling.centre[0]) < 0.4  # clean: 0.58 and 0


@given(st.lists(st.floats(-1e308, 1e308), min_size=1, max_size=30))
def test_drawing_outliers_in_keeps_the_order(values):
    values = np.sort(values)
    drawn_in = without_outliers(values)
    assert (drawn_in[1:] >= drawn_in[:-1]).all()
    assert values[0] <= drawn_in[0] and drawn_in[-1] <= values[-1]


def test_a_rare_flag_is_a_signal_and_rounding_is_not():
    flag = np.arange(400) == 7
    rounded = np.where(flag, np.nextafter(np.float32(1), np.float32(0)), np.float32(1))
    units = scaling_of(np.column_stack([flag, rounded, 1e6 + flag])).unit
    assert units == pytest.approx([flag.std(), 1, flag.std()])


@pytest.mark.parametrize("strategy", [Fitness(), Blend(0.1)], ids=["fitness", "blend"])
@pytest.mark.parametrize("engine", [SteadyState(population=32), Generational(population=32)])
def test_a_huge_penalty_leaves_the_others_differences(strategy, engine):
    optimiser = Optimiser(1, 1, strategy, engine, seed=0)
    for _ in range(12):
        outputs = np.array([genome.network()([1])[0] for genome in optimiser.ask()])
        optimiser.tell([-1e30, *-abs(outputs[1:] - 0.9)], np.zeros(len(outputs)))
    assert np.median(optimiser.pool.fitness) > -0.15  # founders' is about -0.4


@given(st.lists(st.floats(), min_size=1))
def test_the_quick_check_for_finite_numbers_agrees_with_numpys(values):
    assert all_finite(np.array(values)) == np.isfinite(values).all()
