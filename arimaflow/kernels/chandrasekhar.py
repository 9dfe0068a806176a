"""The exact innovations of a stationary ARMA series without gaps, at O(state) a step."""

from arimaflow.kernels.compiler import inner
from arimaflow.kernels.lanes import all_below, is_zero, root, spread
from arimaflow.kernels.workspace import FilterSpace

STEADY = 1e-11  # a filter has converged when its variances are this close to their limits


@inner
def filter_complete(space: FilterSpace, n_ar: int, n_ma: int, n: int, at: int) -> int:
    """Write v/√F to errors[at:], for the errors v of `data`, and F to `variances` until it is 1. Returns that time.

    Chandrasekhar recursions (Mélard 1984). The state covariance falls by L L'/F a step, so with g its first column
    and κ = L[0]/F, they reduce to L[i] <- L[i+1] - κ g[i+1] and g[i] <- g[i] - κ L[i]. Past the MA degree, one more
    element of the state becomes certain with each step.
    """
    ar, column, change, state = space.ar, space.column, space.spare, space.state
    data, errors, variances = space.data, space.errors, space.variances
    for t in range(n):
        errors[at + t] = data[t]
    for lag in range(1, n_ar + 1):
        weight = ar[lag]
        if not is_zero(weight):
            for t in range(lag, n):
                errors[at + t] += weight * data[t - lag]

    size, variance = max(n_ar, n_ma + 1), column[0]
    for i in range(size):
        change[i] = column[i + 1] - ar[i + 1] * variance if i < n_ar else column[i + 1]
        state[i] = 0.0
    change[size] = state[size] = 0.0

    t, predicted, leading = 0, spread(0.0), change[0]
    while t < n:
        error = errors[at + t] - predicted
        inverse = 1.0 / variance
        errors[at + t], variances[t] = error * root(inverse), variance  # here, where the divider has time to spare
        surprise, kappa = error * inverse, leading * inverse
        variance -= kappa * leading
        gain, step = column[1], change[1]
        predicted, leading = state[1] + gain * surprise, step - kappa * gain
        column[1] = gain - kappa * step
        for i in range(2, size):
            gain, step = column[i], change[i]
            state[i - 1] = state[i] + gain * surprise
            change[i - 1] = step - kappa * gain
            column[i] = gain - kappa * step
        if size > 1:
            state[size - 1] = change[size - 1] = 0.0
        size = max(size - 1, n_ma + 1)
        t += 1
        if t >= n_ar and (n_ma == 0 or all_below(variance, 1.0 + STEADY)):
            break

    for rest in range(t, n):  # the gains are now the MA coefficients
        error = errors[at + rest] - predicted
        errors[at + rest] = error
        predicted = state[1] + space.ma[1] * error
        for i in range(2, size):
            state[i - 1] = state[i] + space.ma[i] * error
    return t
