"""Estimate every candidate of a batch: search its orders, then finish the few that are kept."""

from typing import NamedTuple

import numpy as np

from arimaflow.data.design import Columns
from arimaflow.data.models import Candidates, Histories, Members
from arimaflow.data.ragged import Flags, Floats
from arimaflow.kernels.compiler import inner, kernel
from arimaflow.kernels.likelihood import Sample
from arimaflow.kernels.optimiser import Effort, SolverSpace, maximise, standard_errors
from arimaflow.kernels.polynomials import from_partials
from arimaflow.kernels.regression import SampleSpace, Stretch, difference, make_sample, regress
from arimaflow.kernels.search import SHAPE, Tried, aicc_penalty, order_of, search, start_given
from arimaflow.kernels.workspace import FilterSpace, Order, count_coefficients

# Up to these shares of gaps, a lone model's orders and an average's are compared on the filled series, which is faster.
FEW_GAPS, MANY_GAPS = 0.01, 0.1
ROUGH_GAIN = 1.0
MOST_TURNS = 30  # between the regression and the ARMA parameters
WORTH_KEEPING = 5.0  # AICc behind the best


class Workspace(NamedTuple):
    """All the scratch memory of one call."""

    filter: FilterSpace
    solver: SolverSpace
    sample: SampleSpace
    tried: Tried


class Task(NamedTuple):
    """One candidate, with its series up to the last known value."""

    series: int
    values: Floats
    known: Flags
    columns: Columns
    slopes: Floats
    drift: float
    held: int
    fit_points: int
    is_searched: bool
    precise: bool


@inner
def _stretch(task: Task, points: int, order: Order, scratch: Floats) -> tuple[Stretch, float]:
    """The series' last `points`, and the share of them that is unknown."""
    skipped = max(task.values.size - points, 0)
    values, known = task.values[skipped:], task.known[skipped:]
    total, gaps = 0.0, 0
    for t in range(values.size):
        scratch[t] = values[t]
        total += values[t]
        gaps += not known[t]
    centre = total / values.size if order.d + order.D or order.constant else 0.0
    n, spread = difference(scratch, values.size, order.d, order.D, order.m), 0.0
    for t in range(n):
        spread += abs(scratch[t] - (0.0 if order.d + order.D else centre))
    scale = spread / n if spread > 0.0 else abs(centre) + (centre == 0.0)
    return Stretch(task.series, skipped, values, known, centre, scale), gaps / values.size


@inner
def _rough_mean(sample: Sample, order: Order) -> float:
    """Where the constant starts."""
    values, last = sample.values, sample.values.size - 1
    if sample.has_gaps and order.d + order.D:
        return (values[last] - values[0]) / (sample.basis[last] - sample.basis[0])
    total = 0.0
    for t in range(values.size):
        total += values[t]
    return total / values.size


@inner
def _record(
    work: Workspace, order: Order, stretch: Stretch, sample: Sample, precise: bool, members: Members, row: int
) -> None:
    """Write the model at the solver's point to one row, in the units of the series."""
    point, terms, count = work.solver.point, work.filter.coefficients, count_coefficients(order)
    for j in range(count):
        terms[j] = point[j]
    from_partials(terms, order)
    for j in range(count):
        point[j] = members.coefficients[row, j] = terms[j, 0]
    errors = work.solver.step
    loglik, n, variance = standard_errors(work.filter, work.solver, order, sample, precise, errors)
    for j in range(count):
        members.coefficient_errors[row, j] = errors[j]

    regressors, parameters = members.slopes.shape[1], count + order.constant
    for index in range(regressors):
        parameters += members.slopes[row, index] != 0.0
    if order.constant:
        per_period = 1.0 / order.m if order.D else 1.0
        members.constant[row] = point[count] * stretch.scale * per_period + (0 if order.d + order.D else stretch.centre)
        with_regressors = members.slope_errors[row, regressors]
        error = with_regressors if with_regressors > 0.0 else errors[count] * stretch.scale
        members.constant_error[row] = error * per_period
    for j, value in enumerate((order.p, order.d, order.q, order.P, order.D, order.Q, order.m)):
        members.order[row, j] = value
    members.sigma[row] = np.sqrt(variance) * stretch.scale
    members.loglik[row] = loglik - n * np.log(stretch.scale)
    members.aicc[row] = aicc_penalty(parameters, n) - 2.0 * members.loglik[row]
    members.terms[row], members.parameters[row] = n, parameters


