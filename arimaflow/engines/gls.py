"""One regression with ARIMA errors, by turns of generalised least squares and a library's maximum likelihood.

The turns converge to the joint maximum, and leave the library's optimiser only the ARMA coefficients, however
many holidays there are and whatever their units.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from statsmodels.tsa.statespace.sarimax import SARIMAX
from statsmodels.tsa.statespace.tools import unconstrain_stationary_univariate

from arimaflow.data.ragged import Flags, Floats
from arimaflow.engines.sarimax import arguments, constant_basis, difference_polynomial, innovations
from arimaflow.kernels.likelihood import PERFECT_FIT, log_likelihood
from arimaflow.kernels.search import aicc_penalty
from arimaflow.kernels.workspace import Order, count_coefficients

COLLINEAR = 1e-9  # a column is left out if differencing and the earlier columns leave only this share of it
MOST_TURNS = 20
PLAY = 1e-8  # left to a held parameter, since the optimiser stalls where it cannot take a finite difference
CONVERGED = 1e-5  # in log-likelihood

# (series, SARIMAX's keywords, its `fit`'s keywords) -> the coefficients, and then the variance
Optimiser = Callable[[Floats, dict[str, Any], dict[str, Any]], Floats]


class Problem(NamedTuple):
    """A stretch of one series that ends in a known value."""

    values: Floats  # less a given drift; gaps hold a guess
    known: Flags
    regressors: Floats  # (periods, columns)
    held: float  # as in `Candidates`


class Fit(NamedTuple):
    """A fitted model, in the units of its series. The constant, if there is one, is the first of the slopes."""

    order: Order
    coefficients: Floats
    slopes: Floats
    slope_errors: Floats  # NaN for a column that is left out
    residuals: Floats  # the series less the regression, over sigma
    sigma: float
    loglik: float
    terms: int
    is_perfect: bool  # only rounding is left, which says nothing of the coefficients

    @property
    def parameters(self) -> int:
        return self.coefficients.size + int(np.isfinite(self.slope_errors).sum())

    @property
    def aicc(self) -> float:
        return aicc_penalty(self.parameters, self.terms) - 2.0 * self.loglik


def fit_order(problem: Problem, order: Order, optimise: Optimiser, precise: bool) -> Fit:
    """Maximum likelihood for one order. Raises whatever the library raises."""
    if problem.values.size <= order.d + order.D * order.m:
        raise ValueError("differencing uses up the series")
    coefficients = np.zeros(count_coefficients(order))
    options: dict[str, Any] = {"maxiter": 200 if precise else 50, "cov_type": "none", "disp": False}
    if np.isfinite(problem.held):
        coefficients[0] = problem.held if order.p else -problem.held
        pinned = unconstrain_stationary_univariate(np.array([problem.held]))[0]
        options["bounds"] = [(pinned - PLAY, pinned + PLAY)] + [(None, None)] * coefficients.size
    fit = _regress(problem, order, coefficients)
    if coefficients.size == np.isfinite(problem.held) or fit.is_perfect:
        return fit
    for _ in range(MOST_TURNS if precise and fit.slopes.size else 1):
        coefficients = optimise(*arguments(fit.residuals, problem.known, order), options)[:-1]
        options["start_params"] = np.r_[coefficients, 1.0]
        fit, previous = _regress(problem, order, coefficients), fit
        if abs(fit.loglik - previous.loglik) < CONVERGED:
            break
    return fit


def coefficient_errors(problem: Problem, fit: Fit) -> Floats:
    """From the observed information. NaN for a held coefficient, and where the fit is not at a proper maximum."""
    errors, free = np.full(fit.coefficients.size, np.nan), slice(int(np.isfinite(problem.held)), None)
    if errors[free].size and not fit.is_perfect:
        series, keywords = arguments(fit.residuals, problem.known, fit.order)
        information = -series.size * SARIMAX(series, **keywords).hessian(np.r_[fit.coefficients, 1.0])
        errors[free] = np.sqrt(np.diag(np.linalg.inv(information[free, free])))[:-1]
    return errors


def scale_of(problem: Problem, order: Order) -> float:
    """A typical size of the differences, or of the deviations from the mean. Never 0."""
    centred = problem.values - problem.values.mean()
    spread = np.abs(np.convolve(centred, difference_polynomial(order), "valid")).mean()
    return spread or abs(problem.values.mean()) or 1.0


def _regress(problem: Problem, order: Order, coefficients: Floats) -> Fit:
    """The best slopes for these ARMA coefficients: least squares on the innovations of the series and each column."""
    scale, design = scale_of(problem, order), problem.regressors
    if order.constant:
        design = np.column_stack((constant_basis(order, problem.values.size), design))
    units = np.abs(design).max(axis=0).clip(np.finfo(np.float64).tiny)
    centre = problem.values.mean() if order.constant or order.d + order.D else 0.0
    values, design = (problem.values - centre) / scale, design / units
    target, log_determinant = innovations(values, problem.known, order, coefficients)
    whitened = [innovations(column, problem.known, order, coefficients)[0] for column in design.T]
    solver = _least_squares(np.reshape(whitened, (-1, target.size)))
    slopes, used = solver @ target, solver.any(axis=1)
    squares = max(np.sum((target - slopes @ whitened) ** 2), PERFECT_FIT * target.size)
    errors = np.where(used, np.sqrt(np.sum(solver**2, axis=1) * squares / max(target.size - used.sum(), 1)), np.nan)
    sigma, mean = np.sqrt(squares / target.size), np.zeros(slopes.size)
    mean[: order.constant] = 0.0 if order.d + order.D else centre
    return Fit(
        order=order,
        coefficients=coefficients,
        slopes=slopes * scale / units + mean,
        slope_errors=errors * scale / units,
        residuals=(values - design @ slopes) / sigma,
        sigma=sigma * scale,
        loglik=log_likelihood(squares, target.size) - 0.5 * log_determinant - target.size * np.log(scale),
        terms=target.size,
        is_perfect=squares <= PERFECT_FIT * target.size,
    )


def _least_squares(columns: Floats) -> Floats:
    """The matrix that takes a target to its slopes on these rows. A row that earlier ones explain gets no slope."""
    basis, used = columns[:0], np.zeros(len(columns), bool)
    for index, column in enumerate(columns):
        rest = column - basis.T @ (basis @ column)
        rest -= basis.T @ (basis @ rest)  # a second pass removes the rounding of the first
        if np.linalg.norm(rest) > COLLINEAR * np.sqrt(rest.size):
            basis, used[index] = np.vstack((basis, rest / np.linalg.norm(rest))), True
    solver = np.zeros(columns.shape)
    solver[used] = np.linalg.solve(basis @ columns[used].T, basis)
    return solver
