"""What the protocol promises, of each engine."""

import numpy as np
import pytest
from fits import ENGINES, candidate_of, columns_of, fit_one, histories_of, predict_one
from numpy.testing import assert_allclose, assert_array_equal
from oracles import (
    AIRLINE,
    LOG_AIR,
    coefficients_of,
    random_coefficients,
    reference,
    simulate,
    statsmodels_fit,
    trend_of,
    with_gaps,
)

from arimaflow.data.models import join, take
from arimaflow.engines.protocol import engine_named

pytestmark = [pytest.mark.parametrize("engine", ENGINES), pytest.mark.filterwarnings("error")]

ARMA = (1, 0, 1, 0, 0, 0, 1)
STOPPING = 2e-3  # L-BFGS stops on the likelihood's slope, which leaves coefficients this far from the summit


def arma_series(seed=0, size=150):
    return 10 + simulate(np.random.default_rng(seed), ARMA, [0.7, 0.4], size)


def test_the_airline_model_is_that_of_r(engine):
    """R's arima(log(AirPassengers), c(0, 1, 1), c(0, 1, 1)), within the last digit that it prints."""
    member = fit_one(LOG_AIR, AIRLINE, engine=engine)
    assert_allclose(member.coefficients[0], [-0.4018, -0.5569], rtol=0, atol=1e-4)
    assert_allclose(member.loglik[0], 244.70, rtol=0, atol=0.005)
    assert member.terms[0] == 131


@pytest.mark.parametrize("gaps", [[], [2, 3, 40, 41, 90, 148, 149]], ids=["complete", "gaps"])
@pytest.mark.parametrize("order", [ARMA, (1, 1, 0, 0, 0, 0, 1), (0, 0, 1, 0, 1, 1, 4), (2, 0, 0, 1, 0, 0, 2)])
def test_a_regression_matches_sarimax(engine, order, gaps):
    rng, basis = np.random.default_rng(1), np.arange(156.0) if order[1] + order[4] else np.ones(156)
    regressors = np.c_[rng.normal(size=156), rng.random(156) < 0.2]
    errors = simulate(rng, order, random_coefficients(rng, order, 0.6), 150)
    y = with_gaps((0.5 * basis + regressors @ [2.0, -3.0])[:150] + errors, gaps)
    member = fit_one(y, order, True, regressors[:150], engine=engine)
    expected = statsmodels_fit(y, order, np.c_[basis, regressors][:150], cov_type="approx")

    estimates = np.r_[member.constant, member.slopes[0], member.coefficients[0]]
    errors = np.r_[member.constant_error, member.slope_errors[0, :2], member.coefficient_errors[0]]
    # See kernels/test_regression.py for these two tolerances.
    assert_allclose((estimates - expected.params[:-1]) / expected.bse[:-1], 0, atol=0.05)
    assert_allclose(errors, expected.bse[:-1], rtol=0.1)

    effect = regressors @ member.slopes[0] + trend_of(member, 156)
    exact, known = reference(y - effect[:150], order, member.coefficients[0], 6), np.isfinite(y)
    one_step, forecasts, deviations = predict_one(y, member, 6, engine, regressors)
    assert (member.terms[0], member.parameters[0]) == (exact.terms, estimates.size)
    # At the same coefficients, only rounding differs.
    assert_allclose([member.loglik[0], member.sigma[0]], [exact.loglik, exact.sigma], rtol=1e-8)
    assert_allclose(one_step[known], (exact.one_step + effect[:150])[known], rtol=0, atol=1e-7)
    assert_allclose([forecasts, deviations], [exact.forecasts + effect[150:], exact.deviations], rtol=0, atol=1e-7)


@pytest.mark.parametrize(("scale", "shift"), [(1e-12, 0), (1e15, 0), (1, 1e9)])
@pytest.mark.parametrize("order", [ARMA, (0, 1, 1, 0, 0, 0, 1)])
def test_units_do_not_matter(engine, order, scale, shift):
    regressors = np.random.default_rng(2).normal(size=(153, 2))
    y, other_units = with_gaps(arma_series() + regressors[:150].sum(axis=1), [70]), regressors * [1e8, 1e-8]
    plain = fit_one(y, order, True, regressors[:150], engine=engine)
    moved = fit_one(y * scale + shift, order, True, other_units[:150], engine=engine)
    assert_allclose(moved.coefficients, plain.coefficients, atol=STOPPING)
    assert_allclose(moved.slopes * [1e8, 1e-8] / scale, plain.slopes, atol=STOPPING)
    assert_allclose(moved.loglik + moved.terms * np.log(scale), plain.loglik, rtol=0, atol=STOPPING)
    _, forecasts, deviations = predict_one(y * scale + shift, moved, 3, engine, other_units)
    expected = predict_one(y, plain, 3, engine, regressors)[1:]
    assert_allclose([(forecasts - shift) / scale, deviations / scale], expected, rtol=STOPPING)


@pytest.mark.parametrize("gaps", [[], [50, 51]], ids=["complete", "gaps"])
def test_columns_that_add_nothing_get_no_slope(engine, gaps):
    """A sum of earlier columns, one of zeros, one that the differences remove, and one that is the drift."""
    order, useful = (1, 0, 0, 0, 1, 0, 4), np.random.default_rng(3).normal(size=(150, 3))
    idle = np.c_[useful[:, 0] - 2 * useful[:, 1], np.zeros(150), np.arange(150) % 4, np.arange(150) / 7]
    y = with_gaps(arma_series() + useful.sum(axis=1), gaps)
    member = fit_one(y, order, True, np.c_[useful[:, :2], idle, useful[:, 2]], engine=engine)
    plain = fit_one(y, order, True, useful, engine=engine)
    assert_array_equal(member.slopes[0, 2:6], 0)
    assert np.isnan(member.slope_errors[0, 2:6]).all()
    assert_allclose(member.slopes[0, [0, 1, 6]], plain.slopes[0], atol=STOPPING)
    assert_allclose(member.aicc, plain.aicc, rtol=0, atol=STOPPING)


