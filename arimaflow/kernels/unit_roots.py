"""Differencing, and the ADF and KPSS tests."""

import math

import numpy as np

from arimaflow.data.ragged import Floats, Ints
from arimaflow.kernels.cholesky import factor, solve, unit_variance
from arimaflow.kernels.compiler import inner, kernel
from arimaflow.kernels.regression import difference

ROUNDING = 1e-12  # differences this small beside the series are no variation at all


@kernel
def difference_rows(
    values: Floats, firsts: Ints, lengths: Ints, orders: Ints, scratch: Floats, offsets: Ints, out: Floats
) -> None:
    """Each row differenced by its (d, D, m), centred, and in units of its largest value before differencing."""
    for row in range(firsts.size):
        series, result, largest, mean = values[firsts[row] :], out[offsets[row] : offsets[row + 1]], 1e-300, 0.0
        for t in range(lengths[row]):
            scratch[t] = series[t]
            largest = max(largest, abs(series[t]))
        difference(scratch, lengths[row], orders[row, 0], orders[row, 1], orders[row, 2])
        for t in range(result.size):
            mean += scratch[t] / result.size
        varies = False
        for t in range(result.size):
            result[t] = (scratch[t] - mean) / largest
            varies |= abs(result[t]) > ROUNDING
        for t in range(0 if varies else result.size):
            result[t] = 0.0


@inner
def dot(left: Floats, right: Floats, n: int) -> float:
    """Of the first n elements, in four sums that do not wait for each other."""
    first = second = third = fourth = 0.0
    for block in range(n // 4):
        t = 4 * block
        first += left[t] * right[t]
        second += left[t + 1] * right[t + 1]
        third += left[t + 2] * right[t + 2]
        fourth += left[t + 3] * right[t + 3]
    for t in range(max(n, 0) // 4 * 4, n):
        first += left[t] * right[t]
    return first + second + (third + fourth)


@inner
def most_adf_lags(n: int) -> int:
    """Schwert's (1989) rule, as far as the series allows."""
    return min(n // 2 - 2, math.ceil(12.0 * (n / 100.0) ** 0.25))


@inner
def _adf_equations(y: Floats, changes: Floats, lags: int, normal: Floats) -> int:
    """Δy[t] on 1, y[t-1] and `lags` earlier changes: factor-ready normal equations. Returns the rows."""
    rows = y.size - 1 - lags
    level, target = y[lags:], changes[lags:]
    total = level_total = 0.0
    for t in range(rows):
        total += target[t]
        level_total += level[t]
    normal[0, 0], normal[1, 0], normal[1, 1] = dot(target, target, rows), total, rows
    normal[2, 0], normal[2, 1], normal[2, 2] = dot(level, target, rows), level_total, dot(level, level, rows)
    for i in range(1, lags + 1):
        lagged = changes[lags - i :]
        total += lagged[0] - lagged[rows]
        normal[i + 2, 0], normal[i + 2, 1] = dot(lagged, target, rows), total
        normal[i + 2, 2] = dot(lagged, level, rows)
        for j in range(1, i + 1):  # each product is the one a lag earlier, slid by one row
            earlier = normal[i + 1 if i > 1 else 0, j + 1 if j > 1 else 0]
            normal[i + 2, j + 2] = earlier + lagged[0] * changes[lags - j] - lagged[rows] * changes[lags - j + rows]
    return rows


@inner
def _mackinnon(tau: float) -> float:
    """The p-value of the ADF statistic with a constant, from MacKinnon's (1994) response surfaces."""
    if tau > 2.74 or tau < -18.83:
        return 1.0 if tau > 0.0 else 0.0
    if tau <= -1.61:
        z = 2.1659 + tau * (1.4412 + tau * 0.038269)
    else:
        z = 1.7339 + tau * (0.93202 + tau * (-0.12745 - tau * 0.010368))
    return 0.5 * math.erfc(-z / math.sqrt(2.0))


@kernel
def dickey_fuller(values: Floats, offsets: Ints, changes: Floats, normal: Floats, lower: Floats, out: Floats) -> None:
    """out[row] = the statistic, its p-value and the lags, which AIC chooses on a common sample (Said and Dickey 1984).

    A row that is too short, or that the regression fits perfectly, is left as it is.
    """
    for row in range(offsets.size - 1):
        y = values[offsets[row] : offsets[row + 1]]
        lags = most = most_adf_lags(y.size)
        if most < 0:
            continue
        for t in range(y.size - 1):
            changes[t] = y[t + 1] - y[t]
        rows = _adf_equations(y, changes, most, normal)
        factor(normal, most + 2, 0.0, lower)
        squares, best = normal[0, 0] - lower[1, 0] ** 2, np.inf
        for tried in range(most + 1):
            squares -= lower[tried + 2, 0] ** 2
            criterion = rows * np.log(max(squares, ROUNDING * normal[0, 0])) + 2.0 * tried
            if criterion < best:
                best, lags = criterion, tried
        rows = _adf_equations(y, changes, lags, normal)
        factor(normal, lags + 2, 0.0, lower)
        squares = normal[0, 0]
        for i in range(1, lags + 3):
            squares -= lower[i, 0] ** 2
        if squares > ROUNDING * normal[0, 0] and rows > lags + 2:
            solve(lower, lags + 2, changes)
            tau = changes[1] / np.sqrt(unit_variance(lower, lags + 2, 1) * squares / (rows - lags - 2))
            out[row, 0], out[row, 1], out[row, 2] = tau, _mackinnon(tau), lags


@kernel
def kpss(values: Floats, offsets: Ints, out: Floats) -> None:
    """out[row] = Σ S[t]² / (n² s²) and the variance, of centred rows (Kwiatkowski, Phillips, Schmidt and Shin 1992).

    s² is the Bartlett long-run variance over ⌊3√n/13⌋ lags, as in Hyndman and Khandakar's procedure.
    """
    for row in range(offsets.size - 1):
        y = values[offsets[row] : offsets[row + 1]]
        n, running, squares = y.size, 0.0, 0.0
        for t in range(n):
            running += y[t]
            squares += running * running
        lags = int(3.0 * np.sqrt(n) / 13.0)
        long_run = total = dot(y, y, n)
        for lag in range(1, lags + 1):
            long_run += 2.0 * (1.0 - lag / (lags + 1.0)) * dot(y, y[lag:], n - lag)
        out[row, 0], out[row, 1] = squares / (n * long_run), total / n
