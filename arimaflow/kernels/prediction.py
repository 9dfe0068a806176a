"""One-step predictions and forecasts of fitted models, eight at a time."""

import numpy as np

from arimaflow.data.models import Histories, Members
from arimaflow.data.ragged import Floats, Ints
from arimaflow.kernels.compiler import inner, kernel
from arimaflow.kernels.kalman import filter_with_gaps
from arimaflow.kernels.lanes import WIDTH
from arimaflow.kernels.polynomials import difference_polynomial, prepare
from arimaflow.kernels.workspace import FilterSpace, Order, count_coefficients


@inner
def _shared_order(members: Members, first: int, most: int) -> tuple[Order, int]:
    """An order that holds the run of members from `first` with one series and differencing, and the run's length."""
    orders = members.order
    p = q = sar = sma = count = 0
    for row in range(first, min(first + most, members.series.size)):
        same = members.series[row] == members.series[first] and orders[row, 6] == orders[first, 6]
        if not (same and orders[row, 1] == orders[first, 1] and orders[row, 4] == orders[first, 4]):
            break
        p, q = max(p, orders[row, 0]), max(q, orders[row, 2])
        sar, sma = max(sar, orders[row, 3]), max(sma, orders[row, 5])
        count += 1
    return Order(p, orders[first, 1], q, sar, orders[first, 4], sma, orders[first, 6], 0), count


@inner
def _load_coefficients(space: FilterSpace, members: Members, first: int, count: int, order: Order) -> None:
    """One member a lane, padded with zeros to the shared order."""
    for j in range(count_coefficients(order)):
        space.coefficients[j] = 0.0
    for lane in range(count):
        source = target = 0
        for field, room in ((0, order.p), (2, order.q), (3, order.P), (5, order.Q)):
            size = members.order[first + lane, field]
            for j in range(size):
                space.coefficients[target + j, lane] = members.coefficients[first + lane, source + j]
            source, target = source + size, target + room


@kernel
def predict(
    histories: Histories,
    members: Members,
    offsets: Ints,
    space: FilterSpace,
    paths: Floats,
    deviations: Floats,
) -> None:
    """Turn each member's row of `paths` from its regression effect into its predictions, history and future.

    `deviations` gets the standard deviation of each forecast. A prediction is NaN where the model has none yet.
    """
    first, horizon = 0, deviations.shape[1]
    while first < members.series.size:
        order, count = _shared_order(members, first, WIDTH)
        start, stop = histories.offsets[members.series[first]], histories.offsets[members.series[first] + 1]
        n = stop - start
        _load_coefficients(space, members, first, count, order)
        for t in range(n + horizon):
            space.data[t] = 0.0
        for lane in range(count):
            row = first + lane
            path, values = paths[offsets[row] : offsets[row + 1]], histories.forms[members.form[row], start:stop]
            constant = members.constant[row] if np.isfinite(members.constant[row]) else 0.0
            level, drift = (0.0, constant) if order.d + order.D else (constant, 0.0)
            for t in range(n + horizon):
                path[t] += level + drift * t
            for t in range(n):
                space.data[t, lane] = values[t] - path[t]
        n_ar, n_ma = prepare(space, order)
        filter_with_gaps(space, order, n_ar, n_ma, histories.known[start:stop], n + horizon, 0)
        for lane in range(count):
            row = first + lane
            path = paths[offsets[row] : offsets[row + 1]]
            for t in range(n + horizon):
                predicted = space.data[t, lane] - space.errors[t, lane]
                path[t] += predicted if space.variances[t, lane] < np.inf else np.nan
            for step in range(horizon):
                deviations[row, step] = members.sigma[row] * np.sqrt(space.variances[n + step, lane])
        first += count


@kernel
def impulse_responses(members: Members, space: FilterSpace, out: Floats) -> None:
    """The weights ψ(B) = θ(B) / (φ(B) Δ(B)) by which one innovation moves each later value."""
    first = 0
    while first < members.series.size:
        order, count = _shared_order(members, first, WIDTH)
        _load_coefficients(space, members, first, count, order)
        n_ar, n_ma = prepare(space, order)
        degree = difference_polynomial(space.ar, n_ar, order)
        for step in range(out.shape[1]):
            space.data[step] = 0.0
            if step <= n_ma:
                space.data[step] = space.ma[step]
            for lag in range(1, min(step, degree) + 1):
                space.data[step] -= space.ar[lag] * space.data[step - lag]
            for lane in range(count):
                out[first + lane, step] = space.data[step, lane]
        first += count
