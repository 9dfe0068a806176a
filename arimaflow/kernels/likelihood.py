"""The exact likelihood as a sum of squares, and its Jacobian from the same pass of the filter.

With the variance concentrated out, -2 log L = n log(2π S/n) + n, where S = (Π F)^(1/n) Σ v²/F (Ansley 1979).
"""

from typing import NamedTuple

import numpy as np

from arimaflow.data.ragged import Flags, Floats
from arimaflow.kernels.chandrasekhar import filter_complete
from arimaflow.kernels.compiler import inner
from arimaflow.kernels.kalman import filter_with_gaps
from arimaflow.kernels.lanes import LaneArray, Lanes, first_lane, root, spread
from arimaflow.kernels.polynomials import from_partials, prepare
from arimaflow.kernels.workspace import NUDGED, FilterSpace, Order, count_coefficients

NUDGE = 1e-6
PERFECT_FIT = 1e-20  # the least mean square of a standardised series; keeps the logarithm finite


class Sample(NamedTuple):
    """A standardised series: differenced if it is complete, and in levels if it has gaps."""

    values: Floats
    known: Flags
    basis: Floats  # what the constant multiplies
    has_gaps: bool


class Evaluation(NamedTuple):
    """The fit at one point."""

    squares: float  # S
    terms: int  # n
    variance: float  # of the innovations


@inner
def log_likelihood(squares: float, count: int) -> float:
    """See the formula above."""
    return -0.5 * count * (np.log(2.0 * np.pi * max(squares / count, PERFECT_FIT)) + 1.0)


@inner
def whiten(space: FilterSpace, order: Order, sample: Sample, at: int) -> tuple[int, float, Lanes]:
    """Filter `data` under `coefficients` to v/√F in errors[at:].

    Returns the terms of the likelihood, lane 0's log Π F, and each lane's Π F over lane 0's.
    """
    n, errors = sample.values.size, space.errors
    n_ar, n_ma = prepare(space, order)
    if sample.has_gaps:
        filter_with_gaps(space, order, n_ar, n_ma, sample.known, n, at)
        unsettled = n
    else:
        unsettled = filter_complete(space, n_ar, n_ma, n, at)
    count, logarithm, product = n - unsettled, 0.0, spread(1.0)
    for t in range(unsettled):
        if sample.has_gaps:
            if not sample.known[t] or space.variances[t, 0] == np.inf:
                errors[at + t] = 0.0
                continue
            errors[at + t] /= root(space.variances[t])
        count += 1
        product *= space.variances[t]
        if first_lane(product) > 1e100:
            logarithm += np.log(first_lane(product))
            product /= first_lane(product)
    return count, logarithm + np.log(first_lane(product)), product / first_lane(product)


@inner
def _block_products(errors: LaneArray, left: int, right: int, n: int, lanes_used: int, out: LaneArray) -> None:
    """out[i] = Σ errors[left + t, i] errors[right + t], four lanes at a time to keep the adders busy."""
    for i in range(0, lanes_used, 4):
        first = second = third = fourth = spread(0.0)
        for t in range(n):
            row = errors[right + t]
            first += errors[left + t, i] * row
            second += errors[left + t, i + 1] * row
            third += errors[left + t, i + 2] * row
            fourth += errors[left + t, i + 3] * row
        out[i], out[i + 1], out[i + 2], out[i + 3] = first, second, third, fourth


@inner
def cross_products(space: FilterSpace, n: int, count: int, normal: Floats) -> None:
    """The normal equations of `count` columns in blocks of `errors`, with the target in lane 0 of each block."""
    products = space.spare
    for left in range(0, max(count, 1), NUDGED):
        rows = min(NUDGED, count - left)
        for right in range(0, left + 1, NUDGED):
            _block_products(space.errors, left // NUDGED * n, right // NUDGED * n, n, rows + 1, products)
            normal[0, 0] = products[0, 0]
            for i in range(1, rows + 1):
                normal[left + i, 0] = products[i, 0]
                for j in range(1, min(NUDGED, count - right) + 1):
                    normal[left + i, right + j] = normal[right + j, left + i] = products[i, j]


@inner
def linearise(
    space: FilterSpace, order: Order, sample: Sample, point: Floats, as_partials: bool, normal: Floats
) -> Evaluation:
    """The Gauss-Newton equations at `point`: their solution is the step to take."""
    n, coefficients = sample.values.size, count_coefficients(order)
    parameters = coefficients + order.constant
    errors, terms, count, scale = space.errors, space.coefficients, 0, 1.0
    for first in range(0, max(parameters, 1), NUDGED):
        terms[coefficients] = 0.0
        for j in range(parameters):
            terms[j] = point[j]
            if first <= j < first + NUDGED:
                terms[j, j - first + 1] += NUDGE
        if as_partials:
            from_partials(terms, order)
        constant, at = terms[coefficients], first // NUDGED * n
        for t in range(n):
            space.data[t] = sample.values[t] - constant * sample.basis[t]
        count, logarithm, ratios = whiten(space, order, sample, at)

        # Lane 0 becomes the scaled error, and each other lane the fall in it per unit of its parameter.
        scale = np.exp(0.5 * logarithm / count)
        own, base = space.spare, space.second_spare
        own[0], base[0] = (1.0 + (ratios - 1.0) * (0.5 / count)) * (-scale / NUDGE), scale / NUDGE
        own[0, 0], base[0, 0] = scale, 0.0
        own_factor, base_factor = own[0], base[0]
        for t in range(at, at + n):
            errors[t] = errors[t] * own_factor + errors[t, 0] * base_factor
    cross_products(space, n, parameters, normal)
    return Evaluation(normal[0, 0], count, normal[0, 0] / (scale * scale * count))
