"""Regression with ARIMA errors: the series less its regressors, and their coefficients by generalised least squares."""

from typing import NamedTuple

import numpy as np

from arimaflow.data.design import Columns
from arimaflow.data.ragged import Flags, Floats, Ints
from arimaflow.kernels.cholesky import factor, solve, unit_variance
from arimaflow.kernels.compiler import inner, kernel
from arimaflow.kernels.likelihood import Sample, cross_products, whiten
from arimaflow.kernels.optimiser import SolverSpace
from arimaflow.kernels.polynomials import from_partials
from arimaflow.kernels.workspace import NUDGED, FilterSpace, Order, count_coefficients

VANISHED = 1e-9  # what differencing leaves of a column that it removes, relative to the column


class Stretch(NamedTuple):
    """The last part of one series, which a fit uses."""

    series: int
    skipped: int  # earlier points that are left out
    values: Floats
    known: Flags
    centre: float
    scale: float


class SampleSpace(NamedTuple):
    """Scratch memory for one series."""

    values: Floats
    basis: Floats
    column: Floats
    chosen: Ints


def sample_space(points: int, columns: int) -> SampleSpace:
    """Room for one series and its list of columns."""
    return SampleSpace(np.zeros(points), np.zeros(points), np.zeros(points), np.zeros(columns + 1, np.int64))


@inner
def _add_column(columns: Columns, series: int, index: int, first: int, weight: float, out: Floats) -> None:
    """out += weight * one column, from period `first` of the series on."""
    own = columns.own.shape[0]
    if index < own:
        column = columns.own[index, columns.own_starts[series] + first :]
    else:
        column = columns.shared[index - own, columns.shared_starts[series] + first :]
    for t in range(out.size):
        out[t] += weight * column[t]


@inner
def difference(values: Floats, n: int, d: int, seasonal: int, season: int) -> int:
    """Apply (1 - B^season)^seasonal (1 - B)^d to values[:n] in place, and return how many are left."""
    for turn in range(d + seasonal):
        lag = season if turn < seasonal else 1
        n = max(n - lag, 0)
        ahead = values[lag:]
        for t in range(n):
            values[t] = ahead[t] - values[t]
    return n


@inner
def make_sample(
    work: SampleSpace, stretch: Stretch, columns: Columns, slopes: Floats, drift: float, order: Order, has_gaps: bool
) -> Sample:
    """The stretch less its regressors and a given drift, standardised."""
    n, values = stretch.values.size, work.values
    for t in range(n):
        values[t] = stretch.values[t] - stretch.centre - drift * t
    for index in range(slopes.size):
        if slopes[index] != 0.0:
            _add_column(columns, stretch.series, index, stretch.skipped, -slopes[index], values[:n])
    if not has_gaps:
        n = difference(values, n, order.d, order.D, order.m)
    rise = (1.0 / order.m if order.D else 1.0) if has_gaps and order.d + order.D else 0.0
    for t in range(n):
        values[t] *= 1.0 / stretch.scale
        work.basis[t] = 1.0 + rise * t
    return Sample(values[:n], stretch.known, work.basis[:n], has_gaps)


@inner
def _load_column(work: SampleSpace, stretch: Stretch, columns: Columns, index: int, order: Order, levels: bool) -> None:
    """Put a regressor in `work.column`, differenced or in levels. One that differencing removes is all zero."""
    column, largest, left = work.column[: stretch.values.size], 0.0, 0.0
    for t in range(column.size):
        column[t] = 0.0
    _add_column(columns, stretch.series, index, stretch.skipped, 1.0, column)
    for t in range(column.size):
        largest = max(largest, abs(column[t]))
    for t in range(difference(column, column.size, order.d, order.D, order.m)):
        left = max(left, abs(column[t]))
    if left <= VANISHED * largest or levels:
        for t in range(column.size):
            column[t] = 0.0
        if left > VANISHED * largest:
            _add_column(columns, stretch.series, index, stretch.skipped, 1.0, column)


@inner
def regress(
    space: FilterSpace,
    solver: SolverSpace,
    work: SampleSpace,
    stretch: Stretch,
    columns: Columns,
    order: Order,
    sample: Sample,
    slopes: Floats,
    errors: Floats,
) -> float:
    """Move `slopes` and the constant to their optimum for the ARMA parameters in `point` (Harvey and Phillips 1979).

    Each pass whitens the series and seven columns at once. Returns the gain in log-likelihood.
    """
    n, at_constant, count = sample.values.size, count_coefficients(order), order.constant
    for index in range(slopes.size):
        if columns.active[stretch.series, index]:
            work.chosen[count] = index
            count += 1
    for j in range(at_constant):
        space.coefficients[j] = solver.point[j]
    from_partials(space.coefficients, order)
    constant, terms = solver.point[at_constant] if order.constant else 0.0, 0
    for first in range(0, count, NUDGED):
        for t in range(n):
            space.data[t] = sample.values[t] - constant * sample.basis[t]
        for j in range(first, min(first + NUDGED, count)):
            source = sample.basis
            if j >= order.constant:
                _load_column(work, stretch, columns, work.chosen[j], order, sample.has_gaps)
                source = work.column
            for t in range(n):
                space.data[t, j - first + 1] = source[t]
        terms = whiten(space, order, sample, first // NUDGED * n)[0]
    cross_products(space, n, count, solver.normal)
    factor(solver.normal, count, 0.0, solver.lower)
    solve(solver.lower, count, solver.step)

    explained = 0.0
    for j in range(count):
        explained += solver.lower[j + 1, 0] ** 2
    variance = max(solver.normal[0, 0] - explained, 0.0) / max(terms - count, 1)
    for j in range(count):
        error = np.sqrt(variance * unit_variance(solver.lower, count, j))
        if j < order.constant:
            solver.point[at_constant] += solver.step[j]
            errors[slopes.size] = error * stretch.scale
        else:
            slopes[work.chosen[j]] += solver.step[j] * stretch.scale
            errors[work.chosen[j]] = error * stretch.scale
    return 0.5 * explained / variance


@kernel
def add_effects(columns: Columns, series: Ints, slopes: Floats, firsts: Ints, offsets: Ints, out: Floats) -> None:
    """Add X β to each row of `out`, from period `firsts` of its series on."""
    for row in range(series.size):
        effect = out[offsets[row] : offsets[row + 1]]
        for index in range(slopes.shape[1]):
            if slopes[row, index] != 0.0:
                _add_column(columns, series[row], index, firsts[row], slopes[row, index], effect)