@pytest.mark.parametrize(("order", "sign"), [((1, 1, 1, 0, 0, 0, 1), 1), ((0, 1, 1, 0, 0, 1, 4), -1)])
def test_a_given_drift_and_a_held_coefficient_are_kept(engine, order, sign):
    y = arma_series().cumsum()
    member = fit_one(y, order, engine=engine, drift=9.9, held=0.3)
    held, free = member.coefficients[0]
    assert member.constant[0] == 9.9
    assert held == pytest.approx(sign * 0.3, abs=1e-7)  # the libraries' optimiser needs a hair of room
    assert_array_equal(np.isnan(member.coefficient_errors[0]), [True, False])
    left = y - 9.9 * np.arange(y.size)
    below, here, above = (reference(left, order, [held, free + step]).loglik for step in (-0.01, 0, 0.01))
    assert below < here > above
    assert member.loglik[0] == pytest.approx(here)


@pytest.mark.parametrize("gaps", [[], [7]], ids=["complete", "gaps"])
@pytest.mark.parametrize(("level", "slope"), [(0.0, 0.0), (0.1, 0.0), (-3e9, 0.0), (5.0, 0.3)])
def test_a_series_without_noise_is_continued(engine, level, slope, gaps):
    line = level + slope * np.arange(34)
    y = with_gaps(line[:30], gaps)
    member = fit_one(y, (1, int(slope != 0), 1, 0, 0, 0, 1), True, engine=engine)
    _, forecasts, deviations = predict_one(y, member, 4, engine)
    assert_allclose(forecasts, line[30:], rtol=1e-9)
    assert (deviations <= 1e-8 * max(abs(level), 1)).all()  # the floor on the variance is 1e-20 of the level squared


def test_a_phase_that_is_never_seen_is_forecast_near_its_guess(engine):
    order, periods = (0, 1, 1, 0, 1, 1, 7), np.arange(707)
    level = 500 + 10 * np.sin(2 * np.pi * periods / 7)
    y = with_gaps(level[:700] + simulate(np.random.default_rng(4), ARMA, [0.5, 0.2], 700), slice(3, None, 7))
    member = fit_one(y, order, engine=engine)
    assert member.terms[0] == 600 - 7
    assert_allclose(predict_one(y, member, 7, engine)[1], level[700:], atol=6)  # four deviations of the noise


def test_only_the_latest_points_are_fitted(engine):
    y = with_gaps(arma_series(), slice(-3, None))
    member = fit_one(y, ARMA, True, engine=engine, fit_points=60)
    assert member.terms[0] == 60
    assert_allclose(member.loglik, fit_one(y[-63:-3], ARMA, True, engine=engine).loglik, rtol=0, atol=STOPPING)


def test_a_series_that_cannot_be_fitted_costs_only_itself(engine):
    series = [LOG_AIR[:13], LOG_AIR, LOG_AIR[:1], with_gaps(LOG_AIR[:40], slice(1, -1))]
    candidates = join([candidate_of(AIRLINE, series=index) for index in range(4)])
    members = engine_named(engine).fit(histories_of(*series), columns_of(count=4), candidates, True)
    assert_array_equal([members.series, members.candidate], [[1], [1]])
    assert_array_equal(members.loglik, fit_one(LOG_AIR, AIRLINE, engine=engine).loglik)


def test_no_candidates_give_no_members(engine):
    nothing, histories = take(candidate_of(AIRLINE), np.array([False])), histories_of(LOG_AIR)
    members = engine_named(engine).fit(histories, columns_of(), nothing, True)
    paths, deviations = engine_named(engine).predict(histories, members, np.empty(0), np.array([0]), 3)
    assert (members.series.size, paths.size, deviations.shape) == (0, 0, (0, 3))


@pytest.mark.parametrize("gaps", [[], [30, 31, 200]], ids=["complete", "gaps"])
def test_a_search_finds_a_plain_model(engine, gaps):
    order = (2, 0, 0, 0, 0, 0, 1)
    y = with_gaps(1e9 + simulate(np.random.default_rng(5), order, [0.9, -0.6], 300), gaps)
    member = fit_one(y, (0, 0, 0, 0, 0, 0, 1), most=(2, 1, 0, 0, 1), engine=engine)
    assert_array_equal(member.order[0, :2], [2, 0])  # this sample leaves it open whether to add an MA term
    assert member.aicc[0] < fit_one(y, order, True, engine=engine).aicc[0] + STOPPING
    assert_allclose(coefficients_of(member)[:2], [0.9, -0.6], atol=0.2)  # four standard errors
    assert_allclose(member.constant, 1e9, rtol=0, atol=0.35)


def test_a_search_keeps_several_members_within_its_limits(engine):
    y = np.random.default_rng(6).normal(size=100).cumsum()
    members = fit_one(y, (0, 1, 0, 0, 0, 0, 1), most=(1, 1, 0, 0, 0), keep=3, engine=engine, precise=False)
    assert len(np.unique(members.order, axis=0)) == members.series.size == 3
    assert (members.order <= (1, 1, 1, 0, 0, 0, 1)).all()
    assert_array_equal(members.order[:, 1], 1)
    assert np.isnan(members.constant).all()
    assert (np.diff(members.aicc) >= 0).all()
