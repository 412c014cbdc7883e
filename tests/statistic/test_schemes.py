import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from bootstrand.resampling.schemes import Scheme


@given(st.lists(st.integers(0, 9), min_size=1, max_size=40), st.booleans())
def test_groups_stay_whole_and_strata_keep_their_size(labels, bayesian):
    groups = np.array(labels)
    scheme = Scheme.of(len(groups), groups=groups, strata=groups % 2, bayesian=bayesian)
    weights = scheme.weights(1, 0, 6)
    names, first, inverse = np.unique(groups, return_index=True, return_inverse=True)
    assert (weights == weights[:, first][:, inverse]).all()
    assert weights[:, first] @ (names % 2) == pytest.approx((names % 2).sum())
    assert (scheme.weights(1, 3, 6) == weights[3:]).all()


def test_neighbouring_draws_are_uniform_and_independent():
    drawn = Scheme.of(7).draws(1, 0, 20_000)
    for place in range(6):
        pairs = np.bincount(7 * drawn[:, place] + drawn[:, place + 1])
        assert scipy.stats.chisquare(pairs).pvalue > 1e-4


@pytest.mark.parametrize("rows", [9, 200_001])
def test_sums_equal_the_product_with_the_weights(rows):
    values, scheme = np.random.default_rng(1).random((2, rows)), Scheme.of(rows)
    assert scheme.sums(values, 1, 2, 5) == pytest.approx(scheme.weights(1, 2, 5) @ values.T)


def test_blocks_are_runs_that_wrap_around():
    drawn = Scheme.of(12, block=4).draws(1, 0, 50).astype(int).reshape(50, 3, 4)
    assert (np.diff(drawn) % 12 == 1).all()
