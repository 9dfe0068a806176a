"""The compiled filters against statsmodels' exact diffuse filter, at the coefficients that the engine found."""

import numpy as np
import pytest
from fits import fit_one, predict_one
from numpy.testing import assert_allclose, assert_array_equal
from oracles import (
    coefficients_of,
    polynomials,
    random_coefficients,
    random_order,
    reference,
    simulate,
    trend_of,
    with_gaps,
)

HORIZON = 30
# Both sides are exact, so they differ by rounding alone. Fitted roots come within 1e-4 of the unit circle, where the
# starting covariance is so ill-conditioned that some ten of the sixteen digits are lost. In innovations' deviations.
ROUNDING = 1e-5

GAPS = {
    "none": lambda rng, size: [],
    "scattered": lambda rng, size: rng.random(size) < 0.2,
    "a long run": lambda rng, size: slice(size // 2, 3 * size // 4),
    "among the starting values": lambda rng, size: np.flatnonzero(rng.random(30) < 0.5),
    "trailing": lambda rng, size: slice(-5, None),
}


def assert_matches_statsmodels(y, order, constant=False, horizon=HORIZON):
    member = fit_one(y, order, constant)
    one_step, forecasts, deviations = predict_one(y, member, horizon)
    past, future = np.split(trend_of(member, y.size + horizon), [y.size])
    expected, known = reference(y - past, order, coefficients_of(member), horizon), np.isfinite(y)

    assert member.terms[0] == expected.terms
    assert_allclose(member.loglik[0], expected.loglik, rtol=0, atol=ROUNDING)
    assert_allclose(member.sigma[0], expected.sigma, rtol=ROUNDING)
    assert_allclose((one_step - past)[known], expected.one_step[known], rtol=0, atol=ROUNDING * expected.sigma)
    assert_allclose((forecasts - future - expected.forecasts) / expected.deviations, 0, atol=ROUNDING)
    assert_allclose(deviations, expected.deviations, rtol=ROUNDING)


@pytest.mark.parametrize("gaps", GAPS)
@pytest.mark.parametrize("seed", range(25))
def test_random_models(seed, gaps):
    rng = np.random.default_rng(seed)
    order = random_order(rng)
    y = simulate(rng, order, random_coefficients(rng, order), 160)
    assert_matches_statsmodels(with_gaps(y, GAPS[gaps](rng, y.size)), order, order[1] + order[4] < 2 and seed % 2)


@pytest.mark.parametrize("gaps", ["none", "scattered"])
@pytest.mark.parametrize(
    "order",
    [
        pytest.param((0, 0, 0, 0, 0, 0, 1), id="white noise"),
        pytest.param((0, 2, 0, 0, 2, 0, 4), id="differences alone"),
        pytest.param((0, 3, 1, 0, 0, 0, 1), id="three differences"),
        pytest.param((2, 1, 1, 0, 0, 0, 12), id="a season without seasonal terms"),
        pytest.param((5, 0, 0, 2, 1, 0, 4), id="p past the season"),
        pytest.param((0, 1, 5, 0, 0, 1, 2), id="q past the season"),
        pytest.param((4, 1, 3, 0, 0, 0, 1), id="seven coefficients and a drift"),
        pytest.param((3, 0, 3, 2, 1, 2, 7), id="two passes of parameters"),
        pytest.param((16, 0, 0, 0, 0, 0, 1), id="three passes of parameters"),
        pytest.param((1, 0, 0, 0, 1, 1, 52), id="a long season"),
    ],
)
def test_orders_at_the_edges(order, gaps):
    rng = np.random.default_rng(1)
    y = simulate(rng, order, random_coefficients(rng, order, 0.6), 320)
    assert_matches_statsmodels(with_gaps(y, GAPS[gaps](rng, y.size)), order, order[1] + order[4] < 2)


@pytest.mark.parametrize("gaps", ["none", "scattered"])
@pytest.mark.parametrize(
    ("order", "coefficients"),
    [
        ((1, 0, 0, 0, 0, 0, 1), [0.999]),
        ((1, 0, 0, 0, 0, 0, 1), [-0.999]),
        ((2, 0, 0, 0, 0, 0, 1), [1.9, -0.995]),
        ((0, 1, 1, 0, 0, 0, 1), [-1.0]),
        ((0, 1, 1, 0, 1, 1, 12), [-1.0, -1.0]),
        ((1, 0, 1, 1, 0, 1, 7), [0.99, -0.5, 0.999, -0.9]),
    ],
)
def test_roots_near_the_unit_circle(order, coefficients, gaps):
    rng = np.random.default_rng(2)
    y = simulate(rng, order, coefficients, 300)
    assert_matches_statsmodels(with_gaps(y, GAPS[gaps](rng, y.size)), order)


@pytest.mark.parametrize("gaps", [[], [5, 9000, 9001, 19990]], ids=["complete", "gaps after the filter has settled"])
@pytest.mark.parametrize("ma", [-0.4, -0.995])
def test_twenty_thousand_points(ma, gaps):
    order = (1, 1, 1, 0, 0, 1, 4)
    y = simulate(np.random.default_rng(3), order, [0.6, ma, 0.5], 20_000)
    assert_matches_statsmodels(with_gaps(y, gaps), order, constant=True)


@pytest.mark.parametrize("size", range(3, 8))
@pytest.mark.parametrize("order", [(1, 0, 0, 0, 0, 0, 1), (0, 1, 1, 0, 0, 0, 1), (0, 0, 0, 0, 0, 1, 12)])
def test_very_short_series(order, size):
    assert_matches_statsmodels(np.random.default_rng(size).normal(size=size), order)


@pytest.mark.parametrize("order", [(1, 0, 0, 0, 1, 1, 7), (0, 1, 1, 0, 1, 1, 7), (1, 2, 0, 0, 2, 1, 7)])
def test_a_phase_that_is_never_seen(order):
    """Such as a shop that is shut on Sundays. The data says nothing of that phase, so only the others are compared."""
    rng = np.random.default_rng(4)
    y = with_gaps(simulate(rng, order, random_coefficients(rng, order), 70), slice(3, None, 7))
    member = fit_one(y, order)
    _, forecasts, deviations = predict_one(y, member, 14)
    expected, seen = reference(y, order, coefficients_of(member), 14), np.arange(14) % 7 != 3

    assert member.terms[0] == np.isfinite(y).sum() - (order[1] + 6 * order[4])
    assert_allclose(member.loglik[0], expected.loglik, rtol=0, atol=ROUNDING)
    assert_allclose(((forecasts - expected.forecasts) / expected.deviations)[seen], 0, atol=ROUNDING)
    assert_allclose(deviations[seen], expected.deviations[seen], rtol=ROUNDING)
    assert np.isfinite([forecasts, deviations]).all()


@pytest.mark.parametrize("seed", range(10))
def test_the_likelihood_is_that_of_the_differenced_series(seed):
    rng = np.random.default_rng(seed)
    order = p, d, q, sar, seasonal_d, sma, season = random_order(rng)
    y = simulate(rng, order, random_coefficients(rng, order), 120)
    differenced = np.convolve(y, polynomials((0, d, 0, 0, seasonal_d, 0, season), [])[0], "valid")
    member = fit_one(y, order)
    expected = reference(differenced, (p, 0, q, sar, 0, sma, season), coefficients_of(member))
    assert_array_equal(member.terms, [differenced.size])
    assert_allclose(member.loglik[0], expected.loglik, rtol=0, atol=ROUNDING)
