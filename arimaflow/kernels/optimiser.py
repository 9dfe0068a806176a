"""Maximum likelihood for one order, by Levenberg-Marquardt over partial autocorrelations in a box."""

from typing import NamedTuple

import numpy as np

from arimaflow.data.ragged import Floats
from arimaflow.kernels.cholesky import factor, solve, unit_variance
from arimaflow.kernels.compiler import inner
from arimaflow.kernels.likelihood import PERFECT_FIT, Sample, linearise, log_likelihood
from arimaflow.kernels.workspace import FilterSpace, Order, count_coefficients

EDGE = 0.9999
APPROACH = 0.85  # of the way to the edge in one step: a unit MA root is a stationary point, and would trap a jump
OPTIMISM = 1.5  # a fit is given up when this many times its predicted gain would not reach the bar
HESSIAN_STEP = 1e-4


class SolverSpace(NamedTuple):
    """The optimiser's scratch memory."""

    point: Floats
    trial: Floats
    step: Floats
    normal: Floats
    trial_normal: Floats
    pinned_normal: Floats
    lower: Floats


class Effort(NamedTuple):
    """When to stop."""

    tolerance: float  # in log-likelihood
    passes: int
    held: int  # leading parameters that keep their values


def solver_space(unknowns: int) -> SolverSpace:
    """Room for this many parameters or regressors."""
    return SolverSpace(*np.zeros((3, unknowns + 1)), *np.zeros((4, unknowns + 1, unknowns + 1)))


@inner
def _pin(normal: Floats, unknown: int, step: float) -> None:
    """Make the equations give this step for one unknown, so that the others adapt to it."""
    weight = 1e9 * (normal[unknown + 1, unknown + 1] + 1.0)
    normal[unknown + 1, unknown + 1] += weight
    normal[unknown + 1, 0] += weight * step


@inner
def _propose(solver: SolverSpace, bounded: int, count: int, held: int, ridge: float) -> float:
    """Put the damped step in `step`, kept inside the box, and return the fall in the squares that it predicts."""
    normal, pinned, step = solver.normal, solver.pinned_normal, solver.step
    for i in range(1, count + 1):
        for j in range(i + 1):
            pinned[i, j] = normal[i, j]
    for j in range(held):
        _pin(pinned, j, 0.0)
    for _ in range(bounded + 1):
        factor(pinned, count, ridge, solver.lower)
        solve(solver.lower, count, step)
        worst, excess, allowed = -1, 1e-6, 0.0
        for j in range(held, bounded):
            room = APPROACH * ((EDGE if step[j] > 0.0 else -EDGE) - solver.point[j])
            if abs(step[j]) > abs(room):
                if abs(step[j] - room) > excess:
                    worst, excess, allowed = j, abs(step[j] - room), room
                step[j] = room
        if worst < 0:
            break
        _pin(pinned, worst, allowed)
    fall = 0.0
    for i in range(count):
        if i < held:
            step[i] = 0.0
        fall += step[i] * (2.0 * normal[i + 1, 0] - step[i] * normal[i + 1, i + 1])
        for j in range(i):
            fall -= 2.0 * step[i] * step[j] * normal[i + 1, j + 1]
    return fall


@inner
def maximise(
    space: FilterSpace, solver: SolverSpace, order: Order, sample: Sample, effort: Effort, bar: float
) -> tuple[float, int]:
    """Improve `point`, and return its log-likelihood and the terms in it.

    The last step is taken on the linear model's word, which saves a pass. A fit that cannot reach the log-likelihood
    `bar` stops there too, so most orders that a search tries cost one pass: in effect, a score test.
    """
    bounded = count_coefficients(order)
    count = bounded + order.constant
    squares, terms, damping, fall = np.inf, 1, 1e-2, 0.0
    for j in range(count):
        solver.step[j] = 0.0
    for _ in range(effort.passes):
        for j in range(count):
            solver.trial[j] = solver.point[j] + solver.step[j]
        found = linearise(space, order, sample, solver.trial, True, solver.trial_normal)
        if found.squares < squares:
            damping *= 0.2 if squares - found.squares > 0.25 * fall else 4.0
            squares, terms = found.squares, found.terms
            for i in range(1, count + 1):
                solver.point[i - 1] = solver.trial[i - 1]
                for j in range(i + 1):
                    solver.normal[i, j] = solver.trial_normal[i, j]
        elif squares == np.inf:
            return -np.inf, terms
        else:
            damping = max(8.0 * damping, 0.05)
        if squares < PERFECT_FIT * terms:
            break
        fall = _propose(solver, bounded, count, effort.held, damping * squares)
        gain = 0.5 * terms * fall / max(squares - fall, 1e-3 * squares)
        if gain < effort.tolerance or log_likelihood(squares, terms) + OPTIMISM * gain < bar:
            if gain > 0.0:
                squares -= fall
                for j in range(count):
                    solver.point[j] += solver.step[j]
            break
    return log_likelihood(squares, terms), terms


@inner
def standard_errors(
    space: FilterSpace, solver: SolverSpace, order: Order, sample: Sample, observed: bool, out: Floats
) -> tuple[float, int, float]:
    """At the coefficients in `point`: fill `out`, and return the log-likelihood, its terms and the variance.

    They come from the observed information if that is asked for and positive definite, and else from Gauss-Newton's.
    """
    count = count_coefficients(order) + order.constant
    found = linearise(space, order, sample, solver.point, False, solver.normal)
    hessian = solver.pinned_normal
    if observed:
        for i in range(count):
            value = solver.point[i]
            step = -HESSIAN_STEP if value > 0.0 else HESSIAN_STEP
            solver.point[i] = value + step
            linearise(space, order, sample, solver.point, False, solver.trial_normal)
            solver.point[i] = value
            for j in range(1, count + 1):
                hessian[i + 1, j] = (solver.normal[j, 0] - solver.trial_normal[j, 0]) / step
        factor(hessian, count, 0.0, solver.lower)
        for i in range(1, count + 1):
            observed = observed and solver.lower[i, i] > 0.0
    if not observed:
        factor(solver.normal, count, 0.0, solver.lower)
    for i in range(count):
        out[i] = np.sqrt(unit_variance(solver.lower, count, i) * found.squares / found.terms)
    return log_likelihood(found.squares, found.terms), found.terms, found.variance
