"""Many members in one call, and their ψ weights. test_likelihood.py holds single forecasts against statsmodels."""

import numpy as np
import pytest
from fits import fit_one, histories_of, predict_one
from numpy.testing import assert_allclose
from oracles import coefficients_of, polynomials, random_coefficients, random_order, simulate, with_gaps
from statsmodels.tsa.arima_process import arma2ma

from arimaflow.data.models import join, take
from arimaflow.data.ragged import offsets_of
from arimaflow.engines import native

HORIZON = 15
# Members that share a pass are padded with zeros, and the filter settles when the last of them has (within 1e-11).
# That changes rounding alone, which roots near the unit circle magnify.
ROUNDING = 1e-7


def mixed_batch(seed):
    """Three series, each with more members than a pass has lanes, in runs that share their differences."""
    rng = np.random.default_rng(seed)
    series, members = [], []
    for index, season in enumerate((12, 1, 4)):
        y = rng.normal(size=rng.integers(60, 120)).cumsum()
        series.append(with_gaps(y, rng.random(y.size) < 0.1 * index))
        for d, seasonal_d in [(1, 0)] * 10 + [(0, season > 1)] * 3 + [(2, 0), (0, 0)]:
            (p, q), (sar, sma) = rng.integers(4, size=2), rng.integers(2, size=2) * (season > 1)
            member = fit_one(series[-1], (p, d, q, sar, seasonal_d, sma, season), d < 2 and rng.random() < 0.5)
            members.append(member._replace(series=np.array([index])))
    return series, join(members)


@pytest.mark.parametrize("seed", range(5))
def test_a_member_predicts_the_same_alone_and_in_a_batch(seed):
    series, members = mixed_batch(seed)
    offsets = offsets_of(np.array([series[index].size + HORIZON for index in members.series]))
    paths, deviations = native.predict(histories_of(*series), members, np.zeros(offsets[-1]), offsets, HORIZON)
    for row, index in enumerate(members.series):
        alone = take(members, [row])._replace(series=np.array([0]))
        one_step, forecasts, expected = predict_one(series[index], alone, HORIZON)
        assert_allclose(paths[offsets[row] : offsets[row + 1]], np.r_[one_step, forecasts], rtol=0, atol=ROUNDING)
        assert_allclose(deviations[row], expected, rtol=ROUNDING)


@pytest.mark.parametrize("steps", [1, 3, 40])
@pytest.mark.parametrize("seed", range(3))
def test_psi_weights_match_statsmodels(seed, steps):
    _, members = mixed_batch(seed)
    for row, weights in enumerate(native.impulse_responses(members, steps)):
        expected = arma2ma(*polynomials(members.order[row], coefficients_of(members, row)), steps)
        assert_allclose(weights, expected, rtol=1e-10, atol=1e-10)  # the same short recursion on both sides


@pytest.mark.parametrize("seed", range(10))
def test_psi_weights_give_the_forecast_variances_of_a_long_series(seed):
    rng = np.random.default_rng(seed)
    order = random_order(rng, lags=1, differences=1)
    y = simulate(rng, order, random_coefficients(rng, order, 0.6), 3000)
    member = fit_one(y, order)
    expected = member.sigma * np.sqrt(np.cumsum(native.impulse_responses(member, HORIZON)[0] ** 2))
    # ψ weights assume an endless past. At worst, with a unit MA root, n seasons of it leave 1/n of the variance over.
    assert_allclose(predict_one(y, member, HORIZON)[2], expected, rtol=12 / 3000)
