"""Regression with ARIMA errors on the compiled engine."""

import numpy as np
import pytest
from fits import candidate_of, fit_one, histories_of
from numpy.testing import assert_allclose, assert_array_equal
from oracles import coefficients_of, reference, simulate, statsmodels_fit, trend_of, with_gaps

from arimaflow.data.design import Columns
from arimaflow.data.models import join
from arimaflow.engines import native
from arimaflow.kernels.regression import add_effects

SIZE = 240
MODELS = [
    ((1, 0, 1, 0, 0, 0, 1), [0.7, 0.3]),
    ((0, 1, 1, 0, 0, 0, 1), [-0.5]),
    ((1, 0, 0, 0, 1, 1, 4), [0.5, -0.6]),
]


def regression_case(order, coefficients, count, share_missing=0.0, size=SIZE):
    rng = np.random.default_rng(count)
    regressors, slopes = rng.normal(size=(size, count)), rng.normal(size=count)
    y = 20 + regressors @ slopes + simulate(rng, order, coefficients, size)
    return with_gaps(y, rng.random(size) < share_missing), regressors, slopes


@pytest.mark.parametrize("share_missing", [0.0, 0.1])
@pytest.mark.parametrize("count", [1, 6, 9])
@pytest.mark.parametrize(("order", "coefficients"), MODELS)
def test_estimates_match_sarimax(order, coefficients, count, share_missing):
    y, regressors, _ = regression_case(order, coefficients, count, share_missing)
    member = fit_one(y, order, True, regressors)
    basis = np.arange(SIZE) if order[1] + order[4] else np.ones(SIZE)
    expected = statsmodels_fit(y, order, np.c_[basis, regressors], cov_type="approx")
    estimates = np.r_[member.constant, member.slopes[0], member.coefficients[0]]
    errors = np.r_[member.constant_error, member.slope_errors[0, :count], member.coefficient_errors[0]]

    # statsmodels stops within a few hundredths of a standard error of the summit.
    assert_allclose((estimates - expected.params[:-1]) / expected.bse[:-1], 0, atol=0.05)
    # Ours treat the slopes and the ARMA coefficients as uncorrelated, as they are in the limit, and allow for the
    # degrees of freedom that the slopes use. Each makes a few percent at this length.
    assert_allclose(errors, expected.bse[:-1], rtol=0.1)
    assert member.parameters[0] == estimates.size


@pytest.mark.parametrize("count", [7, 14, 15, 40])
@pytest.mark.parametrize("share_missing", [0.0, 0.1])
def test_many_regressors_are_recovered(count, share_missing):
    order, coefficients = MODELS[2]
    y, regressors, slopes = regression_case(order, coefficients, count, share_missing, size=1000)
    member = fit_one(y, order, True, regressors)
    errors = member.slope_errors[0, :count]
    assert (errors < 0.05).all()
    assert (np.abs(member.slopes[0] - slopes) < 4 * errors).all()  # by chance, once in 16,000
    left = y - regressors @ member.slopes[0] - trend_of(member, y.size)
    assert_allclose(member.loglik[0], reference(left, order, coefficients_of(member)).loglik, rtol=1e-9)  # rounding


@pytest.mark.parametrize("precise", [True, False])
def test_starting_slopes_do_not_move_the_answer(precise):
    order, coefficients = MODELS[0]
    y, regressors, slopes = regression_case(order, coefficients, 3)
    cold = fit_one(y, order, True, regressors)
    warm = fit_one(y, order, True, regressors, slopes=slopes + 0.3, precise=precise)
    # A member of an average stops once a step would gain under 0.02, which is a fifth of a standard error away.
    assert_allclose((warm.slopes - cold.slopes)[0] / cold.slope_errors[0, :3], 0, atol=0.01 if precise else 0.2)


def test_own_and_shared_columns_line_up_with_each_series():
    """Two series of different lengths and first dates, which use different columns, fitted on their last 50 points."""
    rng, order = np.random.default_rng(0), MODELS[1][0]
    own, shared = rng.normal(size=(2, 140)), rng.normal(size=(2, 100))
    active = np.array([[1, 0, 1, 1], [1, 1, 0, 1]], bool)
    columns = Columns(own, np.array([0, 60]), shared, np.array([30, 5]), active)
    designs = [np.r_[own[:, :60], shared[:, 30:90]].T, np.r_[own[:, 60:], shared[:, 5:85]].T]
    series = [design.sum(axis=1) + rng.normal(size=len(design)) for design in designs]
    last_fifty = {"search_points": 50, "fit_points": 50}
    both = [candidate_of(order, slopes=np.zeros(4), series=index, **last_fifty) for index in range(2)]
    members = native.fit(histories_of(*series), columns, join(both), True)

    effects = np.zeros(140)
    add_effects(columns, members.series, members.slopes, np.zeros(2, np.int64), np.array([0, 60, 140]), effects)
    for row, effect in enumerate(np.split(effects, [60])):
        alone = fit_one(series[row][-50:], order, regressors=designs[row][-50:, active[row]])
        assert_allclose(members.slopes[row, active[row]], alone.slopes[0], rtol=1e-6)  # one problem, laid out twice
        assert_array_equal(members.slopes[row, ~active[row]], 0)
        assert_allclose(effect, designs[row] @ members.slopes[row])
