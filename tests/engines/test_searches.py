"""How the statsmodels and pmdarima engines choose an order."""

import numpy as np
import pmdarima
import pytest
from fits import fit_one
from numpy.testing import assert_array_equal
from oracles import AIRLINE, LOG_AIR, simulate

pytestmark = pytest.mark.filterwarnings("error")


def test_statsmodels_finds_the_airline_model():
    member = fit_one(LOG_AIR, (1, 1, 0, 0, 1, 0, 12), most=(2, 2, 1, 1, 0), engine="statsmodels")
    assert_array_equal(member.order, [AIRLINE])


def test_statsmodels_rejects_an_autoregression_that_is_all_but_a_difference():
    y = np.random.default_rng(0).normal(1.0, size=300).cumsum()
    assert fit_one(y, (1, 0, 0, 0, 0, 0, 1), most=(1, 0, 0, 0, 1), engine="statsmodels").order[0, 0] == 0


@pytest.mark.parametrize(
    ("order", "coefficients"),
    [((1, 0, 0, 0, 0, 0, 1), [0.5]), ((0, 1, 1, 0, 0, 0, 1), [0.5]), ((0, 0, 0, 0, 1, 0, 4), [])],
)
def test_pmdarima_alone_is_auto_arima_whatever_differences_are_proposed(order, coefficients):
    y, season = 20 + simulate(np.random.default_rng(1), order, coefficients, 100), order[6]
    expected = pmdarima.auto_arima(y, m=season, max_p=2, max_q=2, max_P=1, max_Q=1, error_action="ignore")
    member = fit_one(y, (0, 2, 0, 0, 0, 0, season), most=(2, 2, season > 1, season > 1, 0), engine="pmdarima")
    assert_array_equal(member.order, [[*expected.order, *expected.seasonal_order[:3], season]])
    assert np.isfinite(member.constant[0]) == expected.with_intercept


@pytest.mark.parametrize("engine", ["statsmodels", "pmdarima"])
def test_a_search_of_a_constant_series_keeps_its_level(engine):
    member = fit_one(np.full(30, 7.0), (0, 0, 0, 0, 0, 0, 1), most=(2, 2, 0, 0, 1), engine=engine)
    assert member.constant[0] == pytest.approx(7.0)


def test_pmdarima_does_not_turn_a_required_mean_into_a_drift():
    y = np.random.default_rng(4).normal(size=200).cumsum()
    member = fit_one(y, (0, 0, 0, 0, 0, 0, 1), most=(1, 1, 0, 0, 1), engine="pmdarima")
    assert member.order[0, 1] == 1
    assert np.isnan(member.constant[0])
