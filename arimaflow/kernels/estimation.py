"""Estimate every candidate of a batch: search its orders, then finish the few that are kept."""

from typing import NamedTuple

import numpy as np

from arimaflow.data.design import Columns
from arimaflow.data.models import Candidates, Histories, Members
from arimaflow.data.ragged import Floats
from arimaflow.kernels.compiler import inner, kernel
from arimaflow.kernels.likelihood import Sample
from arimaflow.kernels.optimiser import Effort, SolverSpace, maximise, standard_errors
from arimaflow.kernels.polynomials import from_partials
from arimaflow.kernels.regression import SampleSpace, Stretch, difference, make_sample, regress
from arimaflow.kernels.search import SHAPE, Tried, aicc_penalty, order_of, search, start_given
from arimaflow.kernels.workspace import FilterSpace, Order, count_coefficients

MANY_GAPS = 0.1  # up to this share, orders are compared on the filled series; what is kept is then fitted exactly
WORTH_KEEPING = 5.0  # AICc behind the best


class Workspace(NamedTuple):
    """All the scratch memory of one call."""

    filter: FilterSpace
    solver: SolverSpace
    sample: SampleSpace
    tried: Tried


@inner
def _stretch(
    histories: Histories, series: int, form: int, points: int, order: Order, scratch: Floats
) -> tuple[Stretch, float]:
    """The series' last `points` up to its last known value, and the share of them that is unknown."""
    start, stop = histories.offsets[series], histories.offsets[series + 1]
    while not histories.known[stop - 1]:
        stop -= 1
    first = max(start, stop - points)
    values, known = histories.forms[form, first:stop], histories.known[first:stop]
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
    return Stretch(series, first - start, values, known, centre, scale), gaps / values.size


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


@kernel
def estimate(
    histories: Histories, columns: Columns, candidates: Candidates, precise: bool, work: Workspace, members: Members
) -> None:
    """Fill `keep` rows of `members` for each candidate. A row that is not used keeps its NaN log-likelihood."""
    solver, tried, row = work.solver, work.tried, 0
    tolerated_gaps = 0.01 if precise else MANY_GAPS
    for c in range(candidates.series.size):
        series, form, least, most = candidates.series[c], candidates.form[c], candidates.least[c], candidates.most[c]
        given, first_row = candidates.order[c], row
        row += candidates.keep[c]
        start = Order(given[0], given[1], given[2], given[3], given[4], given[5], given[6], most[4])
        drift = candidates.drift[c] if np.isfinite(candidates.drift[c]) else 0.0
        held = int(np.isfinite(candidates.held[c]))
        has_regressors = is_searched = False
        for index in range(columns.active.shape[1]):
            has_regressors |= columns.active[series, index]
        for block in range(SHAPE):
            is_searched |= least[block] < most[block]

        stretch, gaps = _stretch(histories, series, form, candidates.search_points[c], start, work.sample.column)
        if stretch.values.size <= start.d + start.D * start.m:
            continue
        sample = make_sample(work.sample, stretch, columns, candidates.slopes[c], drift, start, gaps > tolerated_gaps)
        mean = _rough_mean(sample, start)
        if is_searched:
            count = search(work.filter, solver, tried, start, least, most, sample, mean)
        else:
            count = start_given(work.filter, solver, tried, start, sample, mean, precise and not held)
            if held:
                tried.points[0, 0] = candidates.held[c]

        searched_scale, searched_centre, best_score = stretch.scale, stretch.centre, np.inf
        for member in range(first_row, row if count else first_row):
            chosen, score = _take_best(tried, count)
            best_score = min(best_score, score)
            if not score < best_score + WORTH_KEEPING:
                break
            order = order_of(tried, chosen, start)
            stretch, gaps = _stretch(histories, series, form, candidates.fit_points[c], order, work.sample.column)
            at_constant, slopes = count_coefficients(order), members.slopes[member]
            for j in range(at_constant + order.constant):
                solver.point[j] = tried.points[chosen, j]
            shift = 0.0 if order.d + order.D else searched_centre - stretch.centre
            solver.point[at_constant] = (solver.point[at_constant] * searched_scale + shift) / stretch.scale
            for index in range(slopes.size):
                slopes[index] = candidates.slopes[c, index]

            effort = Effort(1e-6, 200, held) if precise else Effort(0.02, 20, held)
            settled = is_searched and not precise and not has_regressors and gaps == 0.0
            settled &= stretch.scale == searched_scale
            for turn in range(30 if precise else 2):
                sample = make_sample(work.sample, stretch, columns, slopes, drift, order, gaps > 0.0)
                if has_regressors:
                    errors = members.slope_errors[member]
                    gain = regress(work.filter, solver, work.sample, stretch, columns, order, sample, slopes, errors)
                    sample = make_sample(work.sample, stretch, columns, slopes, drift, order, gaps > 0.0)
                    settled = turn > 0 and (gain < effort.tolerance or not precise)
                if settled:
                    break
                maximise(work.filter, solver, order, sample, effort, -np.inf)
                if not has_regressors or is_searched and not precise:
                    break
            _record(work, order, stretch, sample, precise, members, member)
            if not order.constant:
                members.constant[member] = candidates.drift[c]
            if held:
                members.coefficient_errors[member, 0] = np.nan
