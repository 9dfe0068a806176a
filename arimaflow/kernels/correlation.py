"""Autocorrelations, partial autocorrelations and the Ljung-Box test."""

import math

import numpy as np

from arimaflow.data.ragged import Floats, Ints
from arimaflow.kernels.compiler import inner, kernel
from arimaflow.kernels.unit_roots import dot


@kernel
def correlations(values: Floats, offsets: Ints, lags: Ints, terms: Floats, acf: Floats, pacf: Floats) -> None:
    """Lags 1 to lags[row] of centred rows: r[k] = Σ y[t] y[t+k] / Σ y², and Durbin's (1960) recursion on them."""
    for row in range(offsets.size - 1):
        y, r = values[offsets[row] : offsets[row + 1]], acf[row]
        total, variance = dot(y, y, y.size), 1.0
        for k in range(lags[row] if total > 0.0 else 0):
            r[k] = partial = dot(y, y[k + 1 :], y.size - k - 1) / total
            for j in range(k):
                partial -= terms[j] * r[k - 1 - j]
            partial /= variance
            for j in range((k + 1) // 2):
                low, high = terms[j], terms[k - 1 - j]
                terms[j], terms[k - 1 - j] = low - partial * high, high - partial * low
            terms[k] = pacf[row, k] = partial
            variance *= 1.0 - partial * partial


@inner
def _chi_square_tail(statistic: float, freedom: int) -> float:
    """By the finite series for whole degrees of freedom (Abramowitz and Stegun 26.4.4 and 26.4.5)."""
    half, odd = 0.5 * statistic, freedom % 2
    tail = math.erfc(math.sqrt(half)) if odd else 0.0
    term = math.exp(-half) * (2.0 * math.sqrt(half / math.pi) if odd else 1.0)
    for k in range(freedom // 2):
        tail += term
        term *= half / (k + 1.0 + 0.5 * odd)
    return min(tail, 1.0)


@kernel
def ljung_box(residuals: Floats, offsets: Ints, lags: Ints, fitted_terms: Ints, centred: Floats, out: Floats) -> None:
    """The p-value of Q = n (n + 2) Σ r[k]² / (n - k) (Ljung and Box 1978). A NaN residual joins no pair."""
    for row in range(offsets.size - 1):
        errors, n, mean = residuals[offsets[row] : offsets[row + 1]], 0, 0.0
        for t in range(errors.size):
            if np.isfinite(errors[t]):
                n, mean = n + 1, mean + errors[t]
        for t in range(errors.size):
            centred[t] = errors[t] - mean / n if np.isfinite(errors[t]) else 0.0
        largest = 1e-307
        for t in range(errors.size):
            largest = max(largest, abs(centred[t]))
        for t in range(errors.size):
            centred[t] /= largest
        total, statistic = dot(centred, centred, errors.size), 0.0
        if total > 0.0 and fitted_terms[row] < lags[row] < n:
            for k in range(1, lags[row] + 1):
                statistic += (dot(centred, centred[k:], errors.size - k) / total) ** 2 / (n - k)
            out[row] = _chi_square_tail(n * (n + 2.0) * statistic, lags[row] - fitted_terms[row])
