"""How much of one core's peak arithmetic the likelihood filter reaches."""

import time
from collections.abc import Callable, Iterator
from functools import partial

import numba

from arimaflow.kernels.chandrasekhar import filter_complete
from arimaflow.kernels.lanes import WIDTH, LaneArray
from arimaflow.kernels.polynomials import prepare
from arimaflow.kernels.workspace import FilterSpace, Order, filter_space
from benchmarks.measure import Row, print_table

POINTS = 120


def arithmetic() -> None:
    """Floating-point operations a second of the filter, beside a loop of nothing but multiply-adds."""
    print_table("The filter beside the core's peak", _rows())


def _rows() -> Iterator[Row]:
    peak = max(_peak(6), _peak(8))
    for season in (4, 12, 52):
        order, size = Order(0, 0, 1, 0, 0, 1, season, 0), season + 2
        space = filter_space(size, 2, POINTS, 1, full_covariance=False)
        seconds = _seconds(lambda times, space=space, order=order: _filter(space, order, times), 20_000)
        operations = WIDTH * POINTS * (6 * (size - 1) + 6)  # three multiply-adds for each element of the state
        yield {
            "model": f"(0,0,1)(0,0,1)[{season}]",
            f"µs a pass of {POINTS}": seconds * 1e6,
            "GFLOP/s": operations / seconds / 1e9,
            "peak GFLOP/s": peak / 1e9,
            "share": f"{operations / seconds / peak:.0%}",
        }


def _seconds(repeat: Callable[[int], None], times: int) -> float:
    repeat(1)
    started = time.process_time()
    repeat(times)
    return (time.process_time() - started) / times


def _peak(chains: int) -> float:
    """Operations a second of 6 or 8 independent multiply-adds. AVX-512 needs eight; AVX2 has registers for six."""

    @numba.njit(fastmath={"contract"}, _nrt=False)  # fused, as the processor's peak is
    def multiply_add(rows: LaneArray, times: int) -> None:
        x, a, b, c, d, e, f, g, h = rows[0], rows[0], rows[1], rows[2], rows[3], rows[4], rows[5], rows[6], rows[7]
        for _ in range(times):
            a, b, c, d, e, f = a * x + x, b * x + x, c * x + x, d * x + x, e * x + x, f * x + x
            if chains == 8:
                g, h = g * x + x, h * x + x
        rows[0] = a + b + c + d + e + f + g + h

    return 2 * WIDTH * chains / _seconds(partial(multiply_add, LaneArray(8)), 20_000_000)


@numba.njit(error_model="numpy", _nrt=False)
def _filter(space: FilterSpace, order: Order, times: int) -> None:
    space.coefficients[0] = space.coefficients[1] = -0.9  # so close to a unit root that the filter never settles
    for t in range(POINTS):
        space.data[t] = t % 5 - 2.0
    for _ in range(times):
        n_ar, n_ma = prepare(space, order)
        filter_complete(space, n_ar, n_ma, POINTS, 0)
