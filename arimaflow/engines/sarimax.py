"""One series in statsmodels' SARIMAX, on which pmdarima is built too: its innovations and its predictions."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from scipy.signal import lfilter
from statsmodels.tsa.statespace import kalman_filter
from statsmodels.tsa.statespace.sarimax import SARIMAX

from arimaflow.data.models import Histories, Members
from arimaflow.data.ragged import Flags, Floats, Ints
from arimaflow.kernels.workspace import Order, count_coefficients

DIFFUSE = 1e-10  # statsmodels' own limit, below which a diffuse variance is rounding
# A covariance matrix for each step would take gigabytes on a long seasonal series.
LEAN = (
    kalman_filter.MEMORY_NO_PREDICTED_COV
    | kalman_filter.MEMORY_NO_FILTERED
    | kalman_filter.MEMORY_NO_GAIN
    | kalman_filter.MEMORY_NO_SMOOTHING
)


@contextmanager
def contained() -> Iterator[None]:
    """Skip the rest of a block that fails. The libraries warn freely, and raise errors of any kind on odd series."""
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"), suppress(Exception):
        yield


def difference_polynomial(order: Order) -> Floats:
    """(1 - B)^d (1 - B^m)^D."""
    polynomial = np.ones(1)
    for lag in [1] * order.d + [order.m] * order.D:
        polynomial = np.convolve(polynomial, np.r_[1.0, np.zeros(lag - 1), -1.0])
    return polynomial


def arguments(values: Floats, known: Flags, order: Order) -> tuple[Floats, dict[str, Any]]:
    """The series and keywords for a SARIMAX without mean whose likelihood is that of the differenced series."""
    if known.all():
        differenced = np.convolve(values, difference_polynomial(order), "valid")
        return differenced, _keywords(order._replace(d=0, D=0))
    return np.where(known, values - _carried_forward(values, order), np.nan), _keywords(order)


def innovations(values: Floats, known: Flags, order: Order, coefficients: Floats) -> tuple[Floats, float]:
    """v/√F for each term of the likelihood, at unit innovation variance, and Σ log F."""
    series, keywords = arguments(values, known, order)
    found = SARIMAX(series, **keywords).filter(np.r_[coefficients, 1.0], return_ssm=True)
    counted = np.isfinite(series) & ~_is_spent(found)
    variances = found.forecasts_error_cov[0, 0, counted]
    return found.forecasts_error[0, counted] / np.sqrt(variances), np.log(variances).sum()


def predict(
    histories: Histories, members: Members, effects: Floats, offsets: Ints, horizon: int
) -> tuple[Floats, Floats]:
    """See `Engine.predict`."""
    paths, deviations = np.full(effects.size, np.nan), np.full((members.series.size, horizon), np.nan)
    for row, series in enumerate(members.series):
        history, span = slice(*histories.offsets[series : series + 2]), slice(*offsets[row : row + 2])
        order = Order._make([*members.order[row].tolist(), 0])
        basis = constant_basis(order, effects[span].size)
        effect = effects[span] + np.nan_to_num(members.constant[row]) * basis
        values, known = histories.forms[members.form[row], history], histories.known[history]
        coefficients = members.coefficients[row, : count_coefficients(order)]
        with contained():
            path, variances = _predict_errors(values - effect[: values.size], known, order, coefficients, horizon)
            paths[span], deviations[row] = path + effect, members.sigma[row] * np.sqrt(variances)
    return paths, deviations


def constant_basis(order: Order, periods: int) -> Floats:
    """What the constant multiplies: 1 for a mean, and time for a drift."""
    return np.arange(periods, dtype=np.float64) if order.d + order.D else np.ones(periods)


def _predict_errors(
    values: Floats, known: Flags, order: Order, coefficients: Floats, horizon: int
) -> tuple[Floats, Floats]:
    """The filter is linear and runs at unit variance, so it needs no scaling."""
    carried = _carried_forward(np.pad(values, (0, horizon)), order)
    model = SARIMAX(np.where(known, values - carried[: values.size], np.nan), **_keywords(order))
    found = model.filter(np.r_[coefficients, 1.0], cov_type="none")
    one_step = model["design"][0] @ found.predicted_state[:, :-1]
    one_step[known & _is_spent(found.filter_results)] = np.nan
    one_step[: order.d + order.D * order.m] = np.nan
    future = found.get_forecast(max(horizon, 1))
    return np.r_[one_step, future.predicted_mean[:horizon]] + carried, future.var_pred_mean[:horizon]


def _is_spent(found: kalman_filter.FilterResults) -> Flags:
    """Which observations do no more than pin down a starting value."""
    return found.forecasts_error_diffuse_cov[0, 0] > DIFFUSE if found.nobs_diffuse else np.zeros(found.nobs, bool)


def _carried_forward(values: Floats, order: Order) -> Floats:
    """The starting values, continued with all differences zero.

    SARIMAX takes a value that nothing pins down to be 0. Less this path, that is the guess which the gap holds.
    """
    polynomial = difference_polynomial(order)
    start = lfilter(polynomial, 1.0, values)
    start[polynomial.size - 1 :] = 0.0
    return lfilter([1.0], polynomial, start)


def _keywords(order: Order) -> dict[str, Any]:
    is_seasonal = order.P or order.D or order.Q
    return {
        "order": (order.p, order.d, order.q),
        "seasonal_order": (order.P, order.D, order.Q, order.m if is_seasonal else 0),
        "use_exact_diffuse": True,
        "conserve_memory": LEAN,
        "validate_specification": False,  # it refuses p >= m beside seasonal terms, which multiply out like any others
    }
