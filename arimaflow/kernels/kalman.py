"""The Kalman filter of an ARIMA model in levels: exact with gaps, and so also the forecaster."""

import numpy as np

from arimaflow.data.ragged import Flags
from arimaflow.kernels.chandrasekhar import STEADY
from arimaflow.kernels.compiler import inner
from arimaflow.kernels.lanes import LaneArray, all_below, is_zero, spread
from arimaflow.kernels.polynomials import difference_polynomial
from arimaflow.kernels.workspace import FilterSpace, Order

NEGLIGIBLE = 1e-7  # diffuse directions are whole-number combinations of starting values, so this is only rounding
# Adding this and taking it away rounds a coefficient to a multiple of 2⁻⁴⁸, so that differencing it is exact. Unit
# roots that were off by one rounding would let the level of the series leak into its trend.
COARSENING = 24.0


@inner
def _row(i: int) -> int:
    """Where row i of the lower triangle starts."""
    return i * (i + 1) // 2


@inner
def _advance_covariance(space: FilterSpace, ar: LaneArray, size: int, backwards: bool) -> None:
    """P <- T P T' + θ θ', given P's first column. Run backwards, it solves that equation for the stationary P."""
    covariance, column, ma = space.covariance, space.column, space.ma
    for turn in range(size):
        i = size - 1 - turn if backwards else turn
        here, below = _row(i), _row(i + 1) + 1
        own, moved, noise = ar[i + 1], column[i + 1] - ar[i + 1] * column[0], ma[i]
        for j in range(i + 1):
            covariance[here + j] = covariance[below + j] - own * column[j + 1] - moved * ar[j + 1] + noise * ma[j]


@inner
def _advance(vector: LaneArray, at: int, ar: LaneArray, size: int) -> None:
    """x <- T x."""
    head = vector[at]
    for i in range(size):
        vector[at + i] = vector[at + i + 1] - ar[i + 1] * head


@inner
def _start(space: FilterSpace, order: Order, n_ar: int, n_ma: int, known: Flags) -> tuple[int, int, int]:
    """Condition on the first d + mD values. Returns that count, the state's size, and how many of them are unknown.

    Differencing adds no uncertainty at the start, so the covariance is the stationary ARMA's. Starting value s adds
    φ(B) c(B) to the state, where c[j] = -Δ[d + mD + j - s] and Δ is the differencing polynomial.
    """
    differences, effect, state = space.second_spare, space.spare, space.state
    differences[0] = 1.0
    lost = difference_polynomial(differences, 0, order)
    stationary_size, size = max(n_ar, n_ma + 1), max(n_ar + lost, n_ma + 1)
    for i in range(size + 2):
        state[i] = 0.0
        if i > n_ar:
            space.ar[i] = 0.0
        if i > n_ma:
            space.ma[i] = 0.0
    for i in range(_row(size + 1)):
        space.covariance[i] = 0.0
    _advance_covariance(space, space.ar, stationary_size, True)
    for i in range(size + 2):
        space.ar[i] = space.integrated[i] = (space.ar[i] + COARSENING) - COARSENING if lost else space.ar[i]
    difference_polynomial(space.integrated, n_ar, order)

    unknown = 0
    for s in range(lost):
        for i in range(size + 1):
            effect[i] = 0.0
        for j in range(s + 1):
            weight = differences[lost + j - s]
            if not is_zero(weight):
                for i in range(n_ar + 1):
                    effect[j + i] -= weight * space.ar[i]
        for i in range(size):
            state[i] += effect[i] * space.data[s]
        if not known[s]:
            for i in range(size + 1):
                space.diffuse[unknown * (size + 1) + i] = effect[i]
            unknown += 1
    return lost, size, unknown


@inner
def _resolve_diffuse(space: FilterSpace, size: int, unknown: int, t: int) -> bool:
    """Spend observation t on an unknown starting value if it depends on one (Durbin and Koopman 2012, section 5.2)."""
    diffuse, gain, column, stride = space.diffuse, space.spare, space.column, size + 1
    pivot = 0
    for k in range(unknown):
        if abs(diffuse[k * stride, 0]) > abs(diffuse[pivot * stride, 0]):
            pivot = k
    if abs(diffuse[pivot * stride, 0]) < NEGLIGIBLE:
        return False
    head, error = diffuse[pivot * stride], space.data[t] - space.state[0]
    for i in range(size):
        gain[i] = diffuse[pivot * stride + i] / head
        diffuse[pivot * stride + i] = diffuse[(unknown - 1) * stride + i]
        space.state[i] += gain[i] * error
        for j in range(i + 1):
            space.covariance[_row(i) + j] += gain[i] * (gain[j] * column[0] - column[j]) - column[i] * gain[j]
    for k in range(unknown - 1):
        head = diffuse[k * stride]
        for i in range(size):
            diffuse[k * stride + i] -= gain[i] * head
    for i in range(size):
        column[i] = space.covariance[_row(i)]
    return True


@inner
def _observe(space: FilterSpace, size: int, uncertain: int, t: int, steady: bool) -> None:
    """Update on data[t] and move one step on. The observed element is then certain, so the AR terms drop out of P."""
    covariance, column, state, ma = space.covariance, space.column, space.state, space.ma
    value, inverse = space.data[t], 1.0 / column[0]
    surprise = (value - state[0]) * inverse
    for i in range(size):
        state[i] = state[i + 1] + column[i + 1] * surprise - space.integrated[i + 1] * value
    if steady:
        return
    for i in range(uncertain):
        here, below = _row(i), _row(i + 1) + 1
        gain, noise = column[i + 1] * inverse, ma[i]
        for j in range(i + 1):
            covariance[here + j] = covariance[below + j] - gain * column[j + 1] + noise * ma[j]


@inner
def filter_with_gaps(space: FilterSpace, order: Order, n_ar: int, n_ma: int, known: Flags, n: int, at: int) -> None:
    """Write the errors of data[:n] to errors[at:], and their variances to `variances`.

    Where a value is unknown or past the end of `known`, the error is against whatever `data` holds, so the prediction
    can be read off. The variance is infinite where the model has no prediction yet. An unknown starting value that no
    later one pins down keeps the guess that `data` holds for it.
    """
    lost, size, unknown = _start(space, order, n_ar, n_ma, known)
    for t in range(lost):
        space.errors[at + t], space.variances[t] = 0.0, np.inf
    uncertain, steady = max(n_ar, n_ma + 1), False
    for t in range(lost, n):
        if not steady:
            excess = spread(0.0)
            for i in range(size + 1):
                space.column[i] = space.covariance[_row(i)]
            for i in range(uncertain):
                excess += space.covariance[_row(i) + i] - space.ma[i] * space.ma[i]
            steady = unknown == 0 and all_below(excess, STEADY)
        space.errors[at + t], space.variances[t] = space.data[t] - space.state[0], space.column[0]
        observed = t < known.size and known[t]
        if observed and unknown and _resolve_diffuse(space, size, unknown, t):
            space.variances[t] = np.inf
            unknown, observed = unknown - 1, False
        if observed:
            _observe(space, size, uncertain, t, steady)
            uncertain = max(uncertain - 1, n_ma + 1)
        else:
            _advance(space.state, 0, space.integrated, size)
            _advance_covariance(space, space.integrated, size, False)
            uncertain, steady = size, False
        for k in range(unknown):
            _advance(space.diffuse, k * (size + 1), space.integrated, size)
