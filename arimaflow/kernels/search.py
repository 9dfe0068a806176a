"""Stepwise search of orders by AICc (Hyndman and Khandakar 2008), each order starting from the best one's optimum."""

from typing import NamedTuple

import numpy as np

from arimaflow.data.orders import MOST_SEARCHED_PARAMETERS, MOVES
from arimaflow.data.ragged import Floats, Ints
from arimaflow.kernels.compiler import inner
from arimaflow.kernels.likelihood import Sample
from arimaflow.kernels.optimiser import Effort, SolverSpace, maximise
from arimaflow.kernels.workspace import FilterSpace, Order

MOST_TRIED = 64
NEAR_UNIT_ROOT = 0.995
SEARCH_EFFORT = Effort(0.05, 15, 0)
START_EFFORT = Effort(0.01, 30, 0)
MA_STARTS = (0.5, 0.0, -0.5)
SHAPE = 5  # p, q, P, Q, constant
_MOVES = np.array(MOVES)


class Tried(NamedTuple):
    """The orders that one search has fitted."""

    shapes: Ints
    points: Floats
    scores: Floats  # AICc; infinite for a fit that is rejected


def tried_space(parameters: int) -> Tried:
    """Room for one search."""
    return Tried(np.zeros((MOST_TRIED, SHAPE), np.int64), np.zeros((MOST_TRIED, parameters + 1)), np.zeros(MOST_TRIED))


@inner
def aicc_penalty(parameters: int, count: int) -> float:
    """AICc less the deviance (Hurvich and Tsai 1989). The variance counts as one more parameter."""
    return 2.0 * (parameters + 1) * count / (count - parameters - 2) if count > parameters + 2 else np.inf


@inner
def order_of(tried: Tried, row: int, base: Order) -> Order:
    """The order in one row, with the differences of `base`."""
    shapes = tried.shapes
    return Order(shapes[row, 0], base.d, shapes[row, 1], shapes[row, 2], base.D, shapes[row, 3], base.m, shapes[row, 4])


@inner
def start_from(tried: Tried, row: int, parent: int, mean: float, undo: tuple[float, float], point: Floats) -> None:
    """The parent's parameters where it has them. With no parent, the two MA factors start at 1 - `undo` B."""
    source = target = 0
    for block in range(SHAPE):
        inherited = tried.shapes[parent, block] if parent >= 0 else 0
        for j in range(tried.shapes[row, block]):
            if j < inherited:
                point[target] = tried.points[parent, source + j]
            elif block == 4:
                point[target] = mean
            else:
                is_first_ma = parent < 0 and j == 0 and block % 2 == 1
                point[target] = undo[block // 2] if is_first_ma else 0.0
            target += 1
        source += inherited


@inner
def _undoing(order: Order) -> tuple[float, float]:
    """An MA factor usually takes back part of its difference."""
    return 0.5 if order.d else 0.0, 0.5 if order.D else 0.0


@inner
def has_unit_autoregression(order: Order, point: Floats) -> bool:
    """Whether an AR factor is all but a difference, which makes forecasts erratic."""
    for j in range(order.p + order.q + order.P):
        if (j < order.p or j >= order.p + order.q) and abs(point[j]) > NEAR_UNIT_ROOT:
            return True
    return False


@inner
def _is_new_and_allowed(tried: Tried, row: int, least: Ints, most: Ints) -> bool:
    parameters = 0
    for block in range(SHAPE):
        parameters += tried.shapes[row, block]
        if not least[block] <= tried.shapes[row, block] <= most[block]:
            return False
    for earlier in range(row):
        same = True
        for block in range(SHAPE):
            same &= tried.shapes[earlier, block] == tried.shapes[row, block]
        if same:
            return False
    return parameters <= MOST_SEARCHED_PARAMETERS


@inner
def search(
    space: FilterSpace,
    solver: SolverSpace,
    tried: Tried,
    start: Order,
    least: Ints,
    most: Ints,
    sample: Sample,
    mean: float,
) -> int:
    """Fill `tried` with orders between `least` and `most`, and return how many there are."""
    sar, sma = min(most[2], 1), min(most[3], 1)
    starts = (
        (0, 0, 0, 0),
        (0, min(most[1], 1), 0, sma),
        (start.p, start.q, start.P, start.Q),
        (min(most[0], 1), 0, sar, 0),
        (min(most[0], 2), 0, sar, 0),  # steps of one cannot see a second lag that the first does not hint at
        (0, min(most[1], 2), 0, sma),
    )
    row, best, best_score, count, turn = 0, -1, np.inf, sample.values.size, -len(starts)
    while turn < len(_MOVES) and row < MOST_TRIED and (turn < 0 or best >= 0):
        for block in range(SHAPE):
            if turn >= 0:
                tried.shapes[row, block] = tried.shapes[best, block] + _MOVES[turn, block]
            else:
                tried.shapes[row, block] = starts[turn + len(starts)][block] if block < 4 else most[4]
        parent, turn = best if turn >= 0 else -1, turn + 1
        if not _is_new_and_allowed(tried, row, least, most):
            continue
        order = order_of(tried, row, start)
        parameters = order.p + order.q + order.P + order.Q + order.constant
        penalty = aicc_penalty(parameters, count)
        if penalty == np.inf:
            continue
        start_from(tried, row, parent, mean, _undoing(start), solver.point)
        loglik, count = maximise(space, solver, order, sample, SEARCH_EFFORT, 0.5 * (penalty - best_score))
        score = aicc_penalty(parameters, count) - 2.0 * loglik
        tried.scores[row] = np.inf if has_unit_autoregression(order, solver.point) else score
        for j in range(parameters):
            tried.points[row, j] = solver.point[j]
        if tried.scores[row] < best_score:
            best, best_score, turn = row, score, min(turn, 0)
        row += 1
    return row


@inner
def start_given(
    space: FilterSpace, solver: SolverSpace, tried: Tried, order: Order, sample: Sample, mean: float, thorough: bool
) -> int:
    """Fill `tried` with where to start on one order. There are local optima, so a thorough fit tries several."""
    starts = len(MA_STARTS) if thorough and order.q + order.Q else 1
    for row in range(starts):
        for block, size in enumerate((order.p, order.q, order.P, order.Q, order.constant)):
            tried.shapes[row, block] = size
        start_from(
            tried, row, -1, mean, (MA_STARTS[row], MA_STARTS[row]) if starts > 1 else _undoing(order), solver.point
        )
        tried.scores[row] = (
            -2.0 * maximise(space, solver, order, sample, START_EFFORT, -np.inf)[0] if starts > 1 else 0.0
        )
        for j in range(order.p + order.q + order.P + order.Q + order.constant):
            tried.points[row, j] = solver.point[j]
    return starts
