"""Seeded random ARIMA series, and what statsmodels says of them. Nothing here uses arimaflow."""

import warnings
from typing import NamedTuple

import numpy as np
from pmdarima.datasets import load_airpassengers
from scipy.signal import lfilter
from statsmodels.tsa.statespace.sarimax import SARIMAX

LOG_AIR = np.log(load_airpassengers())
AIRLINE = (0, 1, 1, 0, 1, 1, 12)
BURN_IN = 300


class Reference(NamedTuple):
    loglik: float
    terms: int
    sigma: float
    one_step: np.ndarray  # NaN where an observation only pins down a starting value
    forecasts: np.ndarray
    deviations: np.ndarray


def random_order(rng, lags=3, seasonal_lags=1, differences=2):
    season = int(rng.choice([1, 2, 4, 7, 12]))
    p, q = rng.integers(lags + 1, size=2)
    sar, sma = rng.integers(seasonal_lags + 1, size=2) * (season > 1)
    d, seasonal_d = rng.integers(differences + 1, size=2) * [1, season > 1]
    return tuple(map(int, (p, d, q, sar, seasonal_d, sma, season)))


def random_coefficients(rng, order, largest=0.8):
    """Stationary and invertible, from partial autocorrelations up to `largest`."""
    factors = []
    for count, sign in zip(np.take(order, [0, 2, 3, 5]), (1, -1, 1, -1), strict=True):
        factor = np.empty(0)
        for partial in rng.uniform(-largest, largest, count):
            factor = np.r_[factor - partial * factor[::-1], partial]
        factors.append(sign * factor)
    return np.concatenate(factors)


def polynomials(order, coefficients):
    """The AR polynomial with its differences, and the MA polynomial."""
    p, d, q, sar, seasonal_d, _, season = order
    ar, ma, seasonal_ar, seasonal_ma = np.split(np.asarray(coefficients), np.cumsum([p, q, sar]))

    def factor(terms, lag):
        polynomial = np.zeros(len(terms) * lag + 1)
        polynomial[::lag] = [1, *terms]
        return polynomial

    left = np.convolve(factor(-ar, 1), factor(-seasonal_ar, season))
    for lag in [1] * d + [season] * seasonal_d:
        left = np.convolve(left, factor([-1], lag))
    return left, np.convolve(factor(ma, 1), factor(seasonal_ma, season))


def simulate(rng, order, coefficients, size):
    p, d, q, sar, seasonal_d, sma, season = order
    ar, ma = polynomials((p, 0, q, sar, 0, sma, season), coefficients)
    stationary = lfilter(ma, ar, rng.normal(size=BURN_IN + size))[BURN_IN:]
    return lfilter([1.0], polynomials((0, d, 0, 0, seasonal_d, 0, season), [])[0], stationary)


def with_gaps(y, where):
    """A series' first value is always known."""
    gapped = y.copy()
    gapped[where] = np.nan
    gapped[0] = y[0]
    return gapped


def sarimax(y, order, **keywords):
    p, d, q, sar, seasonal_d, sma, season = map(int, order)
    seasonal = (sar, seasonal_d, sma, season if season > 1 else 0)
    return SARIMAX(y, order=(p, d, q), seasonal_order=seasonal, validate_specification=False, **keywords)


def reference(y, order, coefficients, horizon=1):
    """statsmodels' exact diffuse filter in levels, with the variance at its maximum likelihood."""
    model = sarimax(np.r_[y, np.full(horizon, np.nan)], order, use_exact_diffuse=True)
    found = model.filter([*coefficients, 1.0], return_ssm=True)
    spent = found.forecasts_error_diffuse_cov[0, 0, : y.size] > 1e-10 if found.nobs_diffuse else np.zeros(y.size, bool)
    counted = np.flatnonzero(np.isfinite(y) & ~spent)
    errors, variances = found.forecasts_error[0, counted], found.forecasts_error_cov[0, 0]
    variance = np.mean(errors**2 / variances[counted])
    loglik = -0.5 * (counted.size * (np.log(2 * np.pi * variance) + 1) + np.log(variances[counted]).sum())
    path = model["design"][0] @ found.predicted_state[:, :-1]
    one_step = np.where(spent, np.nan, path[: y.size])
    deviations = np.sqrt(variance * variances[y.size :])
    return Reference(loglik, counted.size, np.sqrt(variance), one_step, path[y.size :], deviations)


def statsmodels_fit(y, order, regressors=None, **options):
    """SARIMAX's own joint maximum likelihood, on differences where there are no gaps."""
    exact = {"simple_differencing": True} if np.isfinite(y).all() else {"use_exact_diffuse": True}
    with warnings.catch_warnings(action="ignore"):
        return sarimax(y, order, exog=regressors, **exact).fit(disp=False, maxiter=300, **options)


def coefficients_of(member, row=0):
    return member.coefficients[row, : member.order[row, [0, 2, 3, 5]].sum()]


def trend_of(member, size, row=0):
    """A member's mean or drift at each period."""
    is_drift = member.order[row, [1, 4]].any()
    return np.nan_to_num(member.constant[row]) * (np.arange(size) if is_drift else np.ones(size))