@inner
def _take_best(tried: Tried, count: int) -> tuple[int, float]:
    """The best order not yet taken, and its score."""
    best = 0
    for row in range(count):
        if tried.scores[row] < tried.scores[best]:
            best = row
    score, tried.scores[best] = tried.scores[best], np.inf
    return best, score


@inner
def _finish(work: Workspace, task: Task, order: Order, searched: Stretch, members: Members, row: int) -> None:
    """From the solver's point, fit one kept order on all its periods, with its gaps and its regression."""
    space, solver, columns, slopes = work.filter, work.solver, task.columns, members.slopes[row]
    stretch, gaps = _stretch(task, task.fit_points, order, work.sample.column)
    at_constant, shift = count_coefficients(order), 0.0 if order.d + order.D else searched.centre - stretch.centre
    solver.point[at_constant] = (solver.point[at_constant] * searched.scale + shift) / stretch.scale
    has_regressors = False
    for index in range(slopes.size):
        slopes[index] = task.slopes[index]
        has_regressors |= columns.active[task.series, index]

    effort = Effort(1e-6, 200, task.held) if task.precise else Effort(0.02, 20, task.held)
    is_converged = task.is_searched and not task.precise and gaps == 0.0 and stretch.scale == searched.scale
    needs_turns = has_regressors and (task.precise or not task.is_searched)  # a search started from a regression
    for turn in range(MOST_TURNS if needs_turns else 1):
        sample = make_sample(work.sample, stretch, columns, slopes, task.drift, order, gaps > 0.0)
        if has_regressors:
            gain = regress(
                space, solver, work.sample, stretch, columns, order, sample, slopes, members.slope_errors[row]
            )
            sample = make_sample(work.sample, stretch, columns, slopes, task.drift, order, gaps > 0.0)
            is_converged = turn > 0 and gain < (effort.tolerance if task.precise else ROUGH_GAIN)
        if is_converged:
            break
        maximise(space, solver, order, sample, effort, -np.inf)
    _record(work, order, stretch, sample, task.precise, members, row)


@inner
def _task(histories: Histories, columns: Columns, candidates: Candidates, c: int, precise: bool) -> Task:
    series, is_searched = candidates.series[c], False
    for block in range(SHAPE):
        is_searched |= candidates.least[c, block] < candidates.most[c, block]
    first, stop = histories.offsets[series], histories.offsets[series + 1]
    while not histories.known[stop - 1]:
        stop -= 1
    return Task(
        series,
        histories.forms[candidates.form[c], first:stop],
        histories.known[first:stop],
        columns,
        candidates.slopes[c],
        candidates.drift[c] if np.isfinite(candidates.drift[c]) else 0.0,
        int(np.isfinite(candidates.held[c])),
        candidates.fit_points[c],
        is_searched,
        precise,
    )


@kernel
def estimate(
    histories: Histories, columns: Columns, candidates: Candidates, precise: bool, work: Workspace, members: Members
) -> None:
    """Fill `keep` rows of `members` for each candidate. A row that is not used keeps its NaN log-likelihood."""
    solver, tried, next_row = work.solver, work.tried, 0
    for c in range(candidates.series.size):
        first_row, next_row = next_row, next_row + candidates.keep[c]
        task, given, most = _task(histories, columns, candidates, c, precise), candidates.order[c], candidates.most[c]
        start = Order(given[0], given[1], given[2], given[3], given[4], given[5], given[6], most[4])
        stretch, gaps = _stretch(task, candidates.search_points[c], start, work.sample.column)
        if stretch.values.size <= start.d + start.D * start.m:
            continue
        has_gaps = gaps > (FEW_GAPS if precise else MANY_GAPS)
        sample = make_sample(work.sample, stretch, columns, task.slopes, task.drift, start, has_gaps)
        mean = _rough_mean(sample, start)
        if task.is_searched:
            count = search(work.filter, solver, tried, start, candidates.least[c], most, sample, mean)
        else:
            count = start_given(work.filter, solver, tried, start, sample, mean, precise and not task.held)

        best_score = np.inf
        for row in range(first_row, next_row if count else first_row):
            chosen, score = _take_best(tried, count)
            best_score = min(best_score, score)
            if not score < best_score + WORTH_KEEPING:
                break
            order = order_of(tried, chosen, start)
            for j in range(count_coefficients(order) + order.constant):
                solver.point[j] = candidates.held[c] if j < task.held else tried.points[chosen, j]
            _finish(work, task, order, stretch, members, row)
            if not order.constant:
                members.constant[row] = candidates.drift[c]
            if task.held:
                members.coefficient_errors[row, 0] = np.nan
