"""The compiled stepwise search."""

import itertools

import numpy as np
import pytest
from fits import candidate_of, columns_of, fit_one, histories_of
from numpy.testing import assert_allclose, assert_array_equal
from oracles import coefficients_of, random_coefficients, random_order, reference, simulate, trend_of, with_gaps

from arimaflow.data.models import join, take
from arimaflow.data.orders import MOST_SEARCHED_PARAMETERS, SHAPE_FIELDS
from arimaflow.engines import native


def random_search(seed, size=150):
    """A series, where its search starts, and the most that the search may use."""
    rng = np.random.default_rng(seed)
    order = _, d, _, _, seasonal_d, _, season = random_order(rng, lags=2, differences=1)
    y = 10 + simulate(rng, order, random_coefficients(rng, order), size)
    seasonal = 2 * (season > 1)
    start, most = (0, d, 0, 0, seasonal_d, 0, season), (5, 5, seasonal, seasonal, int(d + seasonal_d < 2))
    return with_gaps(y, rng.random(size) < (0.0, 0.05, 0.2)[seed % 3]), order, start, most


def test_the_search_nearly_always_ends_as_well_as_the_true_order():
    """Stepwise search is greedy, so it can miss. An AICc within 2 is commonly read as no worse."""
    behind = []
    for seed in range(200):
        y, order, start, most = random_search(seed)
        truth = fit_one(y, order, constant=order[1] + order[4] == 0)
        behind.append(fit_one(y, start, most=most).aicc[0] - truth.aicc[0])
    assert np.mean(np.array(behind) > 2) <= 0.1


def test_the_search_is_usually_as_good_as_trying_every_order():
    behind = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        y = simulate(rng, (1, 1, 1, 0, 0, 0, 1), rng.uniform(-0.8, 0.8, 2), 200)
        grid = itertools.product(range(3), range(3), (False, True))
        best = min(fit_one(y, (p, 1, q, 0, 0, 0, 1), constant).aicc[0] for p, q, constant in grid)
        behind.append(fit_one(y, (0, 1, 0, 0, 0, 0, 1), most=(2, 2, 0, 0, 1)).aicc[0] - best)
    assert np.median(behind) < 0.01  # the same order, converged twice


@pytest.mark.parametrize("seed", range(15))
def test_kept_members_are_distinct_allowed_and_truly_scored(seed):
    y, _, start, most = random_search(seed)
    members = fit_one(y, start, most=most, keep=4, precise=False)
    shapes = np.c_[members.order[:, SHAPE_FIELDS], np.isfinite(members.constant)]
    assert 1 <= len(shapes) == len(np.unique(shapes, axis=0)) <= 4
    assert (shapes <= most).all()
    assert_array_equal(members.parameters, shapes.sum(axis=1))
    assert (members.parameters <= MOST_SEARCHED_PARAMETERS).all()
    for row, k in enumerate(members.parameters + 1):
        expected = reference(y - trend_of(members, y.size, row), members.order[row], coefficients_of(members, row))
        aicc = -2 * expected.loglik + 2 * k + 2 * k * (k + 1) / (expected.terms - k - 1)
        assert_allclose(members.aicc[row], aicc, rtol=0, atol=1e-4)  # rounding, as in test_likelihood.py


def test_a_series_gets_the_same_members_in_any_batch():
    cases = [random_search(seed, size=60 + 7 * seed) for seed in range(12)]
    wanted = [candidate_of(start, most=most, keep=3, series=index) for index, (*_, start, most) in enumerate(cases)]
    batch = native.fit(histories_of(*(y for y, *_ in cases)), columns_of(count=12), join(wanted), False)
    for index, (y, _, start, most) in enumerate(cases):
        alone, together = fit_one(y, start, most=most, keep=3, precise=False), take(batch, batch.series == index)
        assert_array_equal(together.order, alone.order)
        assert_array_equal(together.loglik, alone.loglik)
        assert_array_equal(together.coefficients[:, : alone.coefficients.shape[1]], alone.coefficients)


@pytest.mark.parametrize("size", range(1, 20))
def test_short_series_get_only_orders_that_they_can_bear(size):
    y = np.random.default_rng(size).normal(size=size)
    members = fit_one(y, (2, 1, 2, 1, 0, 1, 4), most=(5, 5, 2, 2, 1), keep=3)
    assert (members.terms > members.parameters + 2).all()
    assert members.series.size or size < 5
