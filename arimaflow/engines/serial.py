"""A batch's candidates, one at a time, for the engines whose libraries fit a single series."""

from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

import numpy as np

from arimaflow.data.design import Columns
from arimaflow.data.models import Candidates, Histories, Members, blank_members, take
from arimaflow.data.ragged import Flags, Ints, offsets_of, owners
from arimaflow.engines.gls import Fit, Optimiser, Problem, coefficient_errors, fit_order
from arimaflow.engines.sarimax import contained
from arimaflow.kernels.estimation import WORTH_KEEPING
from arimaflow.kernels.workspace import Order

Shape = tuple[int, ...]  # p, q, P, Q, constant


class Space(NamedTuple):
    """The orders that one candidate allows."""

    start: Order
    least: Ints
    most: Ints

    def order(self, shape: Shape | Ints) -> Order:
        """The order of this shape, with the candidate's differences."""
        p, q, sar, sma, constant = map(int, shape)
        return self.start._replace(p=p, q=q, P=sar, Q=sma, constant=constant)


Search = Callable[[Problem, Space], list[Order]]  # best first; the problem's regressors are already taken out


def fit_each(
    histories: Histories, columns: Columns, candidates: Candidates, precise: bool, search: Search, optimise: Optimiser
) -> Members:
    """`Engine.fit`, given a library's ways to choose orders and to estimate ARMA coefficients."""
    members = blank_members(candidates, owners(candidates.keep), int(candidates.most[:, :4].sum(axis=1).max(initial=0)))
    for index, first_row in enumerate(offsets_of(candidates.keep)[:-1]):
        orders = _orders(histories, columns, candidates, index, search)
        problem = _problem(histories, columns, candidates, index, candidates.fit_points[index])
        for row, fit in enumerate(_best_fits(problem, orders, candidates.keep[index], optimise, precise), first_row):
            members.constant[row] = candidates.drift[index]
            _record(members, row, fit, columns.active[candidates.series[index]])
            with contained():
                members.coefficient_errors[row, : fit.coefficients.size] = coefficient_errors(problem, fit)
    return take(members, np.isfinite(members.loglik))


def _problem(histories: Histories, columns: Columns, candidates: Candidates, index: int, points: int) -> Problem:
    """A candidate's last `points` up to its last known value."""
    series = candidates.series[index]
    history = slice(*histories.offsets[series : series + 2])
    values, known = histories.forms[candidates.form[index], history], histories.known[history]
    stop = np.flatnonzero(known)[-1] + 1
    periods = np.arange(max(stop - points, 0), stop)
    drift = np.nan_to_num(candidates.drift[index]) * periods
    regressors = columns.matrix(series, stop)[periods]
    return Problem(values[periods] - drift, known[periods], regressors, candidates.held[index])


def _orders(histories: Histories, columns: Columns, candidates: Candidates, index: int, search: Search) -> list[Order]:
    space = Space(Order._make([*candidates.order[index].tolist(), 0]), candidates.least[index], candidates.most[index])
    if (space.least == space.most).all():
        return [space.order(space.most)]
    problem = _problem(histories, columns, candidates, index, candidates.search_points[index])
    effect = problem.regressors @ candidates.slopes[index, columns.active[candidates.series[index]]]
    with contained():
        return search(Problem(problem.values - effect, problem.known, problem.regressors[:, :0], np.nan), space)
    return []


def _best_fits(problem: Problem, orders: list[Order], keep: int, optimise: Optimiser, precise: bool) -> list[Fit]:
    """The first `keep` orders that can be fitted, less those far behind the best."""
    attempts = (attempt(problem, order, optimise, precise) for order in orders)
    fits = sorted(islice(filter(None, attempts), keep), key=lambda fit: fit.aicc)
    return [fit for fit in fits if fit.aicc <= fits[0].aicc + WORTH_KEEPING]


def attempt(problem: Problem, order: Order, optimise: Optimiser, precise: bool) -> Fit | None:
    """The fit of one order, or None if it fails."""
    with contained():
        fit = fit_order(problem, order, optimise, precise)
        if np.isfinite(fit.loglik):
            return fit
    return None


def _record(members: Members, row: int, fit: Fit, active: Flags) -> None:
    if fit.order.constant:
        members.constant[row], members.constant_error[row] = fit.slopes[0], fit.slope_errors[0]
    members.order[row] = fit.order[:7]
    members.coefficients[row, : fit.coefficients.size] = fit.coefficients
    members.slopes[row, active] = fit.slopes[fit.order.constant :]
    members.slope_errors[row, :-1][active] = fit.slope_errors[fit.order.constant :]
    members.sigma[row], members.loglik[row], members.aicc[row] = fit.sigma, fit.loglik, fit.aicc
    members.terms[row], members.parameters[row] = fit.terms, fit.parameters
