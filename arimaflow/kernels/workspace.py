"""The order of a model as kernels see it, and the scratch memory of the filters."""

from typing import NamedTuple

from arimaflow.kernels.compiler import inner
from arimaflow.kernels.lanes import WIDTH, LaneArray

NUDGED = WIDTH - 1  # lane 0 holds the point itself; each other lane nudges one parameter, or holds one regressor


class Order(NamedTuple):
    """ARIMA(p,d,q)(P,D,Q)[m]. Parameters lie in the order ar, ma, sar, sma, and then the constant if there is one."""

    p: int
    d: int
    q: int
    P: int
    D: int
    Q: int
    m: int
    constant: int


@inner
def count_coefficients(order: Order) -> int:
    """The parameters other than the constant."""
    return order.p + order.q + order.P + order.Q


class FilterSpace(NamedTuple):
    """Eight models, or eight series, on their way through a filter."""

    coefficients: LaneArray
    ar: LaneArray  # 1 - φ1 B - ..., with the seasonal factor multiplied in
    ma: LaneArray  # 1 + θ1 B + ...
    integrated: LaneArray  # `ar` times the differences
    column: LaneArray  # covariance of the state with the observation
    state: LaneArray
    spare: LaneArray
    second_spare: LaneArray
    covariance: LaneArray  # lower triangle, row by row
    diffuse: LaneArray  # one direction of the state for each unknown starting value
    data: LaneArray
    errors: LaneArray  # one-step errors
    variances: LaneArray


def filter_space(state_size: int, parameters: int, points: int, blocks: int, full_covariance: bool) -> FilterSpace:
    """Room for `points` steps of models up to `state_size`, and for `blocks` passes' worth of errors."""
    vector = state_size + 2
    square = vector * vector if full_covariance else 0
    vectors = ("ar", "ma", "integrated", "column", "state", "spare", "second_spare")
    return FilterSpace(
        coefficients=LaneArray(parameters + 2),
        covariance=LaneArray(square // 2 + vector),
        diffuse=LaneArray(square),
        data=LaneArray(points),
        errors=LaneArray(points * blocks),
        variances=LaneArray(points),
        **{name: LaneArray(2 * vector + WIDTH) for name in vectors},
    )
