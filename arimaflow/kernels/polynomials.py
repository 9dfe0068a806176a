"""From parameters to lag polynomials, and to the stationary covariance that the filters start from."""

from arimaflow.kernels.compiler import inner
from arimaflow.kernels.lanes import LaneArray, Lanes, is_zero, spread
from arimaflow.kernels.workspace import FilterSpace, Order


@inner
def step_up(terms: LaneArray, first: int, count: int, partial: Lanes) -> None:
    """One Durbin-Levinson step: φ[k,j] = φ[k-1,j] - φ[k,k] φ[k-1,k-j], from `count` terms to one more."""
    for j in range((count + 1) // 2):
        low, high = terms[first + j], terms[first + count - 1 - j]
        terms[first + j] = low - partial * high
        terms[first + count - 1 - j] = high - partial * low
    terms[first + count] = partial


@inner
def from_partials(terms: LaneArray, order: Order) -> None:
    """Partial autocorrelations in (-1, 1) to stationary and invertible coefficients, in place (Jones 1980)."""
    first, sign = 0, 1.0
    for count in (order.p, order.q, order.P, order.Q):
        for k in range(count):
            step_up(terms, first, k, terms[first + k])
        for k in range(count):
            terms[first + k] *= sign
        first, sign = first + count, -sign


@inner
def _multiply(terms: LaneArray, short: range, seasonal: range, season: int, sign: float, out: LaneArray) -> None:
    """out = (1 + sign Σ short[i] B^i)(1 + sign Σ seasonal[j] B^(season j)), followed by two zeros."""
    count, seasonal_count = short.stop - short.start, seasonal.stop - seasonal.start
    for i in range(count + season * seasonal_count + 3):
        out[i] = 0.0
    for j in range(seasonal_count + 1):
        factor = sign * terms[seasonal.start + j - 1] if j else spread(1.0)
        out[season * j] += factor
        for i in range(count):
            out[season * j + i + 1] += sign * terms[short.start + i] * factor


@inner
def _autoregressive_covariances(space: FilterSpace, n_ar: int, count: int, out: LaneArray) -> None:
    """Lags 0 to `count` of the pure AR process, by Levinson's recursion run down and then up again."""
    terms, partials = space.spare, space.state
    for i in range(n_ar):
        terms[i] = 0.0 - space.ar[i + 1]
    variance = spread(1.0)
    for k in range(n_ar - 1, -1, -1):
        partial = partials[k] = terms[k]
        if is_zero(partial):  # most are, in a seasonal polynomial
            continue
        scale = 1.0 / (1.0 - partial * partial)
        variance *= scale
        for j in range((k + 1) // 2):
            low, high = terms[j], terms[k - 1 - j]
            terms[j] = (low + partial * high) * scale
            terms[k - 1 - j] = (high + partial * low) * scale
    out[0] = variance
    for k in range(count):
        if k < n_ar:
            step_up(terms, 0, k, partials[k])
        total = spread(0.0)
        for j in range(min(k + 1, n_ar) - 1, -1, -1):  # the newest lag last, so that successive sums overlap
            total += terms[j] * out[k - j]
        out[k + 1] = total


@inner
def prepare(space: FilterSpace, order: Order) -> tuple[int, int]:
    """Fill `ar`, `ma` and `column` from `coefficients`, and return the degrees of the two polynomials.

    In Harvey's (1989) state form with unit innovation variance, cov(state, w) = φ(B) γ(B) cut to the state's size,
    where the autocovariances γ are those of the AR part convolved with those of the MA part.
    """
    p, q, ar, ma, column = order.p, order.q, space.ar, space.ma, space.column
    sar, sma = p + q, p + q + order.P
    _multiply(space.coefficients, range(p), range(sar, sma), order.m, -1.0, ar)
    _multiply(space.coefficients, range(p, sar), range(sma, sma + order.Q), order.m, 1.0, ma)
    n_ar, n_ma = p + order.m * order.P, q + order.m * order.Q
    size = max(n_ar, n_ma + 1)

    of_ar, of_ma, gamma = space.second_spare, space.spare, space.state
    _autoregressive_covariances(space, n_ar, size + n_ma - 1, of_ar)
    for k in range(size + 2):
        of_ma[k] = gamma[k] = column[k] = 0.0
    for j in range(n_ma + 1):
        if not is_zero(ma[j]):
            for lag in range(n_ma + 1 - j):
                of_ma[lag] += ma[j] * ma[j + lag]
    of_ma[0] *= 0.5
    for lag in range(n_ma + 1):
        weight = of_ma[lag]
        if not is_zero(weight):
            for k in range(size):
                gamma[k] += weight * (of_ar[k + lag] + of_ar[abs(k - lag)])
    for lag in range(n_ar + 1):
        weight = ar[lag]
        if not is_zero(weight):
            for k in range(lag, size):
                column[k] += weight * gamma[k - lag]
    return n_ar, n_ma


@inner
def difference_polynomial(terms: LaneArray, degree: int, order: Order) -> int:
    """Multiply by (1 - B)^d (1 - B^m)^D in place, and return the new degree."""
    for turn in range(order.d + order.D):
        lag = 1 if turn < order.d else order.m
        for i in range(degree + 1, degree + lag + 1):
            terms[i] = 0.0
        degree += lag
        for i in range(degree, lag - 1, -1):
            terms[i] -= terms[i - lag]
    return degree
