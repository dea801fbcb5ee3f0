import math
from functools import reduce
from operator import add

import numpy as np
import pytest

from c45_polars.data.exact import Exact, on_grid


@pytest.mark.parametrize("seed", range(6))
def test_a_sum_is_pythons_and_the_same_in_any_parts(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=3000) * 10.0 ** rng.integers(-60 * seed, 50 * seed + 1, 3000).clip(-320)
    groups, order = rng.integers(4, size=3000), rng.permutation(3000)
    whole = Exact.of(values, groups, 5).rounded()
    assert whole == pytest.approx([math.fsum(values[groups == own]) for own in range(5)], rel=1e-14)
    parts = [Exact.of(values[rows], groups[rows], 5) for rows in np.split(order, [0, 1, 700, 2000])]
    assert reduce(add, parts).rounded().tolist() == whole.tolist()


@pytest.mark.parametrize("value", [0.0, 1.0, -0.1, 5e-324, 1e200])
def test_a_broadcast_value_sums_as_its_copies_do(value):
    assert (
        float(Exact.of(np.broadcast_to(value, 999)))
        == float(Exact.of(np.full(999, value)))
        == pytest.approx(999 * value, rel=1e-15)
    )
    assert float(Exact.of(np.array([value]))) == value


def test_small_values_outlast_large_ones_that_cancel():
    assert float(Exact.of(np.array([1e100, 0.3, -1e100]))) == 0.3


def test_values_on_a_grid_add_up_in_any_order():
    values = np.random.default_rng(0).normal(size=10_000)
    rounded = on_grid(values, np.abs(values).sum())
    assert (
        rounded.sum()
        == rounded[::-1].cumsum()[-1]
        == math.fsum(rounded)
        == pytest.approx(values.sum(), abs=1e-9)
    )
